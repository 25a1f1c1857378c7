#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# configure's refusals, the linking of the plugins, the install rules and the tarball's contents.
# tests/packages builds and installs each way.

load ../harness/bats

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# symbols NM-ARGUMENT...: prints their names, sorted.
symbols() {
    nm --format=posix --extern-only "$@" | awk 'NF > 1 { print $1 }' | sort -u
}

internal_symbols() {
    symbols --defined-only "$BUILD_DIR"/.libs/lib*.a
}

@test "configure names the package of each missing tool" {
    mkdir bin
    ln -s /usr/bin/* bin
    rm -f bin/{gcc,cc,clang,make,gmake,pkg-config}
    run -1 env -u CC -u MAKE PATH="$PWD/bin" "$SOURCE_DIR/configure"
    assert_contains "$output" 'apt-get install gcc libc6-dev make pkgconf'
}

@test "configure names the packages of all missing libraries at once" {
    PKG_CONFIG_LIBDIR=/nonexistent PKG_CONFIG_PATH='' run -1 "$SOURCE_DIR/configure"
    assert_contains "$output" 'apt-get install libjson-c-dev libhwloc-dev libze-dev ocl-icd-opencl-dev check'
    assert_contains "$output" 'dnf install json-c-devel'
}

@test "configure needs no Check with --disable-tests" {
    PKG_CONFIG_LIBDIR=/nonexistent PKG_CONFIG_PATH='' run -1 "$SOURCE_DIR/configure" --disable-tests
    assert_contains "$output" $'apt-get install libjson-c-dev libhwloc-dev libze-dev ocl-icd-opencl-dev\n'
}

@test "configure refuses to build the tests without a probe" {
    run -1 "$SOURCE_DIR/configure" --enable-tests --without-opencl
    assert_contains "$output" 'the tests cannot be built with --without-opencl'
}

@test "configure refuses a prefix that nothing could be installed in" {
    run -1 "$SOURCE_DIR/configure" --prefix='/opt/two words'
    assert_contains "$output" 'cannot install in "/opt/two words"'
}

@test "the plugins that srun, sbatch and slurmctld load need only the C library" {
    for plugin in "$PLUGIN_DIR"/{cli_filter,job_submit,spank}_sycl.so "$PLUGIN_DIR"/sycl/*.so; do
        needed=$(objdump -p "$plugin" | awk -v stock="${plugin##*/}" \
            '$1 == "NEEDED" && $2 != stock && $2 !~ /^(ld-linux|lib(c|dl|pthread)\.so)/ { print $2 }')
        assert_equal "$plugin needs: $needed" "$plugin needs: "
    done
}

@test "a plugin exports none of the code in src" {
    for plugin in "$PLUGIN_DIR"/*.so "$PLUGIN_DIR"/sycl/*.so; do
        exported=$(symbols --dynamic --defined-only "$plugin" | comm -12 - <(internal_symbols))
        assert_equal "$plugin exports: $exported" "$plugin exports: "
    done
}

# A plugin gets Slurm's symbols from its host, so the linker accepts any symbol as undefined.
@test "a plugin links all the code in src that it calls" {
    for plugin in "$PLUGIN_DIR"/*.so "$PLUGIN_DIR"/sycl/*.so; do
        missing=$(symbols --dynamic --undefined-only "$plugin" | comm -12 - <(internal_symbols))
        assert_equal "$plugin lacks: $missing" "$plugin lacks: "
    done
}

@test "a staged and stripped installation has its wrappers apart, and uninstalls whole" {
    env -u MAKEFLAGS make -s -C "$BUILD_DIR" install-strip DESTDIR="$PWD/stage"
    stock=$(realpath "$(stock_plugin_dir)")
    for name in select_cons_tres.so select_linear.so; do
        wrapper=$PWD/stage$PLUGIN_DIR/sycl/$name
        assert_equal "$(find "$PWD/stage" -name "$name")" "$wrapper"
        assert_contains "$(ldd "$wrapper")" "$name => $stock/$name "
        assert_lacks "$(readelf --sections "$wrapper")" .symtab
    done
    test -s "stage$PREFIX/share/doc/slurm-sycl/NEWS"
    env -u MAKEFLAGS make -s -C "$BUILD_DIR" uninstall DESTDIR="$PWD/stage"
    assert_equal "$(find stage ! -type d)" ''
}

@test "the tarball holds every file that git tracks" {
    tracked=$(git -C "$SOURCE_DIR" ls-files 2>/dev/null) && [[ -n $tracked ]] || lacking 'a git clone'
    env -u MAKEFLAGS make -s -C "$BUILD_DIR" distdir distdir="$PWD/dist"
    assert_equal "$(comm -23 <(sort <<<"$tracked") <(find dist -type f -printf '%P\n' | sort))" ''
}
