#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# NVIDIA's GPUs through libcuda, AMD's through KFD, and cards that are not what they seem.
# shellcheck disable=SC2016,SC2154

load ../harness/bats
load ../cluster/shares

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# describe LINE...: the node that here runs on.
describe() {
    printf '%s\n' "$@" >n.node
}

here() {
    on-node --node n.node "$@"
}

without_icd() {
    mkdir -p no-vendors
    here env "OCL_ICD_VENDORS=$PWD/no-vendors/" "$@"
}

# facts FILTER: reads list's JSON, and prints a line for each match, given as .device and .card.
facts() {
    jq -r '. as $node | .devices[.matches[]] | {device: ., card: $node.cards[.card]} |
        ['"$1"'] | join(" ")'
}

# visible [VARIABLE=VALUE...]: the render nodes of the GPUs that a SYCL program would see, in order.
visible() {
    without_icd env "$@" sycl-gres list --visible --json 2>/dev/null | facts '.card.file[-3:]' | paste -sd ' '
}

@test "conf offers the GPUs of an NVIDIA node that has no OpenCL ICD file" {
    describe 'h200 pci=0000:19:00.0' 'h200 pci=0001:9b:00.0'
    run -0 --separate-stderr without_icd sycl-gres conf
    assert_equal "${output%% *}" Gres=sycl:h200:2
    assert_contains "$output" sycl_cuda
    assert_equal "$stderr" ''
    assert_equal "$(without_icd sycl-gres list --json | facts '.card.pci, .card.arch, .device.driver_version, .device.memory')" \
        '0000:19:00.0 sm_90 580.178.04 150109880320
0001:9b:00.0 sm_90 580.178.04 150109880320'
}

@test "NVIDIA's OpenCL driver changes nothing" {
    describe 'h200 pci=0000:19:00.0'
    assert_equal "$(here sycl-gres list --json)" "$(without_icd sycl-gres list --json)"
}

@test "exec shows a CUDA program the GPU that was asked for, with no ICD file" {
    describe 'h200 pci=0000:19:00.0' 'h200 pci=0000:9b:00.0'
    assert_equal "$(without_icd sycl-gres exec pci=9b:00.0 -- cuda-witness | by_rank)" 9b
}

@test "a CUDA driver that fails is named with its error, and conf fails" {
    describe 'h200 pci=0000:19:00.0' 'fault cuda error'
    run -1 here sycl-gres conf
    assert_contains "$output" 'the cuda probe failed: cuInit failed with error 803 (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)'
}

@test "a CUDA driver that fails costs nothing on a node without NVIDIA's GPUs" {
    describe 'a770 pci=0000:03:00.0' 'fault cuda error'
    run -0 --separate-stderr here sycl-gres conf
    assert_equal "$stderr" ''
}

@test "conf warns of each vendor's GPU that no driver shows, unless it is excluded" {
    describe 'h200 pci=0000:19:00.0 backends=none' 'mi250x pci=0000:43:00.0 no_kfd' 'a770 pci=0000:83:00.0 backends=none'
    run -0 --separate-stderr here sycl-gres conf
    assert_equal "${#stderr_lines[@]}" 3
    assert_contains "${stderr_lines[0]}" "nvidia GPU 10de:2335 at 0000:19:00.0 is on the bus, but no driver shows it: install NVIDIA's driver with libcuda.so.1"
    assert_contains "${stderr_lines[1]}" '0000:43:00.0 is on the bus, but no driver shows it: load amdgpu'
    assert_contains "${stderr_lines[2]}" '0000:83:00.0 is on the bus, but no driver shows it: install its Level Zero'
    run -0 --separate-stderr here sycl-gres conf --set exclude=pci=19:00.0,43:00.0,83:00.0
    assert_equal "$stderr" ''
}

@test "a GPU in MIG mode is no unit, and conf says why, also from a saved inventory" {
    describe 'h200 pci=0000:19:00.0 mig' 'h200 pci=0000:9b:00.0'
    here sycl-gres list --json >saved.json
    run -0 --separate-stderr sycl-gres conf saved.json
    assert_contains "$output" ' Gres=sycl:h200:1 '
    assert_contains "$stderr" 'at 0000:19:00.0 is in MIG mode'
    assert_equal "$(here sycl-gres list --visible --json | facts .device.name)" 'NVIDIA H200 MIG 1g.18gb
NVIDIA H200'
}

@test "AMD's GPUs have the same type, architecture and size with and without OpenCL" {
    local wanted='.card.model, .card.arch, .card.file, .device.compute_units, .device.subgroup_sizes[], .device.memory / 1048576, .device.name'
    local expected='rx7900 gfx1100 /dev/dri/renderD228 48 32 24560 AMD Radeon RX 7900 XTX
mi250x gfx90a /dev/dri/renderD229 110 64 65520 AMD Instinct MI250X'
    describe 'rx7900 pci=0000:03:00.0 render=228' 'mi250x pci=0000:83:00.0 render=229'
    assert_equal "$(here sycl-gres list hip+fp64 --json | facts "$wanted" | sort -r)" "$expected"
    assert_equal "$(without_icd sycl-gres list hip+fp64 --json | facts "$wanted" | sort -r)" "$expected"
}

