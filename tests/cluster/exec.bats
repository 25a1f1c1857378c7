#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# What an ordinary user's job inherits and believes, under real launchers.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/one_cluster
load shares

setup_file() {
    require_root
    require_dpcpp
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
    cluster_init
    sed '/pci=/s/$/ telemetry/' "$SOURCE_DIR/tests/sim/nodes/max4.node" >"$CLUSTER/max4.node"
    sed '/pci=/s/$/ telemetry/' "$SOURCE_DIR/tests/sim/nodes/max.node" >"$CLUSTER/max.node"
    cluster_node n1 "$CLUSTER/max4.node"
    cluster_node n2 "$CLUSTER/max.node"
    # Hydra copies the simulator's variables too, so it needs two nodes that are alike.
    cluster_node twin "$CLUSTER/max4.node"
    cluster_start
}

setup() {
    cd "$(mktemp -d "$CLUSTER/home.XXXXXX")" || return
    chown daemon .
    chmod 755 .
}

as_user() {
    setpriv --reuid=daemon --regid=daemon --clear-groups env "HOME=$PWD" "TMPDIR=$PWD" "$@"
}

# user_batch OPTION... SCRIPT: runs the user's batch job, prints its output and returns its status.
user_batch() {
    local job
    job=$(as_user sbatch --parsable --output=out "${@:1:$#-1}" --wrap "${!#}") || return
    wait_for job_has_ended "$job" && cat out && job_is "$job" completed
}

@test "exec and env find a Max card whose UUID differs between root and the user" {
    [[ $(on_node n1 ze-witness) != "$(on_node n1 setpriv --reuid=daemon ze-witness)" ]]
    run -0 --separate-stderr as_user srun -w n1 -n2 --gres=sycl:4 sycl-gres exec --bind=card -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" '18.0+18.1+42.0+42.1 9a.0+9a.1+ca.0+ca.1'
    run -0 as_user srun -w n1 --gres=sycl:1 sycl-gres env
}

@test "ranks that mpiexec starts from inside a step divide their own node's allocation" {
    require_command mpiexec.mpich
    hold twin sycl:2
    first=$(sycl_sees -w n1 --gres=sycl:1)
    second=$(sycl_sees -w twin --gres=sycl:1)
    [[ $first != "$second" ]]
    # mpiexec copies the step's allocation variable over the one that the second node's plugins wrote.
    run -0 user_batch -w n1,twin --ntasks-per-node=2 --gres=sycl:1 '
        export SLURM_OVERLAP=1
        srun -N1 -n1 --ntasks-per-node=1 -w n1 mpiexec.mpich -localhost localhost -hosts n1:2,twin:2 -n 4 \
            sycl-gres exec --bind=tile -- sh -c "sycl-gres verify >/dev/null && sycl-witness"'
    assert_equal "$(by_rank <<<"$output")" "${first/+/ } ${second/+/ }"
}

@test "variables that were kept from an earlier job give no device" {
    as_user srun -w n2 --gres=sycl:2 bash -c 'export -p >kept'
    hold n2 sycl:1
    own=$(sycl_sees -w n2 --gres=sycl:1)
    run -0 --separate-stderr as_user srun -w n2 --gres=sycl:1 bash -c '(. ./kept; sycl-gres exec -- sycl-witness); exit'
    assert_equal "$(by_rank <<<"$output")" "$own"
    # Here the task itself becomes sycl-gres, and its own variables are gone.
    run -1 as_user srun -w n2 --gres=sycl:1 bash -c '. ./kept; exec sycl-gres exec -- sycl-witness'
    assert_contains "$output" 'another job or step'
    run -1 as_user bash -c '. ./kept; sycl-gres exec -- sycl-witness'
    assert_contains "$output" 'has ended'
    run -1 unshare --uts bash -c 'hostname elsewhere; . ./kept; sycl-gres env'
    assert_contains "$output" 'another node'
}

@test "in a container with process ids of its own, the allocation variable holds for its job and step alone" {
    srun -w n2 --gres=sycl:2 bash -c 'declare -p SLURM_STEP_SYCL_RECEIPT >kept'
    contained=(srun -w n2 -n2 --gres=sycl:2 unshare --pid --fork --mount-proc bash -c)
    run -0 --separate-stderr "${contained[@]}" 'sycl-gres exec --bind=card -- sycl-witness'
    assert_equal "$(by_rank <<<"$output")" '3a.0+3a.1 9a.0+9a.1'
    run -1 "${contained[@]}" '. ./kept; sycl-gres env'
    assert_contains "$output" 'another job or step'
}

@test "a child job gets the defaults or the user's own choice, and not what its parent was given" {
    echo '#!/bin/sh
        sycl-witness | cut -d" " -f2,5 | paste -sd,' >child
    parent=(-w n1 '--gres=sycl:backend=opencl;hierarchy=composite:1')
    script='sh child; unset SLURM_JOB_ID
        srun --quiet -w n2 --gres=sycl:1 sh child
        sbatch --quiet --output=child.out -w n2 --gres=sycl:1 child'
    run -0 user_batch "${parent[@]}" "$script"
    wait_for queue_is_empty
    assert_equal "$output" $'opencl -\nlevel_zero 0,level_zero 1'
    assert_equal "$(<child.out)" 'level_zero 0,level_zero 1'

    ONEAPI_DEVICE_SELECTOR=opencl:gpu ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE run -0 user_batch \
        -w n1 '--gres=sycl:backend=level_zero;hierarchy=flat:1' "$script"
    wait_for queue_is_empty
    assert_equal "$output" $'level_zero 0,level_zero 1\nopencl -'
    assert_equal "$(<child.out)" 'opencl -'
}

