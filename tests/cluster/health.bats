#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A failed card leaves service by itself, under gres=sycl and gres=gpu, and nothing else does.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/cluster_per_test
load shares
load health

# start sycl|gpu: one node, n1, with the cards 3a and 9a.
start() {
    health_site "$1"
    health_node n1 max
    cluster_start
}

# submit OPTION... SCRIPT: prints the id. The output of all its runs is in ID.out.
submit() {
    sbatch --parsable --output=%j.out --open-mode=append "${@:1:$#-1}" --wrap "${!#}"
}

card_of_a_job() {
    seen_by ze-witness "--gres=$GRES:1" "$@" | cut -c1-2
}

## The health check

lost_card() {
    start "$1"
    scontrol update NodeName=n1 Comment='rack 4'
    unplug_card n1 3a
    run -1 in_node n1 sycl-gres check
    assert_contains "$output" 'fault: the card at 0000:3a:00.0 is no longer on the PCI bus'
    assert_equal "$(drained_cards n1)" ''

    run -1 health_check n1 --json
    assert_contains "$output" 'drained card n1:0'
    assert_contains "$output" '"index": 0'
    assert_equal "$(drained_cards n1)" 3a
    assert_equal "$(card_of_a_job) $(card_of_a_job)" '9a 9a'

    mend_card n1 3a
    run -0 health_check n1
    assert_equal "$(node_field n1 Comment)" 'rack 4'
    assert_equal "$(seen_by ze-witness "--gres=$GRES:2")" 3a.0+3a.1+9a.0+9a.1
    assert_never_drained
}

@test "gres=sycl: a lost card is named, drained alone, and resumed when it is back" {
    lost_card sycl
}

@test "gres=gpu: a lost card is named, drained alone, and resumed when it is back" {
    lost_card gpu
}

back_after_restart() {
    start "$1"
    wedge_card n1 3a
    run -1 health_check n1
    assert_contains "$output" 'fault: the card at 0000:3a:00.0 has failed: No such device or address'
    scontrol reconfigure
    wait_for has_report n1 units:x+0
    assert_equal "$(card_of_a_job)" 9a

    mend_card n1 3a
    run -1 health_check n1
    assert_contains "$output" $'it has lost unit 0 at 0000:3a:00.0, which works\n  fix: restart slurmd'
    assert_equal "$(drained_cards n1)" 3a
    report_again n1
    run -0 health_check n1
    assert_equal "$(drained_cards n1)" ''
    assert_never_drained
}

@test "gres=sycl: a card that slurmd has lost stays drained until slurmd has it again" {
    back_after_restart sycl
}

@test "gres=gpu: a card that slurmd has lost stays drained until slurmd has it again" {
    back_after_restart gpu
}

@test "an admin's drain of a card is neither replaced nor undone" {
    start sycl
    sycl-gres drain n1:0 --reason='new fan'
    before=$(node_field n1 Comment)
    wedge_card n1 3a
    run -1 health_check n1
    mend_card n1 3a
    run -0 health_check n1
    assert_equal "$(node_field n1 Comment)" "$before"
}

# fail_and_mend TIMES: the card 3a, with two checks in each state.
fail_and_mend() {
    for _ in $(seq "$1"); do
        wedge_card n1 3a
        run -1 health_check n1
        run -1 health_check n1
        mend_card n1 3a
        run -0 health_check n1
    done
}

@test "a card that has failed three times in a day stays out until someone resumes it" {
    start sycl
    fail_and_mend 2
    assert_equal "$(drained_cards n1)" ''
    # Those two happened yesterday.
    awk '$2 > 0 { $2 -= 86400; $3 -= 86400 } 1' "$CLUSTER/spool/n1/sycl_health" >older
    mv older "$CLUSTER/spool/n1/sycl_health"
    fail_and_mend 2
    assert_equal "$(drained_cards n1)" ''

    daemon_restart n1
    fail_and_mend 1
    assert_equal "$(drained_cards n1)" '3a!'
    assert_contains "$(sycl-gres cards)" 'failed 3 times in a day: the card at 0000:3a:00.0 has failed'
    sycl-gres resume n1:0
    run -0 health_check n1
    assert_equal "$(drained_cards n1)" ''
}

