# SPDX-License-Identifier: BSD-3-Clause
# Slurm's own rules decide when and where a request starts: reservations, backfill, preemption,
# priority and updates. On a mixed node, Slurm would pick the A770 first.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node arc1 arc
    cluster_node arc2 arc
    cluster_node max1 max
    cluster_node max2 max
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed "Features=eth,$(node_word mixed Features)"
    backfill_promptly
    cluster_conf PreemptType=preempt/partition_prio PreemptMode=CANCEL \
        'PartitionName=all Nodes=arc1,arc2,max[1-2],mixed[1-2] Default=YES' \
        'PartitionName=pair Nodes=max1,mixed1' 'PartitionName=urgent Nodes=max1,mixed1 PriorityTier=2' \
        'PartitionName=three Nodes=max[1-2],mixed1' 'PartitionName=max Nodes=max1' \
        'PartitionName=last Nodes=arc2,mixed2' 'PartitionName=arc Nodes=arc2'
    cluster_start
}

reserve() {
    scontrol create reservation Reservation=ours Users="$(id -un)" Duration=600 "$@"
}

@test "a job too long for the time before a Max's maintenance starts on a B580" {
    reserve Nodes=max1 StartTime=now+60minutes Flags=MAINT
    assert_lands 'max1 max1550' -p max -t 30 --gres=sycl:fp64:1
    assert_waits "$(occupy -p pair -t 120 --gres=sycl:max1550:1)"
    cluster_clear
    assert_lands 'mixed1 b580' -p pair -t 120 --gres=sycl:b580:1
    assert_lands 'mixed1 b580' -p pair -t 120 --gres=sycl:fp64:1
}

@test "while backfill keeps the free Max for an older job, a long job starts on a B580" {
    assert_starts 'max1 max1550' -p pair -t 60 --gres=sycl:max1550:1
    older=$(occupy -p pair -t 60 --gres=sycl:max1550:2)
    wait_for job_has "$older" SchedNodeList max1
    assert_starts 'mixed1 b580' -p pair -t 120 --gres=sycl:b580:1
    scancel "$id"
    wait_for node_is mixed1 idle
    assert_starts 'mixed1 b580' -p pair -t 120 --gres=sycl:fp64:1
    typed=$(occupy -p pair -t 120 --gres=sycl:max1550:1)
    # The free Max still serves a job that ends in time.
    assert_starts 'max1 max1550' -p pair -t 30 --gres=sycl:fp64:1
    job_is "$typed" pending
    job_is "$older" pending
}

@test "with every fp64 card busy, an urgent job preempts the B580's job and no other" {
    assert_starts 'max1 max1550 max1550' -p urgent --gres=sycl:max1550:2
    assert_starts 'mixed1 a770' -p pair --gres=sycl:a770:1
    neighbour=$id
    for gres in sycl:b580:1 sycl:fp64:1; do
        assert_starts 'mixed1 b580' -p pair --gres=sycl:b580:1
        victim=$id
        assert_starts 'mixed1 b580' -p urgent --gres=$gres
        job_is "$victim" preempted
        job_is "$neighbour" running
        scancel "$id"
    done
}

@test "while the Max cards are held for hours, a top-priority job gets the B580s' next gap" {
    assert_starts 'max1 max1550 max1550' -N2 -t 600 --gres=sycl:max1550:2
    for gres in sycl:b580:1 sycl:fp64:1; do
        assert_starts 'mixed1 b580' -w mixed1 -t 10 --gres=sycl:b580:1
        first=$id
        assert_starts 'mixed2 b580' -w mixed2 -t 10 --gres=sycl:b580:1
        second=$id
        small=$(occupy -t 30 --gres=sycl:b580:1)
        wide=$(occupy --priority=TOP -N2 -t 30 --gres=$gres)
        wait_for job_has "$wide" SchedNodeList 'mixed[1-2]'
        scancel "$first"
        wait_for node_is mixed1 idle
        # Backfill passes over the small job on its way to this one.
        assert_starts 'arc1 a770' -w arc1 -t 30 --gres=sycl:a770:1
        scancel "$second"
        assert_equal "$(seen "$wide") $(job_field "$wide" NodeList)" 'mixed1 b580 mixed[1-2]'
        job_is "$small" pending
        scancel "$small" "$wide" "$id"
    done
}

