#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A site that keeps GRES gpu and its gres.conf, with and without device cgroups.
# shellcheck disable=SC2016

load ../harness/bats
load shares

LONG_TYPE=intel_r_arc_tm_graphics_of_the_second_generation_rev2

# describe_site GRESTYPES: the files are listed against PCI order, and one card is not scheduled.
describe_site() {
    cluster_settings gres=gpu
    cluster_conf "GresTypes=$1"
    cluster_gres_conf 'NodeName=gapped Name=gpu Type=pvc File=/dev/dri/renderD[212-213]' \
        'NodeName=mixed Name=gpu Type=old File=/dev/dri/renderD204' \
        'NodeName=mixed Name=gpu Type=new File=/dev/dri/renderD205'
    cluster_node gapped gapped Gres=gpu:pvc:2
    cluster_node mixed mixed Gres=gpu:old:1,gpu:new:1
    cluster_cgroups
}

setup_file() {
    require_root
    require_dpcpp
    cluster_init
    describe_site sycl,gpu
    cluster_start
    export CONFINED=$CLUSTER

    cluster_init
    describe_site gpu,sycl
    cluster_conf TaskPlugin=task/none
    cluster_gres_conf 'NodeName=h200 Name=gpu Type=h200 File=/dev/full' \
        'NodeName=h200 Name=gpu Type=h200 File=/dev/zero' \
        'NodeName=amd Name=gpu File=/dev/dri/renderD[228-229]'
    head -n 3 "$SOURCE_DIR/tests/sim/nodes/tioga.node" >"$CLUSTER/amd.node"
    cluster_node amd "$CLUSTER/amd.node" Gres=gpu:2
    cluster_node h200 h200 Gres=gpu:h200:2
    ln -s /dev/dri/renderD204 "$CLUSTER/gpu0"
    ln -s /dev/dri/renderD205 "$CLUSTER/gpu1"
    cluster_gres_conf "NodeName=linked Name=gpu Type=old File=$CLUSTER/gpu0" \
        "NodeName=linked Name=gpu Type=new File=$CLUSTER/gpu1"
    cluster_node linked mixed Gres=gpu:old:1,gpu:new:1
    cluster_gres_conf "NodeName=long Name=gpu Type=$LONG_TYPE-a File=/dev/dri/renderD204" \
        "NodeName=long Name=gpu Type=$LONG_TYPE-bb File=/dev/dri/renderD205"
    cluster_node long mixed "Gres=gpu:$LONG_TYPE-a:1,gpu:$LONG_TYPE-bb:1"
    cluster_start
    export UNCONFINED=$CLUSTER
}

teardown_file() {
    for directory in "${CONFINED:-}" "${UNCONFINED:-}"; do
        cluster_use "$directory"
        cluster_stop
    done
}

@test "existing jobs get both tiles of each granted card, and no other" {
    for directory in "$CONFINED" "$UNCONFINED"; do
        cluster_use "$directory"
        assert_equal "$(sycl_sees -w gapped --gpus=2)" 6c.0+6c.1+9a.0+9a.1
        assert_equal "$(SLURM_STEP_GPUS=0 SLURM_JOB_GPUS=0 sycl_sees -w gapped)" ''
        run -0 batch -w gapped --gres=gpu:pvc:1 'echo "$SLURM_JOB_GPUS"; sycl-witness'
        [[ ${lines[0]}=$(tail -n +2 <<<"$output" | by_rank) =~ ^(0=9a.0\+9a.1|1=6c.0\+6c.1)$ ]]
    done
}

@test "--gpus-per-task and --gpu-bind choose each task's cards, and --sycl-bind divides those" {
    for directory in "$CONFINED" "$UNCONFINED"; do
        cluster_use "$directory"
        assert_equal "$(sycl_sees -w gapped -n2 --gpus-per-task=1)" '9a.0+9a.1 6c.0+6c.1'
        assert_equal "$(sycl_sees -w gapped -n4 --gpus=2 --gpu-bind=map_gpu:1,0,0,1 --sycl-bind=tile)" \
            '6c.0 9a.0 9a.1 6c.1'
    done
}

