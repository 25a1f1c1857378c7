#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# How busy a full queue keeps eight cards: two Max 1550, two A770, and twice an A770 with a B580,
# on four real slurmd. The jobs need fp64, 48 GiB or sub-groups of 8, in the ratio 2:1:3, so every
# card matches some. The clusters in KINDS run side by side, and their users ask as well as they can:
#
#   ideal     any card: the most that this Slurm gets out of the hardware
#   typed     stock GRES types, with the model of which most cards match
#   planned   stock GRES types, from users who know the whole queue and leave no model without work
#   features  an untyped count, on nodes whose every card matches
#   ours      the request
#
# Jobs last 10 to 20 s, and backfill runs each second. They have a limit of TIME_LIMIT minutes (1), so
# that backfill reserves nodes for waiting jobs, as at a real site; with UNLIMITED it reserves none.
#
# The window of WINDOW seconds (180) has six equal turns. In each, two urgent jobs arrive, which
# preempt. Through the second and third turn the nodes "max" and "arc" are reserved for a full queue
# of their own, and through the fifth "mixed1" is reserved for maintenance.
#
# The figure is the share of the cards' time in which a job's script held them.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"

: "${WINDOW:=180}" "${TIME_LIMIT:=1}"
CARDS=8
NEEDS=(subgroup fp64 subgroup memory subgroup fp64)
read -ra kinds <<<"${KINDS:-ideal typed planned features ours}"
declare -A clusters options=(
    [ideal:fp64]=--gres=sycl:1 [ideal:memory]=--gres=sycl:1 [ideal:subgroup]=--gres=sycl:1
    [typed:fp64]=--gres=sycl:max1550:1 [typed:memory]=--gres=sycl:max1550:1
    [typed:subgroup]=--gres=sycl:a770:1
    [planned:fp64]=--gres=sycl:b580:1 [planned:memory]=--gres=sycl:max1550:1
    [planned:subgroup]=--gres=sycl:a770:1
    [features:fp64]='--gres=sycl:1 -C sycl_fp64' [features:memory]='--gres=sycl:1 -C sycl_pvc'
    [features:subgroup]='--gres=sycl:1 -C sycl_acm_g10'
    [ours:fp64]=--gres=sycl:fp64:1 [ours:memory]='--gres=sycl:mem>=48G:1'
    [ours:subgroup]=--gres=sycl:subgroup=8:1
)

# job FILE SECONDS: records its start and its end, which preemption brings forward.
cat >"$TMPDIR/job" <<'END'
#!/bin/bash
trap 'echo "$SLURM_JOB_ID end $EPOCHREALTIME" >>"$1"' EXIT
echo "$SLURM_JOB_ID start $EPOCHREALTIME $SLURM_JOB_PARTITION ${SLURM_JOB_RESERVATION:-}" >>"$1"
sleep "$2"
END

for kind in "${kinds[@]}"; do
    cluster_init
    cluster_node max max
    cluster_node arc arc
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_conf TaskProlog= SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1 \
        PreemptType=preempt/partition_prio PreemptMode=CANCEL \
        "PartitionName=all Nodes=ALL Default=YES MaxTime=$TIME_LIMIT" \
        "PartitionName=urgent Nodes=ALL PriorityTier=2 MaxTime=$TIME_LIMIT"
    [[ $kind == ours ]] || cluster_without select job_submit cli_filter
    cluster_start
    clusters[$kind]=$CLUSTER
done

# everywhere COMMAND...: on each cluster, in a random order.
everywhere() {
    local kind
    for kind in $(shuf -e "${kinds[@]}"); do
        cluster_use "${clusters[$kind]}"
        "$@"
    done
}

# submit NUMBER [OPTION...]
submit() {
    local words way=$kind
    # The reserved nodes have no B580.
    [[ $kind != planned || $* != *--reservation=* ]] || way=typed
    read -ra words <<<"${options[$way:${NEEDS[$1 % ${#NEEDS[@]}]}]}"
    sbatch --quiet --output=/dev/null "${words[@]}" "${@:2}" "$TMPDIR/job" "$TMPDIR/$kind.runs" $((10 + $1 * 7 % 11))
}

# fill_queue CARDS SECONDS [OPTION...]: twice what they can take, so that no kind of job runs out.
fill_queue() {
    local job
    for ((job = 0; job < 2 * $1 * ($2 + 20) / 15; job++)); do
        everywhere submit "$job" "${@:3}"
    done
}

# reserve NAME NODES FLAGS
reserve() {
    scontrol create reservation "ReservationName=$1" "Nodes=$2" "Flags=$3" "Users=$(id -un)" \
        StartTime=now Duration=UNLIMITED >/dev/null
}

# Slurm deletes no reservation that has jobs, so this leaves it the running ones, and ends it now.
release() {
    scancel --state=PENDING "--reservation=$1"
    scontrol update "ReservationName=$1" EndTime=now >/dev/null
}

sleep_until() {
    sleep $(($1 > EPOCHSECONDS ? $1 - EPOCHSECONDS : 0))
}

fill_queue $CARDS "$WINDOW"
began=$EPOCHSECONDS
for ((half = 0; half < 12; half++)); do
    everywhere submit "$half" --partition=urgent
    case $half in
    2)
        everywhere reserve course max,arc IGNORE_JOBS
        fill_queue 4 $((WINDOW / 3)) --reservation=course
        ;;
    6) everywhere release course ;;
    8) everywhere reserve repair mixed1 MAINT,IGNORE_JOBS ;;
    10) everywhere release repair ;;
    esac
    sleep_until $((began + WINDOW * (half + 1) / 12))
done

busy() {
    awk -v from="$began" -v to=$((began + WINDOW)) -v cards=$CARDS '
        $2 == "start" { start[$1] = $3 > from ? $3 : from; end[$1] = to }
        $2 == "end" && $3 < to { end[$1] = $3 }
        END {
            for (job in start) if (end[job] > start[job]) held += end[job] - start[job]
            print 100 * held / (to - from) / cards
        }' "$TMPDIR/$1.runs"
}

echo "Cards kept busy on Slurm $(slurm_version) (target for ours: at least 98% of the ideal)"
printf '  %-9s %11s %12s %5s %7s %9s %10s\n' '' 'of the time' 'of the ideal' jobs urgent reserved preempted
for kind in "${kinds[@]}"; do
    cluster_use "${clusters[$kind]}"
    awk -v kind="$kind" -v busy="$(busy "$kind")" -v ideal="$(busy ideal)" \
        -v preempted="$(squeue --noheader --states=PREEMPTED | wc -l)" '
        $2 == "start" { jobs++; urgent += $4 == "urgent"; reserved += $5 != "" }
        END {
            printf "  %-9s %10.1f%% %11.1f%% %5d %7d %9d %10d\n", kind, busy, 100 * busy / ideal, jobs, urgent,
                reserved, preempted
        }' "$TMPDIR/$kind.runs"
done
