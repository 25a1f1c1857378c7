#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Workers that are no ranks, in an ordinary user's jobs: the manual's recipes, and slots across steps.
# shellcheck disable=SC2016

load ../harness/bats
load shares
load workers

AS_USER=(setpriv --reuid=daemon --regid=daemon --clear-groups)

setup_file() {
    require_root
    require_isolation
    require_dpcpp
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
    [[ ! -d $WORKERS_PREFIX ]] || open_build_to_all_users "$WORKERS_PREFIX"
}

# Each cluster counts its jobs from 1, and so would meet the slots of the last one's stray workers.
setup() {
    mount -n -t tmpfs private /dev/shm
}

teardown() {
    end_workers
    cluster_stop
}

start() {
    cluster_node n1 "${1:-max}"
    cluster_start
    mkdir "$CLUSTER/home"
    chown daemon "$CLUSTER/home"
    cd "$CLUSTER/home" || return
}

# recipe HEADING LANGUAGE: that block of the manual.
recipe() {
    awk -v heading="### $1" -v fence="\`\`\`$2" '/^###? / && !inside { here = $0 == heading }
        inside && $0 == "```" { exit } inside; here && $0 == fence { inside = 1 }' "$SOURCE_DIR/doc/recipes.md"
}

# run_recipe HEADING: submits its script while another job has half the node. Its "app" notes its
# devices, and ends only when four run at once.
run_recipe() {
    local job free
    recipe "$1" sh >job.sh
    recipe "$1" python >work.py
    cat >app <<'END'
#!/bin/sh
sycl-witness | sed "s/^[0-9]*/$$/" >"$HOME/new.$$" && mv "$HOME/new.$$" "$HOME/seen.$$"
until [ "$(ls "$HOME"/seen.* | wc -l)" -ge 4 ]; do sleep 0.1; done
END
    chmod +x app
    hold n1 sycl:2 >/dev/null
    free=$(sycl_sees --gres=sycl:2)
    job=$("${AS_USER[@]}" env "HOME=$PWD" "TMPDIR=$PWD" "PATH=$WORKERS_PREFIX/bin:$PATH" \
        sbatch --parsable --output=out job.sh)
    WAIT_SECONDS=${WAIT_SECONDS:-180} wait_for job_has_ended "$job" || true
    cat out
    job_is "$job" completed
    # Eight runs, each on one tile, and all four tiles of the two cards in use.
    assert_equal "$(cat seen.* | wc -l) $(find . -name 'seen.*' | wc -l)" '8 8'
    assert_equal "$(cat seen.* | by_rank | xargs -n1 | sort -u | paste -sd+)" "$free"
}

require_workers() {
    [[ -x $WORKERS_PREFIX/bin/dask ]] || lacking 'Dask and Parsl'
}

@test "the manual's task farm runs on one tile at a time" {
    cluster_init
    start max4
    run_recipe 'Many small runs'
}

@test "the manual's Dask workers have one tile each" {
    require_workers
    cluster_init
    start max4
    run_recipe Dask
}

@test "the manual's Parsl workers have one tile each" {
    require_workers
    cluster_init
    start max4
    run_recipe Parsl
}

@test "steps of a job share its slots, even under job_container, and a cancelled step frees its own" {
    TMPDIR=/run cluster_init
    use_job_namespaces
    start
    job=$("${AS_USER[@]}" sbatch --parsable --output=/dev/null --gres=sycl:2 --wrap 'sleep 600')
    wait_for job_is "$job" running
    step=("${AS_USER[@]}" srun --jobid "$job" --overlap)
    start_worker a "${step[@]}" --gres=sycl:2 sycl-gres exec --slot=auto --bind=tile
    # Its slot 0 is the other steps' slot 2.
    start_worker b "${step[@]}" --gres=sycl:2 sycl-gres exec --slot=auto --bind=tile pci=9a:00.0
    start_worker c "${step[@]}" --gres=sycl:2 sycl-gres exec --slot=auto --bind=tile
    start_worker d "${step[@]}" --gres=sycl:2 sycl-gres exec --slot=auto --bind=tile
    assert_equal "$(tiles_of a) $(tiles_of b) $(tiles_of c) $(tiles_of d)" '3a.0 9a.0 3a.1 9a.1'
    scancel --signal=KILL "$job.2"
    start_worker e "${step[@]}" --gres=sycl:2 sycl-gres exec --slot=auto --bind=tile
    assert_equal "$(tiles_of e)" 3a.1
}

@test "jobs that share cards do not wait for each other's slots" {
    cluster_init
    cluster_settings gres=none
    start
    for name in a b; do
        start_worker "$name" "${AS_USER[@]}" srun --mem=1 --sycl=gpu sycl-gres exec --slot=auto --bind=tile
    done
    assert_equal "$(tiles_of a) $(tiles_of b)" '3a.0 3a.0'
}

@test "a task hands out and lists only its own share" {
    cluster_init
    start
    run -1 srun sycl-gres exec --slot=auto --bind=tile -- true
    assert_contains "$output" 'there is no tile to hand out'
    for bind in card card,mask; do
        run -0 --separate-stderr "${AS_USER[@]}" srun -n2 --gres=sycl:2 "--sycl-bind=$bind" bash -ec '
            sycl-witness | grep -q 0000:9a || exit 0
            sycl-gres exec --slot=1 --bind=tile -- sh -c "sycl-gres verify >&2 && sycl-witness"
            for selector in $(sycl-gres env --list=tile); do ONEAPI_DEVICE_SELECTOR=$selector sycl-witness; done'
        assert_equal "$(cut -d' ' -f4,5 <<<"$output" | xargs)" '0000:9a:00.0 1 0000:9a:00.0 0 0000:9a:00.0 1'
    done
}
