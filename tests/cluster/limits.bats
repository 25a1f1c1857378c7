#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Limits on a GRES type hold for a request as they do for a typed job. Each test runs under
# gres=sycl and under gres=gpu. The Max and the B580 have fp64, and only the Max is a pvc.

load ../harness/bats
load allocations

setup_file() {
    require_root
    require_accounting
    open_build_to_all_users
    for GRES in sycl gpu; do
        cluster_init
        ln -s "$CLUSTER" "$BATS_FILE_TMPDIR/$GRES"
        node_with_cards arc 'a770 a770' Weight=1
        node_with_cards max1 'max1550 max1550' Weight=2
        node_with_cards max2 'max1550 max1550' Weight=2
        node_with_cards mixed1 'a770 b580 b580' Weight=3
        node_with_cards mixed2 'a770 b580 b580' Weight=3
        cluster_conf 'PartitionName=all Nodes=ALL Default=YES' 'PartitionName=max Nodes=arc,max[1-2]'
        start_site
        accounting add qos strict Priority=1 Flags=DenyOnLimit "MaxTRESPerJob=$(tres_of max1550)=1"
    done
}

use_site() {
    GRES=$1
    cluster_use "$(readlink "$BATS_FILE_TMPDIR/$GRES")"
}

teardown_file() {
    for GRES in sycl gpu; do
        use_site "$GRES"
        cluster_stop
    done
}

setup() {
    # An administrator's update would lift a job's limits.
    export SUBMITTER=daemon
    limited=()
}

# limit qos|user LIMIT MODEL=COUNT...: until the next reset.
limit() {
    limited=("$1" "$2")
    set_limit "$@"
}

# reserve_nodes HOSTLIST [WORD...]: makes the reservation "course", until the next reset.
reserve_nodes() {
    scontrol create reservation Reservation=course "Nodes=$1" StartTime=now Duration=60 \
        "Users=$SUBMITTER" "${@:2}"
}