@test "the controller matches a child's request under the child's own hierarchy" {
    # A whole card has that much memory, and a tile has not.
    script='sbatch --test-only "--gres=sycl:mem>=100G:1" --wrap true'
    run -1 user_batch '--gres=sycl:hierarchy=composite:1' "$script"
    assert_contains "$output" 'mem>=100G'
    ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE run -0 user_batch --gres=sycl:1 "$script"
}

@test "rank variables that a script exported once mislead no launcher" {
    require_command mpiexec.mpich
    require_command mpirun.openmpi
    allow_mpi_on_loopback
    for launcher in 'mpiexec.mpich -localhost localhost' "${OPEN_MPI[*]}" srun; do
        run -0 user_batch -w n2 -n4 --gres=sycl:2 "export LOCAL_RANK=0 LOCAL_WORLD_SIZE=4
            $launcher -n 4 sycl-gres exec --bind=tile -- sycl-witness"
        assert_equal "$launcher $(by_rank <<<"$output")" "$launcher 3a.0 3a.1 9a.0 9a.1"
    done
}

@test "the inner of two real launchers counts, whichever it is" {
    require_command mpiexec.mpich
    require_command mpirun.openmpi
    allow_mpi_on_loopback
    hydra='mpiexec.mpich -localhost localhost'
    for launchers in "${OPEN_MPI[*]} -n 1 $hydra" "$hydra -n 1 ${OPEN_MPI[*]}"; do
        run -0 user_batch -w n2 -n4 --gres=sycl:2 "SLURM_OVERLAP=1 $launchers -n 4 \
            sycl-gres exec --bind=tile -- sh -c 'echo 0 \$(sycl-witness | cut -d\" \" -f2-)'"
        assert_equal "$(by_rank <<<"$output")" 3a.0+3a.1+9a.0+9a.1
        assert_equal "$(grep -c level_zero <<<"$output")" 4
    done
}

@test "a wrapper may copy the rank to another launcher's variable, but not contradict it" {
    require_command mpiexec.mpich
    # PALS is not freely available, so a loop sets what it sets.
    run -0 user_batch -w n2 --gres=sycl:2 'for rank in 0 1 2 3; do
        PALS_APID=1 PALS_LOCAL_RANKID=$rank PALS_LOCAL_SIZE=4 sh -c "
            MPI_LOCALRANKID=\$PALS_LOCAL_RANKID sycl-gres exec --bind=tile -- sycl-witness; exit"; done'
    assert_equal "$(cut -d' ' -f4,5 <<<"$output" | paste -sd,)" \
        '0000:3a:00.0 0,0000:3a:00.0 1,0000:9a:00.0 0,0000:9a:00.0 1'
    run -1 user_batch -w n2 -n2 --gres=sycl:2 'mpiexec.mpich -localhost localhost -n 2 sh -c "
        LOCAL_RANK=0 LOCAL_WORLD_SIZE=4 sycl-gres exec --bind=tile -- sycl-witness || exit 1"'
    assert_contains "$output" 'cannot tell which launcher'
    assert_lacks "$output" level_zero
}

@test "a job that would silently lack its devices is refused with the reason" {
    run -1 as_user srun --sycl-bind=tile sycl-witness
    assert_contains "$output" 'nothing to divide'
    run -1 user_batch --sycl-bind=tile sycl-witness
    assert_contains "$output" 'nothing to divide'
    SYCL_DEVICE_ALLOWLIST=BackendName:opencl run -1 as_user srun --gres=sycl:1 sycl-witness
    assert_contains "$output" 'SYCL_DEVICE_ALLOWLIST hides the granted max1550'
    run ! as_user srun --gres=sycl:level_zero:0 sycl-witness
    assert_contains "$output" 'a count, not an index'
    wait_for node_is n1 idle
    wait_for node_is n2 idle
}

@test "a job that holds devices may bind, and still run a step without them" {
    for devices in --gres=sycl:1 --exclusive; do
        run -0 user_batch -w n2 "$devices" --sycl-bind=tile 'srun --gres=none true'
    done
    SYCL_DEVICE_ALLOWLIST=DeviceType:gpu run -0 --separate-stderr as_user srun -w n2 --gres=sycl:2 sycl-witness
    assert_equal "$(by_rank <<<"$output")" 3a.0+3a.1+9a.0+9a.1
}

@test "verify passes in every task that is left alone, and sees what a wrapper has changed" {
    hold n1 sycl:1
    run -0 as_user srun -w n1 -n3 --gres=sycl:3 --sycl-bind=tile sycl-gres verify --json
    assert_equal "$(jq -sc '[(map(.verified) | all), (map(.share[]) | unique | length)]' <<<"$output")" '[true,6]'
    wait_for nothing_is_completing
    run -0 as_user srun -w n1 sycl-gres verify
    assert_equal "$output" 'n1: this environment shows no unit, and none was allocated to it'
    run -0 user_batch -w n1 '--gres=sycl:backend=opencl;hierarchy=composite:1' 'sycl-gres verify'

    run -0 as_user srun -w n1 --gres=sycl:1 bash -c 'export ZE_AFFINITY_MASK=9999
        sycl-gres verify; echo "status $?"; eval "$(sycl-gres env)"; sycl-gres verify'
    assert_contains "$output" 'missing: max1550 0000:'
    assert_contains "$output" 'cause: ZE_AFFINITY_MASK is 9999, but should be'
    assert_contains "$output" 'status 1'
}

@test "srun takes the option that needs prints" {
    option=$(sycl-gres needs "$(command -v sycl-witness)" | grep -o -e '--gres=.*')
    assert_equal "$option" "--gres='sycl:aspect=fp64:1'"
    run -0 --separate-stderr as_user sh -c "srun $option sycl-witness"
    assert_equal "$(grep -c ' fp64 ' <<<"$output")" 2
}
