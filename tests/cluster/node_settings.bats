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

@test "an unknown setting is named, costs the node its units, and harms no daemon" {
    cluster_without cli_filter job_submit
    cluster_node max max
    cluster_start
    job=$(hold max sycl:1)
    cluster_settings unit=slice
    cluster_reconfigure

    wait_for node_is max drain
    assert_contains "$(daemon_log max)" 'setting "unit=slice": unknown value'
    assert_no_step_starts "$job" 'setting "unit=slice": unknown value'
    job_is "$job" running
}
