#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A card leaves a node, or its driver stops showing it.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/cluster_per_test
load shares

# reports NODE TEXT: the node's report ends so.
reports() {
    [[ $(scontrol show node "$1" | grep -o 'units:\S*') == "$2" ]]
}

# change_node NODE SED-SCRIPT
change_node() {
    sed -i "$2" "$CLUSTER/nodes/$1.node"
}

has_logged() {
    daemon_log "$1" | grep -E "$2" >/dev/null
}

is_drained() {
    node_is "$1" drain || node_is "$1" invalid_reg
}

@test "the other cards keep their indices, jobs and cgroup rules, and the card serves again" {
    require_root
    cluster_cgroups
    cluster_settings probe_timeout=3 confine=off
    cluster_node n1 max4
    cluster_start
    assert_each_job_sees_its_card n1 18 42 9a ca
    scancel "${holders[0]}" "${holders[3]}"

    change_node n1 /18:00/d
    for reload in 'scontrol reconfigure' 'daemon_restart n1'; do
        # A slurmd that stops can lose the order to end a job, which Slurm repeats only after minutes.
        wait_for nothing_is_completing
        $reload
        wait_for reports n1 units:x+0+0+0,pci:18+42+9a+ca
        assert_equal "$(sycl_sees --jobid "${holders[1]}" --gres=sycl:1)" 42.0+42.1
        assert_equal "$(can_open --jobid "${holders[2]}" --gres=sycl:1)" 208
        assert_equal "$(sycl_sees --gres=sycl:1)" ca.0+ca.1
        assert_equal "$(can_open)" -
    done
    waiting=$(sbatch --parsable --output=/dev/null --gres=sycl:fp64:2 --wrap 'sleep 600')
    assert_equal "$(sycl_sees --gres=sycl:1 --time=1 --nice=-100)" ca.0+ca.1
    job_is "$waiting" pending
    run ! is_drained n1

    cluster_node_hardware n1 max4
    scontrol reconfigure
    wait_for job_is "$waiting" running
    assert_equal "$(sycl_sees --jobid "$waiting" --gres=sycl:2)" 18.0+18.1+ca.0+ca.1
    assert_equal "$(sycl_sees --jobid "${holders[1]}" --gres=sycl:1)" 42.0+42.1
}

@test "a card that the drivers skip while a job fills its memory outlasts a reconfigure" {
    require_root
    cluster_node n1 max
    cluster_start
    job=$(sbatch --parsable --output="$BATS_TEST_TMPDIR/out" --gres=sycl:2 \
        --wrap 'exec 5</dev/dri/renderD200; echo open; sleep 600')
    wait_for test -s "$BATS_TEST_TMPDIR/out"
    change_node n1 '/3a:00/s/$/ backends=none/'
    scontrol reconfigure
    wait_for has_logged n1 'configured with sycl|the inventory from before the failure stays'
    wait_for controller_serves
    cluster_node_hardware n1 max
    assert_equal "$(sycl_sees --jobid "$job" --gres=sycl:2)" 3a.0+3a.1+9a.0+9a.1
    job_is "$job" running
}

@test "a card that comes back unnoticed is closed to jobs, and an exclusive job gets the others" {
    require_root
    cluster_node n1 max
    cluster_start
    change_node n1 /3a:00/d
    scontrol reconfigure
    wait_for reports n1 units:x+0,pci:3a+9a
    cluster_node_hardware n1 max
    assert_equal "$(sycl_sees --gres=sycl:1)" 9a.0+9a.1
    assert_equal "$(can_open --gres=sycl:1)" 201
    assert_equal "$(sycl_sees --exclusive)" 9a.0+9a.1
}

@test "a node that starts without a card serves with the rest, and names the card on the bus" {
    cluster_settings probe_timeout=2
    cluster_node n1 max
    write_configuration
    change_node n1 '/3a:00/s/$/ backends=none/'
    cluster_start
    reports n1 units:0+x,pci:9a+3a
    assert_equal "$(sycl_sees --gres=sycl:1)" 9a.0+9a.1
    wait_for node_is n1 idle
}

