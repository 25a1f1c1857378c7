#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres list, through the real loaders and hwloc.

load ../harness/bats

# list_on NODE ARGUMENT...
list_on() {
    on-node --node "$1" sycl-gres list "${@:2}"
}

# columns NUMBER...: those of each row below the heading, with the rows joined by commas.
columns() {
    awk -v wanted="$*" 'NR > 1 {
        count = split(wanted, fields)
        for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? " " : NR > 2 ? "," : ""), $fields[i]
    }'
}

@test "the table has a row for each device on each backend, best first" {
    run -0 list_on desktop
    assert_equal "$output" "\
UNIT  GRES    TYPE  BACKEND     PCI           TILE  NUMA   MEMORY   CU  FP64  NAME
1     a770    gpu   level_zero  0000:03:00.0     -     1  15.1GiB  512  no    Intel(R) Arc(TM) A770 Graphics
0     uhd770  gpu   level_zero  0000:00:02.0     -     0  49.9GiB   32  no    Intel(R) UHD Graphics 770
1     a770    gpu   opencl      0000:03:00.0     -     1  14.3GiB  512  no    Intel(R) Arc(TM) A770 Graphics
0     uhd770  gpu   opencl      0000:00:02.0     -     0  49.9GiB   32  no    Intel(R) UHD Graphics 770"
}

@test "unit numbers follow the settings" {
    assert_equal "$(list_on max level_zero | columns 1 6)" '0 0,0 1,1 0,1 1'
    assert_equal "$(list_on max level_zero --set unit=tile | columns 1 6)" '0 0,1 1,2 0,3 1'
    assert_equal "$(list_on max 'level_zero;hierarchy=composite' --set unit=tile | columns 1 6)" '0-1 -,2-3 -'
    assert_equal "$(list_on desktop level_zero --set exclude=name=UHD | columns 1 2)" '0 a770,excluded uhd770'
}

@test "a filter string picks one device" {
    assert_equal "$(list_on max level_zero:gpu:2 | columns 4 5 6)" 'level_zero 0000:9a:00.0 0'
    run -1 list_on max level_zero:gpu:4
    assert_contains "$output" 'the last is number 3'
}

@test "-v adds the platform, versions, file and aspects" {
    run -0 list_on max -v level_zero:0
    for part in 'over Level-Zero, version 1.' 12.60.7 1.6.33578+42 /dev/dri/renderD200 '16 32' ext_intel_matrix; do
        assert_contains "$output" "$part"
    done
}

@test "JSON holds the whole inventory and the ranked matches" {
    run -0 list_on families fp64 --json
    assert_equal "$(jq -c '[.cards[].model], [.devices[.matches[]] | [.backend[:1], .card, .tile]]' <<<"$output")" \
        '["a770","max1550","b580"]
[["l",1,0],["l",1,1],["l",2,-1],["o",1,0],["o",1,1],["o",2,-1]]'
}

@test "no match is status 1, with the reason" {
    run -1 --separate-stderr list_on arc aspect=fp64
    assert_equal "$output" ''
    assert_contains "$stderr" 'lacks fp64'
    run -1 --separate-stderr list_on arc aspect=fp64 --json
    assert_equal "$(jq -c .matches <<<"$output")" '[]'
}

@test "a bad request is status 2" {
    run -2 list_on arc aspect=fp46
    assert_contains "$output" fp64
    run -2 list_on arc gpu fp64
    assert_contains "$output" 'one request'
}

@test "no installed driver is no failure" {
    run -1 --separate-stderr env -u ZE_ENABLE_ALT_DRIVERS OCL_ICD_VENDORS="$BATS_TEST_TMPDIR/" sycl-gres list opencl --json
    assert_equal "$(jq -c '[.incomplete, .warnings]' <<<"$output")" '[false,[]]'
    run -1 list_on empty
    assert_equal "$output" 'sycl-gres: no driver shows a SYCL device on this node'
}

@test "PoCL's CPU device is listed, and is no unit" {
    assert_equal "$(list_on host platform=Portable | columns 1 2 3 4)" '- - cpu opencl'
}

@test "variables that hide or reorder devices change only --visible" {
    local whole
    whole=$(list_on max --json)
    export ZE_AFFINITY_MASK=2,3 ZE_FLAT_DEVICE_HIERARCHY=FLAT ONEAPI_DEVICE_SELECTOR=level_zero:1
    assert_equal "$(list_on max --json)" "$whole"
    run -0 list_on max --visible
    assert_equal "$(columns 1 4 5 <<<"$output")" \
        "$(jq -r '.devices[.matches[3]].uuid' <<<"$whole") 0000:9a:00.0 1"
    assert_equal "$(CUDA_VISIBLE_DEVICES='' list_on h200 | columns 1)" 0,1
    assert_equal "$(ROCR_VISIBLE_DEVICES=1 list_on tioga | columns 1)" 0,1,2,3,4,5,6,7
}

@test "render nodes and NUMA nodes go by address, not by order" {
    assert_equal "$(list_on gapped --json | jq -c '[.cards[] | [.file[-3:], .numa_node]]')" \
        '[["215",0],["213",0],["212",1]]'
    assert_equal "$(list_on aurora --json | jq -c '[.cards[] | .pci[3:7]]')" \
        '["0:18","0:42","0:6c","1:18","1:42","1:6c"]'
}

