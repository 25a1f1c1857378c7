#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The names that gres.conf may have for a card. The node has an A770 and, at 83:00.0, a B580.

load ../harness/bats

TYPED_B580='sycl_v1:b580:x1:gpu:intel:bmg_g21:1t:as-big/'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf SLURMD_NODENAME=n1
}

# with_device_files COMMAND...: where /dev/dri has the B580's two files, and sysfs their address.
with_device_files() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec '
        mount -n -t tmpfs dev /dev
        mount -n -t tmpfs sys /sys/dev/char
        mkdir -p /dev/dri /sys/dev/char/1:7 0000:83:00.0
        mknod -m 666 /dev/null c 1 3
        mknod /dev/dri/renderD205 c 1 5
        mknod /dev/dri/card1 c 1 7
        ln -s /proc/self/fd /dev/fd
        ln -s "$PWD/0000:83:00.0" /sys/dev/char/1:7/device
        exec "$@"' - on-node --node mixed "$@"
}

@test "a link stands for the card that it leads to" {
    require_root
    ln -s /dev/dri/renderD205 gpu0
    echo "Name=gpu Type=big File=$PWD/gpu0" >gres.conf
    run -0 with_device_files sycl-gres conf --tokens --set gres=gpu
    assert_contains "$output" "$TYPED_B580"
    assert_lacks "$output" a770
}

@test "a card node stands for the card at its address" {
    require_root
    echo 'Name=gpu Type=big File=/dev/dri/card[1-2]' >gres.conf
    run -0 with_device_files sycl-gres conf --tokens --set gres=gpu
    assert_contains "$output" "$TYPED_B580"
    assert_lacks "$output" a770
}

@test "a card that gres.conf names through a link is not offered as GRES sycl" {
    require_root
    ln -s /dev/dri/renderD205 gpu0
    echo "Name=gpu File=$PWD/gpu0" >gres.conf
    run -0 --separate-stderr with_device_files sycl-gres conf --tokens
    assert_equal "${output%% *}" Gres=sycl:a770:1
}

@test "a by-path link is understood in a saved inventory too" {
    on-node --node mixed sycl-gres list --json >n1.json
    echo 'Name=gpu Type=big File=/dev/dri/by-path/pci-0000:83:00.0-render' >gres.conf
    run -0 sycl-gres conf --tokens --set gres=gpu n1.json
    assert_contains "$output" "$TYPED_B580"
    assert_lacks "$output" a770
}

@test "this machine's device files say nothing of a saved inventory, and conf warns" {
    require_root
    on-node --node mixed sycl-gres list --json >n1.json
    echo 'Name=gpu Type=big File=/dev/dri/card1' >gres.conf
    run -0 --separate-stderr with_device_files sycl-gres conf --tokens --set gres=gpu n1.json
    assert_lacks "$output" as-big
    # shellcheck disable=SC2154
    assert_contains "$stderr" "n1: only the node itself can tell which card gres.conf's /dev/dri/card1 is"
}

@test "files that are only counted leave their cards to GRES sycl, as in slurmd" {
    echo 'Name=gpu File=/dev/dri/renderD205 Flags=CountOnly' >gres.conf
    run -0 --separate-stderr on-node --node mixed sycl-gres conf --tokens
    assert_equal "${output%% *}" Gres=sycl:a770:1,sycl:b580:1
}
