#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Steps to which Slurm grants less than they should see. The node has a Max on each socket.

load ../harness/bats
load shares

BOTH='3a.0+3a.1+9a.0+9a.1'

setup() {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR" || return
    cluster_init
    cluster_conf 'PartitionName=main Nodes=ALL Default=YES' \
        'PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE'
    export -f by_rank seen_by sycl_sees can_open wait_for nothing_is_completing
}

teardown() {
    cluster_stop
}

# Shards list the GPUs' files once more.
describe_gpu_site() {
    require_root
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,shard,sycl
    cluster_gres_conf 'Name=gpu Type=pvc File=/dev/dri/renderD200 Cores=0-7' \
        'Name=gpu Type=pvc File=/dev/dri/renderD201 Cores=8-15'
    cluster_node n1 max Gres=gpu:pvc:2,shard:4
}

# inside OPTION... SCRIPT
inside() {
    salloc -Q "${@:1:$#-1}" bash -c "${*: -1}" </dev/null
}

assert_exclusive_steps_see_the_node() {
    assert_equal "$(sycl_sees --exclusive)" "$BOTH"
    assert_equal "$(sycl_sees -p whole -n4 --sycl-bind=tile)" '3a.0 3a.1 9a.0 9a.1'
    assert_equal "$(inside --exclusive sycl_sees)" "$BOTH"
    assert_equal "$(inside --exclusive 'sycl_sees --gres=none')" ''
    assert_equal "$(sycl_sees)" ''
    assert_equal "$(SLURM_SYCL_INHERIT=1 sycl_sees --export=ALL,SLURM_SYCL_INHERIT=1 --gres=none)" ''
    # They hold no GRES, so they still run side by side.
    # shellcheck disable=SC2016
    inside --exclusive 'for step in a b; do
        srun --exact -n1 sh -c "touch $step; until [ -e a -a -e b ]; do sleep 0.1; done" & done; wait'
}

# With confine=off, only the cgroup keeps a step from a file.
assert_cgroup_still_denies_other_steps() {
    cluster_settings "$1" confine=off
    write_configuration
    assert_equal "$(inside --exclusive can_open)" 200+201
    assert_equal "$(inside --exclusive 'can_open --gres=none')" -
    assert_equal "$(can_open)" -
}

@test "steps of an exclusive job see its cards, and an --overlap step those on both sockets" {
    cluster_node n1 max
    cluster_start
    assert_exclusive_steps_see_the_node
    assert_equal "$(inside --gres=sycl:2 'sycl_sees --overlap')" "$BOTH"
    assert_equal "$(inside --gres=sycl:2 'sycl_sees --overlap --gres=sycl:1')" 3a.0+3a.1
}

@test "such steps see their cards under ConstrainDevices" {
    require_root
    cluster_cgroups
    cluster_node n1 max
    cluster_start
    assert_exclusive_steps_see_the_node
    assert_equal "$(inside --gres=sycl:fp64:2 'sycl_sees --overlap')" "$BOTH"
    assert_cgroup_still_denies_other_steps gres=sycl
}

@test "such steps see their cards under gres=gpu" {
    describe_gpu_site
    cluster_start
    assert_exclusive_steps_see_the_node
    assert_equal "$(inside --gres=gpu:2 --sycl=fp64 'sycl_sees --overlap')" "$BOTH"
}

@test "such steps see their cards under gres=gpu and ConstrainDevices" {
    describe_gpu_site
    cluster_cgroups
    cluster_start
    assert_exclusive_steps_see_the_node
    assert_equal "$(inside --gres=gpu:2 --sycl=fp64 'sycl_sees --overlap')" "$BOTH"
    assert_cgroup_still_denies_other_steps gres=gpu
}

@test "stock Slurm opens an exclusive job's GPUs to its script, and not to its steps" {
    describe_gpu_site
    cluster_cgroups
    cluster_without all
    cluster_conf GresTypes=gpu,shard
    cluster_start
    run -0 batch --exclusive 'true <>/dev/dri/renderD200 && true <>/dev/dri/renderD201'
    assert_equal "$(inside --exclusive can_open)" -
}
