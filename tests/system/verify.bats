#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres verify, behind exec and outside Slurm, against what the DPC++ runtime sees.
# shellcheck disable=SC2016

load ../harness/bats
load ../cluster/shares

setup() {
    unset SLURM_JOB_ID
}

# on_second_card COMMAND...
on_second_card() {
    on-node --node max sycl-gres exec pci=9a:00.0 -- "$@"
}

@test "verify names the share, and needs one" {
    run -0 on_second_card env SLURMD_NODENAME=n1 sycl-gres verify
    assert_equal "$output" 'n1: this environment shows its whole share and nothing else
  max1550 0000:9a:00.0 tile 0
  max1550 0000:9a:00.0 tile 1'
    run -2 on-node --node max sycl-gres verify
    assert_contains "$output" 'run it in a task'
    run -2 on_second_card sycl-gres verify gpu
}

@test "verify passes on each vendor's devices, and on a CPU or an emulator that was asked for" {
    for node in families h200 mi300a; do
        PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=2 run -0 on-node --node $node sycl-gres exec --bind=card -- sycl-gres verify
        assert_contains "$output" 'its whole share'
    done
    run -0 on-node --node fpga sycl-gres exec platform=Emulation -- sycl-gres verify
    run -1 on-node --node fpga sycl-gres exec platform=Emulation -- env ONEAPI_DEVICE_SELECTOR=hip:gpu sycl-gres verify
    assert_contains "$output" 'missing: accelerator'
}

@test "verify names the missing and the foreign device, the variable and the remedy" {
    run -1 on_second_card env SLURMD_NODENAME=n1 ZE_AFFINITY_MASK=0,3 sycl-gres verify
    assert_equal "$output" 'n1: this environment does not show exactly its share
  missing: max1550 0000:9a:00.0 tile 0
  foreign: max1550 0000:3a:00.0 tile 0 on level_zero
  cause: ZE_AFFINITY_MASK is 0,3, but should be 2,3
  fix: eval "$(sycl-gres env)", or start the program with sycl-gres exec'
    run -1 --separate-stderr on_second_card env ONEAPI_DEVICE_SELECTOR=rubbish sycl-gres verify --json
    assert_equal "$(jq -c '[.verified, (.missing | length), .foreign, .variables[].name]' <<<"$output")" \
        '[false,2,[],"ONEAPI_DEVICE_SELECTOR"]'
}

@test "verify names an allocated card that the driver has dropped" {
    sed '/9a:00/s/$/ backends=none/' "$SOURCE_DIR/tests/sim/nodes/max.node" >"$BATS_TEST_TMPDIR/n.node"
    run -1 on_second_card on-node --node "$BATS_TEST_TMPDIR/n.node" sycl-gres verify
    assert_contains "$output" 'no driver here shows the granted device at 0000:9a:00.0'
}

@test "verify fails just where a SYCL program sees something else" {
    require_dpcpp
    for change in ZE_AFFINITY_MASK={2,3\,2,} ZE_FLAT_DEVICE_HIERARCHY=COM{POSITE,BINED} \
        ONEAPI_DEVICE_SELECTOR={level_zero:1,opencl:gpu} \
        SYCL_DEVICE_ALLOWLIST={,BackendName:opencl,'BackendName:*','DeviceType:cpu|DeviceVendorId:0x8086'} \
        SYCL_DEVICE_ALLOWLIST={'DeviceName:{{Max}}','DeviceType:gpu,DeviceName:{{.*(?:Max|Arc) \d+}}'} \
        SYCL_DEVICE_ALLOWLIST={'DriverVersion:{{9.*}}'{,\|},'PlatformName:{{.*Level-Zero.*}}'}; do
        seen=$(on_second_card env "$change" sycl-witness | by_rank)
        run on_second_card env "$change" sycl-gres verify
        if [[ $seen == 9a.0+9a.1 ]]; then
            assert_equal "$change $status" "$change 0"
        else
            assert_equal "$change $status" "$change 1"
            assert_contains "$output" "cause: ${change%%=*} is"
        fi
    done
}
