# SPDX-License-Identifier: BSD-3-Clause
# Clusters whose PluginDir lacks the select wrapper, and adding and removing it under jobs.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node mixed1 mixed
    cluster_node max1 max
    backfill_promptly
    cluster_without select
    cluster_start
}

@test "without the wrapper, a type and a request that every unit meets still run" {
    assert_lands 'mixed1 b580' --gres=sycl:b580:1
    assert_lands 'max1 max1550 max1550,mixed1 a770 b580' -N2 --gres='sycl:type=gpu;vendor=intel:2'
    assert_lands 'mixed1 a770 b580' -w mixed1 --gres=sycl:2
}

@test "without the wrapper, any other request is refused with the line to add" {
    assert_refused PluginDir= --gres=sycl:fp64:1
    assert_refused PluginDir= --sycl=fp64
    queue_is_empty
}

@test "without the wrapper, a request that no device meets is refused for that reason" {
    assert_refused 'no device meets "vendor=amd"' --gres=sycl:vendor=amd
    queue_is_empty
}

@test "the wrapper comes and goes under running and queued jobs" {
    assert_starts 'max1 max1550 max1550' --gres=sycl:max1550:2
    typed=$id
    queued=$(occupy --gres=sycl:max1550:1)

    restart_without
    assert_starts 'mixed1 b580' --gres=sycl:fp64:1
    asking=$id
    waiting=$(occupy --gres=sycl:fp64:1)
    scancel "$typed"
    assert_equal "$(seen "$queued"),$(seen "$waiting")" 'max1 max1550,max1 max1550'
    queued=$(occupy --gres=sycl:b580:1)

    restart_without select
    assert_equal "$(srun --jobid="$asking" --overlap --gres=sycl:1 cards)" b580
    assert_starts 'mixed1 a770' --gres=sycl:1
    scancel "$asking"
    assert_equal "$(seen "$queued")" 'mixed1 b580'
    job_is "$waiting" running
}

@test "a request that was queued when the wrapper left fails on a wrong card, and drains nothing" {
    restart_without
    id=$(sbatch --parsable --hold --no-requeue -w mixed1 --gres=sycl:fp64:1 --wrap cards)
    restart_without select
    scontrol release "$id"
    run -0 batch_output "$id"
    assert_contains "$output" 'lacks fp64'
    job_is "$id" failed
    wait_for node_is mixed1 idle
}
