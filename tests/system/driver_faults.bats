#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A driver that misbehaves costs only its backend.

load ../harness/bats

# faulty LINE...: one A770 with these faults, named in $node.
faulty() {
    node=$BATS_TEST_TMPDIR/faulty.node
    {
        cat "$SOURCE_DIR/tests/sim/nodes/single.node"
        printf 'fault %s\n' "$@"
    } >"$node"
}

# The probes of this test, told from others by their environment.
probe_processes() {
    local pid
    for pid in $(pgrep '^probe-'); do
        ! grep -qszxF "SYCL_SIM_NODE=$node" "/proc/$pid/environ" || echo "$pid"
    done
}

probes_number() {
    (($(probe_processes | wc -l) == $1))
}

# assert_costs BACKEND SURVIVOR REASON [OPTION...]
assert_costs() {
    run -0 --separate-stderr timeout 25 on-node --node "$node" sycl-gres list --json "${@:4}"
    assert_equal "$(jq -c '[.incomplete, [.devices[].backend], .cards[0].file]' <<<"$output")" \
        "[true,[\"$2\"],\"/dev/dri/renderD216\"]"
    assert_contains "$stderr" "sycl-gres: the $1 probe failed: "
    assert_contains "$stderr" "$3"
    assert_equal "${#stderr_lines[@]}" 1
    wait_for probes_number 0
}

@test "a driver that crashes is named" {
    faulty 'level_zero crash'
    assert_costs level_zero opencl 'crashed (Segmentation fault)'
    faulty 'opencl crash'
    assert_costs opencl level_zero 'crashed (Segmentation fault)'
}

@test "a driver that hangs is given up at probe_timeout" {
    faulty 'level_zero hang'
    assert_costs level_zero opencl 'no answer within 3 s' --set probe_timeout=3
}

@test "a driver that prints without end is given up too" {
    faulty 'opencl flood'
    assert_costs opencl level_zero 'no answer within 3 s, after printing' --set probe_timeout=3
    assert_lacks "$stderr" $'\e'
}

@test "a driver that reports an error is named" {
    faulty 'opencl error'
    assert_costs opencl level_zero 'clGetDeviceIDs failed'
    faulty 'level_zero error'
    assert_costs level_zero opencl 'failed with error 0x'
}

@test "a driver that prints rubbish, or cannot survive fork, costs nothing" {
    for fault in rubbish fork; do
        faulty "level_zero $fault" "opencl $fault"
        run -0 on-node --node "$node" sycl-gres list
        assert_equal "$output" "$(on-node --node single sycl-gres list)"
    done
}

@test "with every driver lost, list warns and finds no match" {
    faulty 'level_zero crash' 'opencl crash'
    run -1 on-node --node "$node" sycl-gres list
    assert_contains "$output" 'the level_zero probe failed'
    assert_contains "$output" 'the opencl probe failed'
}

@test "a driver holds none of the caller's files, and dies with the caller" {
    local caller pid
    faulty 'level_zero hang' 'opencl hang'
    on-node --node "$node" sycl-gres list 3>&- 7>"$BATS_TEST_TMPDIR/held" &
    caller=$!
    wait_for probes_number 4
    for pid in $(probe_processes); do
        wait_for test ! -e "/proc/$pid/fd/7"
    done
    kill -KILL $caller
    wait_for probes_number 0
}

@test "only the probes link a loader or hwloc" {
    run -0 ldd "$PREFIX/bin/sycl-gres" "$PREFIX/lib/libsycldev.so"
    for library in libze libOpenCL libhwloc; do
        assert_lacks "$output" $library
    done
}