@test "a node with slow drivers keeps its other card while it waits for a lost one" {
    cluster_settings probe_timeout=8
    cluster_node n1 max
    write_configuration
    change_node n1 '/3a:00/s/$/ backends=none/'
    printf 'fault %s slow 2\n' level_zero opencl >>"$CLUSTER/nodes/n1.node"
    cluster_start
    reports n1 units:0+x,pci:9a+3a
}

@test "a Gres of two types, or of none, keeps its count when a card or all are lost" {
    cluster_settings probe_timeout=2
    cluster_node typed mixed
    cluster_node untyped mixed Gres=sycl:2
    cluster_node dead mixed Gres=sycl:2
    write_configuration
    change_node dead '/pci=/s/$/ backends=none/'
    cluster_start
    for node in typed untyped; do
        change_node $node /a770/d
    done
    scontrol reconfigure
    for node in typed untyped; do
        wait_for reports $node units:x+0,pci:03+83
        assert_equal "$(sycl_sees -w $node --gres=sycl:1)" 83
        assert_equal "$(values_of SLURM_STEP_SYCL -w $node --gres=sycl:fp64:1)" 1
    done
    reports dead units:x+x,pci:+
    run ! srun --immediate=1 -w dead --gres=sycl:1 true
    assert_lacks "$output" 'sycl: error'

    cluster_node_hardware dead mixed
    assert_equal "$(srun -w dead ze-witness)" ''
    daemon_restart dead
    wait_for reports dead units:0+1,pci:03+83
    assert_equal "$(sycl_sees -w dead --gres=sycl:fp64:1)" 83
}

@test "without the wrapper a node that loses a card comes out of service" {
    cluster_without select
    cluster_node n1 max
    cluster_start
    job=$(hold n1 sycl:1)
    change_node n1 /3a:00/d
    scontrol reconfigure
    wait_for is_drained n1
    assert_no_step_starts "$job" 'configured with sycl:max1550:2 but has 1'
    job_is "$job" running
}

describe_gpu_site() {
    require_root
    cluster_conf GresTypes=gpu,sycl
    cluster_settings gres=gpu probe_timeout=2
    cluster_gres_conf 'Name=gpu Type=pvc File=/dev/dri/renderD[200-201]'
    cluster_node n1 max Gres=gpu:pvc:2
}

@test "under gres=gpu plain jobs avoid a card that is gone, has no driver or is excluded" {
    describe_gpu_site
    cluster_start
    for loss in /3a:00/d '/3a:00/s/$/ backends=none/' exclude=n1@pci=3a:00.0; do
        if [[ $loss == exclude* ]]; then
            cluster_settings gres=gpu "$loss"
        else
            change_node n1 "$loss"
        fi
        cluster_reconfigure
        wait_for reports n1 units:x+0,pci:3a+9a
        waiting=$(sbatch --parsable --output=/dev/null --gpus=2 --wrap true)
        assert_equal "$(sycl_sees --gpus=1 --nice=-100)" 9a.0+9a.1
        job_is "$waiting" pending

        cluster_node_hardware n1 max
        cluster_settings gres=gpu
        cluster_reconfigure
        wait_for job_is "$waiting" completed
    done
    wait_for node_is n1 idle
}

@test "under gres=gpu a node without any Intel driver runs plain jobs" {
    describe_gpu_site
    write_configuration
    change_node n1 '/^max/s/$/ backends=none/'
    cluster_start
    reports n1 units:u+u,pci:3a+9a
    assert_equal "$(can_open --gpus=2)" 200+201
    run -1 srun --gpus=1 --sycl-bind=tile true
    assert_contains "$output" 'no driver shows the granted GPU'
}
