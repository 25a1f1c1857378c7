# SPDX-License-Identifier: BSD-3-Clause
# Compares what sycl-gres says with what the real DPC++ runtime says. Each function takes the words
# of a command that runs a program on the node, such as "on-node --node max env MASK=0".

# Every other name that either side prints is compared, so one that we lack is a difference.
OURS_ALONE='["bfloat16", "ext_oneapi_ipc_memory"]'

setup_agreement() {
    require_dpcpp
    # Without this, DPC++ hides every OpenCL driver but Intel's.
    export SYCL_CONFIG_FILE_NAME=/dev/null
}

# ask_us FILTER: reads sycl-gres's JSON and prints lines that can be compared with ask_runtime's.
# shellcheck disable=SC2016
ask_us() {
    jq -c --argjson ours_alone "$OURS_ALONE" '
        . as $node | def facts: $node.platforms[.platform] as $platform |
            [.backend, .type, .name, .uuid, .vendor, .version, .driver_version, $platform.name,
             $platform.vendor, $platform.version, .memory, .compute_units, .subgroup_sizes,
             $node.cards[.card].arch, (.aspects - $ours_alone | sort)];
        def devices: $node.devices[$node.matches[]] | facts;
        def composites: $node.devices[] | select(.aspects | index("is_composite")) | .card as $card |
            select([$node.devices[] | select(.card == $card and .backend == "level_zero")] |
                length > $node.cards[$card].tiles) | facts;
        '"$1"
}

shorten_aspects() {
    sed 's/ext_oneapi_is_compo/is_compo/g'
}

# shellcheck disable=SC2016
ask_runtime() {
    shorten_aspects | jq -c '
        def facts:
            [.backend, .type, .name, .uuid, .vendor, .version, .driver_version, .platform,
             .platform_vendor, .platform_version, .memory, .compute_units, (.subgroups | sort),
             (.architecture | sub("^(intel|nvidia)_[cg]pu_"; "")), (.aspects | sort)];
        def score: {gpu: 500, cpu: 300, accelerator: 75}[.type] + ({level_zero: 50}[.backend] // 0);
        def devices: .devices | sort_by(-score)[] | facts;
        def composites: .composites[] | select(.aspects | index("is_composite")) | facts;
        '"$1"
}

# With the runtime's own loaders, as in a SYCL program's environment. Intel's CPU driver needs the
# library path too.
list_visible() {
    "$@" env "LD_LIBRARY_PATH=$DPCPP_PREFIX/lib" sycl-gres list --visible --json 2>/dev/null ||
        (($? == 1))
}

assert_same_lines() {
    diff -u --label sycl-gres --label DPC++ <(echo "$1") <(echo "$2") >&2
}

# The same devices in the same order, the same composite devices, and the same default device.
assert_visible_agrees() {
    local ours theirs rest='([composites] | sort)'
    ours=$(list_visible "$@")
    theirs=$("$@" sycl-witness --json)
    assert_same_lines "$(ask_us "devices, $rest, [devices][0]" <<<"$ours")" \
        "$(ask_runtime "devices, $rest, (.default | if . then facts else . end)" <<<"$theirs")"
}

# assert_node_agrees HIERARCHY COUNT COMMAND...: one whole-node discovery foretells that hierarchy,
# which has COUNT devices.
assert_node_agrees() {
    local ours theirs all='[devices], [composites] | sort[]'
    ours=$("${@:3}" sycl-gres list --json --set "hierarchy=$1")
    theirs=$("${@:3}" env "ZE_FLAT_DEVICE_HIERARCHY=${1^^}" sycl-witness --json)
    assert_equal "$(jq '.devices | length' <<<"$theirs")" "$2"
    assert_same_lines "$(ask_us "$all" <<<"$ours")" "$(ask_runtime "$all" <<<"$theirs")"
}

# The same against Intel's own tool, which prints no memory and no deprecated aspect.
DEPRECATED='def deprecated: ["int64_base_atomics", "int64_extended_atomics", "usm_restricted_shared_allocations"];'
assert_sycl_ls_agrees() {
    local ours theirs
    ours=$(list_visible "$@" | ask_us "$DEPRECATED"'
        [devices | .[14] -= deprecated | [.[1, 2, 5, 6, 12, 13, 14]]] | sort[]')
    # shellcheck disable=SC2016
    theirs=$("$@" "$DPCPP_PREFIX/bin/sycl-ls" --verbose 2>/dev/null | shorten_aspects |
        jq -Rsc '
        def field($key): capture("\n +\($key) *: (?<value>[^\n]*)").value;
        [splits("Device \\[#[0-9]+\\]:")][1:] | map(
            [field("Type"), field("Name"), field("Version"), field("Driver"),
             (field("info::device::sub_group_sizes") | split(" ") | map(tonumber) | sort),
             (field("Architecture") | sub("^intel_[cg]pu_"; "")),
             (field("Aspects") | split(" ") - [""] | sort)]
            | .[0] |= sub("^(acc|fpga)$"; "accelerator")) | sort[]')
    [[ -n $theirs ]]
    assert_same_lines "$ours" "$theirs"
}
