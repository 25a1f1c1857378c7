#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The private /dev/dri, with no device cgroup. The jobs are an ordinary user's, and root's jobs hold
# the first card of n1 and of g1 throughout.
# shellcheck disable=SC2016

load ../harness/bats
load shares

AS_USER=(setpriv --reuid=daemon --regid=daemon --clear-groups)

srun() {
    "${AS_USER[@]}" srun "$@"
}

sbatch() {
    "${AS_USER[@]}" sbatch "$@"
}

# as_batch OPTION... SCRIPT
as_batch() {
    BATS_TEST_TMPDIR=$PWD batch "$@"
}

# hold_first_card NODE GRES: Slurm chooses among the four, so all are taken and three given back.
hold_first_card() {
    local job jobs=()
    for _ in 1 2 3 4; do
        jobs+=("$(command sbatch --parsable --output=/dev/null -w "$1" "--gres=$2:1" --wrap 'sleep 900')")
    done
    for job in "${jobs[@]}"; do
        wait_for job_is "$job" running
    done
    for job in "${jobs[@]}"; do
        [[ $(gres_index_of "$job") == 0 ]] || scancel "$job"
    done
}

setup_file() {
    require_root
    require_isolation
    require_dpcpp
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
    cd "$BATS_FILE_TMPDIR" || return
    printf '%s\n' 'a770 pci=0000:03:00.0 render=204' 'b580 pci=0000:43:00.0 render=205' \
        'a770 pci=0000:83:00.0 render=206' >three.node
    printf '%s\n' 'uhd770 pci=0000:00:02.0 render=200' 'a770 pci=0000:03:00.0 render=201' \
        'a770 pci=0000:43:00.0 render=202 backends=none' 'mi250x pci=0000:c1:00.0 render=203' >odd.node

    cluster_init
    cluster_settings gres=gpu 'exclude=name=UHD'
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'NodeName=g[1-2] Name=gpu File=/dev/dri/renderD[206-209]' \
        'NodeName=odd Name=gpu File=/dev/dri/renderD201'
    cluster_node g1 max4 Gres=gpu:4
    cluster_node g2 max4 Gres=gpu:4
    cluster_node odd ./odd.node Gres=gpu:1
    cluster_start
    hold_first_card g1 gpu
    export GPU_SITE=$CLUSTER

    cluster_init
    cluster_node n1 max4
    cluster_node n2 max4
    cluster_node three ./three.node
    cluster_start
    hold_first_card n1 sycl
    export SYCL_SITE=$CLUSTER
}

teardown_file() {
    for directory in "${GPU_SITE:-}" "${SYCL_SITE:-}"; do
        cluster_use "$directory"
        cluster_stop
    done
}

setup() {
    HOME=$(mktemp -d)
    chown daemon "$HOME"
    cd "$HOME" || return
}

user_has_no_jobs() {
    [[ -z $(squeue --noheader --user=daemon) ]]
}

teardown() {
    scancel --user=daemon
    wait_for user_has_no_jobs
}

# dev_of NODE: its slurmd's /dev/dri.
dev_of() {
    echo "/proc/$(daemon_pid "$1")/root/dev/dri"
}

FILES='cd /dev/dri && find . ! -type d -printf "%f\n" | sort | xargs'
N1_REST='42.0+42.1+9a.0+9a.1+ca.0+ca.1'

@test "a task's /dev/dri holds its step's cards and their links, and the node's stays whole" {
    before=$(ls -R "$(dev_of three)")
    b580='card77 pci-0000:43:00.0-card pci-0000:43:00.0-render renderD205'
    assert_equal "$(umask 077 && srun -w three --gres=sycl:b580:1 sh -c "$FILES")" "$b580"
    assert_equal "$(as_batch -w three --exclusive --gres=sycl:fp64:1 "$FILES")" "$b580"
    assert_equal "$(srun -w three sh -c "$FILES")" ''
    assert_equal "$(can_open -w n1 -n2 --gres=sycl:3 --sycl-bind=card)" '207+208+209 207+208+209'
    assert_equal "$(ls -R "$(dev_of three)")" "$before"
}

@test "the tasks of a step share one mount namespace, and keep their directory" {
    run -0 srun --quiet -w n1 -n4 --gres=sycl:3 sh -c 'echo $(readlink /proc/self/ns/mnt) $(/bin/pwd -P)'
    read -r count namespace directory < <(uniq -c <<<"$output")
    assert_equal "$count $directory" "4 $(pwd -P)"
    [[ $namespace != "$(readlink "/proc/$(daemon_pid n1)/ns/mnt")" ]]
}

@test "a task inherits no descriptor of that namespace" {
    run -0 srun --quiet -w n1 -n4 --gres=sycl:3 sh -c 'readlink /proc/$$/fd/* || true'
    run ! grep -E '^(mnt|socket):|^/$' <<<"$output"
}

