#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The inventory says what the real DPC++ runtime says.

load ../harness/bats
load agreement

setup_file() {
    setup_agreement
}

# describe MODEL...: writes a node with one card of each, and names it in $node.
describe() {
    local bus=0 model
    node=$BATS_TEST_TMPDIR/cards.node
    for model; do
        printf '%s pci=0000:%02x:00.0 render=%d numa=0\n' "$model" $((++bus)) $((127 + bus))
    done >"$node"
}

# Battlemage is left out: one such card moves all the others to DPC++'s second adapter. So is the
# Max 1100, which DPC++ loses beside a Max 1550 under the combined hierarchy.
first_adapter=(max1550 max1550_aurora flex170 a770 uhd770 irisxe)

@test "every Intel model agrees on both backends under each hierarchy" {
    describe "${first_adapter[@]}"
    echo fpga >>"$node"
    assert_node_agrees flat 17 on-node --node "$node"
    assert_node_agrees composite 13 on-node --node "$node"
    assert_node_agrees combined 17 on-node --node "$node"
}

@test "every Intel model agrees beside Battlemage" {
    describe "${first_adapter[@]}" b580 b60
    assert_node_agrees flat 20 on-node --node "$node"
    assert_node_agrees composite 16 on-node --node "$node"
    assert_node_agrees combined 20 on-node --node "$node"
}

@test "the Max 1100 agrees under each hierarchy" {
    describe max1100
    for hierarchy in flat composite combined; do
        assert_node_agrees $hierarchy 2 on-node --node "$node"
    done
}

@test "sycl-ls --verbose agrees for every Intel model under each hierarchy" {
    describe "${first_adapter[@]}" max1100 b580 b60
    echo fpga >>"$node"
    for hierarchy in FLAT COMPOSITE COMBINED; do
        assert_sycl_ls_agrees on-node --node "$node" env ZE_FLAT_DEVICE_HIERARCHY=$hierarchy
    done
}

# DPC++ reaches Sysman in one way beside Battlemage, and in another without it.
@test "the aspects that come from Sysman agree" {
    local sysman='[.devices[] | select(.backend == "level_zero" and .tile < 1) |
        .aspects | map(select(test("free_memory|fan_speed|power_limits"))) | length]'
    for third in a770 b580; do
        describe 'max1100 sysman' flex170 "$third sysman"
        assert_visible_agrees on-node --node "$node"
        assert_sycl_ls_agrees on-node --node "$node"
        assert_equal "$(list_visible on-node --node "$node" | jq -c "$sysman")" '[2,0,3]'
    done
}

@test "every aspect and architecture of DPC++'s headers is known" {
    local headers=$DPCPP_PREFIX/include/sycl names name
    names=$(cat "$headers"/info/aspects{,_deprecated}.def | grep -oP '^__SYCL_ASPECT\w*\(\K\w+')
    (($(wc -l <<<"$names") > 80))
    for name in $names; do
        echo "aspect=$name"
    done | xargs -n 20 | tr ' ' ';' | while read -r request; do
        run -1 on-node --node empty sycl-gres list "$request"
    done

    # A second GRES type is an error, so these words are none.
    headers+=/ext/oneapi/experimental/device_architecture.def
    grep -oP '^__SYCL_ARCHITECTURE\w*\(\K\w+' "$headers" | grep -vx unknown | xargs -n 20 |
        tr ' ' + | while read -r request; do
        run -1 on-node --node empty sycl-gres list "model+$request"
    done
}

