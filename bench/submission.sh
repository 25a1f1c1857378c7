#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The wall time of a whole sbatch, on private clusters of 10,000 nodes in 20 shapes:
#
#   stock    the same node lines, and none of our plugins; --gres=sycl:max1550:2
#   again    the same on a cluster of its own, which shows the noise
#   bare     stock without features, which every Slurm command parses as it starts
#   lua      stock with submission.lua, which picks a type; --gres=sycl:gpu+fp64:2
#   ours     all four plugins; --gres=sycl:gpu+fp64:2
#
# Then the same for held jobs, on which Slurm spends least, and without --gres.
# Each of ROUNDS rounds (600) runs all five in a random order, and the figures are medians.
# The jobs stay pending, so the controller's review of them is included.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

kinds=(stock again bare lua ours)
declare -A clusters gres=([stock]=max1550 [again]=max1550 [bare]=max1550 [lua]=gpu+fp64 [ours]=gpu+fp64)
for kind in "${kinds[@]}"; do
    large_cluster "$kind" 10000
    if [[ $kind == lua ]]; then
        cp "$SOURCE_DIR/bench/submission.lua" "$CLUSTER/etc/job_submit.lua"
        cluster_conf JobSubmitPlugins=lua
    fi
    cluster_start
    clusters[$kind]=$CLUSTER
    id=$(sbatch --parsable --output=/dev/null --gres="sycl:${gres[$kind]}:2" --wrap=true)
    [[ $(job_field "$id" TresPerNode) == *sycl:max1550:2 ]] || die "$kind did not choose max1550"
done

# measure TARGET with|without [OPTION]
measure() {
    local round kind start options
    rm -f "$TMPDIR"/*.times
    for ((round = 0; round < ${ROUNDS:-600}; round++)); do
        for kind in $(shuf -e "${kinds[@]}"); do
            cluster_use "${clusters[$kind]}"
            options=(--quiet --output=/dev/null --wrap=true "${@:3}")
            [[ $2 == without ]] || options+=("--gres=sycl:${gres[$kind]}:2")
            start=${EPOCHREALTIME/[.,]/}
            sbatch "${options[@]}"
            echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$TMPDIR/$kind.times"
        done
    done
    echo "sbatch${3:+ $3} $2 a request on Slurm $(slurm_version), median of $round (target for ours: at most $1)"
    print_ratios "${kinds[@]}"
}

measure 1.05 with
measure 1.05 with --hold
measure 1.01 without