@test "a rise in fatal errors drains a card, and no error that a program can cause does" {
    local ras=drm/card72/gt/gt1/error_counter counter
    start sycl
    kernel_file n1 3a aer_dev_fatal 'DLP 2\nTOTAL_ERR_FATAL 2\n'
    kernel_file n1 9a $ras/soc_fatal_hbm_ss0_0 '1\n'
    run -0 health_check n1

    for counter in engine_reset eu_attention correctable_l3_sng driver_engine_other gsc_nonfatal_mia_int; do
        kernel_file n1 9a "$ras/$counter" '7\n'
    done
    kernel_file n1 3a aer_dev_nonfatal 'TOTAL_ERR_NONFATAL 7\n'
    kernel_file n1 3a aer_dev_correctable 'TOTAL_ERR_COR 7\n'
    run -0 health_check n1

    kernel_file n1 3a aer_dev_fatal 'DLP 3\nTOTAL_ERR_FATAL 3\n'
    run -1 in_node n1 sycl-gres check
    run -1 health_check n1
    assert_contains "$output" 'fault: the card at 0000:3a:00.0 has had a fatal error: PCIe'
    assert_equal "$(drained_cards n1)" 3a

    kernel_file n1 9a $ras/fatal_l3_double '1\n'
    run -1 health_check n1
    assert_contains "$output" 'fault: the card at 0000:9a:00.0 has had a fatal error: RAS'
    assert_equal "$(drained_cards n1)" 9a

    # As after a boot.
    rm -r "$CLUSTER"/nodes/n1/pci/*
    run -0 health_check n1
    assert_equal "$(drained_cards n1)" ''
    assert_never_drained
}

@test "a damaged history costs only the history" {
    start sycl
    printf '0000:3a:00.0 x\n\n\377 1\n0000:9a:00.0 1 2 99999999999999999999999' >"$CLUSTER/spool/n1/sycl_health"
    fail_and_mend 1
    assert_equal "$(drained_cards n1)" ''
}

@test "under unit=tile a failed card takes both of its tiles out" {
    cluster_settings unit=tile
    start sycl
    wedge_card n1 3a
    run -1 health_check n1
    assert_equal "$(grep -c ^fault <<<"$output") $(drained_cards n1)" '1 3a'
    assert_equal "$(seen_by ze-witness --gres=sycl:2)" 9a.0+9a.1
    mend_card n1 3a
    run -0 health_check n1
    assert_equal "$(drained_cards n1)" ''
}

@test "a card whose file no user can open is drained alone" {
    start sycl
    chmod 600 "$(render_node_of n1 9a)"
    run -1 health_check n1
    run -1 health_check n1
    assert_equal "$(drained_cards n1)" 9a
    chmod 666 "$(render_node_of n1 9a)"
    run -0 health_check n1
    assert_equal "$(drained_cards n1)" ''
    assert_never_drained
}

@test "a card that comes back under another render node is drained until slurmd knows that" {
    start sycl
    dri=$CLUSTER/nodes/n1/dev/dri
    mv "$dri/renderD200" "$dri/renderD202"
    ln -sf ../renderD202 "$dri/by-path/pci-0000:3a:00.0-render"
    change_node n1 s/render=200/render=202/
    run -1 health_check n1
    run -1 health_check n1
    assert_contains "$output" 'is now /dev/dri/renderD202, but slurmd knows it as /dev/dri/renderD200'
    assert_equal "$(drained_cards n1)" 3a
    daemon_restart n1
    wait_for health_check n1
    assert_equal "$(seen_by ze-witness --gres=sycl:2)" 3a.0+3a.1+9a.0+9a.1
}

@test "where no card has an address, a lost one drains the idle node" {
    printf 'a770 pci=0000:%s:00.0 no_pci opaque_uuid\n' 03 43 >nameless.node
    cluster_node n1 ./nameless.node
    cluster_start
    run on_node n1 sycl-gres check --drain
    assert_lacks "$output" fault:
    hide_card n1 43
    run -1 on_node n1 sycl-gres check --drain
    assert_contains "$(node_field n1 Reason)" "the drivers show 1 of the node's 2 units"
}

@test "gres=none: a dead card drains the node, since each job has all cards" {
    health_site none
    cluster_settings gres=none
    health_node n1 max
    cluster_start
    wedge_card n1 3a
    job=$(submit true)
    wait_for is_requeued "$job"
    run -1 health_check n1
    assert_contains "$(node_field n1 Reason)" 'sycl-gres: the driver has dropped the granted max1550 at 0000:3a:00.0'
    mend_card n1 3a
    run -0 health_check n1
    wait_for node_is n1 idle
}

@test "without the wrapper the node is drained for a card, and stays so after the third time" {
    cluster_without select
    start sycl
    wedge_card n1 3a
    run -1 health_check n1
    assert_contains "$(node_field n1 Reason)" 'sycl-gres: the card at 0000:3a:00.0 has failed'
    assert_equal "$(drained_cards n1)" ''
    mend_card n1 3a
    run -0 health_check n1
    wait_for node_is n1 idle

    fail_and_mend 2
    node_is n1 drain
    assert_contains "$(node_field n1 Reason)" 'failed 3 times in a day'
}

## What drains nothing

less_memory() {
    start "$1"
    change_node n1 '/^max1550/s/$/ memory=65535/'
    run -1 health_check n1
    assert_contains "$output" $'setup: slurmd\'s report is out of date: a driver, a card or a setting has changed\n  fix: restart slurmd'
    report_again n1
    run -0 health_check n1
    assert_equal "$(seen_by ze-witness "--gres=$GRES:2" --sycl=fp64)" 3a.0+3a.1+9a.0+9a.1
    assert_equal "$(drained_cards n1)" ''
    assert_never_drained
}

@test "gres=sycl: a driver that reports 1 MiB less drains nothing" {
    less_memory sycl
}

@test "gres=gpu: a driver that reports 1 MiB less drains nothing" {
    less_memory gpu
}

typo_after_failed_probe() {
    start "$1"
    break_driver n1 opencl crash
    report_again n1
    job=$(hold n1 "$GRES:1")
    for request in fp46 backend=opencl; do
        run ! srun --jobid "$job" "--gres=$GRES:1" "--sycl=$request" echo started
        assert_lacks "$output" started
    done
    job_is "$job" running
    cluster_clear
    run -1 health_check n1
    assert_contains "$output" 'setup: the opencl probe failed'

    mend_drivers n1
    run -1 health_check n1
    assert_contains "$output" "setup: slurmd's report is out of date: it could not find all devices"
    assert_equal "$(drained_cards n1)" ''
    assert_never_drained
}

@test "gres=sycl: after a failed probe at slurmd's start, a wrong request fails only its step" {
    typo_after_failed_probe sycl
}

@test "gres=gpu: after a failed probe at slurmd's start, a wrong request fails only its step" {
    typo_after_failed_probe gpu
}

busy_node() {
    start "$1"
    hold n1 "$GRES:2"
    break_driver n1 level_zero hang
    break_driver n1 opencl crash
    run -1 health_check n1 --set probe_timeout=1
    run -1 health_check n1 --set probe_timeout=1
    assert_contains "$output" 'setup: the level_zero probe failed'
    assert_lacks "$output" fault:

    # A driver skips a card whose memory a job has filled.
    mend_drivers n1
    hide_card n1 3a
    run -1 health_check n1
    assert_lacks "$output" fault:
    assert_equal "$(drained_cards n1)" ''

    # The node stays busy, with a job on the other card.
    cluster_clear
    buses=(3a 9a)
    free=${buses[1 - $(gres_index_of "$(hold n1 "$GRES:1")")]}
    mend_card n1 3a
    hide_card n1 "$free"
    run -1 health_check n1
    assert_contains "$output" "fault: the card at 0000:$free:00.0 has no working driver"
    assert_equal "$(drained_cards n1)" "$free"
    assert_never_drained
}

@test "gres=sycl: a slow or failed probe on a busy node drains nothing" {
    busy_node sycl
}

@test "gres=gpu: a slow or failed probe on a busy node drains nothing" {
    busy_node gpu
}

idle_for_a_second() {
    is_later_than "$(date -d "$(node_field n1 LastBusyTime)" +%s)"
}

@test "a driver that fails twice on an idle node drains it, but only until slurmd knows" {
    start sycl
    wait_for idle_for_a_second
    break_driver n1 level_zero crash
    run -1 health_check n1
    assert_never_drained
    run -1 health_check n1
    assert_contains "$(node_field n1 Reason)" 'sycl-gres: the level_zero probe failed'
    report_again n1
    run -1 health_check n1
    wait_for node_is n1 idle
    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR --gres=sycl:1)" opencl:gpu
}

@test "a driver that fails when slurmd starts drains nothing, though the health check runs first" {
    write_program "$CLUSTER/etc/health-check" \
        'cluster_use "$CLUSTER"; on_node n1 sycl-gres check --drain >>"$CLUSTER/checks"'
    cluster_conf "HealthCheckProgram=$CLUSTER/etc/health-check" HealthCheckInterval=3600
    start sycl
    wait_for idle_for_a_second
    break_driver n1 opencl crash
    report_again n1
    wait_for grep -q 'the opencl probe failed' "$CLUSTER/checks"
    assert_never_drained
}

@test "gres=gpu: a card for which only the jobs have a driver is not drained" {
    health_site gpu
    cluster_settings gres=gpu probe_timeout=2
    health_node n1 max
    hide_card n1 3a
    hide_card n1 9a
    cluster_start
    run -1 health_check n1
    assert_lacks "$output" fault:
    run ! srun --gpus=1 false
    assert_equal "$(drained_cards n1)" ''
}

@test "no task drains a sound card, whatever it does to itself" {
    start sycl
    run ! bash -c 'ulimit -n 14 && exec srun --propagate=NOFILE --gres=sycl:2 false'
    run ! srun --gres=sycl:2 sh -c 'echo "sycl: error: the driver has dropped the granted card"; exit 1'
    run ! srun --gres=sycl:1 sh -c 'rm /dev/dri/renderD*; exit 1'
    # Its private /dev/dri lacks the other card.
    run -1 srun --gres=sycl:1 sycl-gres check --drain
    assert_lacks "$output" fault:
    job=$(submit --gres=sycl:2 'exit 1')
    wait_for job_is "$job" failed
    assert_equal "$(job_field "$job" Restarts) $(drained_cards n1)" '0 '
    assert_never_drained
}

## Jobs that meet a dead card

tasks_in_state() {
    (($(squeue --noheader --array --states="$1" | wc -l) == $2))
}

# The other card is held, so that the first task meets the dead one.
array_meets_dead_card() {
    start "$1"
    holder=$(hold n1 "$GRES:1")
    buses=(3a 9a)
    good=${buses[$(gres_index_of "$holder")]} dead=${buses[1 - $(gres_index_of "$holder")]}
    wedge_card n1 "$dead"
    array=$(submit --array=1-6 "--gres=$GRES:1" ze-witness)
    wait_for has_drained_cards n1 "$dead"
    scancel "$holder"
    wait_for tasks_in_state completed 5
    wait_for is_requeued "${array}_1"
    hurry "${array}_1"
    wait_for tasks_in_state completed 6

    assert_equal "$(cat ./*.out | grep -c "sycl: error: n1: the driver has dropped the granted max1550 at 0000:$dead:00.0")" 1
    assert_equal "$(cat ./*.out | grep -c " gpu 0000:$good:00.0 0 ")" 6
    assert_never_drained
}

@test "gres=sycl: one task of an array meets a dead card and is requeued, and all run on the other" {
    array_meets_dead_card sycl
}

@test "gres=gpu: one task of an array meets a dead card and is requeued, and all run on the other" {
    array_meets_dead_card gpu
}

srun_meets_dead_card() {
    start "$1"
    wedge_card n1 9a
    run -1 srun "--gres=$GRES:2" -n4 echo started
    assert_lacks "$output" started
    # The drain comes before the job gives its cards back.
    assert_equal "$(drained_cards n1)" 9a
    assert_equal "$(card_of_a_job)" 3a
    assert_never_drained
}

@test "gres=sycl: an srun that meets a dead card fails, and the next gets a good one" {
    srun_meets_dead_card sycl
}

@test "gres=gpu: an srun that meets a dead card fails, and the next gets a good one" {
    srun_meets_dead_card gpu
}

step_meets_dead_card() {
    start "$1"
    job=$(submit "--gres=$GRES:2" 'touch started; until [ -e go ]; do sleep 0.1; done; srun ze-witness; true')
    wait_for test -e started
    wedge_card n1 3a
    touch go
    wait_for is_requeued "$job"
    assert_equal "$(drained_cards n1)" 3a
    mend_card n1 3a
    run -0 health_check n1
    hurry "$job"
    wait_for job_is "$job" completed
    assert_equal "$(grep ' gpu ' "$job.out" | by_rank)" 3a.0+3a.1+9a.0+9a.1
}

@test "gres=sycl: a batch job whose step meets a dead card is requeued" {
    step_meets_dead_card sycl
}

@test "gres=gpu: a batch job whose step meets a dead card is requeued" {
    step_meets_dead_card gpu
}

card_and_file_vanish() {
    local jobs=() job
    start "$1"
    unplug_card n1 3a
    for _ in 1 2 3; do
        jobs+=("$(submit "--gres=$GRES:2" ze-witness)")
    done
    wait_for is_requeued "${jobs[0]}"
    assert_equal "$(card_of_a_job --nice=-100)" 9a
    assert_equal "$(squeue --noheader --states=all --jobs "${jobs[0]},${jobs[1]},${jobs[2]}" --sort=i --Format=State,RestartCnt | xargs)" \
        'PENDING 1 PENDING 0 PENDING 0'

    mend_card n1 3a
    run -0 health_check n1
    hurry "${jobs[0]}"
    for job in "${jobs[@]}"; do
        wait_for job_is "$job" completed
    done
    assert_never_drained
}

@test "gres=sycl: when a card and its file vanish, jobs that need all cards wait for it" {
    card_and_file_vanish sycl
}

@test "gres=gpu: when a card and its file vanish, jobs that need all cards wait for it" {
    card_and_file_vanish gpu
}

excluded_dead_card() {
    start "$1"
    wedge_card n1 3a
    cluster_settings "gres=$GRES" exclude=n1@pci=0000:3a:00.0
    cluster_reconfigure
    wait_for has_report n1 units:x+0
    for _ in 1 2 3; do
        assert_equal "$(card_of_a_job)" 9a
    done
    run -0 health_check n1
    assert_never_drained
}

@test "gres=sycl: no plain job gets a dead card that the settings exclude" {
    excluded_dead_card sycl
}

@test "gres=gpu: no plain job gets a dead card that the settings exclude" {
    excluded_dead_card gpu
}

@test "steps that meet dead cards at the same time lose no drain, and count one failure each" {
    local pids=() pid
    health_site sycl
    health_node n1 max4
    cluster_start
    for bus in 18 42 9a ca; do
        wedge_card n1 $bus
    done
    submit --array=1-4 --gres=sycl:1 true
    for _ in 1 2; do
        health_check n1 >/dev/null 2>&1 &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" || true
    done
    wait_for tasks_in_state pending 4
    assert_equal "$(drained_cards n1)" '18 42 9a ca'
    assert_equal "$(awk '$2 > 0 && $3 == 0' "$CLUSTER/spool/n1/sycl_health" | wc -l)" 4
}

@test "a job that is cancelled, or that forbids it, is not requeued, but its dead card is drained" {
    start sycl
    job=$(submit --gres=sycl:2 'touch started; sleep 600')
    wait_for test -e started
    wedge_card n1 3a
    scancel "$job"
    wait_for has_drained_cards n1 3a
    wait_for queue_is_empty
    job_is "$job" cancelled

    wedge_card n1 9a
    job=$(submit --no-requeue --gres=sycl:1 true)
    wait_for job_is "$job" failed
    assert_equal "$(drained_cards n1)" '3a 9a'
}

@test "a job whose card dies while the controller is away is requeued when that is back" {
    start sycl
    job=$(submit --gres=sycl:2 'touch started; until [ -e go ]; do sleep 0.1; done; touch ended; exit 1')
    wait_for test -e started
    daemon_stop slurmctld
    wedge_card n1 3a
    touch go
    wait_for test -e ended
    daemon_restart slurmctld
    wait_for is_requeued "$job"
    assert_equal "$(drained_cards n1)" 3a
    assert_never_drained
}

@test "without the wrapper the first job that meets a dead card drains the node, and none is lost" {
    cluster_without select
    start sycl
    wedge_card n1 3a
    array=$(submit --array=1-6 --gres=sycl:2 true)
    wait_for is_requeued "${array}_1"
    assert_contains "$(node_field n1 Reason)" 'sycl-gres: the driver has dropped the granted max1550 at 0000:3a:00.0'
    tasks_in_state pending 6
}

@test "gres=gpu: a plain job finds that an NVIDIA card has fallen off the bus" {
    health_site gpu
    cluster_gres_conf 'Name=gpu File=/dev/nvidia[0-1]'
    cluster_node n1 h200 Gres=gpu:2
    mkdir "$CLUSTER"/nodes/n1/{dev,pci}
    while read -r minor bus stand_in; do
        gpu=$CLUSTER/nodes/n1.node.root/proc/driver/nvidia/gpus/0000:$bus:00.0
        mkdir -p "$gpu"
        echo "Device Minor: $minor" >"$gpu/information"
        mknod -m 666 "$CLUSTER/nodes/n1/dev/nvidia$minor" c 1 "$stand_in"
    done <<<$'0 19 7\n1 9b 5'
    # The second is a virtual function, whose vendor and device read as all ones.
    kernel_file n1 19 config '\xff\xff\xff\xff\xff\xff\xff\xff'
    kernel_file n1 9b config '\xff\xff\xff\xff\x06\x00\x10\x00'
    cluster_start
    job=$(submit --gpus=2 'echo started')
    wait_for is_requeued "$job"
    assert_contains "$(<"$job.out")" 'at 0000:19:00.0: /dev/nvidia0: it has fallen off the PCI bus'
    assert_equal "$(drained_cards n1)" 19
    run -1 health_check n1
    assert_equal "$(drained_cards n1)" 19
}
