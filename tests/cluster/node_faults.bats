#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Faulty drivers and missing plugins on the node.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/cluster_per_test
load shares

# break_drivers NODE FAULT...: after sycl-gres conf has run there.
break_drivers() {
    node_words "$1" >/dev/null
    printf 'fault %s\n' "${@:2}" >>"$CLUSTER/nodes/$1.node"
}

log_has() {
    [[ $(daemon_log "$1") == *"$2"* ]]
}

resident_kib() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$(daemon_pid "$1")/status"
}

@test "slurmd outlives any driver, names its backend, and waits for a late one" {
    cluster_settings probe_timeout=8
    for fault in crash hang rubbish flood fork late; do
        cluster_node "$fault" max
    done
    write_configuration
    break_drivers crash 'level_zero crash' 'opencl crash'
    break_drivers hang 'level_zero hang'
    break_drivers rubbish 'opencl rubbish'
    break_drivers flood 'opencl flood'
    break_drivers fork 'level_zero fork'
    break_drivers late 'level_zero late 3' 'opencl late 3'
    cluster_start

    log_has crash 'the level_zero probe failed: crashed'
    log_has crash 'configured with sycl:max1550:2 but has 0'
    assert_contains "$(scontrol show node crash)" units:x+x
    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR -w crash)" opencl:cpu
    wait_for node_is crash idle
    log_has hang 'the level_zero probe failed: no answer within 8 s'
    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR -w hang --gres=sycl:1)" opencl:gpu
    for node in rubbish flood fork late; do
        assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR -w $node --gres=sycl:2)" level_zero:gpu
    done
}

@test "running jobs keep their devices through a reconfigure whose probes fail" {
    require_root
    cluster_cgroups
    cluster_node max max
    cluster_start
    hold max sycl:1
    job=$(hold max sycl:1)
    file=$(can_open --jobid "$job" --gres=sycl:1)
    [[ $file == 20[01] ]]

    break_drivers max 'level_zero crash' 'opencl crash'
    scontrol reconfigure
    wait_for log_has max 'the inventory from before the failure stays'
    wait_for controller_serves
    assert_equal "$(can_open --jobid "$job" --gres=sycl:1)" "$file"
    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR --jobid "$job" --gres=sycl:1)" level_zero:gpu
}

@test "a hung driver does not hold up jobs at a reconfigure, and the node keeps its devices" {
    cluster_settings probe_timeout=300
    cluster_node max max
    cluster_start
    for backend in opencl level_zero; do
        break_drivers max "$backend hang"
        scontrol reconfigure
        wait_for log_has max "the $backend probe failed: no answer within 2 s"
        wait_for controller_serves
        run -0 timeout 60 srun --gres=sycl:opencl:2 printenv ONEAPI_DEVICE_SELECTOR
        assert_contains "$output" opencl:gpu
    done
    wait_for node_is max idle
}

@test "slurmd and conf refuse nine models by name" {
    for model in {1..9}; do
        echo "a770 pci=0000:0$model:00.0 memory=$((model * 1024))"
    done >"$CLUSTER/nine.node"
    cluster_node nine "$CLUSTER/nine.node" Gres=sycl:9 Features=
    cluster_start
    reason='a node can have at most 8 models, and a770_9g is one more'
    log_has nine "$reason"
    wait_for node_is nine drain
    run -2 on_node nine sycl-gres conf
    assert_contains "$output" "$reason"
}

@test "without gres_sycl, jobs with units fail, others see no GPU, and nothing drains" {
    cluster_without gres cli_filter job_submit
    cluster_node max max
    cluster_start
    log_has max 'gres_sycl is not loaded'
    run -1 batch --gres=sycl:max1550:1 'echo ran'
    assert_contains "$output" 'sycl: error: max: gres_sycl is not loaded'
    run -1 srun --sycl=type=cpu true
    assert_equal "$(srun ze-witness)" ''
    wait_for node_is max idle
}

@test "gres_sycl alone serves typed requests" {
    cluster_node aurora aurora
    cluster_without spank cli_filter job_submit
    cluster_start
    assert_equal "$(srun --gres=sycl:max1550:2 ze-witness | wc -l)" 4
    assert_equal "$(srun ze-witness)" ''
}

@test "slurmd grows by at most 2 MiB" {
    cluster_node aurora aurora
    cluster_without all
    cluster_start
    srun true
    stock=$(resident_kib aurora)

    cluster_stop
    cluster_init
    cluster_node aurora aurora
    cluster_without cli_filter job_submit
    cluster_start
    srun --gres=sycl:6 --sycl-bind=tile true
    grep -q spank_sycl "/proc/$(daemon_pid aurora)/maps"
    echo "# slurmd grew by $(($(resident_kib aurora) - stock)) KiB" >&3
    (($(resident_kib aurora) - stock <= 2048))
}
