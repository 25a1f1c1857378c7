#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A backup controller waits, takes over, and hands back. The tests follow on from each other.

load ../harness/bats
load scheduling

BACKUP_ADDRESS=127.0.0.2

# Slurm knows its controllers by their host names, and each listens on the address of its own.
name_the_hosts() {
    printf '%s\n' '127.0.0.1 primary localhost' "$BACKUP_ADDRESS backup" >"$BATS_FILE_TMPDIR/hosts"
    mount --bind "$BATS_FILE_TMPDIR/hosts" /etc/hosts
    hostname primary
}

# has_logged DAEMON TEXT COUNT: whether at least so many lines hold it.
has_logged() {
    (($(daemon_log "$1" | grep -ac "$2") >= $3))
}

# A controller kills the one in its pid file, so the backup gets a directory of its own for that.
start_backup() {
    # shellcheck disable=SC2016
    daemon_spawn backup unshare --uts --mount sh -c \
        'hostname backup && mount -t tmpfs tmpfs "$0" && exec "$@"' "$CLUSTER/run" \
        slurmctld -D -i -L "$CLUSTER/log/backup.log"
    await_daemon backup has_logged backup 'background mode' 1
}

setup_file() {
    require_root
    require_isolation
    name_the_hosts
    install_cards
    cluster_init
    cluster_node mixed1 mixed
    cluster_node max1 max
    cluster_node max2 max
    cluster_conf 'PartitionName=all Nodes=mixed1,max1 Default=YES' 'PartitionName=spare Nodes=max2'
    # An RPC that meets a controller on standby sleeps for half of this.
    cluster_conf SlurmctldTimeout=40
    cluster_conf "SlurmctldHost=backup($BACKUP_ADDRESS)" "SlurmctldPidFile=$CLUSTER/run/pid"
    mkdir "$CLUSTER/run"
    # After a second takeover, Slurm 22.05 asks the nodes to register only at its next ping.
    cluster_conf SlurmdTimeout=45
    backfill_promptly
    cluster_start
    start_backup
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "a primary that restarts beside its backup serves requests at once" {
    daemon_kill slurmctld
    daemon_start slurmctld
    wait_for has_logged slurmctld 'Running as primary' 2
    occupy --gres=sycl:gpu+fp64:2 >running
    assert_equal "$(seen "$(<running)")" 'max1 max1550 max1550'
}

@test "a backup that takes over has the reports and the drains of the nodes that are away" {
    sycl-gres drain max2:0 --reason=fan
    wait_for grep -qs ' max2$' "$CLUSTER/state/sycl_node_reports"
    daemon_stop max2
    scontrol takeover
    wait_for has_logged backup 'Running as primary' 1
    wait_for assert_refused 'no device meets' -p spare --gres='sycl:mem>=1000G'
    local id
    id=$(occupy -p spare --gres=sycl:gpu+fp64:1)
    daemon_start max2
    seen "$id"
    assert_contains "$(granted "$id")" '(IDX:1)'
    scancel "$id"
}

@test "a backup that has taken over keeps to requests, beside the running jobs" {
    assert_equal "$(lands --gres=sycl:gpu+fp64:1)" 'mixed1 b580'
    job_has "$(<running)" JobState RUNNING
}

@test "a primary keeps to requests after the backup hands back" {
    daemon_stop slurmctld
    daemon_start slurmctld
    # Later releases of Slurm take half a minute to hand back.
    WAIT_SECONDS=120 wait_for has_logged slurmctld 'Running as primary' 3
    assert_equal "$(lands --gres=sycl:gpu+fp64:1)" 'mixed1 b580'
    job_has "$(<running)" JobState RUNNING
}

@test "a backup keeps to requests after a second takeover" {
    wait_for has_logged backup 'background mode' 2
    scancel "$(<running)"
    wait_for job_has "$(<running)" JobState CANCELLED
    scontrol takeover
    wait_for has_logged backup 'Running as primary' 2
    assert_equal "$(lands --gres=sycl:gpu+fp64:2)" 'max1 max1550 max1550'
}
