#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres nodes and explain, on a mixed cluster with accounting.

load ../harness/bats
load ../harness/accounting

setup_file() {
    require_accounting
    cluster_init
    cluster_node max1 max Weight=10
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_node arc1 arc
    cluster_node trio families
    cluster_conf 'PartitionName=main Nodes=max1,mixed[1-2],arc1 Default=YES' \
        'PartitionName=arc Nodes=arc1' 'PartitionName=trio Nodes=trio' \
        "$PROMPT_BACKFILL,sched_interval=1"
    cluster_start_with_accounting gres/sycl,gres/sycl:a770,gres/sycl:b580,gres/sycl:max1550
}

teardown_file() {
    cluster_stop
}

teardown() {
    cluster_clear
    ! node_is mixed2 drain || scontrol update NodeName=mixed2 State=resume
    ! node_is mixed1 reserved || scontrol delete Reservation=ours
    wait_for node_is mixed2 idle
}

submit() {
    sbatch --parsable --output=/dev/null --time=10 "$@" --wrap 'exec sleep 600'
}

# start OPTION...: submits a job, waits until it runs, and prints its id.
start() {
    local id
    id=$(submit "$@") && wait_for job_is "$id" running && echo "$id"
}

waits_for() {
    [[ $(squeue --noheader --jobs="$1" --format=%r) == "$2" ]]
}

has_start_time() {
    [[ $(job_field "$1" StartTime) == [0-9]* ]]
}

# explain ARGUMENT...: with single spaces.
explain() {
    local text
    text=$(sycl-gres explain "$@") && tr -s ' ' <<<"$text"
}

# explained FILTER ARGUMENT...
explained() {
    sycl-gres explain --json "${@:2}" | jq -c "$1"
}

@test "nodes lists the device classes, or those that meet a request" {
    run -0 --separate-stderr sycl-gres nodes
    assert_equal "$(tr -s ' ' <<<"$output" | cut -d' ' -f1-3,5-)" "\
GRES TYPE BACKEND MEMORY FP64 UNITS FREE BUSY DRAINED NODES
a770 gpu level_zero 15.1GiB no 5 5 0 0 arc1,mixed[1-2],trio
b580 gpu level_zero 11.9GiB yes 3 3 0 0 mixed[1-2],trio
max1550 gpu level_zero 2 x 63.9GiB yes 3 3 0 0 max1,trio"
    assert_equal "$stderr" ''
    run -0 sycl-gres nodes 'mem>=100G;hierarchy=composite' --json
    assert_equal "$(jq -c '.classes[] | [.gres_type, .node_count, .device.is_tile]' <<<"$output")" \
        '["max1550",2,false]'
    run -1 sycl-gres nodes vendor=amd
    assert_contains "$output" 'has vendor=intel'
    run -1 sycl-gres nodes 'fp64;subgroup=8'
    assert_contains "$output" 'no device meets both "fp64" and "subgroup=8"'
}

@test "explain shows what each term leaves, and the closest misses" {
    run -0 explain 'type=gpu;aspect=fp64;mem>=48GB' -n 2
    assert_contains "$output" "\
the cluster 11 5
partition main 8 4
type=gpu 8 4
aspect=fp64 4 3
mem>=48GB 2 1
2 on one node 2 1

CLOSEST MISSES UNITS FAILS BECAUSE IT NODES
b580 2 mem>=48GB has mem=11.9GiB mixed[1-2]
a770 4 aspect=fp64 lacks fp64 arc1,mixed[1-2]
 mem>=48GB has mem=15.1GiB"
    assert_contains "$output" $'SUITABLE NODES COUNT NODES\nfree 1 max1'
}

@test "explain refuses what sbatch refuses, in the same words" {
    run -1 --separate-stderr sycl-gres explain fp64 -p arc --json
    assert_equal "$(jq -c '[.stages[-1].units, .misses[0].fails[0].actual]' <<<"$output")" \
        '[0,"lacks fp64"]'
    assert_equal "$stderr" "sycl-gres: $(jq -r .refusal <<<"$output")"

    refusal=$(explained .refusal fp64 -n 3 | jq -r .)
    assert_contains "$refusal" 'no node has 3 matching units'
    run -1 submit --gres=sycl:fp64:3
    assert_contains "$output" 'no node has 3 matching units'
}

