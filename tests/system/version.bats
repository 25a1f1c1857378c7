#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The version that build-aux/git-version gives to each kind of source tree.

load ../harness/bats

# A repository of two commits, with this project's configure.ac at the release 2.3.4.
setup() {
    require_command git
    export GIT_CONFIG_GLOBAL=/dev/null GIT_COMMITTER_DATE='2030-01-02 05:04:05 +0200'
    export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org
    mkdir -p "$BATS_TEST_TMPDIR/tree/build-aux"
    cd "$BATS_TEST_TMPDIR/tree" || return
    sed '/^AC_INIT/s/[0-9][0-9.]*/2.3.4/' "$SOURCE_DIR/configure.ac" >configure.ac
    cp "$SOURCE_DIR/build-aux/git-version" build-aux
    git init --quiet
    git add .
    git commit --quiet --message=first
    git commit --quiet --message=second --allow-empty
    snapshot=2.3.4~git20300102030405.$(git rev-parse HEAD | cut -c1-7)
}

@test "a commit without a tag is a snapshot" {
    assert_equal "$(build-aux/git-version)" "$snapshot"
}

@test "a shallow clone has the same version" {
    git clone --quiet --depth=1 "file://$PWD" ../shallow
    assert_equal "$(../shallow/build-aux/git-version)" "$snapshot"
}

@test "the tagged commit is the release" {
    git tag v2.3.4
    assert_equal "$(build-aux/git-version)" 2.3.4
}

@test "a changed tree is not the release" {
    git tag v2.3.4
    echo >>configure.ac
    assert_equal "$(build-aux/git-version)" "$snapshot.dirty"
}

@test "a tarball keeps its version, also when someone commits it to git" {
    echo 2.3.4~git1.abcdef0 >.tarball-version
    assert_equal "$(build-aux/git-version)" 2.3.4~git1.abcdef0
}

@test "a copy inside another repository does not take that one's version" {
    git archive --prefix=copy/ HEAD | tar -x
    assert_equal "$(copy/build-aux/git-version)" 2.3.4~unknown
}
