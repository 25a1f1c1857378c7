#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The private cluster itself, with stock Slurm: the other files are only as good as it is.

load ../harness/bats

setup() {
    cluster_init
    cluster_without all
    cluster_node n1 none
}

teardown() {
    cluster_stop
}

@test "a cluster listens on loopback only, and leaves nothing behind" {
    cluster_start
    # shellcheck disable=SC2016
    sbatch --output=/dev/null --wrap='echo $$ $PPID >"$CLUSTER/pids"; exec sleep 600'
    wait_for test -s "$CLUSTER/pids"
    read -ra pids <"$CLUSTER/pids"
    pids+=("$(daemon_pid n1)" "$(daemon_pid slurmctld)" "$(daemon_pid munged)")

    run -0 ss -Htln "sport = :$(<"$CLUSTER/port") or sport = :$(<"$CLUSTER/nodes/n1/port")"
    assert_equal "$(awk '$4 ~ /^127\./' <<<"$output" | wc -l)" 2

    cluster_stop
    for pid in "${pids[@]}"; do
        process_is_gone "$pid"
    done
    [ ! -e "$CLUSTER" ]
}

@test "daemons restart and reconfigure, and dynamic and cloud nodes run jobs" {
    cluster_cloud_node cloud1 none
    cluster_start
    daemon_kill slurmctld
    daemon_restart slurmctld
    daemon_restart n1
    cluster_node n1 none Weight=7
    cluster_reconfigure
    wait_for node_is n1 idle
    assert_equal "$(node_field n1 Weight)" 7
    daemon_is_alive n1
    daemon_is_alive slurmctld

    cluster_dynamic_node extra none Features=late
    run -0 --separate-stderr srun -C late printenv SLURMD_NODENAME
    assert_equal "$output" extra
    scontrol update NodeName=cloud1 State=POWER_UP
    wait_for daemon_is_alive cloud1
    wait_for node_has_registered cloud1
}

@test "a configless node runs jobs" {
    require_isolation
    cluster_configless
    cluster_start
    run -0 --separate-stderr srun printenv SLURM_CONF
    assert_contains "$output" conf-cache
}

@test "cgroups keep a job from the render node that it was not granted" {
    require_root
    cluster_cgroups
    cluster_conf GresTypes=gpu
    cluster_node n1 none Gres=gpu:2
    printf '%s\n' 'renderD200 0000:3a:00.0' 'renderD201 0000:9a:00.0' >"$CLUSTER/nodes/n1/render-nodes"
    cluster_gres_conf 'Name=gpu File=/dev/dri/renderD[200-201]'
    cluster_start
    # shellcheck disable=SC2016
    run -0 --separate-stderr srun --gres=gpu:1 \
        bash -c 'for file in /dev/dri/renderD*; do ! (: <"$file") || echo "$file"; done'
    assert_equal "$output" /dev/dri/renderD200
    [ ! -e /dev/dri/renderD200 ]
}
