#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The wrapper's own processor time in each call of select_p_job_test, on a large private cluster.
#
# select_before.c is loaded in front of the wrapper and select_behind.c between it and Slurm's
# plugin, and the difference of their times is the wrapper's. A stock cluster has the two with
# nothing between them, which shows what the timing itself costs, and its jobs name a type.
#
# Each of ROUNDS rounds (20) asks, for each kind of job in a random order, when it would start, and
# then submits and starts it. That takes in all of Slurm's three modes of the call. The kind
# never-runs asks for more nodes than match. With DRAINED=N, so many of our nodes have a drained card.
#
# The nodes are powered down, and Slurm 22.05 forks to wake them. After a fork, the first write to
# each page of memory is a page fault, which the wrapper takes in place of Slurm's plugin. So only
# one node is woken each minute. RESUME_RATE=0 lifts that limit, and shows the cost of those faults.
set -eu -o pipefail

# shellcheck source=bench/large.bash
source "$(dirname "$0")/large.bash"

# costliest KEY: 32 terms in up to 1,024 characters. The first 31 have as many values as fit, and each is
# compared with each device, since none rules one out. The last leaves mixed nodes with cards to hide.
costliest() {
    local value=9 last=';fp64'
    [[ $1 != arch ]] || value=skl
    local request=$1!=$value
    for _ in {2..31}; do
        request+=";$1!=$value"
    done
    while ((${#request} + ${#value} + ${#last} < 1024)); do
        request+=,$value
    done
    echo "$request$last"
}

kinds=(stock/none stock/typed stock/untyped ours/none ours/untyped ours/one-type ours/several-types
    ours/costliest-{name,plat,arch,driver} ours/never-runs)
declare -A clusters gres=([typed]=sycl:$TYPE:2 [untyped]=sycl:2 [one-type]=sycl:$ONE_TYPE:2
    [several-types]=sycl:$SEVERAL_TYPES:2 [never-runs]=sycl:$ONE_TYPE:2)
for key in name plat arch driver; do
    gres[costliest-$key]=sycl:$(costliest $key):2
done

# link_timer SOURCE SONAME FILE LIBRARY...: the loader searches the libraries in that order.
link_timer() {
    local flags
    mapfile -t flags < <(make -s --no-print-directory -C "$BUILD_DIR" lint-flags)
    cc "${flags[@]}" -O2 -shared -fPIC -o "$CLUSTER/timer/$3" "$SOURCE_DIR/bench/$1" "-Wl,-soname,$2" \
        -Wl,--no-as-needed "${@:4}" "-Wl,-rpath,$(stock_plugin_dir):$CLUSTER/timer" -ldl
}

for name in stock ours; do
    large_cluster $name
    mkdir "$CLUSTER/timer"
    wrapper=()
    if [[ $name == ours ]]; then
        wrapper=("$CLUSTER/timer/libsycl_select_cons_tres.so")
        ln -s "$PLUGIN_DIR/sycl/select_cons_tres.so" "${wrapper[0]}"
    fi
    link_timer select_behind.c libbehind.so libbehind.so "$(stock_plugin_dir)/select_cons_tres.so"
    link_timer select_before.c libbefore.so select_cons_tres.so "${wrapper[@]}" "$CLUSTER/timer/libbehind.so"
    cluster_conf "PluginDir=$CLUSTER/timer:$CLUSTER/plugins:$(stock_plugin_dir)" ResumeTimeout=36000 \
        "ResumeRate=${RESUME_RATE:-1}" \
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=-1
    cluster_start
    clusters[$name]=$CLUSTER
done

((${DRAINED:-0} == 0)) ||
    scontrol update "NodeName=s1n[1-$DRAINED]" 'Comment=sycl_drain{index=0 reason=benchmark}'

has_started() {
    [[ -z $(squeue --noheader --states=PENDING) ]]
}

for ((round = 0; round < ${ROUNDS:-20}; round++)); do
    for kind in $(shuf -e "${kinds[@]}"); do
        cluster_use "${clusters[${kind%/*}]}"
        options=(--quiet --output=/dev/null --wrap=true "--comment=$kind")
        [[ $kind == */none ]] || options+=("--gres=${gres[${kind#*/}]}")
        if [[ $kind == */never-runs ]]; then
            ! sbatch --nodes=$((NODES / 2)) "${options[@]}" 2>/dev/null || die "$kind was accepted"
            continue
        fi
        sbatch --test-only "${options[@]}"
        sbatch "${options[@]}"
        wait_for has_started
    done
done

# calls KIND FIELD: in microseconds, from the least to the most.
calls() {
    awk -v kind="$1" -v field="$2" '$2 == "timed" && $3 == kind { print $field / 1000 }' \
        "${clusters[${1%/*}]}/log/slurmctld.log" | sort -n
}

echo "One select_p_job_test at $NODES nodes on Slurm $(slurm_version), in microseconds"
echo '(target for the own time: at most 1000 with a request, and 20 without)'
printf '  %-22s %5s %11s %8s %8s %14s\n' '' calls 'own: median' 95% most 'stock: median'
for kind in "${kinds[@]}"; do
    paste <(calls "$kind" 4) <(calls "$kind" 5) | awk -v kind="$kind" '{ own[NR] = $1; stock[NR] = $2 } END {
        middle = int((NR + 1) / 2)
        printf "  %-22s %5d %11.1f %8.1f %8.1f %14.0f\n", kind, NR, own[middle], own[int(NR * 0.95)], own[NR],
            stock[middle]
        exit NR == 0 }'
done
