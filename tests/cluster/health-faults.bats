#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Cards, drivers and daemons fail at random under a stream of jobs. SEED chooses the faults and the
# jobs, and ROUNDS multiplies their number. Their timing is the machine's.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/cluster_per_test
load shares
load health

FAULTS=20
declare -gA BUSES=([max]='18 42 9a ca' [mixed]='03 83')

# pick WORD...: sets picked.
pick() {
    local words=("$@")
    picked=${words[RANDOM % $#]}
}

# Like a real program, the job fails without its cards.
write_job() {
    cat >task <<END
#!/bin/bash
$(declare -p BUSES | sed 's/^declare -[A-Za-z]*/declare -A/')
END
    cat >>task <<'END'
read -ra buses <<<"${BUSES[$SLURMD_NODENAME]}"
indices=${SLURM_STEP_SYCL:-${SLURM_STEP_GPUS:-${SLURM_JOB_SYCL:-$SLURM_JOB_GPUS}}}
granted=$(for index in ${indices//,/ }; do echo "${buses[index]}"; done | sort | xargs)
sleep 0.3
seen=$(ze-witness | cut -d' ' -f4 | cut -c6-7 | sort -u | xargs)
for bus in $seen; do
    [[ $granted == *$bus* ]] || echo "wrong: $SLURMD_NODENAME granted $granted and showed $seen"
done
for bus in $granted; do
    [[ $seen == *$bus* ]] || { echo "$SLURMD_NODENAME: lost the card at 0000:$bus:00.0" && exit 1; }
done
echo "ran on $SLURMD_NODENAME $seen"
END
    chmod +x task
}

submit_job() {
    local request count script terms=()
    pick any any fp64 && request=$picked
    pick 1 1 2 && count=$picked
    # While a daemon is away, srun fails or waits for minutes, with or without the plugins.
    pick ./task 'until srun --immediate=5 ./task; do sleep 1; done' && script=$picked
    [[ $request == any ]] || terms=("--sycl=$request")
    sbatch "--gres=$GRES:$count" "${terms[@]}" --quiet "--job-name=${script%% *}" \
        "--output=$request.%j.out" --open-mode=append --wrap "echo run; $script"
    submitted=$((submitted + 1))
}

# has_left NODE JOB: each of its steps there has a socket.
has_left() {
    ! compgen -G "$CLUSTER/spool/$1/$1_$2.*" >/dev/null
}

# mend_after_jobs NODE: a job that has failed is requeued only if its card is still dead when it ends.
mend_after_jobs() {
    local job
    for job in $(squeue --noheader --states=running "--nodelist=$1" --name=./task --format=%i); do
        wait_for has_left "$1" "$job"
    done
    mend_card "$1" "${dead[$1]}"
}

# At most one card of a node is dead at a time.
toggle_card() {
    local node=$1
    if [[ ${dead[$node]:-} ]]; then
        echo "$node: card ${dead[$node]} is back"
        mend_after_jobs "$node"
        dead[$node]=
        ! has_report "$node" incomplete || restart_slurmd "$node" TERM
        return
    fi
    # shellcheck disable=SC2086
    pick ${BUSES[$node]}
    local bus=$picked
    deaths[$node:$bus]=$((${deaths[$node:$bus]:-0} + 1))
    dead[$node]=$bus
    # Slurm itself does not start without a file that gres.conf names.
    pick wedge "$([[ $GRES == sycl ]] && echo unplug || echo wedge)"
    echo "$node: $picked $bus"
    "${picked}_card" "$node" "$bus"
}

restart_slurmd() {
    echo "$1: slurmd gets $2"
    daemon_stop "$1" "$2" && daemon_restart "$1"
}

toggle_driver() {
    if grep -q ^fault "$CLUSTER/nodes/$1.node"; then
        echo "$1: OpenCL is back"
        mend_drivers "$1"
    else
        pick crash error rubbish
        echo "$1: OpenCL has the fault $picked"
        break_driver "$1" opencl "$picked"
    fi
}

# one_fault NUMBER: the kinds take turns, so that every seed has them all.
one_fault() {
    local kinds=(card card slurmd card driver card slurmctld) node
    pick max mixed && node=$picked
    case ${kinds[$1 % ${#kinds[@]}]} in
    card) toggle_card "$node" ;;
    driver) toggle_driver "$node" ;;
    slurmd) restart_slurmd "$node" KILL ;;
    # Killed outright, Slurm forgets the jobs and the drains of its last seconds.
    slurmctld) echo 'slurmctld restarts' && daemon_restart slurmctld ;;
    esac
}

hurry_requeued_jobs() {
    local job restarts
    while read -r job restarts; do
        if ((restarts > ${hurried[$job]:-0})) && hurry "$job"; then
            hurried[$job]=$restarts
        fi
    done < <(squeue --noheader --states=pending --Format=JobID,RestartCnt)
}

# A daemon that stops can lose a job's launch. Slurm requeues such a job after 20 seconds, but only
# when its node next registers, which may be half an hour later.
requeue_unlaunched_jobs() {
    local job node start
    while read -r job node start; do
        if is_later_than $((start + 20)) && has_left "$node" "$job" && job_is "$job" running; then
            echo "# Slurm lost the launch of job $job" >&3
            scontrol requeue "$job"
        fi
    done < <(SLURM_TIME_FORMAT=%s squeue --noheader --states=running --format='%i %N %S')
}

check_nodes() {
    health_check max >>checks 2>&1 || true
    health_check mixed >>checks 2>&1 || true
}

# An admin resumes the cards that have failed too often.
all_jobs_have_ended() {
    local node bus
    for node in max mixed; do
        for bus in $(drained_cards $node); do
            [[ $bus != *! ]] || sycl-gres resume "$node:0000:${bus%!}:00.0"
        done
        if node_is $node drain || ! has_drained_cards $node ''; then
            check_nodes
        fi
    done
    requeue_unlaunched_jobs
    hurry_requeued_jobs
    queue_is_empty || { sleep 0.5 && false; }
}

# Prints "NODE:BUS" for each run of a job that met a dead card. A run's own lines follow "run".
meetings() {
    awk 'FNR == 1 || $0 == "run" { run++ }
        match($0, /(max|mixed): (lost the card|the driver has dropped|cannot open).* at 0000:../) {
            text = substr($0, RSTART, RLENGTH); split(text, words, ":")
            card = words[1] ":" substr(text, length(text) - 1)
            if (!seen[run, card]++) print card
        }' ./*.out
}

survives_faults() {
    local -A dead=() deaths=() hurried=()
    local submitted=0 picked number node count card
    health_site "$1"
    cluster_settings "gres=$GRES" probe_timeout=3
    cluster_conf "$PROMPT_BACKFILL,nohold_on_prolog_fail"
    health_node max max4
    health_node mixed mixed
    cluster_start
    write_job
    RANDOM=${SEED:-1}
    echo "SEED=${SEED:-1}"

    for number in $(seq $((FAULTS * ${ROUNDS:-1}))); do
        submit_job && submit_job && submit_job
        one_fault "$number"
        # Jobs meet a fault before the health check does, or the other way round.
        pick check wait
        [[ $picked == wait ]] || check_nodes
        sleep 0.7
        hurry_requeued_jobs
    done
    for node in max mixed; do
        [[ -z ${dead[$node]:-} ]] || mend_after_jobs $node
        mend_drivers $node
        ! has_report $node incomplete || restart_slurmd $node TERM
    done
    # If a slurmd has lost the order to end a job, Slurm takes up to two minutes to repeat it.
    WAIT_SECONDS=180 wait_for all_jobs_have_ended || { squeue --long && sinfo -R && false; }

    assert_equal "$(squeue --noheader --states=all --Format=State | sort | uniq -c | xargs)" "$submitted COMPLETED"
    assert_equal "$(grep -L '^ran on' ./*.out)" ''
    assert_equal "$(grep ^wrong ./*.out)" ''
    assert_equal "$(grep 'ran on mixed 03' fp64.*.out)" ''
    meetings >met
    echo "# ${#deaths[@]} cards died, and $(wc -l <met) of $submitted jobs met one" >&3
    while read -r count card; do
        ((count <= ${deaths[$card]:-0})) || assert_equal "$count jobs on $card" "${deaths[$card]:-0} at most"
    done < <(sort met | uniq -c)
    # A driver that has failed behind slurmd's back may drain an idle node.
    assert_equal "$(daemon_log slurmctld | grep 'reason set to' | grep -v 'the opencl probe failed')" ''
}

@test "gres=sycl: no job is lost or gets a wrong card, no dead card gets two, and no node drains for one" {
    survives_faults sycl
}

@test "gres=gpu: no job is lost or gets a wrong card, no dead card gets two, and no node drains for one" {
    survives_faults gpu
}

@test "a plain job that comes before a busy node has registered again gets its card, and leaks none" {
    health_site sycl
    health_node max max
    cluster_start
    hold max sycl:1
    job=$(hold max sycl:1)
    daemon_restart slurmctld
    # The end of a job tells Slurm that the node responds.
    scancel "$job"
    run -0 batch --no-requeue --gres=sycl:1 ze-witness
    assert_equal "${#lines[@]}" 2
    cluster_clear
    assert_equal "$(seen_by ze-witness --immediate=30 --gres=sycl:2)" 3a.0+3a.1+9a.0+9a.1
}
