# SPDX-License-Identifier: BSD-3-Clause
# Short forms of what tasks see, for tests of binding.

# Turns a witness's lines into "3a.0+3a.1 9a.0": each rank's devices by PCI bus and tile.
by_rank() {
    sort -k1,1n -k4,5 | awk '$3 != "gpu" { next }
        { device = substr($4, 6, 2) ($5 == "-" ? "" : "." $5) }
        { printf "%s%s", count++ == 0 ? "" : $1 == rank ? "+" : " ", device; rank = $1 }'
}

# shellcheck disable=SC2034
OPEN_MPI=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none)

# Open MPI 4 and 5 pass over a network that is only loopback, unless told.
allow_mpi_on_loopback() {
    if [[ $(mpirun.openmpi --version) == *' 4.'* ]]; then
        export OMPI_MCA_oob_tcp_if_include=lo
    else
        # Its daemons cannot use one at all, so mpirun starts the ranks itself.
        export PRTE_MCA_prte_if_include=lo PRTE_MCA_ras=^slurm PRTE_MCA_plm=ssh
    fi
}

# The job gets a /dev/shm of its own. From 23.02 it can keep /tmp, which holds the cluster.
use_job_namespaces() {
    local type=JobContainerType=job_container/tmpfs dirs=
    ! slurm_at_least 25.11 || type=NamespaceType=namespace/tmpfs
    ! slurm_at_least 23.02 || dirs=Dirs=/dev/shm
    cluster_conf "$type" PrologFlags=Contain
    printf '%s\n' AutoBasePath=true "BasePath=$CLUSTER/namespaces $dirs" >"$CLUSTER/etc/job_container.conf"
}

# seen_by WITNESS OPTION...: what that program sees in the tasks of that srun.
seen_by() {
    local lines
    wait_for nothing_is_completing || return
    lines=$(srun "${@:2}" "$1") || { echo failed; return 1; }
    by_rank <<<"$lines"
}

sycl_sees() {
    seen_by sycl-witness "$@"
}

# values_of VARIABLE OPTION...: its value in each task, or "-".
values_of() {
    wait_for nothing_is_completing || return
    srun --label "${@:2}" sh -c "echo \"\${$1--}\"" | sort -n | sed 's/^ *[0-9]*: //' | paste -sd ' '
}

# can_open OPTION...: the numbers of the render nodes that each task can open, or "-".
can_open() {
    wait_for nothing_is_completing || return
    # shellcheck disable=SC2016
    srun --label "$@" bash -c 'open=
        for file in /dev/dri/renderD*; do [[ -c $file ]] && (: <>"$file") 2>/dev/null && open+=+${file##*D}; done
        open=${open#+}; echo "${open:--}"' | sort -n | sed 's/^ *[0-9]*: //' | paste -sd ' '
}

# hold NODE GRES: keeps the node's first free units busy with a running job, and prints its id. Slurm
# calls a job running before it has launched the script, which a change to the node could still fail.
hold() {
    local job
    wait_for nothing_is_completing || return
    mkdir -p "$CLUSTER/held" && chmod 1777 "$CLUSTER/held"
    job=$(sbatch --parsable "--output=$CLUSTER/held/%j" -w "$1" "--gres=$2" --wrap 'echo started; sleep 600') &&
        wait_for grep -sqx started "$CLUSTER/held/$job" && echo "$job"
}

# gres_index_of JOB: that of a job with one unit.
gres_index_of() {
    scontrol --details show job "$1" | sed -n 's/.*(IDX:\([0-9]*\)).*/\1/p'
}

# assert_each_job_sees_its_card NODE BUS...: fills a node of two-tile cards, given in PCI order, with
# jobs of one unit each. Sets holders to those jobs, by the number of their unit.
assert_each_job_sees_its_card() {
    local buses=("${@:2}") bus job unit
    holders=()
    for bus in "${buses[@]}"; do
        job=$(hold "$1" sycl:1)
        unit=$(gres_index_of "$job")
        holders[unit]=$job
    done
    for unit in "${!buses[@]}"; do
        bus=${buses[unit]} job=${holders[unit]}
        assert_equal "$(sycl_sees --jobid "$job" --gres=sycl:1)" "$bus.0+$bus.1"
        assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE sycl_sees --jobid "$job" --gres=sycl:1)" "$bus"
    done
}

# batch OPTION... SCRIPT: runs a batch job, prints its output and returns its status.
batch() {
    local output=$BATS_TEST_TMPDIR/batch job
    wait_for nothing_is_completing || return
    job=$(sbatch --parsable "--output=$output" "${@:1:$#-1}" --wrap "${!#}") || return
    wait_for job_has_ended "$job" && cat "$output" && job_is "$job" completed
}

job_has_ended() {
    [[ $(job_field "$1" JobState) =~ COMPLETED|FAILED ]]
}

# assert_no_step_starts JOB REASON: on a node that Slurm has found invalid. Since 23.11 Slurm holds
# the step back itself, so it never gets as far as our reason.
assert_no_step_starts() {
    local said
    if said=$(timeout 10 srun --jobid "$1" --gres=sycl:1 echo started 2>&1); then
        return 1
    fi
    assert_lacks "$said" started
    slurm_at_least 23.11 || assert_contains "$said" "$2"
}
