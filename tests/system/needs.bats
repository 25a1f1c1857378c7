#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres needs, on what the real DPC++ builds. tests/hardware has the targets that need ocloc.
# shellcheck disable=SC2016

load ../harness/bats
load needs

THREE_IMAGES='spir64 16 with_sub_group
spir64 fp64 with_fp64
spir64 plain'

setup_file() {
    require_dpcpp
    cd "$BATS_FILE_TMPDIR" || return
    dpcpp -fPIC -c "$KERNELS" -o kernels.o
    dpcpp kernels.o -o program
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "it prints each image's needs, and a request that picks the cards which have them" {
    run -0 sycl-gres needs program
    assert_contains "$(tr -s ' ' <<<"$output")" 'spir64 - fp64 - 1 _ZTSZ9with_fp64'
    assert_contains "$output" "--gres='sycl:aspect=fp64;subgroup=16:1'"
    assert_equal "$(images_of program)" "$THREE_IMAGES"
    run -0 on-node --node mixed sycl-gres list "$(request_of program)"
    assert_contains "$output" B580
    assert_lacks "$output" A770
}

@test "stripping, compression and the way of linking change nothing" {
    for options in -s --offload-compress '-s -Wl,--gc-sections' -shared '-shared -fuse-ld=lld' \
        '-shared -Wl,-z,pack-relative-relocs' '-fPIC -pie'; do
        # shellcheck disable=SC2086
        dpcpp kernels.o $options -o linked
        assert_equal "$options: $(images_of linked)" "$options: $THREE_IMAGES"
    done
}

@test "the new offload driver gives the same images" {
    dpcpp --offload-new-driver "$KERNELS" -o new
    assert_equal "$(images_of new)" "$THREE_IMAGES"
    assert_equal "$(sycl-gres needs --json new | jq -c '[.images[].kernels]')" '[1,1,1]'
}

@test "an image that was not split has the needs of all its kernels" {
    dpcpp -fsycl-device-code-split=off kernels.o -o whole
    assert_equal "$(sycl-gres needs --json whole | jq -c '[.images[] | [.kernels, .aspects, .subgroup]]')" \
        '[[3,["fp64"],16]]'
}

@test "a program that was compiled for the CPU alone asks for it" {
    dpcpp -fsycl-targets=spir64_x86_64 "$KERNELS" -o cpu
    assert_equal "$(images_of cpu)" "${THREE_IMAGES//spir64/spir64_x86_64}"
    assert_equal "$(request_of cpu)" 'type=cpu;aspect=fp64;subgroup=16'
}

@test "every aspect of DPC++ is read under its own name" {
    names=$(find "$DPCPP_PREFIX" -name 'aspects*.def' -exec cat {} + | tr -d '\n ' |
        grep -oP '__SYCL_ASPECT(_DEPRECATED)?\(\K\w+(?=,\d)')
    {
        echo '#include <sycl/detail/core.hpp>'
        for name in $names; do
            echo "void f_${name}_(sycl::queue q) { q.single_task<class ${name}_end>("
            echo "    []() [[sycl::device_has(sycl::aspect::$name)]] {}); }"
        done
    } >aspects.cpp
    dpcpp -O0 -w -fPIC -shared aspects.cpp -o aspects.so
    run -0 --separate-stderr sycl-gres needs --json aspects.so
    assert_equal "$(jq -r '.images[] | .aspects[0] + " " + (.first_kernel | capture("Z[0-9]+f_(?<name>.*?)_N4sycl").name)' \
        <<<"$output" | sort)" "$(for name in $names; do echo "${name/ext_oneapi_is_comp/is_comp} $name"; done | sort)"
    # shellcheck disable=SC2154
    assert_contains "$stderr" 'no request can hold all these needs: the request is longer than the limit of 1024'
}

@test "any other file is refused with the reason, at once and in little memory" {
    refused() {
        run -2 bash -c 'ulimit -d 32768 -t 5; exec timeout 60 sycl-gres needs -- "$0"' "$1"
        assert_contains "$output" "$2"
        assert_equal "${#lines[@]}" 1
    }
    touch empty
    mkfifo pipe
    truncate -s 1T huge
    cp /bin/true padded && truncate -s 1T padded
    ar rcs library.a kernels.o
    head -c 20000 program >short
    refused missing 'cannot open missing: No such file'
    refused empty 'empty: it is empty'
    for file in . pipe /dev/zero; do
        refused "$file" 'it is not a regular file'
    done
    refused huge 'it is not a program'
    refused "$KERNELS" 'it is not a program'
    refused "$SOURCE_DIR/bootstrap" 'it is a script'
    refused kernels.o 'it is an object file'
    refused library.a 'it is a static library'
    refused /bin/true 'it has no kernels from DPC++'
    refused padded 'it has no kernels from DPC++'
    refused short 'it is a damaged ELF file'
    run -2 sycl-gres needs
    run -2 sycl-gres needs program program
}

@test "a kernel's name stays text" {
    LC_ALL=C sed 's/9with_fp64/9\x1b[2J\xff"\n$(/g' program >odd
    run -0 sycl-gres needs odd
    assert_lacks "$output" $'\e'
    assert_equal "$(grep -c ^spir64 <<<"$output") ${#lines[@]}" '3 6'
    sycl-gres needs --json odd | iconv -f UTF-8 -t UTF-8 | jq -e '.images | length == 3'
}

@test "an aspect of a later DPC++ is not passed over in silence" {
    # The list of one aspect, number 6, after its length in bits.
    LC_ALL=C sed 's/\x20\x00\{7\}\x06\x00\x00\x00/\x20\x00\x00\x00\x00\x00\x00\x00\xc8\x00\x00\x00/' program >later
    run -0 sycl-gres needs later
    assert_contains "$output" 'an aspect of a later DPC++'
    assert_contains "$(tr -s ' ' <<<"$output")" 'spir64 - unknown - 1 _ZTSZ9with_fp64'
}

@test "it needs no Slurm" {
    SLURM_CONF=/nonexistent run -0 sycl-gres needs program
    assert_lacks "$output" sycl-gres:
}
