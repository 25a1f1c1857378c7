#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# What the planner and its cache cost the controller, on private clusters in 20 shapes.
#
# A plan is parsing a request for two units, planning it and claiming its room, on a snapshot that
# was read from the real controller: the median of 501 in a row. Its peer is the median of 501
# submissions of a typed GRES to stock Slurm at 10,000 nodes, through the C API. Those jobs are held,
# which is the least that a submission can cost.
#
# Refreshing is the processor time that our controller takes beyond the stock one, with the
# answering of its own RPCs, over WINDOW seconds (60). Both have 501 held jobs, and each second
# both get one more job and one change to a node, so that the cache never finds itself up to date.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

declare -A clusters
compile planning
for name in stock:10000 ours:1000 ours:10000; do
    large_cluster "${name%:*}" "${name#*:}"
    cluster_start
    clusters[$name]=$CLUSTER
done

on() {
    SLURM_CONF=${clusters[$1]}/etc/slurm.conf "${@:2}"
}

prefix=gres:
! slurm_at_least 23.11 || prefix=gres/
stock=$(on stock:10000 "$TMPDIR/planning" submit "${prefix}sycl:max1550:2")
echo "One plan on Slurm $(slurm_version) (target: at most 5% of a stock submission, which takes $stock us)"
printf '  %12s %13s %9s  %s\n' '1,000 nodes' '10,000 nodes' 'of stock' request
for request in gpu+fp64 gpu 'vendor=intel;aspect=fp64,fp16;mem>=48GB;subgroup=16'; do
    small=$(on ours:1000 "$TMPDIR/planning" plan "$request")
    large=$(on ours:10000 "$TMPDIR/planning" plan "$request")
    awk -v small="${small%%$'\n'*}" -v large="${large%%$'\n'*}" -v stock="$stock" -v request="$request" \
        'BEGIN { printf "  %9.1f us %10.1f us %8.1f%%  %s\n", small, large, 100 * large / stock, request }'
done
awk -v bytes="${large##*$'\n'}" \
    'BEGIN { printf "The cache at 10,000 nodes: %.2f MiB (target: at most 5)\n", bytes / 2 ^ 20 }'

ticks() {
    awk '{ print $14 + $15 }' "/proc/$(<"${clusters[$1]}/daemons/slurmctld.pid")/stat"
}

# stir SECONDS
stir() {
    local end=$((SECONDS + $1))
    while ((SECONDS < end)); do
        on stock:10000 sbatch --quiet --gres=sycl:max1550:2 --wrap=true
        on ours:10000 sbatch --quiet --gres=sycl:gpu+fp64:2 --wrap=true
        on stock:10000 scontrol update NodeName=s0n1 "Comment=$SECONDS"
        on ours:10000 scontrol update NodeName=s0n1 "Comment=$SECONDS"
        sleep 1
    done
}

on ours:10000 "$TMPDIR/planning" submit "${prefix}sycl:gpu+fp64:2" >/dev/null
# The thread may first spend what a quiet time has saved up.
stir 10
before=$(($(ticks ours:10000) - $(ticks stock:10000))) began=$SECONDS
stir "${WINDOW:-60}"
awk -v ticks=$(($(ticks ours:10000) - $(ticks stock:10000) - before)) -v hertz="$(getconf CLK_TCK)" \
    -v seconds=$((SECONDS - began)) 'BEGIN {
    printf "Refreshing at 10,000 nodes: %.2f%% of one core (target: under 1%%)\n", 100 * ticks / hertz / seconds }'
