#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# --sycl-prefer is tried first among the matching devices. Slurm itself would take arc1, then mixed1,
# and max1 last.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node arc1 arc Weight=1
    cluster_node mixed1 mixed Weight=2
    cluster_node max1 max Weight=3
    cluster_conf PreemptType=preempt/partition_prio PreemptMode=CANCEL SelectTypeParameters=CR_Core \
        'PartitionName=all Nodes=ALL Default=YES PriorityTier=1' 'PartitionName=urgent Nodes=ALL PriorityTier=2' \
        SlurmctldDebug=debug2
    backfill_promptly
    cluster_start
}

@test "each job takes the best tier that is free, and none waits" {
    local prefer=(--gres=sycl:1 --sycl-prefer=max1550 --sycl-prefer=fp64)
    assert_lands 'arc1 a770' --gres=sycl:1
    assert_starts 'max1 max1550' "${prefer[@]}"
    assert_starts 'max1 max1550' "${prefer[@]}"
    assert_starts 'mixed1 b580' "${prefer[@]}"
    assert_starts 'arc1 a770' "${prefer[@]}"
}

@test "a preference never widens the request" {
    assert_lands 'mixed1 b580' --gres=sycl:fp64:1 --sycl-prefer=a770
}

@test "a job that is too large for its preference runs on the other devices too, and sees them all" {
    assert_lands 'mixed1 a770 b580' -w mixed1 --gres=sycl:2 --sycl-prefer=b580
    assert_starts 'mixed1 a770 b580' --exclusive --gres=sycl:1 --sycl-prefer=b580
}

@test "a job does not preempt for a preference" {
    assert_starts 'max1 max1550 max1550' --gres=sycl:max1550:2
    assert_lands 'arc1 a770' -p urgent --gres=sycl:1 --sycl-prefer=max1550
    job_is "$id" running
}

@test "a job that has waited takes its preference if that has come free too" {
    local waiting
    waiting=$(occupy --hold --gres=sycl:1 --sycl-prefer='mem>=48GB')
    scontrol release "$waiting"
    assert_equal "$(seen "$waiting")" 'max1 max1550'
}

# tests_of OPTION...: how often Slurm's own plugin is asked whether such a job can start now.
tests_of() {
    local id
    wait_for nothing_is_completing || return
    id=$(srun --quiet "$@" printenv SLURM_JOB_ID </dev/null)
    daemon_log slurmctld | grep -acE "select_p_job_test.*evaluating JobId=$id\$"
}

@test "each tier adds at most one test by Slurm's plugin" {
    assert_starts 'max1 max1550 max1550' --gres=sycl:max1550:2
    assert_starts 'mixed1 b580' --gres=sycl:b580:1
    local plain
    plain=$(tests_of --gres=sycl:gpu:1)
    assert_equal "$(tests_of --gres=sycl:gpu:1 --sycl-prefer=max1550 --sycl-prefer=b580)" $((plain + 2))
    assert_equal "$(tests_of --gres=sycl:gpu:1 --sycl-prefer='mem>=1000GB')" "$plain"
}
