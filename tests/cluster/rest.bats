# SPDX-License-Identifier: BSD-3-Clause
# Jobs through a real slurmrestd, which runs no cli_filter.

# shellcheck disable=SC2016 # other programs expand what is quoted
load ../harness/bats
load ../harness/submission

setup_file() {
    require_root # to run slurmrestd as another user, which it insists on
    require_command slurmrestd
    install_cards
    open_build_to_all_users
    cluster_init
    cluster_node mixed mixed
    (umask 077 && head -c 32 /dev/urandom >"$CLUSTER/state/jwt.key")
    cluster_conf AuthAltTypes=auth/jwt "AuthAltParameters=jwt_key=$CLUSTER/state/jwt.key"
    cluster_start

    local port version=v0.0.38 plugins=(-s openapi/v0.0.38)
    if slurm_at_least 24.11; then
        version=v0.0.42 plugins=(-s openapi/slurmctld -d v0.0.42)
    elif slurm_at_least 23.11; then
        version=v0.0.40 plugins=(-s openapi/slurmctld -d v0.0.40)
    fi
    port=$(cluster_port)
    daemon_spawn slurmrestd setpriv --reuid=daemon --regid=daemon --clear-groups \
        env SLURM_JWT=daemon slurmrestd -a rest_auth/jwt "${plugins[@]}" "127.0.0.1:$port"
    await_daemon slurmrestd port_is_open "$port"
    export SUBMIT_URL=http://127.0.0.1:$port/slurm/$version/job/submit
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# post GRES [VARIABLE=VALUE]: submits an exclusive job, and prints the answer.
post() {
    local token job
    token=$(scontrol token)
    if slurm_at_least 23.11; then
        job='{tres_per_node: (if $gres == "" then "" else "gres/" + $gres end), shared: ["none"],
              environment: [$path, $variable]}'
    else
        job='{exclusive: "exclusive", environment: ([$path, $variable] |
              map(capture("(?<key>[^=]*)=(?<value>.*)")) | from_entries)} +
             if $gres == "" then {} else {gres: $gres} end'
    fi
    jq -n --arg gres "$1" --arg path "PATH=$PATH" --arg variable "${2:-A=b}" --arg directory "$PWD" \
        --arg script "#!/bin/sh"$'\n'"cards; srun cards; env | grep ^SLURM_SYCL_ORDER" \
        "{script: \$script, job: ({name: \"rest\", current_working_directory: \$directory} + $job)}" |
        curl --silent --show-error --noproxy '*' --data-binary @- -H 'Content-Type: application/json' \
            -H "X-SLURM-USER-NAME: $(id -un)" -H "X-SLURM-USER-TOKEN: ${token#*=}" "$SUBMIT_URL"
}

@test "a REST job gets what its request asks for" {
    # Before 24.11 slurmrestd itself splits the GRES at each comma.
    local aspects=fp64,fp16
    slurm_at_least 24.11 || aspects='fp64;aspect=fp16'
    run -0 post "sycl:type=gpu;aspect=$aspects:1"
    run -0 jq -e .job_id <<<"$output"
    run -0 batch_output "$output"
    assert_equal "${lines[*]:0:2}" 'b580 b580'
}

@test "a REST job does not inherit a request from the environment that it copied" {
    run -0 post sycl:1 'SLURM_SYCL_ORDER=count=1 per=node request=fp64'
    run -0 jq -e .job_id <<<"$output"
    run -0 batch_output "$output"
    assert_equal "${lines[0]}, ${lines[2]}" 'a770 b580, SLURM_SYCL_ORDER=count=1 per=node'
}

@test "a REST job may count GRES gpu" {
    require_slurm 23.11 # before that, slurmrestd itself refuses a GRES that slurm.conf lacks
    run -0 post gpu:b580:1
    run -0 jq -e .job_id <<<"$output"
    run -0 batch_output "$output"
    assert_equal "${lines[*]:0:2}" 'b580 b580'
}

@test "a bad REST job is refused, and its text stays text" {
    local gres
    for gres in sycl:aspect=fp46:1 sycl:fp64:2 $'sycl:%n%s\nerror: forged=1:1' \
        "sycl:name=$(printf 'x%.0s' {1..5000}):1"; do
        run -0 post "$gres"
        jq -e '(.job_id // 0) == 0' <<<"$output"
    done
    assert_contains "$(daemon_log slurmrestd)" 'did you mean'
    assert_contains "$(daemon_log slurmrestd)" 'no node has 2 matching units'
    assert_equal "$(daemon_log slurmctld | grep -c '^error: forged')" 0
    controller_serves
    queue_is_empty
}
