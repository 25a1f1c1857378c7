# SPDX-License-Identifier: BSD-3-Clause
# The hooks of a file whose setup_file starts one cluster for all its tests. Each test has a directory
# of its own, and finds the cluster without jobs or reservations.

teardown_file() {
    cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cluster_clear
    scontrol delete Reservation=ours 2>/dev/null || true
}
