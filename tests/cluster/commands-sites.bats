#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres at sites of other kinds. Each test has a cluster of its own.
# shellcheck disable=SC2016,SC2086

load ../harness/bats
load ../harness/cluster_per_test

check() {
    on_node n1 sycl-gres check
}

@test "check finds the lines that the configuration lacks" {
    cluster_node n1 max Features=
    cluster_conf 'NodeName=c1 NodeAddr=127.0.0.1 State=CLOUD'
    cluster_without spank cli_filter job_submit
    cluster_start
    run -1 check
    assert_contains "$output" 'JobSubmitPlugins in slurm.conf does not include sycl'
    assert_contains "$output" 'CliFilterPlugins in slurm.conf does not include sycl'
    assert_contains "$output" 'plugstack.conf has no line for spank_sycl.so'
    assert_lacks "$output" features
    assert_contains "$output" "add 'Name=sycl File=/dev/null' to gres.conf"

    echo 'Name=sycl File=/dev/null' >"$CLUSTER/etc/gres.conf"
    run -1 check
    assert_lacks "$output" gres.conf
}

# restart_with LINE
restart_with() {
    cluster_conf "$1"
    write_configuration
    daemon_restart slurmctld
}

@test "on a mixed cluster, check gives the line that fixes a wrapper that is missing or not first" {
    cluster_node n1 mixed
    cluster_without select
    cluster_start
    others=$CLUSTER/plugins:$(stock_plugin_dir)
    run -1 check
    assert_contains "$output" 'setup: PluginDir has no wrapper for select/cons_tres'
    assert_contains "$output" "PluginDir=$PLUGIN_DIR/sycl:$others"

    restart_with "PluginDir=$others:$PLUGIN_DIR/sycl"
    run -1 check
    assert_contains "$output" "setup: $PLUGIN_DIR/sycl comes after Slurm's own select_cons_tres.so"
    assert_contains "$output" "PluginDir=$PLUGIN_DIR/sycl:$others"

    restart_with "$(grep -o 'PluginDir=.*' <<<"$output")"
    wait_for node_has_registered n1
    run -0 check
}

@test "explain names PrivateData as the cause where a site hides its nodes" {
    require_root
    open_build_to_all_users
    cluster_node n1 max
    cluster_cloud_node cloud1 arc
    cluster_conf PrivateData=nodes
    cluster_start
    run -2 setpriv --reuid 65534 --regid 65534 --clear-groups sycl-gres explain gpu
    assert_equal "$output" 'sycl-gres: this site shows its nodes only to operators (PrivateData=nodes)'
    run -0 sycl-gres nodes
    if slurm_at_least 23.02; then
        assert_contains "$output" cloud1
    else
        assert_contains "$output" 'Slurm hides 1 node,'
    fi
}

# explain_held FILTER OPTION...: of a held job with those options.
explain_held() {
    sycl-gres explain --json --job "$(sbatch --parsable --hold "${@:2}" --wrap true)" | jq -c "$1"
}

@test "under gres=none, explain takes the submitted count, and an emulator is no unit" {
    cluster_settings gres=none
    cluster_node max1 max
    cluster_node fpga1 fpga
    cluster_start
    wait_for job_is "$(sbatch --parsable --output=/dev/null -w max1 --wrap 'exec sleep 600')" running
    assert_equal "$(explain_held '[.count, .nodes.busy]' --gres='sycl:mem>=48G:2')" '[2,"max1"]'
    assert_equal "$(explain_held '[.classes[].device.type, .nodes.free]' --sycl=platform=Emulation)" \
        '["accelerator","fpga1"]'
}

# Answers every DNS query on loopback with one SRV record, which names this cluster's controller.
start_dns() {
    daemon_spawn dns perl -MIO::Socket::INET -e '
        my $socket = IO::Socket::INET->new(LocalAddr => "127.0.0.1:53", Proto => "udp") or die $!;
        my $record = pack("n3 C/a x", 0, 0, $ARGV[0], "localhost");
        while ($socket->recv(my $query, 512)) {
            my ($id, $question) = $query =~ /^(..).{10}(.*?\0.{4})/s;
            $socket->send(pack("a2 n5 a* n3 N n/a", $id, 0x8180, 1, 1, 0, 0, $question,
                0xc00c, 33, 1, 0, $record));
        }' "$(<"$CLUSTER/port")"
    wait_for sh -c 'ss -Hlun "sport = :53" | grep -q .'
}

# on_login_node COMMAND...: with n1's devices, but without the files that a slurmd has fetched.
on_login_node() {
    echo 'nameserver 127.0.0.1' >"$CLUSTER/resolv.conf"
    on_node n1 unshare --mount sh -ec 'mount -n --bind "$CLUSTER/resolv.conf" /etc/resolv.conf
        mount -n -t tmpfs none /run/slurm
        exec "$@"' - "$@"
}

@test "at a configless site the settings come from slurmd's copy, SLURM_CONF_SERVER or DNS" {
    require_root
    require_isolation
    cluster_configless
    cluster_settings unit=tile
    cluster_node n1 max
    cluster_start
    start_dns
    server=SLURM_CONF_SERVER=localhost:$(<"$CLUSTER/port")
    for host in 'on_node n1' "on_login_node env $server" on_login_node; do
        run -0 --separate-stderr $host sycl-gres conf
        assert_equal "$host: ${output%% *} $stderr" "$host: Gres=sycl:max1550:4 "
        run -0 $host sycl-gres check --drain
        assert_equal "$output" 'n1 is healthy: it has the 4 units that Slurm expects'
    done
    run -0 on_login_node sycl-gres conf --tokens --set gres=gpu
    assert_contains "$output" 'does not send gres.conf to commands'
}
