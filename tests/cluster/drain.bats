#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# One card is taken out of service and put back, while its node goes on serving.

load ../harness/bats
load ../harness/cluster_per_test
load scheduling

setup_file() {
    require_root
    require_isolation
    install_cards
}

# start_site sycl|gpu|untyped: node n1 has three Max 1550 on the buses 10, 20 and 30. Under gres=gpu one
# line of gres.conf lists them all. Sets GRES to the name that jobs count in.
start_site() {
    printf 'max1550 pci=0000:%s:00.0 render=%s\n' 10 200 20 201 30 202 >three.node
    GRES=gpu
    backfill_promptly
    case $1 in
    sycl)
        GRES=sycl
        cluster_node n1 ./three.node
        ;;
    gpu)
        cluster_gres_conf 'Name=gpu Type=max1550 File=/dev/dri/renderD[200-202]' 'Name=shard Count=6'
        cluster_node n1 ./three.node Gres=gpu:max1550:3,shard:6
        ;;
    untyped)
        cluster_gres_conf 'Name=gpu File=/dev/dri/renderD[200-202]'
        cluster_node n1 ./three.node Gres=gpu:3
        ;;
    esac
    if [[ $GRES == gpu ]]; then
        cluster_settings gres=gpu
        cluster_conf GresTypes=gpu,shard,sycl
    fi
    cluster_start
}

# buses OPTION...: runs a job, and prints the bus of each card that the driver shows it.
buses() {
    srun --quiet --immediate="${WAIT_SECONDS:-60}" "$@" ze-witness </dev/null |
        awk '{ print substr($4, 6, 2) }' | sort -u | paste -sd ' '
}

states() {
    sycl-gres cards --json | jq -r '[.cards[].state] | join(" ")'
}

assert_no_error_logged() {
    assert_equal "$(daemon_log slurmctld | grep -aE 'error: (gres|sycl|.*underflow)')" ''
}

no_kind_of_job_gets_a_drained_card() {
    run -0 sycl-gres drain n1:0 --reason=fan
    assert_equal "$output" 'n1:0 at 0000:10:00.0 is drained'
    assert_equal "$(buses "--gres=$GRES:2")" '20 30'
    assert_equal "$(buses "--gres=$GRES:2" --sycl=fp64)" '20 30'
    local request
    for request in --sycl=fp64 --comment=none; do
        assert_starts 'n1 max1550 max1550' "--gres=$GRES:1" --exclusive "$request"
        assert_contains "$(granted "$id")" ':2(IDX:1-2)'
        assert_equal "$(buses --jobid="$id" --overlap "--gres=$GRES:2")" '20 30'
        scancel "$id"
    done
    assert_equal "$(buses --exclusive)" '20 30'
    wait_for node_is n1 idle
    assert_no_error_logged
}

@test "no kind of job gets a drained card" {
    start_site sycl
    no_kind_of_job_gets_a_drained_card
    assert_equal "$(buses --gres=sycl:max1550:2)" '20 30'
}

@test "under gres=gpu, no kind of job gets a drained card, nor a shard of it" {
    start_site gpu
    no_kind_of_job_gets_a_drained_card
    assert_equal "$(buses --gres=gpu:max1550:2)" '20 30'
    assert_lacks "$(buses --gres=shard:1)" 10
    assert_waits "$(occupy --gres=shard:1 --exclusive)"
}

@test "where GRES gpu has no type, no kind of job gets a drained card" {
    start_site untyped
    no_kind_of_job_gets_a_drained_card
}

a_job_waits_for_the_resume() {
    sycl-gres drain n1:0000:20:00.0 --reason=fan
    local plain request
    plain=$(occupy "--gres=$GRES:3")
    request=$(occupy "--gres=$GRES:3" --sycl=fp64)
    assert_waits "$plain"
    assert_waits "$request"
    run -0 sycl-gres resume n1:1
    assert_equal "$output" 'n1:1 at 0000:20:00.0 is not drained'
    assert_equal "$(seen "$plain")" 'n1 max1550 max1550 max1550'
    scancel "$plain"
    assert_equal "$(seen "$request")" 'n1 max1550 max1550 max1550'
}

