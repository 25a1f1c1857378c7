#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Intel's real GPU driver, making up cards that have no PCI address and no render node.
# tests/hardware/intel runs this file.

load ../harness/bats
load ../system/agreement
load ../system/binding_property

setup_file() {
    dpkg --compare-versions "$(dpkg-query --show --showformat='${Version}' libze-intel-gpu1)" ge 26
    setup_agreement
}

units() {
    on-node --intel "$1" sycl-gres conf "${@:2}" | grep -o '^Gres=[^ ]*'
}

@test "each card is one unit, across two backends and its tiles" {
    assert_equal "$(units pvc:3)" Gres=sycl:max1550:3
    assert_equal "$(units pvc:3 --set unit=tile)" Gres=sycl:max1550:6
    assert_equal "$(units dg2:2)" Gres=sycl:a770:2
    assert_equal "$(units bmg:4)" Gres=sycl:b580:4
}

@test "the backends' views of a card are paired by UUID" {
    run -0 --separate-stderr on-node --intel pvc:3 sycl-gres list --json
    assert_equal "$(jq -c '[.cards[] | [.pci, .file, .tiles]] | unique' <<<"$output")" '[["","",2]]'
    assert_equal "$(jq -c '.devices | group_by([.card, .tile]) |
        map([map(.backend), (map(.uuid) | unique | length)]) | [length, unique]' <<<"$output")" \
        '[9,[[["level_zero","opencl"],1]]]'
}

@test "a mask and a hierarchy in the environment do not change the units" {
    assert_equal "$(ZE_AFFINITY_MASK=1 NEO_L0_ZE_AFFINITY_MASK=0 ZE_FLAT_DEVICE_HIERARCHY=FLAT units pvc:3)" \
        Gres=sycl:max1550:3
}

@test "restricted USM, which depends on the tiles that a task sees, is promised to no job" {
    local wanted='level_zero;aspect=usm_restricted_shared_allocations'
    run -0 on-node --intel pvc env ZE_FLAT_DEVICE_HIERARCHY=COMBINED sycl-gres list --visible "$wanted"
    run -1 on-node --intel pvc env ZE_FLAT_DEVICE_HIERARCHY=COMBINED ZE_AFFINITY_MASK=0,1 sycl-gres list --visible "$wanted"
    run -1 on-node --intel pvc sycl-gres list "$wanted"
    assert_contains "$output" 'may or may not have'
}

@test "emulated fp64 is visible but is never offered" {
    export NEO_FP64_EMULATION=1
    run -0 on-node --intel dg2 sycl-gres list --visible level_zero+fp64
    run -1 on-node --intel dg2 sycl-gres list fp64
}

@test "pvc, dg2 and bmg agree with DPC++ under each hierarchy" {
    for hierarchy in flat composite combined; do
        assert_node_agrees $hierarchy "$([[ $hierarchy == composite ]] && echo 4 || echo 8)" on-node --intel pvc
        assert_node_agrees $hierarchy 4 on-node --intel dg2
        assert_node_agrees $hierarchy 4 on-node --intel bmg
    done
}

@test "sycl-ls --verbose agrees" {
    for model in pvc dg2 bmg; do
        assert_sycl_ls_agrees on-node --intel $model
    done
}

@test "visible devices agree under masks and selectors" {
    for case in FLAT,,'*:*' FLAT,2:3,level_zero:1 FLAT,1:2:3,'*:*' COMPOSITE,1,'*:*' \
        COMPOSITE,,level_zero:1.1 COMBINED,,'*:*' COMBINED,2:3,'*:*' COMBINED,1:2:3,'*:*' \
        COMBINED,,level_zero:1; do
        echo "$case"
        IFS=, read -r hierarchy mask selector <<<"$case"
        assert_visible_agrees on-node --intel pvc env "ZE_FLAT_DEVICE_HIERARCHY=$hierarchy" \
            "ZE_AFFINITY_MASK=${mask//:/,}" "ONEAPI_DEVICE_SELECTOR=$selector"
    done
}

@test "DPC++ shows 200 drawn tasks their share and nothing else" {
    replay intel 200
}

# The facts that this driver can give without hardware, where it runs with bindless images off.
# Restricted USM comes and goes with the mask, which the simulator does not follow.
facts() {
    "$@" sycl-witness --json | jq -c '
        (.devices[], .composites[]) | [.backend, .platform, .architecture, .compute_units, .sub_devices,
            .subgroups, (.aspects | map(select(test("bindless_images($|_[12]d)|pci_address|usm_restricted") | not)))]' | sort
}

# assert_simulator_agrees MODEL NAME VARIABLE...: two cards, by the driver's name and by ours.
assert_simulator_agrees() {
    local node=$BATS_TEST_TMPDIR/two.node real
    printf "$2 pci=0000:%s:00.0 opencl_driver=26.22.38646.4\n" 3a 9a >"$node"
    real=$(facts on-node --intel "$1" env "${@:3}")
    [[ -n $real ]]
    diff -u --label "driver $*" --label simulator - <(facts on-node --node "$node" env "${@:3}") <<<"$real"
}

@test "the simulator gives each model this driver's aspects" {
    assert_simulator_agrees pvc max1550
    assert_simulator_agrees dg2 a770
    assert_simulator_agrees bmg b580
}

@test "the simulator reads masks and hierarchies as this driver does" {
    for case in {FLAT,COMBINED}={,1,1:2,1:2:3,3:0:9,0.1:2} COMPOSITE={,1,0.1,0.1:1,1.0:1.1,0:7} flat=1; do
        mask=${case#*=}
        assert_simulator_agrees pvc max1550 "ZE_FLAT_DEVICE_HIERARCHY=${case%=*}" "ZE_AFFINITY_MASK=${mask//:/,}"
    done
}