@test "excluded cards and those that no driver shows are absent, and unmanaged ones stay" {
    cluster_use "$GPU_SITE"
    assert_equal "$(can_open -w odd --gpus=1)" 201+203
    assert_equal "$(can_open -w odd)" 203
}

@test "a wrapper that sets the mask by rank stays on the job's own tiles" {
    own=${N1_REST//+/ }
    assert_equal "$(srun -w n1 -n6 --gres=sycl:3 sh -c 'ZE_AFFINITY_MASK=$SLURM_LOCALID sycl-witness' | by_rank)" "$own"

    require_command mpiexec.mpich
    require_command mpirun.openmpi
    allow_mpi_on_loopback
    run -0 as_batch -w n1 -n2 --gres=sycl:3 "
        mpiexec.mpich -localhost localhost -n 2 sh -c 'ZE_AFFINITY_MASK=\$MPI_LOCALRANKID sycl-witness' >mpich
        ${OPEN_MPI[*]} -n 2 sh -c 'ZE_AFFINITY_MASK=\$OMPI_COMM_WORLD_LOCAL_RANK sycl-witness' >openmpi"
    assert_equal "$(by_rank <mpich), $(by_rank <openmpi)" '42.0 42.1, 42.0 42.1'
}

@test "a script that exports COMPOSITE keeps its own cards under GRES gpu" {
    cluster_use "$GPU_SITE"
    run -0 as_batch -w g1 --gpus=1 'sycl-witness >flat; export ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE; sycl-witness'
    own=$(by_rank <flat)
    [[ $own =~ ^(42|9a|ca)\.0\+..\.1$ ]]
    assert_equal "$(by_rank <<<"$output")" "${own:0:2}"
}

@test "under plain mpirun each rank sees its own node's allocation, where the allocations differ in place" {
    require_command mpiexec.mpich
    run -0 as_batch -w n1,n2 --ntasks-per-node=1 --gres=sycl:3 'srun sycl-witness >granted
        mpiexec.mpich -localhost localhost -n 2 sycl-witness'
    read -r first second <<<"$(by_rank <granted)"
    assert_equal "$first" "$N1_REST"
    [[ $second != "$first" ]]
    assert_equal "$(by_rank <<<"$output")" "$first $second"
}

@test "the variables travel to a node with a larger allocation, and to another hierarchy" {
    require_command mpiexec.mpich
    cluster_use "$GPU_SITE"
    run -0 as_batch -w g1,g2 --ntasks-per-node=1 --gpus=7 'export ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE
        mpiexec.mpich -localhost localhost -n 2 sycl-witness >cards
        unset ZE_FLAT_DEVICE_HIERARCHY
        mpiexec.mpich -localhost localhost -n 2 sycl-witness'
    assert_equal "$(by_rank <cards)" '42+9a+ca 18+42+9a+ca'
    assert_equal "$(by_rank <<<"$output")" "$N1_REST 18.0+18.1+$N1_REST"
}

@test "back in the node's /dev, exec finds the task's cards, and a task without any sees none" {
    outside=(nsenter --mount --target "$(daemon_pid n1)")
    run -0 --separate-stderr command srun -w n1 --gres=sycl:3 "${outside[@]}" sycl-gres exec -- sycl-witness
    assert_equal "$(by_rank <<<"$output")" "$N1_REST"
    run -0 command srun --quiet -w n1 "${outside[@]}" ze-witness
    assert_equal "$output" ''
}

@test "when the driver drops a card, the other jobs keep theirs and its own steps fail" {
    declare -A job_on
    for type in a770 a770 b580; do
        job=$(SBATCH_NO_REQUEUE=1 hold three "sycl:$type:1")
        job_on[$(sycl_sees --jobid "$job" --gres=sycl:1)]=$job
    done
    file=$(dev_of three)/renderD204
    sed -i '/03:00.0/s/$/ backends=none/' "$CLUSTER/nodes/three.node"
    # This major number is set aside for experiments, and has no driver.
    mv "$file" "$file.kept" && mknod -m 666 "$file" c 60 0
    seen="$(sycl_sees --jobid "${job_on[43]}" --gres=sycl:1) $(sycl_sees --jobid "${job_on[83]}" --gres=sycl:1)"
    run srun --jobid "${job_on[03]}" --gres=sycl:1 echo started
    mv "$file.kept" "$file"
    cluster_node_hardware three "$BATS_FILE_TMPDIR/three.node"
    sycl-gres resume three:0000:03:00.0

    assert_equal "$seen" '43 83'
    assert_equal "$status" 1
    assert_contains "$output" "sycl: error: three: the driver has dropped the granted a770 at 0000:03:00.0"
    assert_lacks "$output" started
}

@test "unprivileged containers inherit the directory" {
    require_command bwrap
    spoiled='env -u ONEAPI_DEVICE_SELECTOR -u ZE_AFFINITY_MASK ze-witness'
    for container in 'unshare -Urm' 'bwrap --bind / / --dev-bind /dev /dev' \
        'bwrap --bind / / --dev /dev --dev-bind /dev/dri /dev/dri'; do
        # shellcheck disable=SC2086
        assert_equal "$(srun -w n1 --gres=sycl:3 $container $spoiled | by_rank)" "$N1_REST"
    done
}

@test "a failure to make the directory ends the task with one line, and drains nothing" {
    links=$(dev_of three)/by-path
    mv "$links" "$links.kept" && touch "$links"
    run srun --quiet -w three --gres=sycl:1 echo started
    several=$(srun --quiet -w three -n3 --gres=sycl:1 echo started 2>&1 | grep -v ^srun:)
    rm "$links" && mv "$links.kept" "$links"

    assert_equal "$status" 1
    assert_equal "$(grep -v ^srun: <<<"$output")" \
        'sycl: error: three: cannot give this task a private /dev/dri: reading /dev/dri/by-path: Not a directory'
    assert_equal "$(grep -c 'cannot give this task' <<<"$several")" 3
    wait_for node_is three idle
    assert_equal "$(sycl_sees -w three --gres=sycl:b580:1)" 43
}

# pick WORD...: sets picked.
pick() {
    local words=("$@")
    picked=${words[RANDOM % $#]}
}

# Sets spoilage to arguments for env.
draw_spoilage() {
    local variable values
    local -a unset=() set=()
    while read -r variable values; do
        read -ra values <<<"$values"
        pick keep unset "${values[@]}"
        case $picked in
        keep) ;;
        unset) unset+=(-u "$variable") ;;
        *) set+=("$variable=$picked") ;;
        esac
    done <<END
ZE_AFFINITY_MASK 0 1 0,1 2,3 $((RANDOM % 8)) $((RANDOM % 4)).1 0,1,2,3,4,5,6,7
NEO_ZE_AFFINITY_MASK keep keep keep 0
ZE_FLAT_DEVICE_HIERARCHY FLAT COMPOSITE COMBINED
ZE_ENABLE_PCI_ID_DEVICE_ORDER 0
ONEAPI_DEVICE_SELECTOR level_zero:gpu level_zero:0 level_zero:$((RANDOM % 4)) opencl:gpu *:gpu
END
    spoilage="${unset[*]} ${set[*]}"
}

