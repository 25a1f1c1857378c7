#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Steps to which Slurm grants less than they should see. Each node has Max cards on both sockets.

load ../harness/bats
load ../harness/submission
load shares

BOTH='3a.0+3a.1+9a.0+9a.1'

# start_site SETTINGS [cgroups]
start_site() {
    install_cards
    cluster_init
    cluster_settings "$1"
    if [[ $1 == gres=gpu ]]; then
        cluster_conf GresTypes=gpu,sycl
        cluster_gres_conf 'Name=gpu Type=pvc File=/dev/dri/renderD200 Cores=0-7' \
            'Name=gpu Type=pvc File=/dev/dri/renderD201 Cores=8-15'
    fi
    [[ -z ${2:-} ]] || cluster_cgroups
    cluster_node n1 max ${gres:+"$gres"}
    cluster_conf 'PartitionName=main Nodes=ALL Default=YES' \
        'PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE'
    cluster_start
    export -f by_rank seen_by sycl_sees
}

setup() {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cluster_stop
}

inside() {
    salloc -Q "${@:1:$#-1}" bash -c "${*: -1}" </dev/null
}

steps_see_the_whole_node() {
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

@test "steps of an exclusive job see its cards, and an --overlap step those on both sockets" {
    start_site gres=sycl
    steps_see_the_whole_node
    assert_equal "$(inside --gres=sycl:2 'sycl_sees --overlap')" "$BOTH"
    assert_equal "$(inside --gres=sycl:2 'sycl_sees --overlap --gres=sycl:1')" 3a.0+3a.1
}

@test "so they do under ConstrainDevices" {
    require_root
    start_site gres=sycl cgroups
    steps_see_the_whole_node
    assert_equal "$(inside --gres=sycl:fp64:2 'sycl_sees --overlap')" "$BOTH"
}

@test "and under gres=gpu" {
    require_root
    gres=Gres=gpu:pvc:2 start_site gres=gpu
    steps_see_the_whole_node
    assert_equal "$(inside --gres=gpu:2 --sycl=fp64 'sycl_sees --overlap')" "$BOTH"
}
