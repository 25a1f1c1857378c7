#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The private /dev/dri beside Slurm's own namespaces and cgroups, and where the kernel denies it.
# shellcheck disable=SC2016

load ../harness/bats
load shares
load health

setup_file() {
    require_root
    require_isolation
}

teardown() {
    cluster_stop
}

@test "it holds beside job_container/tmpfs and ConstrainDevices, and tasks share their mounts" {
    # Before 23.02 the job's own /tmp would cover the cluster.
    TMPDIR=/run cluster_init
    use_job_namespaces
    cluster_cgroups
    cluster_node mixed mixed
    cluster_start
    touch /dev/shm/"${CLUSTER##*/}"
    mkdir "$CLUSTER/image"
    run srun --chdir="$CLUSTER" -n2 --gres=sycl:b580:1 sh -ec '
        if [ "$SLURM_LOCALID" = 1 ]; then touch started; fi
        until [ -e started ]; do sleep 0.1; done
        if [ "$SLURM_LOCALID" = 0 ]; then mount -n -t tmpfs image image; touch image/inside mounted; fi
        until [ -e mounted ]; do sleep 0.1; done
        echo $(ls -A /dev/shm) /dev/dri/renderD* image/* $(ze-witness | cut -d" " -f4)'
    rm /dev/shm/"${CLUSTER##*/}"
    assert_equal "$(uniq -c <<<"$output" | xargs)" '2 /dev/dri/renderD205 image/inside 0000:83:00.0'
    [ ! -e "/proc/$(daemon_pid mixed)/root/$CLUSTER/image/inside" ]
    [ -e "/proc/$(daemon_pid mixed)/root/dev/dri/renderD204" ]
}

@test "where slurmd may not mount, variables alone bind a task, and check says so" {
    cluster_init
    cluster_node mixed mixed
    cluster_node_env mixed setpriv --bounding-set=-sys_admin
    cluster_start
    assert_equal "$(can_open --gres=sycl:b580:1)" 204+205
    assert_equal "$(values_of ZE_AFFINITY_MASK --gres=sycl:b580:1)" 1
    assert_equal "$(seen_by ze-witness --gres=sycl:b580:1)" 83

    run -1 on_node mixed sycl-gres check --drain
    assert_contains "$output" 'setup: tasks get no private /dev/dri, since root may not mount here'
    wait_for node_is mixed idle
    run -0 on_node mixed sycl-gres check --set confine=off
}

@test "a step that meets a dead card drains it, inside a job's namespace and device cgroup too" {
    TMPDIR=/run cluster_init
    use_job_namespaces
    cluster_cgroups
    # Slurm then calls the hook for a task's end in a clone of slurmstepd.
    ! slurm_at_least 24.11 || cluster_conf SlurmdParameters=config_overrides,contain_spank
    health_site sycl
    health_node n1 max
    cluster_start
    wedge_card n1 3a
    run -1 srun --chdir=/ --gres=sycl:2 echo started
    assert_contains "$output" 'the driver has dropped the granted max1550 at 0000:3a:00.0'
    assert_equal "$(drained_cards n1)" 3a
}
