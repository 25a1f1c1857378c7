#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# libsycldev as a C programmer gets it: installed, and found through pkg-config.

load ../harness/bats

setup() {
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
    program=$BATS_TEST_TMPDIR/program
}

# compile ARGUMENT...: makes $program.
compile() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs sycldev)
    "${COMPILER:-cc}" -Wall -Wextra -Wpedantic -Werror -o "$program" "$@" "${flags[@]}"
}

exported() {
    nm --dynamic --defined-only --format=posix "$PREFIX/lib/libsycldev.so" | cut -d' ' -f1 | sort
}

functions_in() {
    grep -o 'sycldev_[a-z_]*(' "$1" | tr -d '(' | sort -u
}

@test "the example compiles and selects" {
    compile -std=c99 "$SOURCE_DIR/doc/examples/best-device.c"
    run -0 on-node --node mixed "$program" 'type=gpu;aspect=fp64'
    assert_equal "${lines[0]}" 'level_zero: Intel(R) Arc(TM) B580 Graphics, 12216 MiB'
    assert_equal "${#lines[@]}" 2
    run -1 on-node --node mixed "$program" aspect=fp46
    assert_contains "$output" fp64
}

@test "the example serves C++ too, and leaks nothing" {
    require_command g++
    require_command valgrind
    COMPILER=g++ compile -x c++ "$SOURCE_DIR/doc/examples/best-device.c"
    on-node --node max valgrind --quiet --error-exitcode=9 --leak-check=full \
        --errors-for-leak-kinds=all "$program" gpu
}

@test "the library exports just what its header and its manual page declare" {
    assert_equal "$(exported)" "$(functions_in "$PREFIX/include/sycldev.h")"
    assert_equal "$(exported)" "$(functions_in "$PREFIX/share/man/man3/sycldev.3")"
}

@test "the released ABI is whole, and holds all that there is" {
    local abi=$SOURCE_DIR/tests/system/released_abi.c
    compile -std=c11 "$abi"
    "$program"
    assert_contains "$(objdump -p "$program")" libsycldev.so.1
    assert_equal "$(nm --undefined-only "$program" | grep -o 'sycldev_.*' | sort)" "$(exported)"
    assert_equal "$(sed -n 's/^KEEPS_VALUE(\([^,]*\).*/\1/p' "$abi")" \
        "$(sed -n 's/^ *SYCLDEV_\([^,]*\),.*/\1/p' "$PREFIX/include/sycldev.h")"
}

@test "each thread has its own current device, under ThreadSanitizer too" {
    local test=(-std=c11 -D_GNU_SOURCE -pthread "$SOURCE_DIR/tests/system/current_device.c") share
    share=$(on-node --node max env ZE_AFFINITY_MASK=2,3 ze-witness | awk '$5 == 1 { print $6 }')
    export ZE_AFFINITY_MASK=2,3 ONEAPI_DEVICE_SELECTOR=level_zero:1
    compile "${test[@]}"
    run -0 on-node --node max "$program"
    assert_equal "$output" "$share"

    # The library's shared state is compiled in, so that the sanitizer sees every access to it.
    compile "${test[@]}" -g -fsanitize=thread -I"$SOURCE_DIR/src" "$SOURCE_DIR"/src/library/current.c \
        "$SOURCE_DIR"/src/util/{error,text}.c
    # It cannot place its shadow memory under the widest address randomisation.
    run -0 on-node --node max setarch -R "$program"
    assert_equal "$output" "$share"
}

@test "without a visible device there is no current device" {
    compile -std=c11 -D_GNU_SOURCE -pthread "$SOURCE_DIR/tests/system/current_device.c"
    run -1 on-node --node max env 'ONEAPI_DEVICE_SELECTOR=!*:*' "$program"
    assert_contains "$output" 'no SYCL device is visible'
}
