# SPDX-License-Identifier: BSD-3-Clause
# A request beside Slurm's other options and a partition's limits. The Max nodes are preferred, but
# have less memory, disk and cores than the others.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    local small='Weight=1 RealMemory=4000 TmpDisk=100 Sockets=2 CoresPerSocket=2 ThreadsPerCore=1'
    local large='Weight=2 TmpDisk=10000 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2'
    open_build_to_all_users
    install_cards
    cluster_init
    cluster_node arc1 arc "$large" "Features=eth,ib,$(node_word arc Features)"
    cluster_node max1 max "$small" "Gres=$(node_word max Gres),nic:2"
    cluster_node max2 max "$small"
    cluster_node mixed1 mixed "$large" "Gres=$(node_word mixed Gres),lscratch:100"
    cluster_node mixed2 mixed "$large" Weight=3 "Features=eth,$(node_word mixed Features)"
    cluster_gres_conf 'NodeName=mixed1 Name=lscratch Count=100 Flags=CountOnly' \
        'NodeName=max1 Name=nic Count=2 Flags=CountOnly'
    cluster_conf GresTypes=sycl,lscratch,nic SelectTypeParameters=CR_Core_Memory DefMemPerCPU=100 \
        PrivateData=nodes 'PartitionName=all Nodes=ALL Default=YES' 'PartitionName=arc Nodes=arc1' \
        'PartitionName=mixed Nodes=mixed[1-2]' 'PartitionName=roomy Nodes=ALL DefMemPerNode=8000' \
        'PartitionName=narrow Nodes=max[1-2] MaxNodes=1' \
        'PartitionName=capped Nodes=max[1-2] MaxCPUsPerNode=2' \
        'PartitionName=closed Nodes=arc1 State=INACTIVE Alternate=mixed'
    cluster_start
}

# lands_as_typed "NODE MODEL,..." OPTION...: so does a request, and so does a job of that type.
lands_as_typed() {
    assert_lands "$@" --gres="sycl:${1##* }:1"
    assert_lands "$@" --gres=sycl:fp64:1
}

@test "a request takes the lighter node where nothing else decides" {
    lands_as_typed 'max1 max1550'
}

@test "a request goes where there is enough memory, disk, cores and threads" {
    lands_as_typed 'mixed1 b580' --mem=8000
    lands_as_typed 'mixed1 b580' -c2 --mem-per-cpu=3000
    lands_as_typed 'mixed1 b580' --tmp=5000
    lands_as_typed 'mixed1 b580' -n1 -B 2:8
    lands_as_typed 'mixed1 b580' -n1 --threads-per-core=2
}

@test "a request keeps to counted and preferred features" {
    lands_as_typed 'mixed2 b580' -C 'eth*1'
    lands_as_typed 'mixed2 b580' --prefer=eth
}

@test "preferring a feature that only wrong cards have does what it does for a typed job" {
    assert_equal "$(lands --prefer=ib --gres=sycl:fp64:1)" "$(lands --prefer=ib --gres=sycl:max1550:1)"
}

@test "a request takes whichever of its partitions can run it" {
    lands_as_typed 'mixed1 b580' -p arc,mixed
    lands_as_typed 'mixed1 b580,mixed2 b580' -p narrow,mixed -N2
    lands_as_typed 'mixed1 b580' -p capped,mixed -n1 -c4
}

@test "a request follows a partition's default memory and its alternate" {
    lands_as_typed 'mixed1 b580' -p roomy
    lands_as_typed 'mixed1 b580' -p closed
}

@test "what no node with a matching card has, Slurm refuses as it does for a typed job" {
    for gres in sycl:b580:1 sycl:fp64:1; do
        assert_refused 'Requested node configuration is not available' -C ib --gres=$gres
    done
    for gres in sycl:max1550:1 'sycl:mem>=48G:1'; do
        assert_refused 'Requested node configuration is not available' --mem=8000 --gres="$gres"
    done
}

# granted_as_typed "NODE MODEL" OTHER OPTION...: the job gets that card and that other GRES.
granted_as_typed() {
    local typed
    assert_starts "$1" --gres="sycl:${1#* }:1,$2"
    typed=$(granted "$id")
    assert_contains "$typed" "${2%:*}"
    cluster_clear
    assert_starts "$1" "${@:3}"
    assert_equal "$(granted "$id")" "$typed"
    cluster_clear
    assert_lands "$1" "${@:3}"
}

@test "a second GRES is granted beside the card" {
    granted_as_typed 'mixed1 b580' lscratch:10 --gres=sycl:fp64:1,lscratch:10
    granted_as_typed 'mixed1 b580' lscratch:10 --gres=lscratch:10 --sycl=fp64
}

@test "the count of a second GRES is not taken for the request's" {
    granted_as_typed 'max1 max1550' nic:2 --gres=sycl:name=Max,nic:2
}

@test "a user who may not see the nodes can narrow a job's request in a step" {
    require_root
    local as_user=(setpriv --reuid=daemon --regid=daemon --clear-groups)
    cp "$CARDS" "$CLUSTER/cards"
    cd "$CLUSTER"
    run "${as_user[@]}" scontrol show node mixed1
    assert_lacks "$output" Gres=
    run -0 --separate-stderr "${as_user[@]}" salloc -Q -w mixed1 --gres=sycl:gpu:2 sh -ec \
        'srun ./cards; srun --sycl=fp64 ./cards; srun --gres=sycl:fp64:1 ./cards'
    assert_equal "$output" $'a770 b580\nb580\nb580'
}
