#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The words on the plugstack.conf line, as the node's plugins take them.

load ../harness/bats
load shares

setup() {
    require_dpcpp
    cluster_init
}

teardown() {
    cluster_stop
}

@test "unit=tile lets jobs share a card, inside cgroups too" {
    require_root
    cluster_cgroups
    cluster_settings unit=tile
    cluster_node max max
    cluster_start
    assert_equal "$(node_field max Gres)" 'sycl:max1550:4(S:0-1)'

    job=$(hold max sycl:1)
    three=$(sycl_sees --gres=sycl:3)
    one=$(sycl_sees --jobid "$job" --gres=sycl:1)
    assert_equal "$(tr + '\n' <<<"$one+$three" | sort | paste -sd ' ')" '3a.0 3a.1 9a.0 9a.1'
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE sycl_sees --gres=sycl:3)" "$three"
    if slurm_at_least 23.11; then
        assert_equal "$(sycl_sees -n3 --tres-per-task=gres/sycl:1 | tr ' ' +)" "$three"
    fi
}

@test "configless nodes take bind, hierarchy and exclude from the controller's copy" {
    require_isolation
    cluster_configless
    cluster_settings bind=tile hierarchy=composite 'exclude=desk[1-3]@name=UHD'
    cluster_node max max
    cluster_node desk1 desktop
    cluster_start

    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR -w max -n2 --gres=sycl:2)" \
        'level_zero:0.0,0.1 level_zero:1.0,1.1'
    assert_equal "$(sycl_sees -w max -n2 --gres=sycl:2 --sycl-bind=none)" '3a+9a 3a+9a'
    assert_contains "$(node_field desk1 Gres)" sycl:a770:1
    assert_equal "$(sycl_sees -w desk1 --exclusive --gres=sycl:1)" 03
    assert_equal "$(srun -w desk1 ze-witness)" ''
}

@test "gres=none gives a job its nodes' units, narrowed by its request" {
    cluster_settings gres=none
    cluster_node mixed mixed
    cluster_start
    assert_equal "$(node_field mixed Gres)" '(null)'
    assert_equal "$(sycl_sees)" 03+83
    assert_equal "$(sycl_sees --sycl=fp64)" 83
    assert_equal "$(sycl_sees -n2 --sycl-bind=card)" '03 83'
}

report_of() {
    scontrol show node "$1" | grep -o 'sycl_report\S*'
}

report_has() {
    [[ $(report_of "$1") == *"$2"* ]]
}

@test "a typo in one node's exclusion withholds that node's cards, and stops no other job" {
    cluster_node n1 max
    cluster_node n2 max
    cluster_start
    job=$(hold n1 sycl:1)
    cluster_settings exclude=n1@pic=3a:00.0
    cluster_restart
    wait_for report_has n1 units:x+x

    typo='setting "exclude=pic=3a:00.0"'
    assert_contains "$(daemon_log n1)" "$typo"
    run ! on_node n2 sycl-gres check
    assert_contains "$output" "$typo"
    run -1 srun --jobid "$job" --gres=sycl:1 true
    assert_contains "$output" "is withheld: $typo"
    job_is "$job" running
    waiting=$(sbatch --parsable --output=/dev/null -w n1 --gres=sycl:fp64:1 --wrap true)
    assert_equal "$(values_of SLURMD_NODENAME --gres=sycl:1)" n2
    assert_equal "$(sycl_sees --gres=sycl:fp64:2)" 3a.0+3a.1+9a.0+9a.1
    assert_equal "$(srun -w n2 --gres=sycl:1 sycl-gres exec -- ze-witness 2>/dev/null | wc -l)" 2
    assert_equal "$(srun -w n1 --nice=-100 ze-witness)" ''
    job_is "$waiting" pending

    cluster_settings
    cluster_reconfigure
    wait_for job_is "$waiting" completed
}

