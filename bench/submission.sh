#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The wall time of a whole sbatch, on large private clusters:
#
#   stock    the same node lines, and none of our plugins; the job names a type
#   again    the same on a cluster of its own, which shows the noise
#   bare     stock without features, which every Slurm command parses as it starts
#   ours     all our plugins; the job has a request that matches the cards of that type
#
# Then the same for held jobs, on which Slurm spends least, and without --gres. Last, our request
# matches several types, which stock Slurm cannot ask for, so its jobs take any card.
# Each of ROUNDS rounds (300) runs all four in a random order, and the figures are medians.
# The jobs stay pending, so the controller's review of them is included. The "cpu" rows are the mean
# processor time of sbatch and slurmctld together, which a busy machine disturbs less.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

kinds=(stock again bare ours)
declare -A clusters
for kind in "${kinds[@]}"; do
    large_cluster "$kind"
    cluster_start
    clusters[$kind]=$CLUSTER
done

controller_ticks() {
    awk '{ print $14 + $15 }' "/proc/$(<"${clusters[$1]}/daemons/slurmctld.pid")/stat"
}

# measure TITLE STOCK_GRES OUR_GRES [OPTION...]
measure() {
    local round kind start gres TIMEFORMAT='%3U %3S'
    local -A ticks
    for kind in "${kinds[@]}"; do
        rm -f "$TMPDIR/$kind".{seconds,times}
        ticks[$kind]=$(controller_ticks "$kind")
    done
    for ((round = 0; round < ${ROUNDS:-300}; round++)); do
        for kind in $(shuf -e "${kinds[@]}"); do
            cluster_use "${clusters[$kind]}"
            gres=$2
            [[ $kind != ours ]] || gres=$3
            start=${EPOCHREALTIME/[.,]/}
            { time sbatch --quiet --output=/dev/null --wrap=true ${gres:+"--gres=$gres"} "${@:4}" 2>&3; } \
                3>&2 2>>"$TMPDIR/$kind.seconds"
            echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$TMPDIR/$kind.times"
        done
    done
    for kind in "${kinds[@]}"; do
        awk -v ticks=$(($(controller_ticks "$kind") - ticks[$kind])) -v hertz="$(getconf CLK_TCK)" \
            '{ sum += $1 + $2 } END { print 1e6 * (sum + ticks / hertz) / NR }' \
            "$TMPDIR/$kind.seconds" >"$TMPDIR/$kind-cpu.times"
    done
    echo "$1, $round rounds"
    print_ratios "${kinds[@]}"
    print_ratios "${kinds[@]/%/-cpu}"
}

echo "sbatch at $NODES nodes on Slurm $(slurm_version) (target for ours: at most 1.05)"
measure 'One type' "sycl:$TYPE:2" "sycl:$ONE_TYPE:2"
measure 'One type, held' "sycl:$TYPE:2" "sycl:$ONE_TYPE:2" --hold
measure 'No GRES' '' ''
measure 'Several types (no target)' sycl:2 "sycl:$SEVERAL_TYPES:2"
