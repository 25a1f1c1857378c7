#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Real device cgroups around GRES sycl.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/one_cluster
load shares

setup_file() {
    require_root
    require_dpcpp
    open_build_to_all_users
    cluster_init
    cluster_cgroups
    cluster_node gapped gapped
    cluster_start
}

@test "a task cannot reach a device outside its step's allocation, whatever its variables" {
    assert_equal "$(can_open)" -
    job=$(sbatch --parsable --output=/dev/null -n2 --gres=sycl:3 --wrap 'sleep 600')
    wait_for job_is "$job" running
    assert_equal "$(can_open --jobid "$job" -n1 --gres=sycl:3)" 212+213+215
    assert_equal "$(can_open --jobid "$job" -n1 --gres=none)" -
    run -0 srun --quiet --jobid "$job" -n1 --gres=sycl:1 sh -c 'sycl-witness
        env -u ONEAPI_DEVICE_SELECTOR -u SLURM_STEP_SYCL_RECEIPT ZE_AFFINITY_MASK=0,1,2,3,4,5 ze-witness'
    assert_equal "${#lines[@]}" 4
    assert_equal "$(cut -d' ' -f4 <<<"$output" | sort -u | wc -l)" 1
}

@test "each job sees the card that it can open, where render nodes run against PCI order" {
    assert_each_job_sees_its_card gapped 3a 6c 9a
    # shellcheck disable=SC2154
    files=$(for job in "${holders[@]}"; do can_open --jobid "$job" --gres=sycl:1; done)
    assert_equal "$files" $'215\n213\n212'
}

@test "tasks that are bound to tiles can all open every card of their step" {
    hold gapped sycl:1
    files=$(can_open --gres=sycl:2)
    [[ $files == 21?+21? ]]
    assert_equal "$(can_open -n4 --gres=sycl:2 --sycl-bind=tile)" "$files $files $files $files"
    tiles=$(sycl_sees --gres=sycl:2)
    assert_equal "$(seen_by ze-witness -n4 --gres=sycl:2 --sycl-bind=tile)" "$tiles $tiles $tiles $tiles"
}

@test "the mask and exec count inside the cgroup" {
    hold gapped sycl:1
    run -0 srun -n4 --gres=sycl:2 --sycl-bind=tile sh -c 'sycl-witness
        unset ONEAPI_DEVICE_SELECTOR; sycl-gres exec -- sycl-witness'
    assert_equal "${#lines[@]}" 8
    assert_equal "$(sort -u <<<"$output" | cut -d' ' -f4,5 | sort -u | wc -l)" 4
    assert_equal "$(sort -u <<<"$output" | wc -l)" 4
    assert_equal "$(values_of ZE_AFFINITY_MASK --gres=sycl:2)" -
}

@test "Slurm's own bindings confine each task, and map counts within the step" {
    require_slurm 23.11
    assert_equal "$(can_open -n3 --gres=sycl:3 --tres-bind=gres/sycl:map:2,0,1)" '212 215 213'
    assert_equal "$(sycl_sees -n3 --gres=sycl:3 --tres-bind=gres/sycl:map:2,0,1)" \
        '9a.0+9a.1 3a.0+3a.1 6c.0+6c.1'
    assert_equal "$(values_of SLURM_STEP_SYCL -n3 --tres-per-task=gres/sycl:1)" '0 1 2'

    hold gapped sycl:1
    IFS=, read -r low high <<<"$(values_of SLURM_STEP_SYCL --gres=sycl:2)"
    assert_equal "$(values_of SLURM_STEP_SYCL -n2 --gres=sycl:2 --tres-bind=gres/sycl:map:1,0)" \
        "$high $low"
}

@test "allow-task-sharing opens the step's devices and still gives each task its own" {
    require_slurm 23.11
    hold gapped sycl:1
    sharing=(-n2 --gres=sycl:2 --tres-bind=gres/sycl:per_task:1 --gres-flags=allow-task-sharing)
    files=$(can_open --gres=sycl:2)
    assert_equal "$(can_open "${sharing[@]}")" "$files $files"
    assert_equal "$(sycl_sees "${sharing[@]}" | tr ' ' +)" "$(sycl_sees --gres=sycl:2)"
}

@test "a granted device that the user may not open fails the task and names the file" {
    dev=/proc/$(daemon_pid gapped)/root/dev/dri
    chmod 600 "$dev/renderD213"
    run -1 setpriv --reuid=daemon --regid=daemon --clear-groups srun --chdir=/ --gres=sycl:3 true
    chmod 666 "$dev/renderD213"
    assert_contains "$output" 'cannot open /dev/dri/renderD213'
    wait_for node_is gapped idle
}
