# SPDX-License-Identifier: BSD-3-Clause
# Pending jobs, while hardware comes free, joins and changes.

load ../harness/bats
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node max1 max
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_conf SlurmctldDebug=debug
    cluster_start
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cluster_clear
}

# Fills every fp64 card. The job on mixed1 is $blocker.
fill_up() {
    occupy --gres=sycl:max1550:2
    blocker=$(occupy -w mixed1 --gres=sycl:b580:1)
    occupy -w mixed2 --gres=sycl:b580:1
    wait_for have_started 3
    rm ./*.seen
    await_cache
}

age_of() {
    echo "$(job_field "$1" SubmitTime) $(job_field "$1" EligibleTime) $(job_field "$1" AccrueTime)"
}

is_past() {
    [[ $(date +%FT%T) > $1 ]]
}

is_queued() {
    [[ -n $(squeue --noheader --name="$1") ]]
}

@test "a pending job is re-aimed at hardware that comes free, and keeps its age" {
    require_slurm 24.11
    fill_up
    id=$(occupy -x mixed2 --gres=sycl:gpu+fp64:1)
    assert_equal "$(job_gres "$id")" sycl:max1550:1
    wait_for job_has "$id" Reason Resources
    age=$(age_of "$id")
    wait_for is_past "${age##* }"
    scancel "$blocker"
    assert_equal "$(seen "$id")" 'mixed1 b580'
    assert_equal "$(age_of "$id")" "$age"
    assert_equal "$(job_field "$id" ExcNodeList)" mixed2
}

@test "a waiting srun is re-aimed too, within its choice of nodes" {
    require_slurm 24.11
    fill_up
    lands -J waiting -N1 -w max1,mixed1 --gres=sycl:gpu+fp64:1 >output 3>&- &
    wait_for is_queued waiting
    scancel --nodelist=mixed2
    await_cache
    assert_equal "$(squeue --noheader --name=waiting --format=%T)" PENDING
    scancel "$blocker"
    wait $!
    assert_equal "$(<output)" 'mixed1 b580'
}

@test "where a job cannot be re-aimed, it keeps its plan and explain names the other" {
    ! slurm_at_least 24.11 || skip 'only before Slurm 24.11'
    fill_up
    id=$(occupy -x mixed2 --gres=sycl:gpu+fp64:1)
    scancel "$blocker"
    wait_for node_is mixed1 idle
    await_cache
    run -0 sycl-gres explain --job "$id" --json
    assert_equal "$(jq -c '[.plan.gres, .sooner.gres, .sooner.automatic]' <<<"$output")" \
        '["sycl:max1550:1","sycl:b580:1",false]'
    scancel --nodelist=max1
    assert_equal "$(seen "$id")" 'max1 max1550'
}

@test "an array spreads over all matching hardware" {
    require_slurm 24.11
    occupy --array=1-6 --gres=sycl:gpu+fp64:1
    assert_equal "$(all_seen 4)" 'max1 max1550,max1 max1550,mixed1 b580,mixed2 b580'
}

@test "an array spreads over unlike nodes that one GRES can cover" {
    occupy --array=1-8 --gres=sycl:gpu:1
    assert_equal "$(all_seen 6)" \
        'max1 max1550,max1 max1550,mixed1 a770,mixed1 b580,mixed2 a770,mixed2 b580'
}

@test "right after a restart or a reconfigure, a plan counts the jobs that run" {
    seen "$(occupy --gres=sycl:max1550:2)"
    daemon_restart slurmctld
    assert_equal "$(seen "$(occupy -x mixed2 --gres=sycl:fp64)")" 'mixed1 b580'
    scontrol reconfigure
    assert_equal "$(seen "$(occupy --gres=sycl:fp64)")" 'mixed2 b580'
}

@test "a dynamic node serves new jobs, and pending ones that match it" {
    run -1 sbatch --gres=sycl:vendor=nvidia --wrap true
    if slurm_at_least 24.11; then
        fill_up
        id=$(occupy --gres=sycl:gpu+fp64:1)
    fi
    cluster_dynamic_node late h200
    [[ -z ${id:-} ]] || assert_equal "$(seen "$id" | cut -d' ' -f1)" late
    await_cache
    assert_equal "$(srun --gres=sycl:vendor=nvidia printenv SLURMD_NODENAME)" late
}
