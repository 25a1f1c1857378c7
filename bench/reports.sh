#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# What the nodes' reports cost, on large private clusters:
#
#   bare     stock Slurm: each node's line has only its Gres
#   again    the same on a cluster of its own, which shows the noise
#   ours     the same lines, all our plugins, and a report from each node
#   words    ours, with the Features that sycl-gres conf prints too
#
# register.c gives the nodes their OS text, as their slurmd would. Each of ROUNDS rounds (200) runs
# each command on all four in a random order, and the figures are medians of wall time.
#
# Then each cluster's backup takes over, TAKEOVERS times (5). That is timed by its log, from its
# decision until it is the primary, plus the first sbatch. Ours has only the saved reports for that.
# It needs root.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

# shape_report SHAPE: the report of such a node.
shape_report() {
    local part token=0 card=0 units=() addresses=()
    for part in $1; do
        for _ in $(seq "${part#*:}"); do
            units+=("$token") addresses+=("$(printf %02x $((16 * ++card)))")
        done
        ((++token))
    done
    local IFS=+
    echo "sycl_report_v1,$(IFS=' ' && shape_line "$1" | grep -o 'sycl_v1.*'),units:${units[*]},pci:${addresses[*]}"
}

mkdir "$TMPDIR"/{bare-os,our-os,plugin}
for shape in "${!SHAPES[@]}"; do
    printf %s "$(uname -srv)" >"$TMPDIR/bare-os/s$shape"
    printf %s "$(uname -srv) $(shape_report "${SHAPES[shape]}")" >"$TMPDIR/our-os/s$shape"
done
mapfile -t flags < <(make -s --no-print-directory -C "$BUILD_DIR" lint-flags)
cc "${flags[@]}" -O2 -shared -fPIC -o "$TMPDIR/plugin/job_submit_register.so" "$SOURCE_DIR/bench/register.c"

# Slurm knows its controllers by their host names.
printf '%s\n' '127.0.0.1 primary localhost' '127.0.0.2 backup' >"$TMPDIR/hosts"
mount --bind "$TMPDIR/hosts" /etc/hosts
hostname primary

has_our_plugins() {
    [[ $1 == ours || $1 == words ]]
}

# submit KIND: our job has a request, and a stock one names the type of the same cards.
submit() {
    local gres=$TYPE
    ! has_our_plugins "$1" || gres=$ONE_TYPE
    sbatch --quiet --output=/dev/null --wrap=true "--gres=sycl:$gres:2" "${@:2}"
}

kinds=(bare again ours words)
declare -A clusters
for kind in "${kinds[@]}"; do
    large_cluster bare
    export OS_DIR=$TMPDIR/bare-os
    cluster_conf JobSubmitPlugins=register
    if [[ $kind == words ]]; then
        large_cluster ours
        sed -i 's/,sycl_v1.*//' "$CLUSTER/wanted/slurm.conf"
    fi
    if has_our_plugins "$kind"; then
        OS_DIR=$TMPDIR/our-os
        cluster_without
        cluster_conf JobSubmitPlugins=register,sycl
    fi
    cluster_conf "SlurmctldHost=backup(127.0.0.2)" "SlurmctldPidFile=$CLUSTER/run/pid"
    mkdir "$CLUSTER/run"
    ln -s "$TMPDIR/plugin/job_submit_register.so" "$CLUSTER/plugins"
    cluster_start
    sbatch --quiet --hold --job-name=register --wrap=true
    ! has_our_plugins "$kind" || wait_for grep -qs " s19n$((NODES / ${#SHAPES[@]}))\$" "$CLUSTER/state/sycl_node_reports"
    clusters[$kind]=$CLUSTER
done

# measure TITLE COMMAND...: the command finds its cluster's kind in $kind.
measure() {
    local round start
    rm -f "$TMPDIR"/*.times
    for ((round = 0; round < ${ROUNDS:-200}; round++)); do
        for kind in $(shuf -e "${kinds[@]}"); do
            cluster_use "${clusters[$kind]}"
            start=${EPOCHREALTIME/[.,]/}
            "${@:2}" >/dev/null
            echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$TMPDIR/$kind.times"
        done
    done
    echo "$1"
    print_ratios "${kinds[@]}"
}

submit_to_this_kind() {
    submit "$kind"
}

# logged_at TEXT: the time of the backup's line, in microseconds.
logged_at() {
    date +%s%6N -d "$(sed -n "s/^\[\([^]]*\)\].*$1.*/\1/p" "$CLUSTER/log/backup.log")"
}

take_over() {
    local start
    rm -f "$CLUSTER/log/backup.log"
    daemon_restart slurmctld
    # A controller kills the one in its pid file, so the backup gets a directory of its own for that.
    # shellcheck disable=SC2016
    daemon_spawn backup unshare --uts --mount sh -c \
        'hostname backup && mount -t tmpfs tmpfs "$0" && exec "$@"' "$CLUSTER/run" \
        slurmctld -D -i -L "$CLUSTER/log/backup.log"
    wait_for grep -qs 'background mode' "$CLUSTER/log/backup.log"
    scontrol takeover
    wait_for grep -q 'Running as primary' "$CLUSTER/log/backup.log"
    start=${EPOCHREALTIME/[.,]/}
    submit "$1" --hold
    echo $((${EPOCHREALTIME/[.,]/} - start + $(logged_at 'Running as primary') - $(logged_at 'taking over'))) \
        >>"$TMPDIR/$1.times"
    daemon_stop backup
}

echo "At $NODES nodes on Slurm $(slurm_version) (targets for ours: sbatch and squeue 1.02, a takeover 1.1)"
measure 'sbatch with a request, or a type' submit_to_this_kind
measure 'sbatch without a GRES' sbatch --quiet --output=/dev/null --wrap=true
measure squeue squeue
measure sinfo sinfo
rm -f "$TMPDIR"/*.times
for _ in $(seq "${TAKEOVERS:-5}"); do
    for kind in $(shuf -e "${kinds[@]}"); do
        cluster_use "${clusters[$kind]}"
        take_over "$kind"
    done
done
echo 'A takeover'
print_ratios "${kinds[@]}"
