#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# How busy a full queue keeps eight cards: two Max 1550, two A770, and twice an A770 with a B580,
# on four real slurmd. The jobs need fp64, 48 GiB or sub-groups of 8, in the ratio 2:1:3, so every
# card matches some. Four clusters run side by side, and their users say that as well as they can:
#
#   ideal     any card: the most that this Slurm gets out of the hardware
#   typed     stock GRES types, with the model of which most cards match
#   features  an untyped count, on nodes whose every card matches
#   ours      the request
#
# Jobs last 10 to 20 s and have no time limit, and backfill runs each second. The figure is the
# share of the cards' time, over WINDOW seconds (90), in which a job's script held them.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"

: "${WINDOW:=90}"
CARDS=8
NEEDS=(subgroup fp64 subgroup memory subgroup fp64)
kinds=(ideal typed features ours)
declare -A clusters options=(
    [ideal:fp64]=--gres=sycl:1 [ideal:memory]=--gres=sycl:1 [ideal:subgroup]=--gres=sycl:1
    [typed:fp64]=--gres=sycl:max1550:1 [typed:memory]=--gres=sycl:max1550:1
    [typed:subgroup]=--gres=sycl:a770:1
    [features:fp64]='--gres=sycl:1 -C sycl_fp64' [features:memory]='--gres=sycl:1 -C sycl_pvc'
    [features:subgroup]='--gres=sycl:1 -C sycl_acm_g10'
    [ours:fp64]=--gres=sycl:fp64:1 [ours:memory]='--gres=sycl:mem>=48G:1'
    [ours:subgroup]=--gres=sycl:subgroup=8:1
)

cat >"$TMPDIR/job" <<'END'
#!/bin/bash
echo "$EPOCHREALTIME $2" >>"$1"
exec sleep "$2"
END

for kind in "${kinds[@]}"; do
    cluster_init
    cluster_node max max
    cluster_node arc arc
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_conf TaskProlog= SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
    [[ $kind == ours ]] || cluster_without job_submit cli_filter
    cluster_start
    clusters[$kind]=$CLUSTER
done

# Twice what the window can take, so that no kind of job runs out.
for ((job = 0; job < 2 * CARDS * (WINDOW + 20) / 15; job++)); do
    for kind in "${kinds[@]}"; do
        cluster_use "${clusters[$kind]}"
        read -ra words <<<"${options[$kind:${NEEDS[job % ${#NEEDS[@]}]}]}"
        sbatch --quiet --output=/dev/null "${words[@]}" "$TMPDIR/job" "$TMPDIR/$kind.runs" $((10 + job * 7 % 11))
    done
done
began=$EPOCHSECONDS
sleep "$WINDOW"

busy() {
    awk -v from="$began" -v window="$WINDOW" -v cards=$CARDS '{
        start = $1 > from ? $1 : from
        end = $1 + $2 < from + window ? $1 + $2 : from + window
        if (end > start) held += end - start
    } END { print 100 * held / window / cards }' "$TMPDIR/$1.runs"
}

echo "Cards kept busy on Slurm $(slurm_version) (target for ours: at least 95% of the ideal)"
for kind in "${kinds[@]}"; do
    awk -v kind="$kind" -v busy="$(busy "$kind")" -v ideal="$(busy ideal)" \
        'BEGIN { printf "  %-9s %5.1f%% of the time  %5.1f%% of the ideal\n", kind, busy, 100 * busy / ideal }'
done
