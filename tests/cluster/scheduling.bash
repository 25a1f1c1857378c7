# SPDX-License-Identifier: BSD-3-Clause
# For the tests of when and where jobs start. A job that names a GRES type is their control, since
# Slurm places it unaided.

load ../harness/submission

# The main scheduler stops at a partition's first job that must wait, and leaves the rest to this.
backfill_promptly() {
    cluster_conf "$PROMPT_BACKFILL"
}

# restart_without [PLUGIN...]: restarts the controller with all other plugins, and waits for its nodes.
restart_without() {
    local node
    cluster_without "$@"
    write_configuration
    daemon_restart slurmctld
    for node in $(cluster_nodes); do
        wait_for node_has_registered "$node"
    done
}

# node_word DESCRIPTION KEY: the Gres or the Features that sycl-gres conf prints for such a node.
node_word() {
    on-node --node "$1" sycl-gres conf | field_of "$2"
}

# occupy OPTION...: submits a job that notes its node and cards and then stays, and prints its id.
occupy() {
    wait_for nothing_is_completing || return
    # shellcheck disable=SC2016
    sbatch --parsable "$@" --wrap 'cards "$SLURMD_NODENAME" >"$SLURM_JOB_ID.new" &&
        mv "$SLURM_JOB_ID.new" "$SLURM_JOB_ID.seen" && exec sleep 600'
}

# seen ID: waits until that job runs, and prints "NODE MODEL...".
seen() {
    [[ -n $1 ]] && wait_for test -e "$1.seen" && cat "$1.seen"
}

# assert_starts "NODE MODEL..." OPTION...: submits such a job, and sets $id.
assert_starts() {
    id=$(occupy "${@:2}") && assert_equal "${*:2}: $(seen "$id")" "${*:2}: $1"
}

have_started() {
    (($(find . -name '*.seen' | wc -l) >= $1))
}

# all_seen COUNT: the same for so many jobs, sorted and joined by commas.
all_seen() {
    wait_for have_started "$1" && sort ./*.seen | paste -sd ,
}

# lands OPTION...: runs a short job, and prints "NODE MODEL..." for each task.
lands() {
    wait_for nothing_is_completing || return
    # shellcheck disable=SC2016
    srun --quiet --immediate="${WAIT_SECONDS:-60}" "$@" sh -c 'cards "$SLURMD_NODENAME"' </dev/null | sort | paste -sd ,
}

assert_lands() {
    assert_equal "${*:2}: $(lands "${@:2}")" "${*:2}: $1"
}

# assert_refused TEXT OPTION...
assert_refused() {
    local said
    if said=$(sbatch "${@:2}" --wrap true 2>&1); then
        echo "${*:2} was accepted: $said" >&2
        return 1
    fi
    assert_contains "$said" "$1"
}

# job_has ID FIELD VALUE
job_has() {
    [[ $(job_field "$1" "$2") == "$3" ]]
}

has_been_considered() {
    [[ $(squeue --noheader --jobs="$1" --format=%T,%r) != PENDING,None ]]
}

# assert_waits ID: the scheduler has looked at the job, and has not started it.
assert_waits() {
    wait_for has_been_considered "$1" && assert_equal "$(job_field "$1" JobState)" PENDING
}

# granted ID: the GRES that Slurm has allocated to a running job on each node, with their indices.
granted() {
    scontrol --details show job "$1" | sed -n 's/^ *Nodes=.* GRES=//p' | tr , '\n' |
        sed '/:0(IDX:)$/d' | sort | paste -sd ' '
}
