#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A task's variables where they were not written: on another node, and outside the task.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/one_cluster
load shares

setup_file() {
    require_root
    require_isolation
    require_dpcpp
    require_command mpiexec.mpich
    cd "$BATS_FILE_TMPDIR" || return
    # A simulated card's UUID follows from its address.
    printf 'h200 pci=0000:%s:00.0\n' 11 12 >nvidia1.node
    printf 'h200 pci=0000:%s:00.0\n' 21 22 23 >nvidia2.node
    printf 'mi250x pci=0000:%s:00.0 render=%s\n' c1 228 c6 229 c9 230 >amd.node
    cluster_init
    cluster_node nvidia1 ./nvidia1.node
    cluster_node nvidia2 ./nvidia2.node
    cluster_node amd1 ./amd.node
    cluster_node amd2 ./amd.node
    cluster_node max max
    cluster_start
}

# mpiexec_on NAME OPTION...: in a job on NAME1 and NAME2, sets granted to the cards that srun's task
# sees on each node, and seen to those that a rank of plain mpiexec sees there. DPC++ has no adapter
# for these cards here, so OpenCL is the witness. mpiexec copies the simulator's variables too, which
# on-node undoes.
mpiexec_on() {
    NAME=$1 batch -w "${1}1,${1}2" --ntasks-per-node=1 "${@:2}" 'srun cl-witness >granted
        mpiexec.mpich -localhost localhost -n 2 sh -c \
            "on-node --node $CLUSTER/nodes/$NAME\$((PMI_RANK + 1)).node cl-witness" >seen'
    granted=$(by_rank <granted) seen=$(by_rank <seen)
}

@test "under plain mpiexec, ranks on whole NVIDIA nodes see all cards of their own" {
    mpiexec_on nvidia --exclusive
    assert_equal "$seen" '11+12 21+22+23'
}

@test "under plain mpiexec, a whole NVIDIA node leaves the next one its smaller allocation" {
    mpiexec_on nvidia --gres=sycl:2
    [[ $granted =~ ^11\+12\ 2.\+2.$ ]]
    assert_equal "$seen" "$granted"
}

@test "under plain mpiexec, part of an NVIDIA node names no foreign card on the next one" {
    hold nvidia2 sycl:2
    mpiexec_on nvidia --gres=sycl:1
    [[ $granted =~ ^1.\ 2.$ ]]
    # The second rank has the first node's variable, or with some MPICH releases that of its own task.
    [[ $seen == "$granted" ]] || assert_equal "$seen" "${granted% *}"
}

@test "under plain mpiexec, ranks see their own AMD cards where the allocations differ in place" {
    hold amd2 sycl:1
    mpiexec_on amd --gres=sycl:2
    [[ $granted =~ ^c.\+c.\ c.\+c.$ && ${granted% *} != "${granted#* }" ]]
    assert_equal "$seen" "$granted"
}

@test "exec and env hide NVIDIA cards again from a task without units that lost its variables" {
    local lost=(srun -w nvidia1 env -u ONEAPI_DEVICE_SELECTOR -u CUDA_VISIBLE_DEVICES)
    run -1 "${lost[@]}" sycl-gres verify
    assert_contains "$output" 'foreign: '
    run -0 "${lost[@]}" sycl-gres exec -- cl-witness
    assert_lacks "$output" ' gpu '
    run -0 "${lost[@]}" bash -c 'eval "$(sycl-gres env)"; cl-witness'
    assert_lacks "$output" ' gpu '
}

# start_task_beside_another: starts a job with one of max's two cards, which writes what it sees, all
# of its variables, and those that sycl-gres env prints. Another job holds the other card.
start_task_beside_another() {
    hold max sycl:1
    sbatch --output=/dev/null -w max --gres=sycl:1 --wrap 'sycl-witness >inside
        bash -c "export -p" >all; sycl-gres env >printed.new; mv printed.new printed; sleep 600'
    wait_for test -e printed
    own=$(by_rank <inside)
    [[ $own =~ ^..\.0\+..\.1$ ]]
}

# outside FILE COMMAND...: runs it as ssh or a container's daemon would: on the node, with the node's
# /dev/dri and the variables in that file, but not below a task.
outside() {
    on_node max bash -c '. "./$0"; exec "$@"' "$@"
}

@test "outside its task, verify names the foreign card that the task's variables show" {
    start_task_beside_another
    for variables in all printed; do
        assert_equal "$(outside $variables sycl-witness | by_rank)" 3a.0+3a.1+9a.0+9a.1
        run -1 outside $variables sycl-gres verify
        assert_contains "$output" 'foreign: max1550'
        assert_lacks "$output" "0000:${own:0:2}"
    done
}

@test "outside its task, exec shows the task's own card" {
    start_task_beside_another
    for variables in all printed; do
        assert_equal "$(outside $variables sycl-gres exec -- sycl-witness | by_rank)" "$own"
        run -0 outside $variables sycl-gres exec -- sycl-gres verify
    done
}

@test "outside its task and under another host name, exec and verify refuse" {
    start_task_beside_another
    for variables in all printed; do
        for command in 'exec -- true' verify; do
            run -1 outside $variables unshare --uts sh -c "hostname container; sycl-gres $command"
            assert_contains "$output" 'another node'
        done
    done
}
