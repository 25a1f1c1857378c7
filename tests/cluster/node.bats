#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The gres and SPANK plugins with the default settings, and no cgroups.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/one_cluster
load shares

setup_file() {
    require_dpcpp
    cluster_init
    cluster_conf "$PROMPT_BACKFILL"
    cluster_node max max Sockets=2 CoresPerSocket=4
    # Slurm's own hwloc would load a loader for itself.
    cluster_node_env max HWLOC_PLUGINS_PATH=
    cluster_node crossed crossed Sockets=2 CoresPerSocket=4
    cluster_node h200 h200
    cluster_node tioga tioga
    cluster_node reversed mixed Gres=sycl:b580:1,sycl:a770:1
    cluster_start
}

@test "Slurm learns each unit and its socket without a gres.conf" {
    assert_equal "$(node_field max Gres)" 'sycl:max1550:2(S:0-1)'
    # The first unit of this node is beside the second socket.
    job=$(sbatch --parsable --output=/dev/null -w crossed --gres=sycl:1 --gres-flags=enforce-binding \
        --wrap 'sleep 600')
    wait_for job_is "$job" running
    [[ $(scontrol -d show job "$job") =~ CPU_IDs=([4-7].*IDX:0|[0-3].*IDX:1) ]]
}

@test "GRES indices are listed for the job and for each step" {
    run -0 batch -w max -n2 --gres=sycl:2 'echo "$SLURM_JOB_SYCL/$SLURM_STEP_SYCL"
        srun -n1 --gres=sycl:1 printenv SLURM_STEP_SYCL
        srun --quiet -n1 --gres=none sh -c "echo \$SLURM_STEP_SYCL/\$ONEAPI_DEVICE_SELECTOR; ze-witness"'
    [[ $output == $'0,1/\n'[01]$'\n/opencl:cpu' ]]
}

@test "SLURM_STEP_SYCL is scontrol's IDX, where the node's Gres is not in PCI order" {
    job=$(hold reversed sycl:b580:1)
    assert_equal "$(gres_index_of "$job")" 0
    assert_equal "$(values_of SLURM_STEP_SYCL --jobid "$job" --gres=sycl:1)" 0
    assert_equal "$(sycl_sees --jobid "$job" --gres=sycl:1)" 83
    run -0 batch -w reversed --gres=sycl:a770:1 'echo "$SLURM_JOB_SYCL"'
    assert_equal "$output" 1
}

@test "stale variables are replaced, and the user's backend and hierarchy are kept" {
    hold max sycl:1
    export ZE_AFFINITY_MASK=0 ZE_ENABLE_PCI_ID_DEVICE_ORDER=0 SLURM_STEP_SYCL=0,1
    first=$(ONEAPI_DEVICE_SELECTOR=level_zero:7 sycl_sees -w max --gres=sycl:1)
    [[ $first == 9a.0+9a.1 || $first == 3a.0+3a.1 ]]
    # Otherwise srun may add that its job waits.
    wait_for nothing_is_completing
    ONEAPI_DEVICE_SELECTOR=opencl:0 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE run -0 \
        srun -w max --gres=sycl:1 sycl-witness
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "opencl gpu 0000:${first:0:2}:00.0 - "
}

@test "uneven splits, surplus tasks, and several nodes" {
    whole=(--exclusive --gres=sycl:2)
    assert_equal "$(sycl_sees "${whole[@]}" -w max -n3 --sycl-bind=tile)" '3a.0 3a.1 9a.0+9a.1'
    assert_equal "$(sycl_sees "${whole[@]}" -w max -n3 --sycl-bind=card)" \
        '3a.0+3a.1 3a.0+3a.1 9a.0+9a.1'
    assert_equal "$(sycl_sees "${whole[@]}" -w max,crossed --ntasks-per-node=2 --sycl-bind=card)" \
        '3a.0+3a.1 9a.0+9a.1 3a.0+3a.1 9a.0+9a.1'
}

@test "each component of a heterogeneous job has its own request and binding" {
    run -0 srun -w max -n2 --gres=sycl:gpu+fp64:1 --sycl-bind=tile printenv ONEAPI_DEVICE_SELECTOR : \
        -w h200 --gres=sycl:cuda:2 printenv ONEAPI_DEVICE_SELECTOR
    assert_equal "$(grep -v '^srun:' <<<"$output" | sort | paste -sd ' ')" \
        'cuda:gpu level_zero:0 level_zero:1'
}