@test "explain takes a count and the value of --gres as they are pasted" {
    for pasted in fp64:2 sycl:fp64:2 --gres=sycl:fp64:2 gres/sycl:fp64:2 gres:sycl:fp64:2; do
        assert_equal "$pasted $(explained '[.request, .count, .nodes.free]' "$pasted")" "$pasted [\"fp64\",2,\"max1\"]"
    done
    assert_equal "$(explained '[.request, .count]' sycl:2)" '["",2]'
    assert_equal "$(explained '[.request, .count]' gpu:2)" '["gpu",2]'
    assert_equal "$(explained '[.request, .count]' tiles=2)" '["tiles=2",1]'
    assert_equal "$(explained '[.request, .count]' --gres=gpu:max1550:2)" '["max1550",2]'
    assert_equal "$(explained '[.request, .nodes.free]' sycl:max1550,b580)" '["max1550,b580","max1,mixed[1-2]"]'
}

@test "explain takes a number of nodes, and a bare job ID" {
    run -0 explain fp64 -N 3-4
    assert_contains "$output" 'Request fp64 (1 for each node, on 3 nodes)'
    run -1 sycl-gres explain fp64 -N4
    assert_contains "$output" 'the job needs 4 nodes, and only 3 can meet its request'
    id=$(submit --hold --gres=sycl:fp64:2)
    assert_equal "$(explained '[.job.id, .request, .count]' "$id")" "[\"$id\",\"fp64\",2]"
}

@test "a waiting job gets Slurm's reason and start time, and what is busy or drained" {
    scontrol update NodeName=mixed2 State=drain Reason=test
    start -w mixed1 --gres=sycl:b580
    id=$(submit --gres=sycl:name=B580)
    wait_for waits_for "$id" Resources
    wait_for has_start_time "$id"
    run -0 explain --job "$id"
    assert_contains "$output" "Job $id is PENDING, and Slurm's reason is: Resources"
    assert_contains "$output" "Start Slurm expects $(job_field "$id" StartTime)"
    assert_contains "$output" 'yes 2 0 1 1 mixed[1-2]'
    assert_contains "$output" $'busy: devices 1 mixed1\ndrained or down 1 mixed2'
    assert_equal "$(explained .job.expected_start --job "$id")" \
        "$(date -d "$(job_field "$id" StartTime)" +%s)"
}

@test "a node whose CPUs are all taken is busy, though its cards are free" {
    start -w max1 --cpus-per-task=16
    start -w mixed1
    assert_equal "$(explained '.nodes | [.free, .short_of_cpus]' fp64)" '["mixed[1-2]","max1"]'
}

@test "a running job's cards are shown for each node, with Slurm's indices" {
    start -w max1 --gres=sycl:1
    id=$(start -w max1,mixed2 -N2 --gres=sycl:fp64:1)
    run -0 explain --job "$id"
    assert_contains "$output" "Job $id is RUNNING on max1,mixed2"
    assert_contains "$output" $'ALLOCATED ON GRES INDICES\nmax1 max1550 1\nmixed2 b580 1\n'
    assert_equal "$(scontrol -d show job "$id" | grep -o 'IDX:[0-9][^)]*' | sort -u)" IDX:1

    id=$(start -p trio --gres=sycl:fp64:2)
    assert_equal "$(explained '[.job.holds[] | [.node, .gres_type, (.indices | length)]] | sort' --job "$id")" \
        '[["trio","b580",1],["trio","max1550",1]]'
}