@test "a job that needs a drained card waits, and starts when it is resumed" {
    start_site sycl
    a_job_waits_for_the_resume
}

@test "under gres=gpu, a job that needs a drained card waits, and starts when it is resumed" {
    start_site gpu
    a_job_waits_for_the_resume
}

a_running_job_keeps_its_card() {
    local first next
    first=$(occupy "--gres=$GRES:1" --time=10)
    seen "$first"
    sycl-gres drain n1:0 --reason=fan
    assert_equal "$(states)" 'draining free free'
    assert_equal "$(buses "--gres=$GRES:2")" '20 30'
    assert_equal "$(buses --jobid="$first" --overlap)" 10
    next=$(occupy "--gres=$GRES:3" --time=10)
    assert_waits "$next"
    scancel "$first"
    wait_for job_has_ended "$first"
    assert_equal "$(states)" 'drained free free'
    assert_equal "$(buses "--gres=$GRES:2")" '20 30'
    job_is "$next" pending
    assert_no_error_logged
}

@test "a running job keeps its drained card, and the others stay in use" {
    start_site sycl
    a_running_job_keeps_its_card
}

@test "under gres=gpu, a running job keeps its drained card, and the others stay in use" {
    start_site gpu
    a_running_job_keeps_its_card
}

@test "a drain outlasts a reconfigure, and a restart of each daemon" {
    start_site sycl
    sycl-gres drain n1:0 --reason=fan
    cluster_reconfigure
    assert_equal "$(buses --gres=sycl:2)" '20 30'
    daemon_restart slurmctld
    assert_equal "$(buses --gres=sycl:2)" '20 30'
    # A slurmd that stops can lose the order to end a job, which Slurm repeats only after minutes.
    wait_for nothing_is_completing
    daemon_restart n1
    assert_equal "$(buses --gres=sycl:gpu+fp64:2)" '20 30'
}

@test "under unit=tile, a drain takes both tiles of the card" {
    cluster_settings unit=tile
    start_site sycl
    sycl-gres drain n1:1 --reason=fan
    assert_equal "$(states)" 'drained drained free free free free'
    assert_equal "$(buses --gres=sycl:4)" '20 30'
}

@test "the admin's own Comment and a reason stay as they were typed" {
    start_site sycl
    local own='rack 7 {left}, 100% sycl_drain{' reason=$'a} sycl_drain{index=2 reason=%41 "é" $(id) \\ b'
    scontrol update NodeName=n1 "Comment=$own"
    sycl-gres drain n1:0 --reason=first
    sycl-gres drain n1:1 --reason=other
    sycl-gres drain n1:0 "--reason=$reason"
    assert_equal "$(states)" 'drained drained free'
    assert_equal "$(sycl-gres cards --json | jq -r '.cards[0].reason')" "$reason"
    sycl-gres resume n1:1
    sycl-gres resume n1:10:00.0
    assert_equal "$(node_field n1 Comment)" "$own"
}

@test "a drain follows its card to a new index, and the old index does not resume it" {
    start_site sycl
    scontrol update NodeName=n1 'Comment=sycl_drain{index=0 pci=0000:30:00.0 reason=fan}'
    sycl-gres resume n1:0
    assert_equal "$(states)" 'free free drained'
    assert_equal "$(buses --gres=sycl:2)" '10 20'
}

@test "drains that are given at the same time all hold" {
    start_site sycl
    local index commands=()
    for index in 0 1 2; do
        sycl-gres drain "n1:$index" --reason=fan &
        commands+=("$!")
    done
    wait "${commands[@]}"
    assert_equal "$(states)" 'drained drained drained'
}

@test "a command that stalls does not undo the drain of a quicker one" {
    start_site sycl
    LD_PRELOAD=$BUILD_DIR/tests/sim/.libs/slow_update.so sycl-gres drain n1:0 --reason=fan &
    wait_for test -e stalled
    sycl-gres drain n1:1 --reason=fan
    wait $!
    assert_equal "$(states)" 'drained drained free'
}

