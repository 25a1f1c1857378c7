#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres needs, on programs that Intel's ocloc has compiled ahead of time. tests/hardware/intel
# runs this file.

load ../harness/bats
load ../system/needs

setup() {
    require_dpcpp
    require_command ocloc
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a program for named GPUs asks for those, and shows which kernel one of them lacks" {
    dpcpp -fsycl-targets=intel_gpu_pvc,intel_gpu_acm_g10 "$KERNELS" -o program
    assert_equal "$(images_of program)" 'spir64_gen acm_g10 16 with_sub_group
spir64_gen acm_g10 plain
spir64_gen pvc 16 with_sub_group
spir64_gen pvc fp64 with_fp64
spir64_gen pvc plain'
    assert_equal "$(request_of program)" 'type=gpu;arch=pvc,acm_g10;aspect=fp64;subgroup=16'
    run -0 on-node --node families sycl-gres list --json "$(request_of program)"
    assert_equal "$(jq -c '[.devices[.matches[]].name] | unique' <<<"$output")" '["Intel(R) Data Center GPU Max 1550"]'
}

@test "ocloc's archive names its GPUs, and runs on Intel's others too" {
    dpcpp -fsycl-targets=spir64_gen -Xs '-device pvc,bmg-g21' "$KERNELS" -o program
    assert_equal "$(images_of program | cut -d' ' -f1-3 | uniq)" 'spir64_gen pvc bmg_g21'
    assert_equal "$(request_of program)" 'type=gpu;vendor=intel;aspect=fp64;subgroup=16'
}

@test "a generic image beside them lifts the limit to those GPUs" {
    dpcpp -fsycl-targets=intel_gpu_pvc,spir64 "$KERNELS" -o program
    assert_equal "$(request_of program)" 'aspect=fp64;subgroup=16'
}
