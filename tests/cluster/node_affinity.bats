#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Tasks that are really bound to CPUs. The machine's first CPU is on one simulated socket, and its
# last on the other.

load ../harness/bats
load shares

setup_file() {
    require_dpcpp
    (($(nproc) == $(nproc --all) && $(nproc) > 1)) || lacking 'all CPUs, and two of them'
    cluster_init
    cluster_conf TaskPlugin=task/affinity
    # Slurm takes a map of CPUs only from a step that holds all of the node's.
    cluster_node max max Sockets=2 "CoresPerSocket=$((2 * $(nproc)))"
    cluster_node crossed crossed "CPUs=$(nproc)" Sockets=2 "CoresPerSocket=$(($(nproc) / 2))"
    cluster_start
}

teardown_file() {
    cluster_stop
}

setup() {
    last=$(($(nproc) - 1))
    whole=(--exclusive --gres=sycl:2)
}

@test "each task gets the device beside its cores, whichever way NUMA and PCI order run" {
    assert_equal "$(sycl_sees "${whole[@]}" -w max -n4 -c"$(nproc)" --cpu-bind="map_cpu:$last,0,0,$last" --sycl-bind=tile)" \
        '9a.0 3a.0 3a.1 9a.1'
    assert_equal "$(sycl_sees "${whole[@]}" -w crossed -n2 --cpu-bind="map_cpu:0,$last" --sycl-bind=card)" \
        '9a.0+9a.1 3a.0+3a.1'
}

@test "verbose tells of a task that is far from its device" {
    run -0 srun "${whole[@]}" -w max -n4 -c"$(nproc)" --cpu-bind=map_cpu:0 --sycl-bind=card,verbose true
    assert_contains "$output" 'max: rank 0: cores 0: max1550 0000:3a:00.0 tiles 0+1'
    assert_contains "$output" 'rank 2: cores 0: max1550 0000:9a:00.0 tiles 0+1 (NUMA mismatch'
}

@test "--tres-bind=closest gives each task the unit beside its cores" {
    require_slurm 23.11
    assert_equal "$(sycl_sees "${whole[@]}" -w crossed -n2 --cpu-bind="map_cpu:0,$last" --tres-bind=gres/sycl:closest)" \
        '9a.0+9a.1 3a.0+3a.1'
}
