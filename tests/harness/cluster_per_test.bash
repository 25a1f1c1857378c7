# SPDX-License-Identifier: BSD-3-Clause
# The hooks of a file in which each test describes and starts a cluster of its own.

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cluster_init
}

teardown() {
    cluster_stop
}