@test "after a typo in unit, jobs with units are refused, waiting ones wait, and others run" {
    cluster_node max max
    cluster_start
    holder=$(hold max sycl:2)
    for gres in sycl:1 sycl:fp64:1; do
        waiting+=("$(sbatch --parsable --output=/dev/null --gres=$gres --wrap true)")
    done
    cluster_settings unit=slice
    cluster_restart
    wait_for report_has max units:x+x
    scancel "$holder"
    wait_for job_is "$holder" cancelled

    run -1 srun --gres=sycl:1 true
    assert_contains "$output" 'setting "unit=slice": unknown value'
    assert_equal "$(srun --nice=-100 ze-witness)" ''
    for job in "${waiting[@]}"; do
        job_is "$job" pending
    done

    cluster_settings
    cluster_restart
    for job in "${waiting[@]}"; do
        wait_for job_is "$job" completed
    done
}

describe_gpu_site() {
    require_root
    cluster_conf GresTypes=gpu,sycl
    cluster_settings gres=gpu
    cluster_gres_conf 'Name=gpu Type=pvc File=/dev/dri/renderD[200-201]'
    cluster_node n1 max Gres=gpu:pvc:2
    cluster_node n2 max Gres=gpu:pvc:2
}

@test "under gres=gpu a plain job sees its own card whichever setting has a typo" {
    describe_gpu_site
    cluster_start
    for words in 'gres=gup typed=always' 'gres=gpu unit=tlie typed=atuo bind=tlie confine=of exclude=n2@pic=3a:00.0'; do
        cluster_settings "$words"
        cluster_restart
        assert_equal "$(sycl_sees -w n1 --gpus=1)" 3a.0+3a.1
        assert_equal "$(can_open -w n1 --gpus=1)" 200
    done
    assert_equal "$(sycl_sees --gpus=2 --sycl=fp64)" 3a.0+3a.1+9a.0+9a.1

    # Each slurmstepd reads this setting itself.
    cluster_settings 'gres=gpu confine = off bind=tlie'
    write_configuration
    assert_equal "$(can_open -w n1 --gpus=1)" 200+201
}

# Prints what tasks on n2 are given, without what differs from one job or cluster to the next.
describe_tasks() {
    local script='env | cut -d= -f1 | sort; env | grep -E "^(ZE|ONEAPI|CUDA|ROCR)_" | sort; ls -R /dev/dri'
    srun -w n2 sh -c "$script"
    srun -w n2 "$@" sh -c "$script"
    batch -w n2 "$@" "$script; srun sh -c '$script'"
}

@test "outside the pilot, jobs run as on stock Slurm, and requests go to the pilot" {
    describe_gpu_site
    cluster_without all
    cluster_start
    stock=$(describe_tasks --gpus=1)

    cluster_without
    cluster_settings gres=gpu nodes=n1,n[3-9] bind=tile
    echo 'fault level_zero crash' >>"$CLUSTER/nodes/n2.node"
    cluster_restart
    wait_for report_has n2 units:
    assert_equal "$(report_of n2)" sycl_report_v1,units:,pci:
    assert_lacks "$(daemon_log n2)" probe
    diff <(echo "$stock") <(describe_tasks --gpus=1)

    assert_equal "$(sycl_sees -w n1 -n2 --gpus=1 --sycl=fp64)" '3a.0 3a.1'
    run -1 srun -w n2 --gpus=1 --sycl=fp64 true
    assert_lacks "$output" 'sycl: error'
    run -1 srun -w n2 --gpus=1 --sycl-bind=tile true
    assert_contains "$output" 'sycl: error: n2: the setting nodes= leaves this node out'
    run -1 batch -w n2 --gpus=1 'srun --sycl=fp64 true'
    wait_for node_is n2 idle
}

@test "under gres=sycl too, a node outside the pilot is as on stock Slurm" {
    cluster_node n1 max
    cluster_node n2 max Gres= Features=
    cluster_without all
    cluster_start
    stock=$(describe_tasks)

    cluster_without
    cluster_settings nodes=n1 exclude=pci=3a:00.0 probe_timeout=2
    cluster_restart
    wait_for report_has n2 units:
    diff <(echo "$stock") <(describe_tasks)
    assert_equal "$(seen_by ze-witness -w n2)" 3a.0+3a.1+9a.0+9a.1
    assert_equal "$(sycl_sees --gres=sycl:fp64:1)" 9a.0+9a.1
}
