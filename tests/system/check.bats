#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres check --config, on a machine with no cards and no controller.

load ../harness/bats

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=/dev/null
    line="required $PLUGIN_DIR/spank_sycl.so"
}

check() {
    on-node --node empty sycl-gres check "$@"
}

@test "a good file passes, with its includes, and the answer says what was not tested" {
    echo 'include more/*.conf' >new
    mkdir more
    echo "$line gres=gpu nodes=n[1-4] exclude=n2@pci=3a:00.0" >more/sycl.conf
    run -0 check --config new
    assert_equal "$output" 'new is good, but no controller answers, so it was not compared with slurm.conf'
    assert_equal "$(check --config new --json | jq -c .)" \
        '{"config":"new","findings":[],"has_controller":false,"healthy":true}'
}

@test "each kind of mistake is named" {
    while IFS='|' read -r text problem; do
        printf '# a comment\n%s\n' "$text" >new
        run -1 check --config new
        assert_contains "$output" "$problem"
    done <<END
$line exxclude=type=cpu|new:2: setting "exxclude=type=cpu": unknown key "exxclude"
$line unit=tiles|new:2: setting "unit=tiles"
$line exclude=n1@pcl=3a:00.0|unknown key "pcl"
$line nodes=n[4-|setting "nodes=n[4-"
rekwired $PLUGIN_DIR/spank_sycl.so|new:2: Slurm ignores the line: "rekwired" must be
required $PLUGIN_DIR/spank_scyl.so|has no line for spank_sycl.so
required /no/spank_sycl.so|the plugin /no/spank_sycl.so is missing
include new|too many includes
END
}

@test "a missing file and options that contradict --config are bad usage" {
    run -2 check --config new
    assert_equal "$output" 'sycl-gres: new: No such file or directory'
    echo "$line" >new
    run -2 check --config new --drain
    run -2 check --config new --set unit=tile
}
