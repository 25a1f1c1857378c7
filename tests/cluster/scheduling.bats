# SPDX-License-Identifier: BSD-3-Clause
# Plans on a mixed cluster, and sycl-gres nodes and explain.

load ../harness/bats
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node max1 max Weight=10
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_node arc1 arc
    cluster_node trio families
    cluster_conf SlurmctldDebug=debug 'PartitionName=main Nodes=max1,mixed[1-2],arc1 Default=YES' \
        'PartitionName=pair Nodes=max1,mixed1' 'PartitionName=pure Nodes=max1,arc1' \
        'PartitionName=arc Nodes=arc1' 'PartitionName=trio Nodes=trio'
    cluster_start
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cluster_clear
}

@test "one-unit fp64 jobs in a row fill every fp64 card and touch no other" {
    await_cache
    for _ in 1 2 3 4 5; do
        last=$(occupy --gres=sycl:gpu+fp64:1)
    done
    assert_equal "$(all_seen 4)" 'max1 max1550,max1 max1550,mixed1 b580,mixed2 b580'
    job_is "$last" pending
    run -0 sycl-gres nodes --json
    assert_equal "$(jq -r '.classes[] | "\(.gres_type) \(.busy)/\(.units)"' <<<"$output" | xargs)" \
        'a770 0/5 b580 2/3 max1550 2/3'
}

@test "a list of types takes all the matching cards of a node of three families" {
    id=$(occupy -p trio --gres=sycl:aspect=fp64:2)
    assert_equal "$(seen "$id")" 'trio b580 max1550'
    assert_equal "$(job_gres "$id" | tr , '\n' | sort | xargs)" 'sycl:b580:1 sycl:max1550:1'
    run -1 sbatch -p trio --gres=sycl:aspect=fp64:3 --wrap true
    assert_contains "$output" 'no node has 3 matching units: the most is 2, on trio'
}

@test "an exclusive job can take unlike cards, also where Slurm miscounts them" {
    assert_equal "$(lands -w mixed1 --exclusive --gres=sycl:gpu:2)" 'mixed1 a770 b580'
}

@test "fp64 is the B580 beside an A770, and is refused on A770s alone" {
    assert_equal "$(lands -w mixed2 --gres=sycl:aspect=fp64)" 'mixed2 b580'
    run -1 sbatch -p arc --gres=sycl:aspect=fp64 --wrap true
    assert_contains "$output" 'no device meets "aspect=fp64": the closest, a770, lacks fp64'
}

@test "subgroup=8 is the A770 beside a Max" {
    assert_equal "$(lands -p trio --gres=sycl:subgroup=8)" 'trio a770'
}

@test "the lighter node wins over more hardware" {
    await_cache
    assert_equal "$(lands -p pair --gres=sycl:fp64)" 'mixed1 b580'
}

@test "a plan keeps to the job's partitions, node list and exclusions" {
    assert_equal "$(lands -p pure --gres=sycl:fp64)" 'max1 max1550'
    assert_equal "$(lands -p arc,trio --gres='sycl:mem>=48G')" 'trio max1550'
    assert_equal "$(lands -x 'mixed[1-2]' --gres=sycl:fp64)" 'max1 max1550'
    assert_equal "$(lands -N2 --gres=sycl:fp64)" 'mixed1 b580,mixed2 b580'
    run -1 sbatch -w arc1 --gres=sycl:fp64 --wrap true
    assert_contains "$output" 'on node arc1: no device meets "fp64"'
    run -1 sbatch -p nowhere --gres=sycl:fp64 --wrap true
    assert_contains "$output" 'there is no partition "nowhere"'
}

@test "a job over unlike nodes excludes the wrong ones, beside the user's own" {
    id=$(sbatch --parsable --hold -N2 -p main -x mixed2 --gres='sycl:mem>=15G' --wrap true)
    assert_equal "$(job_gres "$id") $(job_field "$id" ExcNodeList)" 'sycl:a770:1 mixed2'
    id=$(sbatch --parsable -N2 -w max1,arc1 -x mixed2 --gres='sycl:mem>=15G' --wrap 'srun cards')
    assert_equal "$(batch_output "$id" | sort | xargs)" 'a770 max1550'
    assert_equal "$(scontrol show hostnames "$(job_field "$id" ExcNodeList)" | sort | xargs)" \
        'mixed1 mixed2'
}

@test "a reservation's jobs are planned on its nodes, and other jobs around them" {
    scontrol create reservation Reservation=ours Nodes='mixed[1-2]' StartTime=now Duration=60 \
        Users="$(id -un)"
    assert_contains "$(lands --reservation=ours --gres=sycl:fp64)" b580
    await_cache
    assert_equal "$(lands --gres=sycl:fp64)" 'max1 max1550'
    run -0 sycl-gres explain fp64 --json
    assert_equal "$(jq -r .nodes.reserved <<<"$output")" 'mixed[1-2]'
    cluster_clear
    scontrol delete Reservation=ours
}

@test "nodes lists the classes of devices, or those that meet a request" {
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
}

@test "explain shows what each term leaves, the closest misses and the plan" {
    run -0 sycl-gres explain 'type=gpu;aspect=fp64;mem>=48GB' -n 2
    output=$(tr -s ' ' <<<"$output")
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
    assert_contains "$output" $'Plan GRES sycl:max1550:2\n There is room for it now.'

    run -1 --separate-stderr sycl-gres explain fp64 -p arc --json
    assert_equal "$(jq -c '[.stages[-1].units, .misses[0].fails[0].actual, .plan]' <<<"$output")" \
        '[0,"lacks fp64",null]'
    assert_equal "$stderr" "sycl-gres: $(jq -r .refusal <<<"$output")"
}

@test "explain --job shows what is free, busy and drained, and Slurm's reason" {
    scontrol update NodeName=mixed2 State=drain Reason=test
    running=$(occupy -w mixed1 --gres=sycl:b580)
    seen "$running"
    id=$(occupy --array=1-2 -N3 --gres=sycl:gpu:1 -x arc1 --hold)
    run -0 sycl-gres explain --job "${id}_2" --json
    assert_equal "$(jq -c '[.job.id, .job.reason, .nodes.drained, .plan.starts]' <<<"$output")" \
        "[\"${id}_[1-2]\",\"JobHeldUser\",\"mixed2\",\"after_nodes\"]"

    id=$(occupy --gres=sycl:name=B580)
    wait_for job_has "$id" Reason Resources
    run -0 sycl-gres explain --job "$id"
    output=$(tr -s ' ' <<<"$output")
    assert_contains "$output" "Job $id is PENDING, and Slurm's reason is: Resources"
    assert_contains "$output" 'yes 2 0 1 1 mixed[1-2]'
    assert_contains "$output" $'busy: devices 1 mixed1\ndrained or down 1 mixed2'
    assert_contains "$output" 'It has to wait for other jobs to end.'
    run -0 sycl-gres explain --job "$running"
    assert_contains "$output" 'is RUNNING on mixed1'
    id=$(occupy --gres=sycl:2 --hold)
    run -0 sycl-gres explain --job "$id"
    assert_contains "$output" 'any device (2 for each node)'
    run -1 sycl-gres explain --job "$(occupy --hold)"
    assert_contains "$output" 'asks for no SYCL device'
    scontrol update NodeName=mixed2 State=resume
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
explain gpu -p nowhere|there is no partition "nowhere"
explain --job 1x|is no job id
explain --job 99999|Invalid job id
explain --job 1 gpu|--job takes
END
    SLURM_CONF=/nonexistent run -2 sycl-gres nodes
    assert_contains "$output" /nonexistent
}
