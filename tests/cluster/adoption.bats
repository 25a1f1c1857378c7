#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The procedures of doc/admin.md, on a cluster that starts without the plugins.

load ../harness/bats
load ../harness/cluster_per_test

cards_seen_by() {
    local lines
    lines=$(srun "$@" ze-witness) && cut -d' ' -f4 <<<"$lines" | sort -u | xargs
}

stage_stock() {
    cluster_without all
    cluster_conf GresTypes=
    cluster_node pilot mixed Gres= Features=
    cluster_node other max Gres= Features=
}

stage_nodes() {
    cluster_without job_submit cli_filter
    cluster_conf GresTypes=sycl
    cluster_node pilot mixed
}

@test "the plugins go in stage by stage and come out again, under a running job" {
    stage_stock
    cluster_start
    job=$(sbatch --parsable -w other --output=/dev/null --wrap='touch started; sleep 600')
    wait_for test -e started
    assert_equal "$(cards_seen_by -w pilot)" '0000:03:00.0 0000:83:00.0'

    stage_nodes
    cluster_restart
    assert_equal "$(cards_seen_by --gres=sycl:b580:1)" 0000:83:00.0
    run -0 cards_seen_by -w pilot
    assert_equal "$output" ''
    # A node that has no Gres yet is as it was.
    assert_equal "$(cards_seen_by -w other)" '0000:3a:00.0 0000:9a:00.0'

    cluster_without cli_filter
    cluster_restart
    assert_equal "$(cards_seen_by --gres=sycl:1 --sycl=fp64)" 0000:83:00.0

    cluster_without
    cluster_restart
    assert_equal "$(cards_seen_by --gres='sycl:aspect=fp64:1')" 0000:83:00.0

    # A job that is queued when the submission plugins leave keeps its request.
    queued=$(sbatch --parsable --hold --gres=sycl:aspect=fp64:1 --output="$BATS_TEST_TMPDIR/out" --wrap=ze-witness)
    stage_nodes
    cluster_restart
    scontrol release "$queued"
    wait_for job_is "$queued" completed
    assert_equal "$(cut -d' ' -f4 "$BATS_TEST_TMPDIR/out")" 0000:83:00.0

    stage_stock
    cluster_restart
    assert_equal "$(cards_seen_by -w pilot)" '0000:03:00.0 0000:83:00.0'
    job_is "$job" running
}

comment_matches() {
    # shellcheck disable=SC2053
    [[ $(node_field "$1" Comment) == $2 ]]
}

@test "slurmd's health check drains a card that is lost, and resumes it when it is back" {
    require_isolation
    cluster_node n1 max
    # slurmd passes on no SLURM_CONF, so only libslurm knows that slurm.conf is not in /etc/slurm.
    cluster_node_env n1 "$(move_default_conf "$CLUSTER/etc")"
    write_program "$CLUSTER/etc/health-check" \
        "on_node \"\$SLURMD_NODENAME\" '$(find "$PREFIX" -path '*/slurm-sycl/health-check')'"
    cluster_conf "HealthCheckProgram=$CLUSTER/etc/health-check" HealthCheckInterval=2
    cluster_start
    node_is n1 idle

    sed -i '/3a:00.0/s/$/ backends=none/' "$CLUSTER/nodes/n1.node"
    wait_for comment_matches n1 '*pci=0000:3a:00.0*has no working driver*'
    assert_equal "$(cards_seen_by --gres=sycl:fp64:1)" 0000:9a:00.0

    # In one step, since a health check may be reading the file.
    sed -i 's/ backends=none$//' "$CLUSTER/nodes/n1.node"
    wait_for comment_matches n1 ''
    assert_equal "$(cards_seen_by --gres=sycl:2)" '0000:3a:00.0 0000:9a:00.0'
    assert_lacks "$(daemon_log slurmctld)" 'state set to DRAIN'
}

reports_driver() {
    [[ $(scontrol show node "$1") == *sycl_report_v*"${2%+*}"* ]]
}

driver_on() {
    wait_for nothing_is_completing
    sed "/^max1550/s/\$/ driver=$2/" "$SOURCE_DIR/tests/sim/nodes/max.node" >"$BATS_TEST_TMPDIR/$1.node"
    cluster_node_hardware "$1" "$BATS_TEST_TMPDIR/$1.node"
    daemon_restart "$1"
    wait_for reports_driver "$1" "$2"
}

@test "a driver upgrade on half the nodes needs no edit and drains nothing, and neither does a downgrade" {
    cluster_node old max
    cluster_node new max
    cluster_start

    driver_on new 1.15.38308+1
    for node in old new; do
        run -0 on_node "$node" sycl-gres check --drain
        assert_contains "$(on_node "$node" sycl-gres conf)" 'Gres=sycl:max1550:2 '
    done
    run -0 --separate-stderr srun -N2 --gres='sycl:driver>=1.6:2' ze-witness
    assert_equal "${#lines[@]}" 8

    run -0 --separate-stderr srun --gres='sycl:driver>=1.15:1' printenv SLURMD_NODENAME
    assert_equal "$output" new
    wait_for node_is old idle
    wait_for node_is new idle

    driver_on new 1.6.33578+42
    run ! srun --gres='sycl:driver>=1.15:1' echo started
    assert_contains "$output" 'no device meets "driver>=1.15"'
    assert_lacks "$output" started
    run -0 on_node new sycl-gres check --drain
    assert_lacks "$(daemon_log slurmctld)" 'state set to DRAIN'
}

tasks_in_state() {
    (($(squeue --noheader --array --name=wrap --states="$1" | wc -l) == $2))
}

@test "an array that waits for a node is not lost when that node gets an older driver" {
    cluster_conf "$PROMPT_BACKFILL"
    cluster_node n1 max
    cluster_start
    sbatch --array=1-4 --hold --gres='sycl:driver>=1.6:1' --output=/dev/null --wrap=true
    driver_on n1 1.3.28454
    scontrol release 1
    srun --nice=1000 --gres=sycl:1 true
    tasks_in_state pending 4
    driver_on n1 1.6.33578+42
    wait_for tasks_in_state completed 4
    assert_lacks "$(daemon_log slurmctld)" 'state set to DRAIN'
}

@test "without the wrapper such a job is requeued, and the node is not drained" {
    cluster_without select
    cluster_node n1 max
    cluster_start
    job=$(sbatch --parsable --hold --gres='sycl:driver>=1.6:1' --output=out --wrap='echo started')
    driver_on n1 1.3.28454
    scontrol release "$job"
    wait_for grep -qs 'no device meets "driver>=1.6"' out
    wait_for job_is "$job" pending
    assert_equal "$(job_field "$job" Restarts)" 1
    wait_for node_is n1 idle
}
