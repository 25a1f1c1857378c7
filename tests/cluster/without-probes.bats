#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The build for login nodes and controllers, here on every host of a cluster.

load ../harness/bats

REASON='this build of slurm-sycl cannot find devices (--without-hwloc --without-level-zero --without-opencl)'

# pkg-config knows only json-c. The other options are those of the main build.
build_without_probes() {
    local options
    mkdir "$BATS_FILE_TMPDIR"/{build,pkgconfig}
    cd "$BATS_FILE_TMPDIR/build" || return
    ln -s "$(pkg-config --variable=pcfiledir json-c)/json-c.pc" ../pkgconfig
    mapfile -t options < <(grep -soE -- '--with-(slurm|stock-plugindir)=\S+' "$BUILD_DIR/configure-flags")
    PKG_CONFIG_LIBDIR=$BATS_FILE_TMPDIR/pkgconfig PKG_CONFIG_PATH='' "$SOURCE_DIR/configure" --quiet \
        --prefix="$SMALL" --without-hwloc --without-level-zero --without-opencl "${options[@]}" \
        CFLAGS='-O0 -Werror' 2>configure.err
    env -u MAKEFLAGS make -s -j"$(nproc)" install
}

# The node can report no devices, so its line has tokens, from the full build.
setup_file() {
    export SMALL=$BATS_FILE_TMPDIR/prefix
    build_without_probes
    export PLUGIN_DIR=$SMALL/lib/slurm
    cluster_init
    cluster_settings probe_timeout=2
    cluster_node mixed mixed "$(on-node --node mixed sycl-gres conf --tokens)"
    cluster_start
}

teardown_file() {
    cluster_stop
}

@test "configure warns that the build is not for compute nodes" {
    assert_contains "$(<"$BATS_FILE_TMPDIR/build/configure.err")" 'do not install it on a compute node'
}

@test "the build reads no header of Level Zero, OpenCL, hwloc or Check" {
    headers=$(find "$BATS_FILE_TMPDIR/build" -path '*/.deps/*' -type f -exec cat {} + | grep -o '/usr/\S*\.h' | sort -u)
    assert_contains "$headers" /json.h
    for header in /level_zero/ /CL/ /hwloc /check.h; do
        assert_lacks "$headers" $header
    done
}

@test "the controller judges requests" {
    run -0 sbatch --hold --output=/dev/null --gres=sycl:gpu+fp64:1 --wrap=true
    run -1 sbatch --hold --output=/dev/null --gres='sycl:mem>=1T:1' --wrap=true
    assert_contains "$output" 'mem>=1T'
}

@test "sycl-gres describes the cluster" {
    run -0 "$SMALL/bin/sycl-gres" nodes
    assert_contains "$output" b580
}

@test "sycl-gres refuses to look for devices, with the reason" {
    for subcommand in list conf check; do
        run ! on_node mixed "$SMALL/bin/sycl-gres" $subcommand
        assert_contains "$output" "$REASON"
    done
}

@test "slurmd logs the reason, and Slurm drains its node" {
    assert_contains "$(daemon_log mixed)" "$REASON"
    wait_for node_is mixed drain
}
