#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Jobs that have PoCL, on a node that also has Intel's CPU driver.

load ../harness/bats
load ../harness/one_cluster

POCL=$BUILD_DIR/tests/sim/vendors/real/pocl.icd

setup_file() {
    require_dpcpp
    [[ -e $POCL ]] || lacking PoCL
    cluster_init
    cluster_node here real
    cluster_start
}

@test "type=cpu gives PoCL's device to a job that has no other CPU driver" {
    cp "$POCL" "$BATS_TEST_TMPDIR"
    export OCL_ICD_VENDORS=$BATS_TEST_TMPDIR/
    # The task prolog of this cluster overwrites that variable.
    run -0 --separate-stderr srun --gres=sycl:type=cpu env "OCL_ICD_VENDORS=$OCL_ICD_VENDORS" sycl-witness --json
    assert_equal "$(jq -r '.devices[].platform' <<<"$output")" 'Portable Computing Language'
}

@test "a step does not inherit the list of CPU drivers of the task that starts it" {
    cp "$POCL" "$BATS_TEST_TMPDIR"
    # The task prolog then adds Intel's driver, as a module would.
    OCL_ICD_VENDORS=$BATS_TEST_TMPDIR/ run -0 --separate-stderr srun --gres=sycl:type=cpu \
        sh -c 'sycl-witness | wc -l; srun --overlap sycl-witness | wc -l'
    assert_equal "$output" $'2\n1'
}
