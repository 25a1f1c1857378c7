#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# What an ordinary user's job inherits and believes, under real launchers.
# shellcheck disable=SC2016

load ../harness/bats
load shares

setup_file() {
    require_root
    require_dpcpp
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
    cluster_init
    sed '/pci=/s/$/ telemetry/' "$SOURCE_DIR/tests/sim/nodes/max4.node" >"$CLUSTER/max4.node"
    cluster_node n1 "$CLUSTER/max4.node"
    cluster_node n2 "$CLUSTER/max4.node"
    cluster_start
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$(mktemp -d "$CLUSTER/home.XXXXXX")" || return
    chown daemon .
    chmod 755 .
}

teardown() {
    cluster_clear
}

as_user() {
    setpriv --reuid=daemon --regid=daemon --clear-groups env "HOME=$PWD" "TMPDIR=$PWD" "$@"
}

@test "exec and env find a Max card whose UUID differs between root and the user" {
    [[ $(on_node n1 ze-witness) != "$(on_node n1 setpriv --reuid=daemon ze-witness)" ]]
    run -0 --separate-stderr as_user srun -w n1 -n2 --gres=sycl:4 sycl-gres exec --bind=card -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" '18.0+18.1+42.0+42.1 9a.0+9a.1+ca.0+ca.1'
    run -0 as_user srun -w n1 --gres=sycl:1 sycl-gres env
}
