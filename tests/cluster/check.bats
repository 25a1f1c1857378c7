#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres check and conf --diff against a real controller.

load ../harness/bats

first='max1550 pci=0000:3a:00.0 render=200 numa=0'
second='max1550 pci=0000:9a:00.0 render=201 numa=1'

setup_file() {
    open_build_to_all_users
    cluster_init
    cluster_node n1 max
    # A copy of the wrappers, for tests to damage.
    cp -r "$PLUGIN_DIR/sycl" "$CLUSTER/sycl"
    cluster_conf "PluginDir=$CLUSTER/sycl:$CLUSTER/plugins:$(stock_plugin_dir)"
    cluster_start
    cp -r "$CLUSTER/etc" "$BATS_FILE_TMPDIR/etc"
}

teardown_file() {
    cluster_stop
}

teardown() {
    cluster_node_hardware n1 max
    rm -f "$CLUSTER/etc/gres.conf"
    cp -r "$BATS_FILE_TMPDIR/etc/." "$CLUSTER/etc"
    cp -r --remove-destination "$PLUGIN_DIR/sycl" "$CLUSTER"
    ! node_is n1 drain || scontrol update NodeName=n1 State=resume
    wait_for node_is n1 idle
}

hardware() {
    printf '%s\n' "$@" >"$CLUSTER/nodes/n1.node"
}

check() {
    on_node n1 sycl-gres check "$@"
}

@test "a healthy node passes, and its line does not differ" {
    run -0 check --drain
    assert_equal "$output" 'n1 is healthy: it has the 2 units that Slurm expects'
    assert_contains "$(check)" 'srun -w n1 --gres=sycl:1 sycl-gres verify'
    assert_equal "$(check --json | jq -c '[.healthy, .findings]')" '[true,[]]'
    run -0 on_node n1 sycl-gres conf --diff
    assert_equal "$output" ''
}

@test "a lost card is named by its address, and shows in conf --diff" {
    hardware "$first"
    run -1 check
    assert_equal "$output" 'fault: the card at 0000:9a:00.0 is no longer on the PCI bus
  fix: look at dmesg, and reset or replace the card'
    run -1 on_node n1 sycl-gres conf --diff
    assert_contains "$output" $'n1: - Gres=sycl:max1550:2\nn1: + Gres=sycl:max1550:1'
}

@test "a fault of the node drains it, and the node is resumed when that is fixed" {
    echo 'required /no/spank_sycl.so' >"$CLUSTER/etc/plugstack.conf"
    run -1 check --drain
    assert_contains "$(node_field n1 Reason)" 'sycl-gres: the plugin /no/spank_sycl.so is missing'
    cp "$BATS_FILE_TMPDIR/etc/plugstack.conf" "$CLUSTER/etc"
    run -0 check --drain
    wait_for node_is n1 idle
}

@test "somebody else's drain is neither replaced nor undone" {
    scontrol update NodeName=n1 State=drain Reason='new fans'
    echo 'required /no/spank_sycl.so' >"$CLUSTER/etc/plugstack.conf"
    run -1 check --drain
    cp "$BATS_FILE_TMPDIR/etc/plugstack.conf" "$CLUSTER/etc"
    run -0 check --drain
    node_is n1 drain
    assert_contains "$(node_field n1 Reason)" 'new fans'
}

@test "a newer or an older driver asks for a restart of slurmd, and for no other line in slurm.conf" {
    for version in 1.15.38308+1 1.3.28454; do
        hardware "$first driver=$version" "$second driver=$version"
        run -1 check --drain
        assert_equal "$output" "setup: slurmd's report is out of date: a driver, a card or a setting has changed
  fix: restart slurmd"
        node_is n1 idle
    done
    hardware "$first driver=1.15.38308+1" "$second driver=1.15.38308+1"
    run -0 on_node n1 sycl-gres conf --diff
}