reset() {
    cluster_clear
    [[ $(scontrol show reservation) != *=course* ]] || scontrol delete Reservation=course
    ((${#limited[@]} == 0)) || set_limit "${limited[@]}" a770=-1 b580=-1 max1550=-1
    limited=()
}

teardown() {
    squeue --format='%i %u %T %r %N %b'
    reset
}

at_both_sites() {
    local site
    for site in sycl gpu; do
        echo "gres=$site $*"
        use_site "$site"
        "$@"
        reset
    done
}

# typed MODEL COUNT: Slurm's own option.
typed() {
    echo "--gres=$GRES:$(type_of "$1"):$2"
}

# job OPTION...: prints the id of an allocation, granted or not.
job() {
    local answer
    answer=$(allocate "$@")
    assert_lacks "$answer" refused && echo "${answer#* }"
}

# holds ID 'MODEL...'
holds() {
    wait_for job_is "$1" running
    assert_equal "$(grant_of "$1" | cards_in_grant | cut -d' ' -f3 | sort | xargs)" "$2"
}

has_reason() {
    [[ $(squeue --noheader --jobs="$1" --format=%r) == "$2" ]]
}

# waits ID REASON
waits() {
    wait_for has_reason "$@"
}

# both_wait REASON MODEL REQUEST COUNT [OPTION...]: the typed job, and the job with the request.
both_wait() {
    local gres id
    for gres in "$(typed "$2" "$4")" "--gres=sycl:$3:$4"; do
        id=$(job "$gres" "${@:5}")
        waits "$id" "$1"
        cancel "$id"
    done
}

# one_card_at_most REASON qos|user LIMIT
one_card_at_most() {
    limit "$2" "$3" max1550=1
    both_wait "$1" max1550 arch=pvc 2
    holds "$(job --gres=sycl:fp64:2)" 'b580 b580'
    holds "$(job --gres=sycl:fp64:1)" max1550
}

@test "each limit of a QOS stops a request, or moves it to another type" {
    at_both_sites one_card_at_most QOSMaxGRESPerUser qos MaxTRESPerUser
    at_both_sites one_card_at_most QOSGrpGRES qos GrpTRES
    at_both_sites one_card_at_most QOSMaxGRESPerJob qos MaxTRESPerJob
    at_both_sites one_card_at_most QOSMaxGRESPerNode qos MaxTRESPerNode
}

@test "each limit of an association stops a request, or moves it to another type" {
    at_both_sites one_card_at_most AssocGrpGRES user GrpTRES
    at_both_sites one_card_at_most AssocMaxGRESPerJob user MaxTRESPerJob
    at_both_sites one_card_at_most AssocMaxGRESPerNode user MaxTRESPerNode
}

# take_turns REASON qos|user LIMIT
take_turns() {
    local max b580 next
    limit "$2" "$3" max1550=1 b580=1
    max=$(job --gres=sycl:fp64:1)
    holds "$max" max1550
    b580=$(job --gres=sycl:fp64:1)
    holds "$b580" b580
    both_wait "$1" b580 fp64 1

    next=$(submit --gres=sycl:fp64:1)
    waits "$next" "$1"
    cancel "$b580"
    holds "$next" b580

    next=$(submit --gres=sycl:fp64:1)
    waits "$next" "$1"
    cancel "$max"
    holds "$next" max1550
}

@test "running jobs count, and a waiting job starts on whichever type is freed" {
    at_both_sites take_turns QOSMaxGRESPerUser qos MaxTRESPerUser
    at_both_sites take_turns AssocGrpGRES user GrpTRES
}

start_together() {
    local first second third
    limit qos MaxTRESPerUser max1550=1 b580=1
    first=$(submit --hold --gres=sycl:fp64:1)
    second=$(submit --hold --gres=sycl:fp64:1)
    third=$(submit --hold --gres=sycl:fp64:1)
    as_submitter scontrol release "$first,$second,$third"
    holds "$first" max1550
    holds "$second" b580
    waits "$third" QOSMaxGRESPerUser
}

@test "jobs that start together share a limit" {
    at_both_sites start_together
}

span_nodes() {
    limit qos MaxTRESPerUser max1550=3
    both_wait QOSMaxGRESPerUser max1550 arch=pvc 2 -N2
    both_wait QOSMaxGRESPerUser max1550 arch=pvc 2 -n20
    holds "$(job -N2 --gres=sycl:arch=pvc:1)" 'max1550 max1550'
    both_wait QOSMaxGRESPerUser max1550 arch=pvc 1 -N2
    holds "$(job -N2 --gres=sycl:fp64:1)" 'b580 b580'
    reset

    limit qos MaxTRESPerNode max1550=1
    both_wait QOSMaxGRESPerNode max1550 arch=pvc 2 -N2
    holds "$(job -N2 --gres=sycl:arch=pvc:1)" 'max1550 max1550'
    limit qos MaxTRESPerNode b580=1
    holds "$(job -N3 --gres=sycl:fp64:1)" 'b580 max1550 max1550'
}

@test "a limit counts the cards of all of a job's nodes" {
    at_both_sites span_nodes
}

@test "gres=gpu: a limit holds for a count for each job, task or socket" {
    local options
    use_site gpu
    limit qos MaxTRESPerUser max1550=1
    # shellcheck disable=SC2086
    for options in --gpus=@2 '-n2 --gpus-per-task=@1' '--sockets-per-node=2 --gpus-per-socket=@1'; do
        waits "$(job ${options/@/pvc:})" QOSMaxGRESPerUser
        waits "$(job ${options/@/} --sycl=arch=pvc)" QOSMaxGRESPerUser
        holds "$(job ${options/@/} --sycl=fp64)" 'b580 b580'
        cluster_clear
    done
}

# update_waits GRES UPDATE
update_waits() {
    local id
    id=$(submit --hold "$1")
    as_submitter scontrol update "JobId=$id" "$2"
    as_submitter scontrol release "$id"
    waits "$id" QOSMaxGRESPerUser
}

update_counts() {
    local id
    limit qos MaxTRESPerUser max1550=1
    update_waits "$(typed max1550 1)" "Gres=$GRES:$(type_of max1550):2"
    update_waits --gres=sycl:arch=pvc:1 "Gres=$GRES:2"
    update_waits "$(typed max1550 1)" NumNodes=2
    update_waits --gres=sycl:arch=pvc:1 NumNodes=2

    id=$(submit --gres=sycl:arch=pvc:2)
    waits "$id" QOSMaxGRESPerUser
    as_submitter scontrol update "JobId=$id" "Gres=$GRES:1"
    holds "$id" max1550
}

@test "a limit holds for the count that scontrol update gives a job" {
    at_both_sites update_counts
}

# is_passed OPTION...: another user's job starts behind this one, on a node that it could use.
is_passed() {
    local id other
    id=$(submit --partition=max "$@")
    other=$(SUBMITTER=bin submit --partition=max "$(typed max1550 1)")
    holds "$other" max1550
    waits "$id" QOSMaxGRESPerUser
    cancel "$id"
    cancel "$other"
}

pass_jobs_at_limits() {
    limit qos MaxTRESPerUser max1550=1
    holds "$(job "$(typed max1550 1)")" max1550
    is_passed "$(typed max1550 1)"
    is_passed --gres=sycl:arch=pvc:1
    # The B580 is free and has no limit, but is out of these jobs' reach.
    is_passed --gres=sycl:fp64:1
    is_passed --gres=sycl:fp64:1 --partition=all '--exclude=mixed[1-2]'
    limit qos MaxTRESPerUser b580=0
    is_passed --gres=sycl:fp64:1 --partition=all
}

# Slurm gives the limit as the reason even if no card is free.
pass_jobs_without_cards() {
    local options id
    limit qos MaxTRESPerUser max1550=4
    holds "$(job -N2 "$(typed max1550 2)")" 'max1550 max1550 max1550 max1550'
    for options in "$(typed max1550 1)" --gres=sycl:fp64:1 '--gres=sycl:fp64:1 -C[sycl_gpu|sycl_fp16]'; do
        read -ra options <<<"$options"
        id=$(submit --partition=max "${options[@]}")
        holds "$(SUBMITTER=bin submit --partition=max)" ''
        waits "$id" QOSMaxGRESPerUser
    done
    # This one is within its limits on the B580, and so waits for one.
    holds "$(SUBMITTER=bin job -N2 "$(typed b580 2)")" 'b580 b580 b580 b580'
    waits "$(job --gres=sycl:fp64:1)" Resources
}

@test "a job at its limit holds up nobody, though backfill is off" {
    at_both_sites pass_jobs_at_limits
    at_both_sites pass_jobs_without_cards
}

has_start_time() {
    [[ $(job_field "$1" StartTime) != Unknown ]]
}

# keeps_reason REASON OPTION...
keeps_reason() {
    local id
    id=$(job "${@:2}")
    wait_for has_start_time "$id"
    assert_equal "$(squeue --noheader "--jobs=$id" --format=%r)" "$1"
    cancel "$id"
}

keep_reasons() {
    limit qos MaxTRESPerUser max1550=1
    holds "$(job "$(typed max1550 1)")" max1550
    keeps_reason QOSMaxGRESPerUser --partition=max "$(typed max1550 1)"
    keeps_reason QOSMaxGRESPerUser --partition=max --gres=sycl:fp64:1
    holds "$(SUBMITTER=bin job -N2 "$(typed b580 2)")" 'b580 b580 b580 b580'
    keeps_reason Resources "$(typed b580 1)"
    keeps_reason Resources --gres=sycl:fp64:1
}

@test "a waiting job keeps its reason when Slurm works out its start time" {
    at_both_sites keep_reasons
}

restart_controller() {
    local b580 next
    limit qos MaxTRESPerUser max1550=1 b580=1
    holds "$(job --gres=sycl:fp64:1)" max1550
    b580=$(job --gres=sycl:fp64:1)
    next=$(submit --gres=sycl:fp64:1)
    waits "$next" QOSMaxGRESPerUser

    daemon_restart slurmctld
    holds "$(SUBMITTER=bin submit --gres=sycl:fp64:1)" max1550
    waits "$next" QOSMaxGRESPerUser
    cancel "$b580"
    holds "$next" b580
}

@test "a limit holds across a restart of the controller, and frees after it" {
    at_both_sites restart_controller
}

raise_limit() {
    local id
    limit qos MaxTRESPerJob max1550=1 b580=1
    id=$(submit --gres=sycl:fp64:2)
    waits "$id" QOSMaxGRESPerJob
    limit qos MaxTRESPerJob b580=2
    # Slurm schedules after a submission, but not after a change of a limit.
    submit >/dev/null
    holds "$id" 'b580 b580'
}

@test "a waiting job starts on the type whose limit is raised" {
    at_both_sites raise_limit
}

demand_a_card() {
    accounting modify qos normal set "MinTRESPerJob=cpu=1,gres/$GRES=1"
    one_card_at_most QOSMaxGRESPerUser qos MaxTRESPerUser
    accounting modify qos normal set "MinTRESPerJob=cpu=-1,gres/$GRES=-1"
}

@test "a QOS's minimum stops no request that meets it" {
    at_both_sites demand_a_card
}

# denying COMMAND...: under DenyOnLimit.
denying() {
    accounting modify qos normal set Flags=DenyOnLimit
    "$@"
    accounting modify qos normal set Flags-=DenyOnLimit
}

# both_are_denied REASON COUNT [OPTION...]: the typed job and the request, for so many Max cards.
both_are_denied() {
    assert_contains "$(allocate "$(typed max1550 "$2")" "${@:3}")" "$1"
    assert_contains "$(allocate "--gres=sycl:arch=pvc:$2" "${@:3}")" "$1: the job is over a limit"
}

deny_each_type() {
    limit qos MaxTRESPerJob max1550=1
    both_are_denied QOSMaxGRESPerJob 2
    assert_contains "$(allocate --gres=sycl:fp64:2 --partition=max)" 'over a limit'
    holds "$(job --gres=sycl:fp64:2)" 'b580 b580'
}

@test "DenyOnLimit refuses a request only if it would refuse each matching type" {
    at_both_sites denying deny_each_type
}

deny_too_many_nodes() {
    limit qos MaxTRESPerJob max1550=3
    both_are_denied QOSMaxGRESPerJob 1 -N4 --partition=max
}

@test "DenyOnLimit refuses a request though its partition is too small for it anyway" {
    use_site sycl
    denying deny_too_many_nodes
}

deny_each_count() {
    local options
    limit qos MaxTRESPerJob max1550=3
    # shellcheck disable=SC2086
    for options in --gpus=@4 '-n4 --gpus-per-task=@1' '-N2 --ntasks-per-node=2 --gpus-per-task=@1' \
        '-N2 --sockets-per-node=2 --gpus-per-socket=@1' '-wmax1,max2 --gpus-per-node=@2'; do
        assert_contains "$options $(allocate ${options/@/pvc:})" QOSMaxGRESPerJob
        assert_contains "$options $(allocate ${options/@/} --sycl=arch=pvc)" 'over a limit'
    done
}

@test "gres=gpu: DenyOnLimit adds up a count for each task, socket or listed node" {
    use_site gpu
    denying deny_each_count
}

spread_total() {
    limit qos MaxTRESPerNode max1550=2
    holds "$(job --gpus=4 --gpus-per-node=2 --sycl=arch=pvc)" 'max1550 max1550 max1550 max1550'
}

@test "gres=gpu: DenyOnLimit sees how many nodes a total and a count for each node need" {
    use_site gpu
    denying spread_total
}

deny_beside_minimum() {
    accounting modify qos normal set MinTRESPerJob=cpu=1,gres/sycl=1
    limit qos MaxTRESPerJob max1550=1
    both_are_denied QOSMaxGRESPerJob 2
    accounting modify qos normal set MinTRESPerJob=cpu=-1,gres/sycl=-1
}

@test "DenyOnLimit refuses a request under a QOS that also has a minimum" {
    use_site sycl
    denying deny_beside_minimum
}

add_strict_partition() {
    [[ $(sinfo --format=%R) == *strict* ]] || scontrol create PartitionName=strict Nodes=max1 QOS=strict
}

@test "DenyOnLimit on a partition's QOS holds in a list of partitions" {
    use_site sycl
    add_strict_partition
    both_are_denied QOSMaxGRESPerJob 2 --partition=all,strict
}

@test "DenyOnLimit on a partition's QOS holds in a reservation of that partition" {
    use_site sycl
    add_strict_partition
    reserve_nodes max1 Partition=strict
    both_are_denied QOSMaxGRESPerJob 2 --reservation=course
    holds "$(job --gres=sycl:arch=pvc:2 --reservation=course --partition=all)" 'max1550 max1550'
}

deny_in_reservation() {
    reserve_nodes max1
    limit qos MaxTRESPerJob max1550=1
    both_are_denied QOSMaxGRESPerJob 2 --reservation=course
}

@test "DenyOnLimit holds in a reservation without a partition" {
    use_site sycl
    denying deny_in_reservation
}

@test "DenyOnLimit goes by the highest priority in a list of QOS" {
    require_slurm 24.11
    use_site sycl
    accounting modify user "$SUBMITTER" set QOS=normal,strict
    both_are_denied QOSMaxGRESPerJob 2 --qos=normal,strict
}

# Slurm queues the typed job only if it is over a limit too, since select_nodes then reports that.
@test "a request that its reservation could never hold is refused, also at a limit" {
    local unavailable='Requested node configuration is not available'
    use_site sycl
    reserve_nodes max1,arc
    assert_contains "$(allocate -N2 "$(typed max1550 1)" --reservation=course)" "$unavailable"
    assert_contains "$(allocate -N2 --gres=sycl:arch=pvc:1 --reservation=course)" "$unavailable"
    limit qos MaxTRESPerUser max1550=1
    assert_contains "$(allocate -N2 --gres=sycl:arch=pvc:1 --reservation=course)" "$unavailable"
}

take_whole_nodes() {
    limit qos MaxTRESPerUser max1550=1
    holds "$(job --exclusive --gres=sycl:fp64:1)" 'b580 b580'
}

@test "an exclusive job passes over nodes whose cards together are over a limit" {
    at_both_sites take_whole_nodes
}

@test "a request leaves the cards of a typed reservation to its jobs" {
    require_slurm 23.11
    use_site sycl
    reserve_nodes mixed1 TRES=gres/sycl:b580=1
    waits "$(job -w mixed1 "$(typed b580 2)")" Resources
    cluster_clear
    waits "$(job -w mixed1 --gres=sycl:fp64:2)" Resources
    cluster_clear
    holds "$(job -w mixed2 --gres=sycl:fp64:2)" 'b580 b580'
    holds "$(job -w mixed1 --gres=sycl:fp64:1)" b580
    holds "$(job -w mixed1 --gres=sycl:gpu:1)" a770
    holds "$(job --reservation=course --gres=sycl:fp64:1)" b580
}

@test "a request in a reservation of two types takes the one that is within its limit" {
    local model other
    require_slurm 26.05 # 24.11 cannot make such a reservation
    use_site sycl
    for model in a770 b580; do
        reserve_nodes mixed1 TRES=gres/sycl:a770=1,gres/sycl:b580=1
        other=$([[ $model == a770 ]] && echo b580 || echo a770)
        limit qos MaxTRESPerUser "$other=0"
        holds "$(job --reservation=course --gres=sycl:gpu:1)" "$model"
        reset
    done
}

spread() {
    local options=(-n2 --spread-job)
    holds "$(job "$(typed max1550 1)" "${options[@]}")" 'max1550 max1550'
    cluster_clear
    wait_for job_is "$(job --gres=sycl:fp64:1 "${options[@]}")" running
    cluster_clear
    limit qos MaxTRESPerUser max1550=0
    holds "$(job --gres=sycl:fp64:1 "${options[@]}")" 'b580 b580'
}

@test "a spread job starts where a typed one does, within the limits" {
    [[ $(slurm_version) != 24.11.* ]] || skip 'Slurm 24.11.5 can crash at --spread-job'
    at_both_sites spread
}

count_plainly() {
    local first next
    limit qos MaxTRESPerUser max1550=2 a770=0 b580=0
    # As in Slurm itself, which asks for a job_submit plugin that demands a type.
    first=$(job "--gres=$GRES:1")
    holds "$first" a770
    cancel "$first"

    cluster_settings "gres=$GRES" typed=always
    write_configuration
    daemon_restart slurmctld
    first=$(submit "--gres=$GRES:1")
    holds "$first" max1550
    holds "$(job "--gres=$GRES:1")" max1550
    next=$(submit "--gres=$GRES:1")
    waits "$next" QOSMaxGRESPerUser
    holds "$(SUBMITTER=bin submit "--gres=$GRES:1")" max1550
    cancel "$first"
    holds "$next" max1550
}

# Last, since it leaves the setting on.
@test "typed=always holds a plain count to the limits" {
    at_both_sites count_plainly
}
