# SPDX-License-Identifier: BSD-3-Clause
# Which devices a request gets on a mixed cluster, and why one is refused. Slurm alone would pick the
# first card of a node: the A770 on mixed and trio, and the integrated GPU on desk.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node max1 max Weight=10
    cluster_node mixed1 mixed Weight=5
    cluster_node mixed2 mixed Weight=5
    cluster_node arc1 arc Weight=5
    cluster_node trio families
    cluster_node desk desktop Weight=1
    cluster_node host real
    backfill_promptly
    cluster_conf 'PartitionName=main Nodes=max1,mixed[1-2],arc1 Default=YES' \
        'PartitionName=pair Nodes=max1,mixed1' 'PartitionName=pure Nodes=max1,arc1' \
        'PartitionName=arc Nodes=arc1' 'PartitionName=trio Nodes=trio' \
        'PartitionName=desk Nodes=desk,arc1' 'PartitionName=host Nodes=host,arc1'
    cluster_start
}

@test "fp64 jobs fill every fp64 card, and leave the others to jobs without a request" {
    for _ in 1 2 3 4 5; do
        last=$(occupy --gres=sycl:gpu+fp64:1)
    done
    assert_equal "$(all_seen 4)" 'max1 max1550,max1 max1550,mixed1 b580,mixed2 b580'
    assert_waits "$last"
    rm ./*.seen
    occupy --array=1-4 --gres=sycl:1
    assert_equal "$(all_seen 4)" 'arc1 a770,arc1 a770,mixed1 a770,mixed2 a770'
    job_is "$last" pending
}

@test "one job takes a Max on one node and a B580 on another" {
    assert_lands 'max1 max1550,mixed1 b580' -p pair -N2 --gres=sycl:fp64:1
    assert_lands 'max1 max1550,mixed1 b580,mixed2 b580' -N3 --gres=sycl:fp64:1
    assert_lands 'max1 max1550,mixed1 a770' -p pair -N2 --gres='sycl:mem>=15G:1'
}

@test "an array spreads over every model that matches" {
    occupy --array=1-6 --gres=sycl:gpu+fp64:1
    assert_equal "$(all_seen 4)" 'max1 max1550,max1 max1550,mixed1 b580,mixed2 b580'
}

@test "a count is made up of several models on one node" {
    assert_lands 'trio b580 max1550' -p trio --gres=sycl:aspect=fp64:2
    assert_lands 'trio a770 max1550' -p trio --gres='sycl:mem>=15G:2'
}

@test "each request picks its own card of a node" {
    assert_lands 'mixed2 b580' -w mixed2 --gres=sycl:aspect=fp64
    assert_lands 'trio a770' -p trio --gres=sycl:subgroup=8
    assert_lands 'trio max1550' -p trio --gres='sycl:mem>=48G'
    assert_lands 'trio b580' -p trio --gres=sycl:name=B580
}

@test "the cards that a request hid are there for the next job, whatever became of the request" {
    for option in --quiet --exclusive --test-only -c1000; do
        srun --immediate=1 --gres=sycl:name=B580 -p trio "$option" true || true
        assert_lands 'trio a770 b580 max1550' -p trio --gres=sycl:3
        assert_lands 'trio a770' -p trio --gres=sycl:a770:1
    done
}

@test "a job keeps its count, its exclusions and its features as they were given" {
    id=$(occupy --hold -N2 -x mixed2 -C sycl_gpu --gres=sycl:fp64:1)
    assert_equal "$(job_gres "$id") $(job_field "$id" ExcNodeList) $(job_field "$id" Features)" \
        'sycl:1 mixed2 sycl_gpu'
}

@test "the lighter node wins" {
    assert_lands 'mixed1 b580' -p pair --gres=sycl:fp64
}

@test "discrete cards go before an integrated one, even on a heavier node, and no job waits for them" {
    assert_equal "$(srun -p desk --gres=sycl:1 ze-witness | cut -d' ' -f4)" 0000:00:02.0
    occupy -p desk --array=1-3 --gres=sycl:gpu:1
    assert_equal "$(all_seen 3)" 'arc1 a770,arc1 a770,desk a770'
    assert_equal "$(srun -p desk --immediate=60 --gres=sycl:gpu:1 ze-witness | cut -d' ' -f4)" 0000:00:02.0
}

types_seen() {
    srun --immediate=60 "$@" sycl-witness | cut -d' ' -f3 | sort -u | xargs
}

@test "a CPU device needs no GRES, and comes from a node that has one" {
    require_dpcpp
    assert_equal "$(types_seen -p host --gres=sycl:type=cpu)" cpu
    assert_starts 'host nothing' -p host --gres=sycl:type=cpu
    assert_equal "$(granted "$id")" ''
    assert_refused 'no device meets "type=cpu"' --gres=sycl:type=cpu
}

@test "type=gpu,cpu takes a GPU where one matches, and else the CPU device" {
    require_dpcpp
    assert_equal "$(types_seen -p host --gres=sycl:type=gpu,cpu)" gpu
    assert_equal "$(types_seen -p host --gres='sycl:type=gpu,cpu;aspect=fp64')" cpu
    assert_equal "$(types_seen -w host -p host --gres=sycl:type=gpu,cpu)" cpu
    assert_equal "$(types_seen -x arc1 -p host --gres=sycl:type=gpu,cpu)" cpu
}

@test "an exclusive job is granted every matching card, and no other" {
    assert_starts 'trio b580 max1550' -p trio --exclusive --gres=sycl:fp64:1
    assert_lacks "$(granted "$id")" a770
    assert_equal "$(srun --jobid="$id" --overlap --gres=sycl:2 cards)" 'b580 max1550'
    assert_equal "$(srun --jobid="$id" --overlap --gres=sycl:tiles=1:1 cards)" b580
}

@test "an exclusive job can take unlike cards" {
    assert_lands 'trio b580 max1550' -p trio --exclusive --gres=sycl:fp64:2
    # Stock Slurm 22.05 holds the step's count against that of the node's first type.
    assert_lands 'mixed1 a770 b580' -w mixed1 --exclusive --gres=sycl:gpu:2
}

@test "a request keeps to the job's partitions, node list and exclusions" {
    assert_lands 'max1 max1550' -p pure --gres=sycl:fp64
    assert_lands 'trio max1550' -p arc,trio --gres='sycl:mem>=48G'
    assert_lands 'max1 max1550' -x 'mixed[1-2]' --gres=sycl:fp64
    assert_lands 'mixed1 b580,mixed2 b580' -N2 --gres=sycl:fp64
    assert_lands 'arc1 a770,max1 max1550' -N2 -w max1,arc1 --gres='sycl:mem>=15G'
}

@test "a reservation's jobs run on its nodes, and other jobs around them" {
    scontrol create reservation Reservation=ours Nodes='arc1,mixed[1-2]' StartTime=now Duration=60 \
        Users="$(id -un)"
    assert_lands 'mixed1 b580' --reservation=ours --gres=sycl:fp64
    assert_lands 'max1 max1550' --gres=sycl:fp64
}

@test "what no node could ever serve is refused with the reason" {
    assert_refused 'no device meets "vendor=amd"' --gres=sycl:vendor=amd
    assert_refused 'no device meets "mem>=100G": the closest, max1550, has mem=63.9GiB' --gres='sycl:mem>=100G'
    assert_refused 'no node has 3 matching units: the most is 2, on ' --gres=sycl:aspect=fp64:3
    assert_refused 'the job needs 3 nodes, and only ' -N3 --gres='sycl:mem>=48G'
    assert_refused 'a770' --gres=sycl:a770:1 --sycl=fp64
    queue_is_empty
}

@test "what the job's partition or nodes rule out is refused with the reason" {
    assert_refused 'no device meets "aspect=fp64": the closest, a770, lacks fp64' -p arc --gres=sycl:aspect=fp64
    assert_refused "one that does is outside the job's partition" -p arc --gres=sycl:aspect=fp64
    assert_refused 'no node has 3 matching units: the most is 2, on trio' -p trio --gres=sycl:aspect=fp64:3
    assert_refused 'on node arc1: no device meets "fp64"' -w arc1 --gres=sycl:fp64
    assert_refused 'on node mixed1: no node has 2 matching units: the most is 1' -w mixed1 --gres=sycl:fp64:2
    assert_refused 'lacks fp64' -x 'max1,mixed[1-2]' --gres=sycl:fp64
    assert_refused 'nvalid partition' -p nowhere --gres=sycl:fp64
    queue_is_empty
}
