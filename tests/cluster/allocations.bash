# SPDX-License-Identifier: BSD-3-Clause
# For the tests that set a request beside a typed job, under gres=sycl and under gres=gpu.

load ../harness/accounting

# A site that keeps GRES gpu has its own names for the models.
declare -gA GPU_TYPES=([a770]=arc [b580]=bmg [max1550]=pvc [uhd770]=igpu)

# type_of MODEL: its GRES type, where $GRES is sycl or gpu.
type_of() {
    if [[ $GRES == gpu ]]; then echo "${GPU_TYPES[$1]}"; else echo "$1"; fi
}

tres_of() {
    echo "gres/$GRES:$(type_of "$1")"
}

# node_with_cards NAME 'MODEL...' [WORD...]: the cards are in the order of their GRES indices, and
# take the sockets in turn. Like cards must be neighbours.
node_with_cards() {
    local name=$1 model count index=0 types=()
    for model in $2; do
        echo "$model pci=0000:$((10 + index)):00.0 render=$((200 + index)) numa=$((index % 2))"
        [[ $GRES == sycl ]] || cluster_gres_conf "NodeName=$name Name=gpu Type=${GPU_TYPES[$model]} \
File=/dev/dri/renderD$((200 + index)) Cores=$((index % 2 * 8))-$((index % 2 * 8 + 7))"
        index=$((index + 1))
    done >"$CLUSTER/$name.cards"
    echo 'cpus 16' >>"$CLUSTER/$name.cards"
    while read -r count model; do
        types+=("$GRES:$(type_of "$model"):$count")
    done < <(tr ' ' '\n' <<<"$2" | uniq -c)
    cluster_node "$name" "$CLUSTER/$name.cards" "Gres=$(IFS=, && echo "${types[*]}")" "${@:3}"
}

# Backfill is off, so that only the main scheduler starts jobs. sched/builtin works out their start
# times each second: it takes the first word that ends in "interval" for its own.
start_site() {
    local model tres=gres/$GRES
    for model in "${!GPU_TYPES[@]}"; do
        tres+=,$(tres_of "$model")
    done
    if [[ $GRES == gpu ]]; then
        cluster_cgroups # for the stand-ins of the render nodes
        cluster_settings gres=gpu
        cluster_conf GresTypes=gpu,sycl
    fi
    cluster_conf SchedulerType=sched/builtin SchedulerParameters=interval=1,batch_sched_delay=0,sched_min_interval=0
    cluster_start_with_accounting "$tres"
    accounting add user daemon,bin Account=root
}

# set_limit qos|user LIMIT MODEL=COUNT...: on the QOS normal, or on the association of $SUBMITTER.
# A count of -1 removes a limit.
set_limit() {
    local word tres=() name=normal
    [[ $1 == qos ]] || name=${SUBMITTER:-root}
    for word in "${@:3}"; do
        tres+=("$(tres_of "${word%=*}")=${word#*=}")
    done
    accounting modify "$1" "$name" set "$2=$(IFS=, && echo "${tres[*]}")"
}

as_submitter() {
    setpriv "--reuid=${SUBMITTER:-root}" "--regid=${SUBMITTER:-root}" --clear-groups env --chdir=/ "$@"
}

first_answer() {
    local line said=
    while read -r line; do
        if [[ $line =~ (Granted|Pending)\ job\ allocation\ ([0-9]+) ]]; then
            echo "${BASH_REMATCH[1],} ${BASH_REMATCH[2]}"
            exec cat >/dev/null
        fi
        said+=" $line"
    done
    echo "refused$said"
}

# allocate OPTION...: prints "granted ID", "pending ID" or "refused MESSAGE". The controller answers
# salloc at once, where a batch job waits for the scheduler's next pass.
allocate() {
    head -n 1 < <(
        exec 3>&- </dev/null
        as_submitter salloc --no-shell "$@" 2>&1 | first_answer
    )
}

# submit OPTION...: prints the id of a batch job that stays.
submit() {
    as_submitter sbatch --parsable --output=/dev/null "$@" --wrap 'exec sleep 3600'
}

job_is_gone() {
    [[ ! $(squeue --all --noheader --format=' %i ') =~ \ $1\  ]]
}

cancel() {
    scancel "$1" && wait_for job_is_gone "$1"
}

# grant_of ID: prints "NODE CPU_IDs=... Mem=... GRES=..." for each of the job's nodes.
grant_of() {
    local nodes rest node
    scontrol --details show job "$1" | sed -n 's/^ *Nodes=//p' | while read -r nodes rest; do
        [[ $nodes != *[[,]* ]] || nodes=$(scontrol show hostnames "$nodes")
        for node in $nodes; do
            echo "$node $rest"
        done
    done
}

# Reads a grant, and prints "NODE INDEX MODEL" for each of its cards.
cards_in_grant() {
    local node rest range index cards
    while read -r node rest; do
        mapfile -t cards <"$CLUSTER/$node.cards"
        while [[ $rest =~ IDX:([-0-9,]+)(.*) ]]; do
            rest=${BASH_REMATCH[2]}
            for range in ${BASH_REMATCH[1]//,/ }; do
                for ((index = ${range%-*}; index <= ${range#*-}; index++)); do
                    echo "$node $index ${cards[index]%% *}"
                done
            done
        done
    done | sort
}