@test "a job's count, type and nodes are those that it has now" {
    id=$(submit --hold --array=1-2 -N2 --gres=sycl:gpu:1 -x arc1)
    assert_equal "$(explained '[.job.id, .job.reason, .nodes.free]' --job "${id}_2")" \
        "[\"${id}_[1-2]\",\"JobHeldUser\",\"max1,mixed[1-2]\"]"

    id=$(submit --hold --gres=sycl:a770:1 -w mixed1)
    assert_equal "$(explained '[.classes[].gres_type, .nodes.free]' --job "$id")" '["a770","mixed1"]'

    run -0 explain --job "$(submit --hold --gres=sycl:2)"
    assert_contains "$output" $'Start Slurm has no estimate\nRequest any device (2 for each node)'
    run -1 explain --job "$(submit --hold)"
    assert_contains "$output" 'asks for no SYCL device'
}

@test "an updated count replaces the submitted one" {
    require_slurm 24.11
    id=$(submit --hold --gres=sycl:fp64:1)
    scontrol update "JobId=$id" Gres=sycl:2
    assert_equal "$(explained '[.request, .count, .nodes.free]' --job "$id")" '["fp64",2,"max1"]'
}

@test "a reservation's nodes are free only for its own jobs" {
    scontrol create reservation Reservation=ours Nodes='mixed[1-2]' StartTime=now Duration=60 \
        Users="$(id -un)"
    wait_for node_is mixed1 reserved
    assert_equal "$(explained '.nodes | [.free, .reserved]' fp64)" '["max1","mixed[1-2]"]'
    id=$(submit --hold --reservation=ours --gres=sycl:fp64)
    assert_equal "$(explained '.nodes | [.free, .reserved]' --job "$id")" '["mixed[1-2]",""]'
}

@test "a job at a QOS limit is told which, and of no other" {
    sacctmgr -i add qos capped MaxTRESPerUser=gres/sycl=8,gres/sycl:b580=1,gres/sycl:a770=0
    sacctmgr -i modify user "$(id -un)" set QOS+=capped
    wait_for sbatch --test-only --qos=capped --wrap true
    start --qos=capped --gres=sycl:name=B580
    id=$(submit --qos=capped --gres=sycl:name=B580)
    wait_for waits_for "$id" QOSMaxGRESPerUser
    run -0 explain --job "$id"
    assert_equal "$(grep ^Limit <<<"$output")" \
        'Limit QOS capped has MaxTRESPerUser gres/sycl:b580=1, with 1 in use'
}

@test "a job at the limit of an account above its own is told which" {
    sacctmgr -i add account physics GrpTRES=gres/sycl=2
    sacctmgr -i add account optics Parent=physics
    sacctmgr -i add user "$(id -un)" Account=optics
    wait_for sbatch --test-only --account=optics --wrap true
    start --account=optics --gres=sycl:fp64:1
    id=$(submit --account=optics --gres=sycl:gpu:2)
    wait_for waits_for "$id" AssocGrpGRES
    assert_equal "$(explained .job.limits --job "$id")" \
        '[{"owner":"account physics","limit":"GrpTRES","tres":"gres/sycl","value":2,"in_use":1}]'
}

@test "nodes and explain name what is wrong with their input" {
    while IFS='|' read -r words message; do
        read -ra words <<<"$words"
        run -2 sycl-gres "${words[@]}"
        assert_contains "$output" "$message"
    done <<'END'
nodes aspect=fp46|did you mean "fp64"
nodes gpu fp64|one request
explain|one request
explain pci=0000:3a:00.0|pci
explain gpu -n 0|the count "0"
explain gpu -p main,nowhere|there is no partition "nowhere"
explain --job 1x|is not a job ID
explain --job 99999|Invalid job id
explain --job 1 gpu|--job takes
explain 1 -N 2|--job takes
explain 99999|Invalid job id
explain gpu fp64|one request
explain sycl:a770:1,sycl:b580:1|one request
explain fp64:2 -n 3|the count is given twice
explain level_zero:0|not an index
explain subgroup=24|power of two
explain sycl:subgroup=24|power of two
explain gpu -N 0|the number of nodes "0"
explain gpu -N 3-2|runs backwards
END
    SLURM_CONF=/nonexistent run -2 sycl-gres nodes
    assert_contains "$output" /nonexistent
}
