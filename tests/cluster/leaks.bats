#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The controller reads the cluster several times a second, so a reading must leave nothing behind.
# sycl-gres reads it with the same code, and is much quicker under valgrind.

load ../harness/bats

teardown() {
    cluster_stop
}

@test "reading jobs, nodes, partitions and reservations loses no memory" {
    require_command valgrind
    cluster_init
    cluster_node max max
    cluster_conf 'NodeSet=cards Nodes=max' 'PartitionName=all Nodes=cards Default=YES'
    cluster_start
    scontrol update NodeName=max Comment=words Extra=words
    scontrol create reservation ReservationName=later StartTime=now+1day Duration=1 Nodes=max \
        "Groups=$(id -gn)"
    job=$(sbatch --parsable --hold --prefer=sycl_gpu --gres=sycl:fp64:1 --output=/dev/null --wrap=true)

    report=$BATS_TEST_TMPDIR/report
    run valgrind --leak-check=full --show-leak-kinds=definite --num-callers=40 --log-file="$report" \
        sycl-gres explain --job "$job"
    assert_contains "$output" max1550
    assert_contains "$(<"$report")" 'HEAP SUMMARY'
    assert_lacks "$(<"$report")" ': slurm_load_'
}