@test "cards without an address or a UUID are still counted once" {
    for lacking in no_pci zero_uuid 'no_pci zero_uuid'; do
        sed "/^max/s/\$/ $lacking/" "$SOURCE_DIR/tests/sim/nodes/max.node" >"$BATS_TEST_TMPDIR/n.node"
        assert_equal "$(list_on "$BATS_TEST_TMPDIR/n.node" | columns 1 6)" '0 0,0 1,1 0,1 1,0 0,0 1,1 0,1 1'
    done
}

@test "a card that no driver shows is reported" {
    sed '/83:00/s/$/ backends=none/' "$SOURCE_DIR/tests/sim/nodes/arc.node" >"$BATS_TEST_TMPDIR/n.node"
    run -0 --separate-stderr list_on "$BATS_TEST_TMPDIR/n.node"
    assert_equal "$stderr" 'sycl-gres: no driver shows the intel GPU at 0000:83:00.0 (8086:56a0)'
}

@test "a driver that may open no card has no devices, and has not failed" {
    sed '/pci=/s/$/ denied/' "$SOURCE_DIR/tests/sim/nodes/max.node" >"$BATS_TEST_TMPDIR/n.node"
    run -1 --separate-stderr list_on "$BATS_TEST_TMPDIR/n.node" --json
    assert_equal "$(jq -c '[.incomplete, .warnings]' <<<"$output")" '[false,[]]'
}

@test "a render node that the user may not open is named, except in a job" {
    require_root
    require_isolation
    open_build_to_all_users
    list_as_user() {
        # shellcheck disable=SC2016
        on-node --node single unshare --mount sh -ec 'mount -n -t tmpfs -o mode=755 dev /dev
            mknod -m 666 /dev/null c 1 3; mkdir /dev/dri
            for file in $0; do mknod -m 600 "/dev/dri/$file" c 1 3; done
            exec setpriv --reuid=daemon --regid=daemon --clear-groups sycl-gres list' \
            "$(on-node --node single --render-nodes | grep -o 'renderD[0-9]*')"
    }
    run -1 list_as_user
    assert_contains "$output" 'cannot open /dev/dri/renderD'
    assert_lacks "$output" 'probe failed'
    SLURM_JOB_ID=7 run -1 list_as_user
    assert_equal "$output" 'sycl-gres: no driver shows a SYCL device on this node'
}

@test "NVIDIA GPUs are cuda devices" {
    assert_equal "$(list_on h200 'cuda+fp16+fp64;arch=sm_90;subgroup=32;driver>=580' | columns 1 2 5)" \
        '0 h200 0000:19:00.0,1 h200 0000:9b:00.0'
}

@test "AMD GPUs are hip devices, and partitions stay apart" {
    echo 'cpus 8' | cat "$SOURCE_DIR/tests/sim/nodes/tioga.node" - >"$BATS_TEST_TMPDIR/n.node"
    assert_equal "$(list_on "$BATS_TEST_TMPDIR/n.node" 'hip+fp64;arch=gfx90a;subgroup=64' | columns 2 7)" \
        'mi250x 3,mi250x 3,mi250x 1,mi250x 1,mi250x 0,mi250x 0,mi250x 2,mi250x 2'
    assert_equal "$(list_on mi300a --json | jq -c '.cards | group_by(.pci) | map([.[0].pci[:4], length])')" \
        '[["0000",6],["0001",6],["0002",6],["0003",6]]'
}

# pci_device ADDRESS VENDOR CLASS: adds it to a tree that hwloc reads as Linux's own /sys.
pci_device() {
    local directory=$HWLOC_FSROOT/sys/devices/pci0000:00/$1
    mkdir -p "$directory"
    echo "$2" >"$directory/vendor"
    echo "$3" >"$directory/class"
    echo 0x1234 >"$directory/device"
    ln -s "../../../devices/pci0000:00/$1" "$HWLOC_FSROOT/sys/bus/pci/devices/"
}

@test "device files come from /sys and from NVIDIA's /proc" {
    export HWLOC_FSROOT=$BATS_TEST_TMPDIR/root OCL_ICD_VENDORS=$BATS_TEST_TMPDIR/
    local cpu=$HWLOC_FSROOT/sys/devices/system/cpu render=devices/pci0000:00/0000:03:00.0/drm/renderD131
    local nvidia=$HWLOC_FSROOT/proc/driver/nvidia/gpus/0000:19:00.0
    mkdir -p "$HWLOC_FSROOT"/sys/{bus/pci/devices,class/drm} "$cpu/cpu0/topology" "$nvidia"
    echo 0 >"$cpu/online"
    echo 1 | tee "$cpu"/cpu0/topology/{core_cpus,package_cpus,thread_siblings,core_siblings} >/dev/null
    pci_device 0000:02:00.0 0x1a03 0x030000
    pci_device 0000:03:00.0 0x8086 0x038000
    pci_device 0000:04:00.0 0x8086 0x020000
    pci_device 0000:19:00.0 0x10de 0x030200
    mkdir -p "$HWLOC_FSROOT/sys/$render"
    echo 226:131 >"$HWLOC_FSROOT/sys/$render/dev"
    ln -s "../../$render" "$HWLOC_FSROOT/sys/class/drm/"
    printf 'Model: \t\t NVIDIA H200\nDevice Minor: \t 5\nGPU Excluded:\t No\n' >"$nvidia/information"
    run --separate-stderr sycl-gres list --json
    assert_equal "$(jq -c '[.unclaimed[] | [.pci, .file]]' <<<"$output")" \
        '[["0000:03:00.0","/dev/dri/renderD131"],["0000:19:00.0","/dev/nvidia5"]]'
}