@test "Slurm's own bindings choose each task's units, and --sycl-bind divides those" {
    require_slurm 23.11
    whole=(-w max --exclusive)
    assert_equal "$(sycl_sees "${whole[@]}" -n2 --tres-per-task=gres/sycl:1)" '3a.0+3a.1 9a.0+9a.1'
    assert_equal "$(values_of SLURM_STEP_SYCL "${whole[@]}" -n2 --gres=sycl:2 \
        --tres-bind=gres/sycl:map:1,0)" '1 0'
    assert_equal "$(sycl_sees "${whole[@]}" -n4 --gres=sycl:2 --tres-bind=gres/sycl:map:1,0,0,1 \
        --sycl-bind=tile)" '9a.0 3a.0 3a.1 9a.1'
}

@test "--tres-bind takes a mask, a count for each task, a count for each unit, and none" {
    require_slurm 23.11
    whole=(-w max --exclusive --gres=sycl:2)
    assert_equal "$(sycl_sees "${whole[@]}" -n2 --tres-bind=gres/sycl:mask:0x2,0x3)" \
        '9a.0+9a.1 3a.0+3a.1+9a.0+9a.1'
    assert_equal "$(values_of SLURM_STEP_SYCL "${whole[@]}" -n2 --tres-bind=gres/sycl:per_task:1)" '0 1'
    assert_equal "$(values_of SLURM_STEP_SYCL "${whole[@]}" -n4 --tres-bind=gres/sycl:single:2)" '0 0 1 1'
    assert_equal "$(values_of SLURM_STEP_SYCL "${whole[@]}" -n2 --tres-bind=gres/sycl:none)" '0,1 0,1'
    run -0 srun "${whole[@]}" -n2 --tres-bind=gres/sycl:verbose,map:1 true
    assert_contains "$output" 'max1550 0000:9a:00.0 tiles 0+1'
}

@test "cuda and hip go with their vendors' variables" {
    run -0 values_of CUDA_VISIBLE_DEVICES -w h200 -n2 --gres=sycl:2 --sycl-bind=card
    read -r first second <<<"$output"
    listing=$(on_node h200 sycl-gres list --json)
    [[ $first == GPU-* && $first != "$second" ]]
    assert_contains "$listing" "\"${first#GPU-}\""
    assert_contains "$listing" "\"${second#GPU-}\""
    assert_equal "$(CUDA_VISIBLE_DEVICES=0 values_of CUDA_VISIBLE_DEVICES -w h200)" ''

    HIP_VISIBLE_DEVICES=3 run -0 srun -w tioga -n2 --exclusive --gres=sycl:8 --sycl-bind=card \
        sh -c 'echo $ROCR_VISIBLE_DEVICES $ONEAPI_DEVICE_SELECTOR $HIP_VISIBLE_DEVICES'
    assert_equal "$(sort <<<"$output")" $'0,1,2,3 hip:gpu\n4,5,6,7 hip:gpu'
}

@test "a share that cannot be honoured fails the task in one line, and the node stays idle" {
    run -1 batch -w max --gres=sycl:1 'srun --quiet --sycl=name=%n%s echo ran'
    assert_equal "$(grep -c 'sycl: error: max: .*name=%n%s' <<<"$output")" 1
    assert_lacks "$output" ran
    wait_for node_is max idle
}

@test "env restores a task's own share after a module has replaced it" {
    run -0 srun -w max -n4 --exclusive --gres=sycl:2 --sycl-bind=tile sh -c '
        export ONEAPI_DEVICE_SELECTOR=level_zero:gpu ZE_AFFINITY_MASK=0 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE
        eval "$(sycl-gres env)" && sycl-witness'
    assert_equal "$(by_rank <<<"$output")" '3a.0 3a.1 9a.0 9a.1'
}

@test "exec divides a job's allocation by Slurm's ranks, and never widens it" {
    hold max sycl:1
    own=$(sycl_sees -w max --gres=sycl:1)
    run -0 srun -w max -n2 --gres=sycl:1 env -u ZE_AFFINITY_MASK -u ONEAPI_DEVICE_SELECTOR \
        sycl-gres exec --bind=tile -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" "${own/+/ }"
    run -1 srun -w max --gres=sycl:1 sycl-gres exec level_zero:gpu:2 -- true
    run -1 srun -w max sycl-gres exec gpu -- true
}

@test "no loader or driver is mapped into a daemon" {
    run -0 srun -w max --gres=sycl:1 sh -c 'cat /proc/$PPID/maps'
    assert_contains "$output" spank_sycl.so
    for daemon in max slurmctld; do
        output+=$(cat "/proc/$(daemon_pid $daemon)/maps")
    done
    assert_contains "$output" gres_sycl.so
    run ! grep -E "libze_|libOpenCL|libpocl|$BUILD_DIR/tests/sim" <<<"$output"
}
