#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Ways in which wrapper scripts and other plugins have given tasks the wrong devices.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/one_cluster
load shares

setup_file() {
    require_dpcpp
    cluster_init
    cluster_conf "$PROMPT_BACKFILL"
    for node in max max4 single desktop families; do
        cluster_node $node $node
    done
    cluster_node twin max4
    cluster_start
}

@test "each of two jobs sees both tiles of the card that Slurm granted it, under any hierarchy" {
    assert_each_job_sees_its_card max 3a 9a
}

@test "the hierarchy changes how a task sees its card, and not which card" {
    cards=(-w max -n2 --gres=sycl:2 --sycl-bind=card)
    assert_equal "$(sycl_sees "${cards[@]}")" '3a.0+3a.1 9a.0+9a.1'
    for hierarchy in FLAT COMBINED; do
        assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=$hierarchy sycl_sees "${cards[@]}")" '3a.0+3a.1 9a.0+9a.1'
    done
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE sycl_sees "${cards[@]}")" '3a 9a'
}

@test "eight tasks on four cards get eight different tiles" {
    for hierarchy in FLAT COMPOSITE COMBINED; do
        assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=$hierarchy sycl_sees -w max4 -n8 --gres=sycl:4 --sycl-bind=tile)" \
            '18.0 18.1 42.0 42.1 9a.0 9a.1 ca.0 ca.1'
    done
}

@test "SYCL sees one tile while Level Zero reaches the peers' too, unless the mask is asked for" {
    all=3a.0+3a.1+9a.0+9a.1
    assert_equal "$(sycl_sees -w max -n4 --gres=sycl:2 --sycl-bind=tile)" '3a.0 3a.1 9a.0 9a.1'
    assert_equal "$(seen_by ze-witness -w max -n4 --gres=sycl:2 --sycl-bind=tile)" "$all $all $all $all"
    for witness in {sycl,ze,cl}-witness; do
        assert_equal "$(seen_by "$witness" -w max -n4 --gres=sycl:2 --sycl-bind=tile,mask)" '3a.0 3a.1 9a.0 9a.1'
    done
}

@test "a card that two backends show is one unit and one device" {
    assert_equal "$(on_node single sycl-witness | by_rank)" 03+03
    assert_contains "$(on_node single sycl-gres conf)" 'Gres=sycl:a770:1 '
    assert_equal "$(sycl_sees -w single --gres=sycl:1)" 03
}

@test "a task that was granted the discrete GPU cannot land on the integrated one" {
    for witness in {sycl,ze,cl}-witness; do
        assert_equal "$(seen_by "$witness" -w desktop --gres=sycl:a770:1)" 03
        assert_equal "$(seen_by "$witness" -w desktop --gres=sycl:uhd770:1)" 00
    done
}

@test "an allocation of several families is divided by address, on either backend" {
    for backend in level_zero opencl; do
        wait_for nothing_is_completing
        run -0 srun -w families -n4 --gres=sycl:$backend:3 --sycl-bind=tile sycl-witness
        assert_equal "$(by_rank <<<"$output")" '03 3a.0 3a.1 9a'
        assert_equal "$(cut -d' ' -f2 <<<"$output" | sort -u)" $backend
    done
}

@test "a filter string is a request and a count, and never the selector" {
    run -0 srun -w max --gres=sycl:level_zero:gpu:1 sycl-witness
    assert_equal "$(cut -d' ' -f2,5 <<<"$output" | xargs)" 'level_zero 0 level_zero 1'
    run ! srun -w max --gres=sycl:1 --sycl=level_zero:gpu:1 echo ran
    assert_contains "$output" index
    assert_lacks "$output" $'\nran'
}

@test "list --visible names the granted devices by UUID and address, as SYCL does" {
    run -0 srun -w max4 -n3 --gres=sycl:3 --sycl-bind=tile bash -c 'set -o pipefail
        listed=$(sycl-gres list --visible --json | jq -r ". as \$node | .devices[.matches[]] |
            \$node.cards[.card].pci + \" \" + .uuid") &&
        diff - <(sycl-witness | cut -d" " -f4,6) <<<"$listed" && echo "$listed"'
    assert_equal "$(sort -u <<<"$output" | wc -l)" 6
}

@test "each component of a heterogeneous batch job and step gets its own share" {
    run -0 batch -w max -n4 --gres=sycl:fp64:2 : -w families --gres=sycl:subgroup=8:1 '
        srun --quiet --het-group=0 -n4 --sycl-bind=tile sycl-witness : --het-group=1 -n1 sycl-witness'
    assert_equal "$(by_rank <<<"$output")" '3a.0 3a.1 9a.0 9a.1 03'
}

@test "exec divides each node's own allocation under an MPI launcher that starts its ranks through Slurm" {
    require_command mpiexec.mpich
    hold twin sycl:2
    first=$(sycl_sees -w max4 -n2 --gres=sycl:2 --sycl-bind=card)
    second=$(sycl_sees -w twin -n2 --gres=sycl:2 --sycl-bind=card)
    [[ $first != "$second" ]]
    # mpiexec copies the first node's variables over those that the second node's plugins wrote.
    run -0 batch -w max4,twin --ntasks-per-node=2 --gres=sycl:2 \
        'mpiexec.mpich -localhost localhost -n 4 sycl-gres exec --bind=card -- sycl-witness'
    assert_equal "$(by_rank <<<"$output")" "$first $second"
}

@test "exec keeps Open MPI's ranks inside a batch job's allocation" {
    require_command mpirun.openmpi
    allow_mpi_on_loopback
    hold max sycl:1
    own=$(sycl_sees -w max --gres=sycl:1)
    run -0 batch -w max -n2 --gres=sycl:1 "${OPEN_MPI[*]} -n 2 sycl-gres exec --bind=tile -- sycl-witness"
    assert_equal "$(by_rank <<<"$output")" "${own/+/ }"
}
