#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Daemons stop, die and reconfigure under running and pending jobs. Three of the cluster's six
# cards have fp64, so a forgotten request or a second grant would be seen.

load ../harness/bats

setup_file() {
    cluster_init
    cluster_node max max
    cluster_node mixed mixed
    cluster_node arc arc
    cluster_start
}

teardown_file() {
    cluster_stop
}

submit() {
    jobs+=("$(STEP=yes sbatch --parsable --no-requeue --job-name="$1" --gres='sycl:aspect=fp64:1' \
        --nodelist="$2" --output="$BATS_TEST_TMPDIR/%j.out" \
        "$SOURCE_DIR/tests/harness/hold-devices" "$BATS_TEST_TMPDIR" 1)")
}

cards_held_are() {
    [[ $(find "$BATS_TEST_TMPDIR" -name 'held.*' | wc -l) == "$1" ]]
}

queue() {
    squeue --noheader --sort=i --Format=JobID,State,NodeList,admin_comment:500
}

# Three jobs run on the fp64 cards, and two wait for them.
setup() {
    jobs=()
    for node in max max mixed max mixed; do
        submit waiting "$node"
    done
    wait_for cards_held_are 3
    before=$(queue)
    assert_equal "$(grep -c 'RUNNING.*fp64' <<<"$before") $(grep -c 'PENDING.*fp64' <<<"$before")" '3 2'
}

teardown() {
    cat "$BATS_TEST_TMPDIR"/*.out
    cluster_clear
}

nothing_is_lost() {
    for node in max mixed arc; do
        wait_for node_has_registered "$node"
    done
    assert_equal "$(queue)" "$before"
    submit late mixed
    touch "$BATS_TEST_TMPDIR/release"
    wait_for queue_is_empty
    [ ! -e "$BATS_TEST_TMPDIR/broken" ]
    for job in "${jobs[@]}"; do
        assert_equal "$job $(job_field "$job" JobState)" "$job COMPLETED"
    done
    for node in max mixed arc; do
        wait_for node_is "$node" idle
    done
}

@test "no job or request is lost when slurmctld and slurmd restart" {
    for daemon in slurmctld max mixed; do
        daemon_restart "$daemon"
    done
    nothing_is_lost
}

@test "no job or request is lost when slurmctld and slurmd are killed" {
    # Slurm itself loses what it has not saved yet, which takes it a few seconds.
    scontrol update "JobId=${jobs[-1]}" JobName=saved-by-now
    wait_for grep -q saved-by-now "$CLUSTER/state/job_state"
    for daemon in slurmctld max mixed; do
        daemon_kill "$daemon"
    done
    for daemon in slurmctld max mixed; do
        daemon_restart "$daemon"
    done
    nothing_is_lost
}

@test "no job or request is lost when the cluster is reconfigured twice" {
    cluster_reconfigure
    cluster_reconfigure
    nothing_is_lost
}