# Left alone, Slurm would give the first component a Max node, which the second needs.
@test "a heterogeneous job that needs all of four Max cards and a B580 starts" {
    for pair in b580,max1550 fp64,fp64; do
        id=$(sbatch --parsable -p three -N1 --gres="sycl:${pair%,*}:1" : -p three -N2 --gres="sycl:${pair#*,}:2" \
            --wrap 'srun cards 0 : cards 1')
        assert_equal "$(batch_output "$id" | sort)" $'0 b580\n1 max1550 max1550\n1 max1550 max1550'
    done
}

moves_to_mixed2() {
    local gres id
    for gres in sycl:b580:1 sycl:fp64:1; do
        id=$(occupy --hold --gres=$gres)
        scontrol update "JobId=$id" "$1"
        scontrol release "$id"
        assert_equal "$gres $1: $(seen "$id")" "$gres $1: mixed2 b580"
        cluster_clear
    done
}

@test "a pending job moves to another partition, node or feature, and keeps its request" {
    moves_to_mixed2 Partition=last
    moves_to_mixed2 ReqNodeList=mixed2
    moves_to_mixed2 'ExcNodeList=max[1-2],mixed1'
    moves_to_mixed2 Features=eth
}

@test "a pending job moves into a reservation, and keeps its request" {
    reserve Nodes=arc1,mixed2 StartTime=now
    moves_to_mixed2 ReservationName=ours
}

@test "a pending job that is moved away from all matching cards waits, and can be moved back" {
    for gres in sycl:b580:1 sycl:fp64:1; do
        id=$(occupy --hold --gres=$gres)
        scontrol update "JobId=$id" Partition=arc
        scontrol release "$id"
        assert_waits "$id"
        scontrol update "JobId=$id" Partition=last
        scontrol release "$id"
        assert_equal "$gres: $(seen "$id")" "$gres: mixed2 b580"
        cluster_clear
    done
}

@test "a pending job's count can change wherever a typed job's can, and it keeps its request" {
    typed=$(occupy --hold --gres=sycl:max1550:1)
    id=$(occupy --hold -x max2 --gres=sycl:fp64:1)
    if scontrol update "JobId=$typed" Gres=sycl:max1550:2; then
        scontrol update "JobId=$id" Gres=sycl:2
        scontrol release "$id"
        assert_equal "$(seen "$id")" 'max1 max1550 max1550'
    else
        run ! slurm_at_least 24.11
        run ! scontrol update "JobId=$id" Gres=sycl:2
        assert_equal "$(job_gres "$id")" sycl:1
    fi
}

# This one comes last, since it leaves the cluster a node short.
@test "jobs go on waiting for fp64 when a node of A770s leaves slurm.conf" {
    assert_starts 'max1 max1550 max1550' -N2 --gres=sycl:max1550:2
    assert_starts 'mixed1 b580' -N2 --gres=sycl:b580:1
    holder=$id
    rm ./*.seen
    for _ in {1..40}; do
        occupy -J waiting --gres=sycl:fp64:1
    done
    occupy -J waiting --gres=sycl:max1550:1

    daemon_stop arc1
    sed -i '/^arc1$/d; s/=arc1,/=/' "$CLUSTER"/wanted/{nodes,slurm.conf}
    write_configuration
    for daemon in slurmctld $(cluster_nodes); do
        daemon_restart "$daemon"
    done
    # Backfill passes over them all on its way to this one.
    assert_starts 'arc2 a770' -w arc2 --gres=sycl:a770:1
    assert_equal "$(squeue --noheader --name=waiting --states=pending | wc -l)" 41
    scancel "$holder"
    assert_equal "$(all_seen 3)" 'arc2 a770,mixed1 b580,mixed2 b580'
}
