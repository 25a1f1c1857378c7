#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Jobs on NVIDIA's and AMD's GPUs, on nodes that have no OpenCL driver for them.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/cluster_per_test
load shares

# add_node LINE... [-- WORD...]: node n1, with those cards and those words on its NodeName line.
add_node() {
    while (($# > 0)) && [[ $1 != -- ]]; do
        echo "$1"
        shift
    done >"$CLUSTER/n1.node"
    cluster_node n1 "$CLUSTER/n1.node" "${@:2}"
}

as_user() {
    setpriv --reuid=daemon --regid=daemon --clear-groups "$@"
}

@test "each task of a job gets its own NVIDIA GPU, and a job without one sees none" {
    add_node 'h200 pci=0000:19:00.0 backends=cuda' 'h200 pci=0000:9b:00.0 backends=cuda'
    cluster_start
    run -0 srun -n2 --gres='sycl:cuda;driver>=580:2' --sycl-bind=card cuda-witness
    assert_equal "$(by_rank <<<"$output")" '19 9b'
    assert_equal "$(srun cuda-witness)" ''
}

@test "a job can open only its own partition of an AMD GPU" {
    require_root
    require_isolation
    add_node 'mi300a pci=0000:02:00.0 render=200 partitions=3 backends=none'
    cluster_start
    hold n1 sycl:1
    run -0 srun --gres=sycl:1 sh -c 'cd /dev/dri && echo $SLURM_STEP_SYCL renderD* && sycl-gres verify'
    [[ ${lines[0]} =~ ^([0-2])\ renderD20([0-2])$ && ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
}

@test "a task fails with the reason if its user may not open /dev/kfd" {
    require_root
    require_isolation
    open_build_to_all_users
    add_node 'mi250x pci=0000:83:00.0 render=200 backends=none'
    cluster_settings confine=off
    cluster_start
    run -0 as_user srun --chdir=/ --gres=sycl:1 true
    # The node has a /dev of its own.
    srun mknod -m 600 /dev/kfd c 1 3
    run ! as_user srun --chdir=/ --gres=sycl:1 echo started
    assert_contains "$output" 'cannot open /dev/kfd (Permission denied), and so ROCm would show no GPU at all'
    assert_lacks "$output" started
    run -1 srun --gres=sycl:1 sycl-gres check
    assert_contains "$output" 'fault: users cannot open /dev/kfd'
}

@test "under gres=gpu, a GPU in MIG mode keeps Slurm's variable, and check names it" {
    add_node 'h200 pci=0000:19:00.0 mig' -- Gres=gpu:1g.18gb:1
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'Name=gpu Type=1g.18gb MultipleFiles=/dev/zero,/dev/full'
    cluster_start
    run -0 srun --gpus=1 sh -c 'echo "$CUDA_VISIBLE_DEVICES ${ONEAPI_DEVICE_SELECTOR-unset}"'
    assert_equal "$output" '0 unset'
    run -1 on_node n1 sycl-gres check
    assert_contains "$output" 'setup: the nvidia GPU 10de:2335 at 0000:19:00.0 is in MIG mode'
}

@test "check names a file of gres.conf that the card's driver never opens" {
    require_root
    require_isolation
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'Name=gpu File=/dev/dri/by-path/pci-0000:03:00.0-card' \
        'Name=gpu File=/dev/dri/by-path/pci-0000:83:00.0-render'
    add_node 'a770 pci=0000:03:00.0 render=204' 'a770 pci=0000:83:00.0 render=205' -- Gres=gpu:2
    cluster_start
    run -1 srun --gpus=2 sycl-gres check
    assert_contains "$output" 'pci-0000:03:00.0-card, but its driver opens /dev/dri/renderD204, so ConstrainDevices does not guard it'
    assert_lacks "$output" renderD205
}