@test "without OpenCL, what KFD cannot tell meets no request" {
    local request
    describe 'rx7900 pci=0000:03:00.0'
    for request in 'driver>=1' 'driver<9999' 'driver!=1' ext_oneapi_bindless_images; do
        run -0 here sycl-gres list "$request"
        run -1 without_icd sycl-gres list "$request"
    done
}

@test "each partition of an MI300A has its card's address and NUMA node, and its own render node" {
    describe 'cpus 4' 'mi300a pci=0000:02:00.0 render=200 numa=0 partitions=3' \
        'mi300a pci=0001:02:00.0 render=208 numa=1 partitions=3'
    for how in here without_icd; do
        assert_equal "$($how sycl-gres list --json | jq -r '.cards[] | "\(.model) \(.pci) \(.numa_node) \(.file[-3:])"')" \
            "$(printf 'mi300a 0000:02:00.0 0 %s\n' 200 201 202; printf 'mi300a 0001:02:00.0 1 %s\n' 208 209 210)"
    done
}

@test "partitions are numbered in KFD's order, with and without OpenCL" {
    describe 'mi300a pci=0000:02:00.0 partitions=3 kfd=2' 'mi300a pci=0001:02:00.0 partitions=3 kfd=1'
    for how in here without_icd; do
        assert_equal "$($how sycl-gres exec pci=0000:02:00.0 -- printenv ROCR_VISIBLE_DEVICES)" 3,4,5
    done
}

@test "verify tells a task's partition from another of the same GPU" {
    describe 'mi300a pci=0000:02:00.0 partitions=3'
    run -0 here sycl-gres exec gpu:1 -- sycl-gres verify
    run -1 here sycl-gres exec gpu:1 -- env ROCR_VISIBLE_DEVICES=2 sycl-gres verify
    assert_contains "$output" 'foreign: mi300a'
}

@test "what HIP shows follows ROCr's variable and then its own" {
    describe 'mi250x pci=0000:03:00.0 render=200 kfd=3' 'mi250x pci=0000:43:00.0 render=201 kfd=1' \
        'mi250x pci=0000:83:00.0 render=202 kfd=2'
    assert_equal "$(visible)" '201 202 200'
    assert_equal "$(visible ROCR_VISIBLE_DEVICES=)" ''
    assert_equal "$(visible ROCR_VISIBLE_DEVICES=2,0,7,1)" '200 201'
    assert_equal "$(visible ROCR_VISIBLE_DEVICES=2,0 HIP_VISIBLE_DEVICES=1)" 201
    assert_equal "$(visible CUDA_VISIBLE_DEVICES=1)" 202
    assert_equal "$(visible CUDA_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=2)" 200
    assert_equal "$(visible GPU_DEVICE_ORDINAL=1)" '201 202 200'
}

@test "ROCr's variable can name a GPU by its unique id" {
    local id
    describe 'mi250x pci=0000:03:00.0 render=200' 'mi250x pci=0000:43:00.0 render=201'
    here true
    id=$(sed -n 's/^unique_id //p' n.node.root/sys/class/kfd/kfd/topology/nodes/2/properties)
    assert_equal "$(visible "ROCR_VISIBLE_DEVICES=$(printf GPU-%016x "$id")")" 201
}

@test "a GPU that ROCm's own OpenCL driver drops is no unit" {
    describe 'rx7900 pci=0000:03:00.0 backends=none' 'mi250x pci=0000:83:00.0'
    run -0 --separate-stderr here sycl-gres conf
    assert_equal "${output%% *}" Gres=sycl:mi250x:1
    assert_contains "$stderr" '0000:03:00.0 is on the bus, but no driver shows it'
}

@test "like Intel cards are one type, whichever of their cores are disabled" {
    describe 'max1550_aurora pci=0000:18:00.0' 'max1550_aurora pci=0000:42:00.0 gaps'
    run -0 --separate-stderr here sycl-gres conf
    assert_equal "${output%% *}" Gres=sycl:max1550:2
    run -1 here sycl-gres list 'cu>=500'
}

@test "conf warns of a card that counts beside its own virtual functions" {
    describe 'b60 pci=0000:03:00.0 vfs=1' 'b60 pci=0000:03:00.1' 'b60 pci=0000:83:00.0 vfs=2'
    run -0 --separate-stderr here sycl-gres conf
    assert_equal "${#stderr_lines[@]}" 1
    assert_contains "$stderr" 'the b60 at 0000:03:00.0 shares its cores with its SR-IOV virtual functions'
    run -0 --separate-stderr here sycl-gres conf --set exclude=pci=03:00.0
    assert_equal "$stderr" ''
}
