#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# A backfill cycle over WAITING (1,000) jobs, and the controller's memory, on large private clusters:
#
#   stock    none of our plugins; the jobs name a type
#   ours     the same node lines; the jobs have a request that matches the cards of that type
#   again    stock once more, which shows the noise; only with KINDS='stock again ours'
#
# One running job holds all nodes of each shape, and those with the type's cards end first. The waiting
# jobs ask for one or two cards on one, two or four nodes. They are exclusive, since Slurm tests any other
# job twice, which only doubles the wait.
#
# The clusters run their cycles at the same time, so the machine needs a core for each. The "cpu" rows
# are the backfill thread's processor time, and the others sdiag's time.
#
# Where Slurm expects a job to run depends on the clock too. So only the first 150 or so are on the
# same nodes, also on two stock clusters.
#
# Then a cycle runs over a second queue, a fiftieth as long. There our request matches several types,
# which stock Slurm cannot ask for, so its jobs take any card.
#
# Memory is the anonymous part of slurmctld's resident set.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

: "${WAITING:=1000}"
SEVERAL=$(((WAITING + 49) / 50))
WHOLE_QUEUE=bf_max_job_test=100000,bf_max_time=3600,bf_window=2880,bf_resolution=600,bf_continue,bf_yield_sleep=1
read -ra kinds <<<"${KINDS:-stock ours}"
declare -A clusters gres=([stock:one]=sycl:$TYPE [again:one]=sycl:$TYPE [ours:one]=sycl:$ONE_TYPE
    [stock:several]=sycl [again:several]=sycl [ours:several]=sycl:$SEVERAL_TYPES)

backfill_statistic() {
    sdiag | sed -n "/^Backfilling stats/,\$ s/^\s*$1: *\([0-9]*\).*/\1/p"
}

backfill_thread() {
    ps -L -o tid=,comm= "$(daemon_pid slurmctld)" | awk '$2 == "bckfl" { print $1 }'
}

backfill_nanoseconds() {
    cut -d' ' -f1 "/proc/$(daemon_pid slurmctld)/task/$(backfill_thread)/schedstat"
}

# cycle PARTITION: Slurm counts no cycle while all waiting jobs are in partitions that are down.
cycle() {
    local cycles
    cycles=$(backfill_statistic 'Total cycles')
    scontrol update "PartitionName=$1" State=UP
    until (($(backfill_statistic 'Total cycles') > cycles)); do
        sleep 1
    done
    scontrol update "PartitionName=$1" State=DOWN
}

record_memory() {
    awk '$1 == "RssAnon:" { print $2 / 1024 }' "/proc/$(daemon_pid slurmctld)/status" >>"$TMPDIR/$kind.memory"
}

# submit_queue PARTITION JOBS
submit_queue() {
    local job
    for ((job = 0; job < $2; job++)); do
        sbatch --quiet --output=/dev/null "--partition=$1" --nodes=$((1 << job % 3)) --time=60 --exclusive \
            "--gres=${gres[$kind:$1]}:$((1 + job % 2))" --wrap=true
    done
}

# The nodes never boot, so these jobs hold them until the end.
fill_nodes() {
    local shape hours
    for shape in "${!SHAPES[@]}"; do
        hours=24
        [[ ${SHAPES[shape]} != *$TYPE* ]] || hours=12
        sbatch --quiet --output=/dev/null --partition=running --exclusive --gres=sycl:1 \
            "--nodelist=$(shape_nodes "$shape")" --time=$hours:00:00 --wrap=true
    done
    cycle running
    [[ -z $(squeue --noheader --states=PENDING) ]] || die "$kind did not fill its nodes"
}

# timed_cycle PARTITION JOBS
timed_cycle() {
    local before
    before=$(backfill_nanoseconds)
    cycle "$1"
    echo $((($(backfill_nanoseconds) - before) / 1000)) >"$TMPDIR/$kind-cpu.times"
    backfill_statistic 'Last cycle' >"$TMPDIR/$kind.times"
    (($(backfill_statistic 'Last depth cycle (try sched)') >= $2)) || die "$kind did not try every job"
    squeue --noheader "--partition=$1" --sort=i --format=%Y >"$TMPDIR/$kind.nodes"
}

# everywhere COMMAND...: on all clusters at the same time.
everywhere() {
    local kind pid pids=()
    for kind in "${kinds[@]}"; do
        cluster_use "${clusters[$kind]}"
        "$@" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
}

for kind in "${kinds[@]}"; do
    large_cluster "$kind"
    cluster_conf PartitionName={running,one,several}' Nodes=ALL State=DOWN' ResumeTimeout=36000 \
        "SchedulerParameters=sched_interval=-1,bf_interval=1,$WHOLE_QUEUE"
    cluster_start
    clusters[$kind]=$CLUSTER
    record_memory
done
everywhere fill_nodes

echo "A backfill cycle at $NODES nodes on Slurm $(slurm_version)"
echo "One type, $WAITING jobs (target for ours: at most 1.05)"
everywhere submit_queue one "$WAITING"
everywhere timed_cycle one "$WAITING"
print_ratios "${kinds[@]/%/-cpu}"
print_ratios "${kinds[@]}"
for kind in "${kinds[@]:1}"; do
    echo "  $kind expects $(paste "$TMPDIR"/{stock,"$kind"}.nodes | awk '$1 == $2 && $1 != "(null)"' | wc -l)" \
        "jobs on the same nodes as stock"
done

echo "slurmctld's memory in MiB, once started and after that cycle (target for ours: at most 5 more)"
everywhere record_memory
for kind in "${kinds[@]}"; do
    paste "$TMPDIR"/{"$kind",stock}.memory | awk -v kind="$kind" '
        { line = line sprintf(" %7.1f %+5.1f", $1, $1 - $2) } END { printf "  %-9s%s\n", kind, line }'
done

echo "Several types, $SEVERAL jobs (no target)"
everywhere submit_queue several "$SEVERAL"
everywhere timed_cycle several "$SEVERAL"
print_ratios "${kinds[@]/%/-cpu}"