@test "each alias of an architecture finds the card that DPC++ calls by its name" {
    local aliases cards=() version alias name
    aliases=$(grep -oP '^__SYCL_ARCHITECTURE_ALIAS\(\K\w+, \w+' \
        "$DPCPP_PREFIX/include/sycl/ext/oneapi/experimental/device_architecture.def")
    while read -r version; do
        cards+=("a770 backends=opencl ip=${version//_/.}")
    done < <(grep -oP '^intel_gpu_\K[0-9_]+(?=,)' <<<"$aliases")
    ((${#cards[@]} > 30))
    describe "${cards[@]}"
    while IFS=', ' read -r alias name; do
        assert_equal "$alias $(on-node --node "$node" sycl-gres list --json "arch=$alias" |
            jq -r '"intel_gpu_" + .cards[.devices[.matches[]].card].arch')" "$alias $name"
    done <<<"$aliases"
}

@test "Intel's CPU driver and PoCL agree" {
    run -0 list_visible on-node --node host
    assert_contains "$output" '"Intel(R) OpenCL"'
    assert_contains "$output" 'Portable Computing Language'
    assert_visible_agrees on-node --node host
    assert_sycl_ls_agrees on-node --node host
}

@test "the architecture agrees for known and unknown revisions of each family" {
    local family families=(8.0 9.{0..7} 11.{0..2} 12.{0..4} 12.10 12.{55..57} 12.{60,61,70,71,74}
        20.{1..4} 30.{0..4})
    while ((${#families[@]} > 0)); do
        local cards=()
        for family in "${families[@]:0:3}"; do
            cards+=("a770 backends=opencl ip=$family."{0..9})
        done
        families=("${families[@]:3}")
        describe "${cards[@]}"
        assert_node_agrees flat ${#cards[@]} on-node --node "$node"
    done
}

@test "visible devices follow the mask and the hierarchy" {
    node=$BATS_TEST_TMPDIR/max.node
    sed '/^max1550/s/$/ opencl_driver=25.05.32567.17/' "$SOURCE_DIR/tests/sim/nodes/max.node" >"$node"
    for case in FLAT: FLAT:1 FLAT:1,2,3 FLAT:9999 COMPOSITE: COMPOSITE:1 COMPOSITE:0.1,1 \
        COMBINED: COMBINED:2,3 COMBINED:1 COMBINED:1,2,3; do
        echo "$case"
        assert_visible_agrees on-node --node "$node" env "ZE_FLAT_DEVICE_HIERARCHY=${case%:*}" \
            "ZE_AFFINITY_MASK=${case#*:}"
    done
}

@test "visible devices follow the selector, inside the mask" {
    for selector in '!*:*' level_zero:1 level_zero:3,1 level_zero:1x level_zero:-1 level_zero:9 \
        '*:0' '*:gpu' '!opencl:gpu' 'LEVEL_ZERO:*;opencl:2;' 'cuda:*' 'level_zero:*.*'; do
        echo "$selector"
        assert_visible_agrees on-node --node max4 env ZE_AFFINITY_MASK=2,3,4,5 \
            "ONEAPI_DEVICE_SELECTOR=$selector"
    done
}

@test "a selector reaches the tiles of composite cards" {
    for selector in level_zero:1.0 'level_zero:*.*' level_zero:0,0.1 opencl:1.1; do
        echo "$selector"
        assert_visible_agrees on-node --node max env ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE \
            "ONEAPI_DEVICE_SELECTOR=$selector"
    done
}

@test "the default device is the runtime's, where its order is not that of the bus" {
    for node in families desktop mixed; do
        assert_visible_agrees on-node --node $node
        assert_visible_agrees on-node --node $node env ZE_ENABLE_PCI_ID_DEVICE_ORDER=1
    done
    assert_visible_agrees on-node --node families env 'ONEAPI_DEVICE_SELECTOR=level_zero:1,2'
}

@test "a selector that makes the runtime throw is an error" {
    for selector in '' none level_zero: level_zero:gpu:1 vulkan:0 opencl:acc level_zero:gpu.0 \
        '!opencl:*;level_zero:*' 'opencl:*.1'; do
        echo "$selector"
        run -1 on-node --node max env "ONEAPI_DEVICE_SELECTOR=$selector" sycl-witness
        run -2 on-node --node max env "ONEAPI_DEVICE_SELECTOR=$selector" sycl-gres list --visible
        assert_contains "$output" ONEAPI_DEVICE_SELECTOR
    done
}
