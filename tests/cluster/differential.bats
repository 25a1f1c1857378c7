#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Two clusters are drawn alike and kept in the same state. One gets jobs with requests. The other
# schedules without our plugins, gets the same jobs with a type, and so says what is right.
#
#   SEED=7 ROUNDS=10 tests/run tests/cluster/differential.bats
# shellcheck disable=SC2154 # drawing.bash sets the variables that describe a case

load ../harness/bats
load allocations
load drawing

: "${SEED:=1}" "${ROUNDS:=1}"
JOBS_PER_ROUND=50

setup() {
    require_root
    require_accounting
    cd "$BATS_TEST_TMPDIR" || return
}

# on stock|ours COMMAND...
on() {
    cluster_use "$(readlink "$1")"
    "${@:2}"
}

# side_by_side COMMAND COMMAND: the first on the stock cluster, the second on ours. Their output goes
# to stock.out and ours.out.
side_by_side() {
    on stock eval "$1" >stock.out 3>&- &
    local stock=$!
    on ours eval "$2" >ours.out
    wait "$stock"
}

on_both() {
    echo "$1" >>history
    side_by_side "$1" "$1"
}

stop_clusters() {
    local side
    for side in stock ours; do
        [[ ! -d $side ]] || on "$side" cluster_stop
        rm -f "$side"
    done
}

teardown() {
    # Still there if a command of the test itself has failed.
    [[ ! -d ours ]] || cat history answers
    stop_clusters
}

## The clusters

# A node's own Features would replace those that describe its cards.
add_feature() {
    local features
    features=$(node_field "$1" AvailableFeatures),$2
    scontrol update "NodeName=$1" "AvailableFeatures=$features" "ActiveFeatures=$features"
}

start_cluster() {
    local node parity=(even odd)
    cluster_node spare none
    cluster_conf 'PartitionName=spare Nodes=spare'
    start_site
    for node in "${NODES[@]}"; do
        add_feature "$node" "${parity[${node#n} % 2]}"
    done
}

start_clusters() {
    local side line
    for side in stock ours; do
        cluster_init
        ln -s "$CLUSTER" "$side"
    done
    # Both start at once, so neither may pick the other's ports.
    cat stock/ports >>ours/ports
    ln -f "$(readlink ours)/ports" "$(readlink stock)/ports"
    on stock cluster_without select cli_filter job_submit
    : >history
    draw_site
    for line in "${site[@]}"; do
        on_both "$line"
    done
    side_by_side start_cluster start_cluster
}

lift_limit() {
    local owner limit
    [[ -e $CLUSTER/$1.limit ]] || return 0
    read -r owner limit _ <"$CLUSTER/$1.limit"
    set_limit "$owner" "$limit" "$1=-1"
}

# replace_limit qos|user LIMIT MODEL COUNT: each model has one limit at a time.
replace_limit() {
    lift_limit "$3"
    set_limit "$1" "$2" "$3=$4"
    echo "$1 $2 $4" >"$CLUSTER/$3.limit"
}

# reserve NAME WORD...: in place of the last one of that name, unless a job is using that.
reserve() {
    scontrol delete "ReservationName=$1" 2>/dev/null || true
    [[ $(scontrol show reservation) == *ReservationName=$1* ]] ||
        scontrol create reservation "ReservationName=$1" Duration=120 "${@:2}"
}

all_nodes_respond() {
    local shown
    shown=$(scontrol show node) && [[ $shown != *NOT_RESPONDING* ]]
}

# Slurm leaves an undrained node alone until that has answered a ping.
undrain() {
    sinfo --noheader --states=drain --format=%N | xargs -rI@ scontrol update NodeName=@ State=UNDRAIN
    wait_for all_nodes_respond
}

drain_only() {
    undrain
    scontrol update "NodeName=$1" State=DRAIN Reason=drawn
}

clear_the_way() {
    local name
    cluster_clear
    undrain
    for name in "${!GPU_TYPES[@]}"; do
        lift_limit "$name"
    done
    for name in $(scontrol show reservation | grep -oP '^ReservationName=\K\S+'); do
        scontrol delete "ReservationName=$name"
    done
}