@test "a card that slurm.conf lacks is a finding" {
    hardware "$first" "$second" 'max1550 pci=0000:ca:00.0 render=202'
    run -1 check --drain
    assert_contains "$output" 'setup: slurm.conf has Gres=sycl:max1550:2, but the node has sycl:max1550:3'
    node_is n1 idle
}

@test "a driver that crashes or hangs is named" {
    hardware "$first" "$second" 'fault opencl crash'
    run -1 check
    assert_contains "$output" ': the opencl probe failed: crashed'
    hardware "$first" "$second" 'fault level_zero hang'
    run -1 check --set probe_timeout=1
    assert_contains "$output" ': the level_zero probe failed: no answer within 1 s'
}

# settings FILE WORD...
settings() {
    echo "required $PLUGIN_DIR/spank_sycl.so ${rootless_settings:-} ${*:2}" >"$1"
}

@test "a typo in the live settings is named, and drains nothing" {
    while read -r word problem; do
        settings "$CLUSTER/etc/plugstack.conf" "$word"
        run -1 check --drain
        assert_contains "$output" "setup: $problem"
        assert_equal "$(grep -c '^[a-z]*: ' <<<"$output") $(node_field n1 Comment)" '1 '
        node_is n1 idle
    done <<END
exclude=n1@pcl=0000:3a:00.0 setting "exclude=pcl=0000:3a:00.0"
exxclude=n1@pci=0000:3a:00.0 $CLUSTER/etc/plugstack.conf:1: setting "exxclude=
gres=gpus $CLUSTER/etc/plugstack.conf:1: setting "gres=gpus"
END
}

@test "--config passes a good file, whatever the live one holds" {
    settings "$CLUSTER/etc/plugstack.conf" gres=gpus
    settings "$BATS_TEST_TMPDIR/new" bind=tile nodes=n[1-2]
    run -0 check --config "$BATS_TEST_TMPDIR/new"
    assert_equal "$output" "$BATS_TEST_TMPDIR/new is good"
}

@test "--config says what a file would break on this cluster" {
    while read -r word problem; do
        settings "$BATS_TEST_TMPDIR/new" "$word"
        run -1 check --config "$BATS_TEST_TMPDIR/new"
        assert_contains "$output" "$problem"
    done <<END
unit=tile slurm.conf has Gres=sycl:max1550:2, but the node has sycl:max1550:4
nodes=m1 setting "nodes=": the controller has none of the nodes m1
exclude=m[1-2]@pci=3a:00.0 setting "exclude=": the controller has none of the nodes m[1-2]
END
    echo 'required elsewhere/spank_sycl.so' >"$BATS_TEST_TMPDIR/new"
    run -1 check --config "$BATS_TEST_TMPDIR/new"
    assert_contains "$output" 'the plugin elsewhere/spank_sycl.so is missing from'
}

@test "a node outside the pilot is left alone" {
    hardware "$first"
    run -0 check --drain --set nodes=other
    assert_equal "$output" 'n1 is outside the pilot of nodes=, so the plugins leave it alone'
    assert_equal "$(node_field n1 Comment)" ''
}

@test "a card that no driver shows is reported until it is excluded, and drains nothing" {
    hardware "$first" "$second" 'b580 pci=0000:b0:00.0 render=230 backends=none'
    run -1 check --drain
    assert_contains "$output" 'setup: the intel GPU 8086:e20b at 0000:b0:00.0 is on the bus, but no driver shows it'
    node_is n1 idle
    run -0 check --set exclude=pci=b0:00.0
}

@test "a card offered as gpu too is a fault" {
    echo 'Name=gpu File=/dev/dri/renderD201' >"$CLUSTER/etc/gres.conf"
    run -1 check
    assert_contains "$output" 'fault: the max1550 at 0000:9a:00.0 (/dev/dri/renderD201) is configured twice'
}

