# SPDX-License-Identifier: BSD-3-Clause
# Requests on clusters of their own: with other settings and select plugins, and with nodes that
# change or sleep.

load ../harness/bats
load scheduling

setup_file() {
    install_cards
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cluster_init
    backfill_promptly
}

teardown() {
    cluster_stop
}

@test "typed=always lets a job span models, with or without a request" {
    cluster_node max1 max
    cluster_node mixed1 mixed
    cluster_settings typed=always
    cluster_start
    assert_lands 'max1 max1550,mixed1 b580' -N2 --gres=sycl:fp64:1
    assert_lands 'max1 max1550 max1550,mixed1 a770 b580' -N2 --gres=sycl:2
}

# Slurm would pick the node of A770s first.
requests_choose_whole_nodes() {
    assert_lands 'arc1 a770 a770' -x max1,mixed1
    assert_lands 'mixed1 b580' -x max1 --sycl=fp64
    assert_lands 'max1 max1550 max1550' --gres=sycl:fp64:2
    assert_lands 'max1 max1550 max1550,mixed1 b580' -N2 --sycl=fp64
    assert_refused 'no node has 3 matching units' --gres=sycl:fp64:3
    occupy --array=1-3 --sycl=fp64
    assert_equal "$(all_seen 2)" 'max1 max1550 max1550,mixed1 b580'
    assert_starts 'arc1 a770 a770'
}

whole_nodes() {
    cluster_settings gres=none
    cluster_node arc1 arc Gres=
    cluster_node mixed1 mixed Gres=
    cluster_node max1 max Gres=
}

@test "gres=none: requests choose among whole nodes" {
    whole_nodes
    cluster_conf 'PartitionName=all Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE'
    cluster_start
    requests_choose_whole_nodes
}

@test "select/linear: requests choose among whole nodes" {
    whole_nodes
    cluster_conf SelectType=select/linear SelectTypeParameters= MaxNodeCount=
    cluster_start
    requests_choose_whole_nodes
}

@test "select/cons_res: requests choose among a node's cards" {
    ! slurm_at_least 23.11 || skip 'only before Slurm 23.11'
    cluster_node arc1 arc
    cluster_node mixed1 mixed
    cluster_node max1 max
    cluster_conf SelectType=select/cons_res MaxNodeCount=
    cluster_start
    assert_lands 'mixed1 b580' -x max1 --gres=sycl:b580:1
    assert_lands 'mixed1 b580' -x max1 --gres=sycl:fp64:1
    assert_lands 'max1 max1550,mixed1 b580' -N2 --gres=sycl:fp64:1
    assert_lands 'mixed1 a770 b580' -w mixed1 --gres=sycl:2
}

# Before 23.11, a new node needs a restart.
restart_with() {
    cluster_node "$@" && write_configuration && daemon_restart slurmctld
}

@test "a pending job keeps off a new node that does not match, and takes it once it does" {
    cluster_node mixed1 mixed
    cluster_start
    assert_starts 'mixed1 b580' --gres=sycl:b580:1
    pending=$(occupy --gres=sycl:fp64:1)
    restart_with added arc
    start_new_nodes
    assert_starts 'added a770' -w added --gres=sycl:1
    job_is "$pending" pending
    scancel "$id"
    wait_for node_is added idle
    wait_for nothing_is_completing

    daemon_stop added
    restart_with added max
    daemon_restart added
    assert_equal "$(seen "$pending")" 'added max1550'
}

@test "a cloud node is woken for a request that only it meets, and its first jobs get the right cards" {
    printf '%s\n' 'a770 pci=0000:03:00.0 render=206' 'max1550 pci=0000:3a:00.0 render=207' \
        'a770 pci=0000:83:00.0 render=208' >striped.node
    cluster_node mixed1 mixed
    cluster_cloud_node cloud1 ./striped.node
    cluster_cloud_node cloud2 arc
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_start
    assert_lands 'mixed1 b580' --gres=sycl:fp64
    [ ! -e "$CLUSTER/daemons/cloud1.command" ]
    occupy --gres='sycl:mem>=48G'
    occupy -w cloud1 --gres=sycl:subgroup=8:2
    assert_equal "$(all_seen 2)" 'cloud1 a770 a770,cloud1 max1550'
    [ ! -e "$CLUSTER/daemons/cloud2.command" ]
}