@test "only those whom Slurm lets change a node may drain or resume a card" {
    open_build_to_all_users
    start_site sycl
    local as_user=(setpriv --reuid=daemon --regid=daemon --clear-groups)
    sycl-gres drain n1:0 --reason=fan
    run -2 "${as_user[@]}" sycl-gres drain n1:1 --reason=mine
    assert_contains "$output" 'Slurm lets only its administrators change node n1'
    run -2 "${as_user[@]}" sycl-gres resume n1:0
    assert_equal "$(states)" 'drained free free'
}

@test "drain names what is wrong with its operand" {
    start_site sycl
    run -2 sycl-gres drain n1:0
    assert_contains "$output" 'drain needs --reason=TEXT'
    run -2 sycl-gres drain n1 --reason=x
    assert_contains "$output" 'is not NODE:CARD'
    run -2 sycl-gres drain n1:first --reason=x
    assert_contains "$output" '"first" is neither a GRES index nor a PCI address'
    run -2 sycl-gres drain n1:3 --reason=x
    assert_contains "$output" 'node n1 has no card 3'
    run -2 sycl-gres drain n1:0000:40:00.0 --reason=x
    assert_contains "$output" 'node n1 has no card 0000:40:00.0'
    run -2 sycl-gres drain n2:0 --reason=x
    assert_contains "$output" 'there is no node n2'
    run -2 sycl-gres drain n1:0 "--reason=$(printf '%0256d' 0)"
    assert_contains "$output" 'at most 255 bytes'
    assert_equal "$(node_field n1 Comment)" ''
}

@test "drain refuses where slurmctld has no wrapper, though slurm.conf now names it" {
    cluster_without select
    start_site sycl
    cluster_without
    write_configuration
    run -2 sycl-gres drain n1:0 --reason=fan
    assert_contains "$output" 'no select wrapper'
    assert_equal "$(node_field n1 Comment)" ''
}

@test "drain refuses under gres=none" {
    cluster_settings gres=none
    start_site sycl
    run -2 sycl-gres drain n1:0 --reason=fan
    assert_contains "$output" 'drain the node'
}

@test "cards lists each card with its job, and nodes counts a drained one" {
    cluster_node mixed1 mixed
    start_site sycl
    local id
    id=$(occupy --gres=sycl:b580)
    seen "$id"
    sycl-gres drain n1:2 --reason='loud fan'
    run -0 sycl-gres cards
    assert_equal "$(tr -s ' ' <<<"$output")" "NODE INDEX ADDRESS MODEL STATE JOB USER REASON
mixed1 0 0000:03:00.0 a770 free - - -
mixed1 1 0000:83:00.0 b580 busy $id root -
n1 0 0000:10:00.0 max1550 free - - -
n1 1 0000:20:00.0 max1550 free - - -
n1 2 0000:30:00.0 max1550 drained - - loud fan"
    assert_equal "$(sycl-gres cards 'fp64;mem<20G' --json | jq -c '[.cards[] | .node, .index]')" '["mixed1",1]'
    run -1 sycl-gres cards 'mem>=1000G'
    assert_equal "$(sycl-gres nodes max1550 --json | jq -c '.classes[] | [.free, .busy, .drained]')" '[2,0,1]'
}

@test "a card that is drained while its node is powered down stays out when that wakes" {
    cluster_cloud_node cloud max
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_start
    if ! slurm_at_least 23.02; then
        cluster_conf PrivateData=cloud
        cluster_reconfigure
    fi
    sycl-gres drain cloud:0 --reason=fan
    assert_equal "$(buses --immediate=100 --gres=sycl:1)" 9a
    scontrol update NodeName=cloud State=POWER_DOWN
    wait_for node_is cloud powered_down
    assert_equal "$(buses --immediate=100 --gres=sycl:gpu+fp64:1)" 9a
}