## One job

has_left_the_queue() {
    [[ -z $(squeue --noheader --states=pending --jobs="$1") ]]
}

# As allocate, through the main scheduler.
allocate_in_batch() {
    local id
    if ! id=$(submit "$@" 2>"$CLUSTER/said"); then
        echo "refused $(paste -sd ' ' "$CLUSTER/said")"
        return
    fi
    # The pass that starts a later job has been past this one.
    wait_for has_left_the_queue "$(sbatch --parsable --output=/dev/null -pspare --wrap true)"
    if has_left_the_queue "$id"; then echo "granted $id"; else echo "pending $id"; fi
}

# try NAME OPTION...: submits a job by $way, and prints granted, pending or refused. A granted job
# stays, with its id, cores and cards in files of that name.
try() {
    local answer rest grant
    read -r answer rest < <("$way" "${@:2}")
    echo "${*:2}: $answer $rest" >>answers
    if ! daemon_is_alive slurmctld; then
        echo "slurmctld has died: $(daemon_log slurmctld | tail -n 3)" >&2
        return 1
    fi
    truncate --size=0 "$1".{cores,cards}
    case $answer in
    granted)
        echo "$rest" >"$1.id"
        grant=$(grant_of "$rest")
        cut -d' ' -f1-3 <<<"$grant" >"$1.cores"
        cards_in_grant <<<"$grant" >"$1.cards"
        echo "$grant" >>answers
        ;;
    pending) cancel "$rest" ;;
    esac
    echo "$answer"
}

# end NAME
end() {
    [[ -e $1.id ]] || return 0
    cancel "$(<"$1.id")"
    rm "$1.id"
}

try_typed() {
    local words
    read -ra words <<<"${count/@/$(type_of "$1"):} $options"
    try typed "${words[@]}"
}

try_request() {
    local words
    if [[ $count == *sycl:@* ]]; then
        read -ra words <<<"${count/@/$request:} $options"
    else
        read -ra words <<<"${count/@/} --sycl=$request $options"
    fi
    try request "${words[@]}"
}

# Prints the best answer that any of the typed jobs gets.
try_each_type() {
    local model answer best=refused
    for model in "${models[@]}"; do
        answer=$(try_typed "$model") || return
        case $answer in
        granted) end typed && echo granted && return ;;
        pending) best=pending ;;
        esac
    done
    echo "$best"
}

# differs WHAT: reports this job, and fails the test once all are done.
differs() {
    echo "SEED=$SEED gres=$GRES round $round job $number: $1" >>history
    sed 's/^/    /' answers >>history
    differences=$((differences + 1))
}

is_exclusive() {
    [[ $options == *--exclusive* ]]
}

is_placed_alike() {
    # An exclusive typed job is given the cards of the other types too.
    cmp -s typed.cores request.cores && [[ $(grep " ${models[0]}$" typed.cards) == "$(<request.cards)" ]]
}

holds_only_matches() {
    [[ -s request.cards ]] && ! grep -qvE " (${matching// /|})$" request.cards
}

# Succeeds if the cards that are held are more than a limit on one of the job's models allows.
passes_a_limit() {
    local model limit most held id
    for model in $matching; do
        [[ -e ours/$model.limit && $(<request.cards) == *$model* ]] || continue
        read -r _ limit most <"ours/$model.limit"
        held=$(grep -c "$model" request.cards)
        case $limit in
        MaxTRESPerNode) held=$((held / $(wc -l <request.cores))) ;;
        MaxTRESPerUser | GrpTRES)
            held=$(for id in "${running[@]}"; do cat "request$id.cards"; done |
                cat - request.cards | grep -c "$model")
            ;;
        esac
        ((held <= most)) || return 0
    done
    return 1
}

note_refusal() {
    local reserved=
    [[ $options != *--reservation* ]] || reserved=$(on stock scontrol show reservation course | field_of Nodes)
    refusals+=("$(declare -p number count options models reserved)")
    cp answers "answers$number"
}

