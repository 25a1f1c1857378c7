# SPDX-License-Identifier: BSD-3-Clause
# For the tests of where jobs land. Their clusters log at the debug level, for await_cache.

load ../harness/submission

# occupy OPTION...: submits a job that notes its node and cards and then stays, and prints its id.
occupy() {
    # shellcheck disable=SC2016
    sbatch --parsable "$@" --wrap 'cards "$SLURMD_NODENAME" >"$SLURM_JOB_ID.new" &&
        mv "$SLURM_JOB_ID.new" "$SLURM_JOB_ID.seen" && exec sleep 600'
}

# seen ID: waits until that job runs, and prints "NODE MODEL...".
seen() {
    wait_for test -e "$1.seen" && cat "$1.seen"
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
    # shellcheck disable=SC2016
    srun --quiet "$@" sh -c 'cards "$SLURMD_NODENAME"' | sort | paste -sd ,
}

refreshes() {
    grep -c 'sycl: refreshed' "$CLUSTER/log/slurmctld.log" || true
}

has_refreshed() {
    # The controller reads its nodes again only after a change.
    scontrol update "NodeName=$(cluster_nodes | head -n 1)" "Comment=$SRANDOM"
    (($(refreshes) >= $1))
}

# Returns once the controller plans by a reading that began after this call.
await_cache() {
    wait_for has_refreshed $(($(refreshes) + 2))
}

# job_has ID FIELD VALUE
job_has() {
    [[ $(job_field "$1" "$2") == "$3" ]]
}