# trespasses ROUND: fills n2 with drawn jobs whose tasks spoil their variables, once all of the jobs
# run. Prints each card that a task saw and that Slurm had not granted to its step.
trespasses() {
    local buses=(18 42 9a ca) free=4 count gres step_gres job jobs=() task unit held picked spoilage
    RANDOM=$((${SEED:-1} * 1000 + $1))
    while ((free > 0)); do
        count=$((${#jobs[@]} == 0 ? RANDOM % 3 : 1 + RANDOM % free))
        free=$((free - count))
        job=$1.${#jobs[@]}
        for task in 0 1; do
            draw_spoilage
            echo "set -f; echo \$SLURM_STEP_SYCL >$job.units; env $spoilage sycl-witness >$job.$task.seen; :" \
                >"$job.$task"
        done
        pick none card tile tile,mask
        gres=sycl:$count step_gres=sycl:$((1 + RANDOM % (count > 0 ? count : 1)))
        ((count > 0)) || gres=none step_gres=none picked=none
        jobs+=("$(sbatch --parsable --output="$job.out" -w n2 -n2 "--gres=$gres" --wrap "
            until [ -e $1.go ]; do sleep 0.1; done
            srun --gres=$step_gres --sycl-bind=$picked sh -c 'sh $job.\$SLURM_LOCALID'")")
    done
    for job in "${jobs[@]}"; do
        wait_for job_is "$job" running || return
    done
    touch "$1.go"
    for job in "${!jobs[@]}"; do
        wait_for job_has_ended "${jobs[job]}" && job_is "${jobs[job]}" completed || return
        held=
        for unit in $(tr , ' ' <"$1.$job.units"); do
            held+=" ${buses[unit]}"
        done
        awk -v held="$held" '$3 == "gpu" && !index(held, substr($4, 6, 2)) { print FILENAME ": " $0 }' \
            "$1.$job".?.seen
    done
}

@test "drawn jobs that spoil their variables side by side never see another's card" {
    for round in $(seq "${ROUNDS:-3}"); do
        run -0 trespasses "$round"
        assert_equal "$output" ''
    done
    grep -q ' gpu ' ./*.seen
}

@test "with confine=off the same jobs do" {
    cluster_settings confine=off
    write_configuration
    run trespasses 1
    cluster_settings
    write_configuration
    assert_equal "$status" 0
    assert_contains "$output" ' gpu '
}