# as_user_with_file MODE: checks as nobody, with the second card's render node in group video.
as_user_with_file() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec '
        mount -t tmpfs -o mode=755 none /mnt
        cp -a /dev/null /dev/zero /dev/urandom /mnt
        mkdir /mnt/dri
        mknod -m "$1" /mnt/dri/renderD201 c 1 3
        chgrp video /mnt/dri/renderD201
        mount --move /mnt /dev
        shift
        exec "$@"' - "$1" on-node --node "$CLUSTER/nodes/n1.node" env SLURMD_NODENAME=n1 "${@:2}"
}

@test "a render node that users cannot open is named with its card and its group" {
    require_root
    require_isolation
    run -1 as_user_with_file 660 setpriv --reuid 65534 --regid 65534 --clear-groups sycl-gres check
    assert_contains "$output" 'you cannot open /dev/dri/renderD201, the file of the intel GPU 8086:0bd5 at 0000:9a:00.0: you are not in its group video'
    run -1 as_user_with_file 600 sycl-gres check
    assert_contains "$output" 'fault: users cannot open /dev/dri/renderD201, the file of the max1550 at 0000:9a:00.0: it has mode 0600'
    run -0 as_user_with_file 666 sycl-gres check
}

@test "a missing or mismatched plugin is a fault" {
    echo "required $BATS_TEST_TMPDIR/spank_sycl.so" >"$CLUSTER/etc/plugstack.conf"
    run -1 check
    assert_contains "$output" "fault: the plugin $BATS_TEST_TMPDIR/spank_sycl.so is missing"
    echo 'const unsigned plugin_version = 0x150803;' | cc -shared -fPIC -xc - -o "$BATS_TEST_TMPDIR/spank_sycl.so"
    run -1 check
    assert_contains "$output" "was built for Slurm 21.08.3, but this is $(slurm_version)"
}

@test "a wrapper of another Slurm or another slurm-sycl is found, and drains nothing" {
    local wrapper=$CLUSTER/sycl/select_cons_tres.so
    LC_ALL=C sed -i 's/slurm-sycl [0-9]/slurm-sycl X/' "$wrapper"
    run -1 check --drain
    assert_contains "$output" "setup: the plugin $wrapper is from slurm-sycl X"
    node_is n1 idle

    rm "$wrapper"
    cc -shared -fPIC -xc - -o "$wrapper" <<'END'
const char plugin_name[] = "slurm-sycl 1.0 over select/cons_tres", plugin_type[] = "select/cons_tres";
const unsigned plugin_version = 0x150803;
END
    run -1 check
    assert_contains "$output" "setup: the plugin $wrapper was built for Slurm 21.08.3, but this is $(slurm_version)"
}

@test "units of one class need no wrapper, unless typed limits must hold" {
    rm "$CLUSTER"/sycl/*
    run -0 check
    run -1 check --set typed=always
    assert_contains "$output" 'setup: PluginDir has no wrapper for select/cons_tres'
    assert_contains "$output" "fix: install it in $CLUSTER/sycl,"
}

@test "a host that is no controller needs the wrapper's directory, but not its file" {
    require_root
    require_isolation
    rm "$CLUSTER"/sycl/*
    run -0 on_node n1 unshare --uts sh -c 'hostname compute && exec sycl-gres check --set typed=always'
    rmdir "$CLUSTER/sycl"
    run -1 check
    assert_contains "$output" "fault: Slurm cannot read its configuration $SLURM_CONF: PluginDir: $CLUSTER/sycl: No such file"
}

@test "a node that the controller does not know is a finding" {
    run -1 on_node n1 env SLURMD_NODENAME=n9 sycl-gres check
    assert_contains "$output" 'the controller has no node named n9'
}

@test "a missing slurm.conf is a finding" {
    run -1 on_node n1 env SLURM_CONF=/no/slurm.conf sycl-gres check
    assert_contains "$output" 'fix: start slurmctld, or set SLURM_CONF'
}