compare_job() {
    local model models=() stock ours types=several
    for model in $matching; do
        [[ $present != *$model* ]] || models+=("$model")
    done
    : >answers
    if ((${#models[@]} > 1)); then
        side_by_side try_each_type try_request
    else
        types=one models=("${models[0]:-${matching%% *}}")
        side_by_side "try_typed ${models[0]}" try_request
    fi
    stock=$(<stock.out) ours=$(<ours.out)
    # At submission, Slurm tries no further partition after one whose matching nodes are drained or
    # reserved. The scheduler's next pass tries them all.
    if [[ $types:$stock:$ours == several:granted:pending && $options =~ -p[a-z]+, ]]; then
        ours=$(way=allocate_in_batch on ours try_request)
    fi
    echo "$types:$ours" >>tally

    case $types:$stock:$ours in
    *:pending:refused) note_refusal ;;
    one:granted:granted) is_placed_alike || differs 'the request is placed elsewhere' ;;
    *:"$ours:$ours" | several:refused:* | several:pending:granted) ;;
    *) differs "the typed job is $stock, and the request is $ours" ;;
    esac
    [[ $ours == granted ]] || return 0
    holds_only_matches || differs 'the request holds a wrong card, or none'
    ! passes_a_limit || differs 'the request passes a limit'
}

# Slurm queues some jobs that can never run, as when they are over a limit too. To refuse those is
# right, if the typed jobs do not start even with nothing in their way.
check_refusals() {
    local refusal number count options models reserved way=allocate
    for refusal in "${refusals[@]}"; do
        eval "$refusal"
        on stock clear_the_way
        [[ -z $reserved ]] || on stock reserve course "Nodes=$reserved" StartTime=now Users=root >/dev/null
        cp "answers$number" answers
        [[ $(on stock try_each_type) != granted ]] || differs 'the request is refused, but could have run'
    done
}

# A pair of jobs may go on running if the two hold the same, so that the clusters stay alike.
keep_or_end() {
    if one_in 2 && [[ -e typed.id && -e request.id ]] && cmp -s typed.cards request.cards &&
        cmp -s typed.cores request.cores; then
        echo "job $number runs: $(paste -sd ' ' request.cores request.cards | paste -sd ' ')" >>history
        mv typed.id "typed$number.id"
        mv request.id "request$number.id"
        mv request.cards "request$number.cards"
        running+=("$number")
    fi
    side_by_side 'end typed' 'end request'
}

end_oldest_job() {
    ((${#running[@]} > 0)) || return 0
    echo "job ${running[0]} ends" >>history
    side_by_side "end typed${running[0]}" "end request${running[0]}"
    running=("${running[@]:1}")
}

play_round() {
    local number running=() refusals=() before=$differences
    seed_draws "$SEED $GRES $round"
    start_clusters
    for ((number = 1; number <= JOBS_PER_ROUND; number++)); do
        if one_in 8; then
            draw_change
            on_both "$change"
        fi
        ! one_in 10 || end_oldest_job
        draw_job
        way=allocate
        ! one_in 10 || way=allocate_in_batch
        compare_job
        keep_or_end
    done
    check_refusals
    stop_clusters
    ((differences == before)) || cat history
}

play() {
    local round differences=0
    echo "SEED=$SEED"
    trap - DEBUG # Bats traces each command, which takes longer than Slurm does
    for ((round = 1; round <= ROUNDS; round++)); do
        play_round
    done
    echo "# gres=$GRES, matching types and answers: $(sort tally | uniq -c | xargs)" >&3
    assert_equal "$differences" 0
    # Else little was compared, as when every job is refused for a mistake of this test.
    grep -q one:granted tally
    grep -q several:granted tally
}

@test "gres=sycl: a request fares as the typed jobs do" {
    GRES=sycl play
}

@test "gres=gpu: a request fares as the typed jobs do" {
    GRES=gpu play
}