@test "--gpu-bind takes a mask and none, and --ntasks-per-gpu leaves a tile to each task" {
    for directory in "$CONFINED" "$UNCONFINED"; do
        cluster_use "$directory"
        all=6c.0+6c.1+9a.0+9a.1
        assert_equal "$(sycl_sees -w gapped -n2 --gpus=2 --gpu-bind=mask_gpu:0x2,0x3)" "6c.0+6c.1 $all"
        assert_equal "$(sycl_sees -w gapped -n2 --gpus-per-task=1 --gpu-bind=none)" "$all $all"
        assert_equal "$(sycl_sees -w gapped --gpus=2 --ntasks-per-gpu=2 --sycl-bind=tile | tr ' ' '\n' | sort | xargs)" \
            "${all//+/ }"
    done
}

@test "allow-task-sharing gives each task its own card" {
    require_slurm 23.11
    cluster_use "$CONFINED"
    sharing=(-w gapped -n2 --gpus-per-task=1 --gres-flags=allow-task-sharing)
    assert_equal "$(can_open "${sharing[@]}")" '212+213+215 212+213+215'
    assert_equal "$(sycl_sees "${sharing[@]}")" '9a.0+9a.1 6c.0+6c.1'
}

@test "--sycl chooses among the site's types" {
    cluster_use "$UNCONFINED"
    assert_equal "$(sycl_sees -w mixed --gpus=1 --sycl=aspect=fp64)" 83
    assert_equal "$(sycl_sees -w mixed --gpus=1 --sycl=aspect=fp64 --exclusive)" 83
}

@test "conf and slurmd find the same cards behind links in gres.conf" {
    cluster_use "$UNCONFINED"
    token=b580:x1:gpu:intel:bmg_g21:1t:as-new/
    assert_contains "$(on_node linked sycl-gres conf --tokens)" $token
    assert_contains "$(scontrol show node linked)" $token
    assert_equal "$(sycl_sees -w linked --gpus=1 --sycl=aspect=fp64)" 83
    assert_equal "$(sycl_sees -w linked --gpus=old:1)" 03
}

@test "a Type of 55 letters gives a line and a report, and serves requests" {
    cluster_use "$UNCONFINED"
    assert_contains "$(on_node long sycl-gres conf --tokens)" rev2-a/
    assert_contains "$(scontrol show node long)" rev2-bb/
    assert_equal "$(sycl_sees -w long --gpus=1 --sycl=fp64)" 83
    assert_equal "$(sycl_sees -w long "--gpus=$LONG_TYPE-a:1" --sycl=gpu)" 03
    assert_equal "$(batch -w long --gpus=2 'srun --gpus=1 --sycl=fp64 sycl-witness' | by_rank)" 83
}

@test "SLURM_STEP_SYCL has the GRES indices of gres.conf's GPUs" {
    cluster_use "$UNCONFINED"
    assert_equal "$(values_of SLURM_STEP_SYCL -w gapped -n2 --gpus-per-task=1)" '0 1'
}

@test "--gpus beside another count keeps its meaning under a request" {
    cluster_use "$UNCONFINED"
    # Whether srun derives its tasks from these two is up to the release.
    assert_equal "$(sycl_sees --gpus=2 --gpus-per-task=1 --sycl=name=Max)" \
        "$(sycl_sees --gpus=pvc:2 --gpus-per-task=pvc:1)"
    assert_equal "$(sycl_sees -n2 --gpus=2 --gpus-per-task=1 --sycl=name=Max)" '9a.0+9a.1 6c.0+6c.1'
    assert_equal "$(sycl_sees --gpus=2 --gpus-per-node=2 --sycl=name=Max)" '6c.0+6c.1+9a.0+9a.1'
}

@test "an AMD job with a request loses the indices that Slurm wrote, which hold on one node only" {
    cluster_use "$UNCONFINED"
    for name in {ROCR,CUDA}_VISIBLE_DEVICES GPU_DEVICE_ORDINAL; do
        assert_equal "$name $(values_of "$name" -w amd --gpus=2)" "$name 0,1"
        assert_equal "$name $(values_of "$name" -w amd --gpus=2 --sycl=fp64)" "$name -"
    done
}

@test "NVIDIA jobs without a request keep Slurm's variables and the user's" {
    cluster_use "$UNCONFINED"
    ONEAPI_DEVICE_SELECTOR=cuda:1 run -0 srun -w h200 --gpus=2 sh -c \
        'echo "$CUDA_VISIBLE_DEVICES $ONEAPI_DEVICE_SELECTOR ${ZE_FLAT_DEVICE_HIERARCHY-unset}"'
    assert_equal "$output" '0,1 cuda:1 unset'
}
