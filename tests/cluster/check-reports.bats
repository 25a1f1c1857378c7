#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres check on nodes whose registration is amiss.

load ../harness/bats
load ../harness/cluster_per_test

@test "a node that Slurm has as invalid is a fault, with Slurm's reason" {
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'Name=gpu File=/dev/null'
    cluster_node n1 empty Gres=gpu:2
    cluster_start
    wait_for node_is n1 invalid_reg
    run -1 on_node n1 sycl-gres check --drain
    assert_contains "$output" 'fault: Slurm has the node as invalid: gres/gpu count reported lower than configured'
    assert_lacks "$(node_field n1 Reason)" sycl-gres
}

@test "a slurmd that sends no report is a finding, and drains nothing" {
    cluster_without gres cli_filter job_submit
    cluster_node n1 max
    cluster_start
    link_plugins && ln -s "$PLUGIN_DIR/gres_sycl.so" "$CLUSTER/plugins"
    run -1 on_node n1 sycl-gres check --drain
    assert_contains "$output" "setup: the controller has no report from this node's slurmd"
    node_is n1 idle
}

@test "a report that cannot be read is a finding" {
    cluster_conf GresTypes=
    cluster_without all
    cluster_node newer max Gres= Features=
    cluster_node damaged max Gres= Features=
    cluster_node_env newer 'SLURM_OS=Linux sycl_report_v9,units:0'
    cluster_node_env damaged 'SLURM_OS=Linux sycl_report_v1,units:0+0,pci:3a+9a'
    cluster_start
    run -1 on_node newer sycl-gres check --drain
    assert_contains "$output" 'setup: no request can use this node: its report is from a newer release'
    run -1 on_node damaged sycl-gres check --drain
    assert_contains "$output" 'setup: no request can use this node: its report has no token for unit 0'
    node_is damaged idle
}

@test "tokens that are out of date are a finding on a cloud node, and on no other" {
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_cloud_node cloud max
    cluster_node n1 max "$(on-node --node max env SLURM_CONF=/dev/null sycl-gres conf --tokens)"
    write_configuration
    sed -i '/^max1550/s/$/ driver=1.15.38308+1/' "$CLUSTER"/nodes/{cloud,n1}.node
    cluster_start
    srun -w cloud true

    run -0 on_node n1 sycl-gres check
    run -1 on_node cloud sycl-gres check --drain
    assert_contains "$output" 'setup: the tokens in slurm.conf are out of date'
    assert_contains "$output" "fix: put the output of 'sycl-gres conf --tokens'"
    wait_for node_is cloud idle
}
