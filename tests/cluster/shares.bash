# SPDX-License-Identifier: BSD-3-Clause
# Short forms of what tasks see, for tests of binding.

# Turns a witness's lines into "3a.0+3a.1 9a.0": each rank's devices by PCI bus and tile.
by_rank() {
    sort -k1,1n -k4,5 | awk '
        { device = substr($4, 6, 2) ($5 == "-" ? "" : "." $5) }
        { printf "%s%s", NR == 1 ? "" : $1 == rank ? "+" : " ", device; rank = $1 }'
}

# sycl_sees OPTION...: what a SYCL program sees in the tasks of that srun.
sycl_sees() {
    local lines
    lines=$(srun "$@" sycl-witness) && by_rank <<<"$lines"
}

# values_of VARIABLE OPTION...: its value in each task, or "-".
values_of() {
    srun --label "${@:2}" sh -c "echo \"\${$1--}\"" | sort -n | sed 's/^ *[0-9]*: //' | paste -sd ' '
}

# can_open OPTION...: the numbers of the render nodes that each task can open, or "-".
can_open() {
    # shellcheck disable=SC2016
    srun --label "$@" bash -c 'open=
        for file in /dev/dri/renderD*; do (: <>"$file") 2>/dev/null && open+=+${file##*D}; done
        open=${open#+}; echo "${open:--}"' | sort -n | sed 's/^ *[0-9]*: //' | paste -sd ' '
}

# hold NODE GRES: keeps the node's first free units busy with a running job, and prints its id.
hold() {
    local job
    job=$(sbatch --parsable --output=/dev/null -w "$1" "--gres=$2" --wrap 'sleep 600') &&
        wait_for job_is "$job" running && echo "$job"
}

# batch OPTION... SCRIPT: runs a batch job, prints its output and returns its status.
batch() {
    local output=$BATS_TEST_TMPDIR/batch job
    job=$(sbatch --parsable "--output=$output" "${@:1:$#-1}" --wrap "${!#}") || return
    wait_for job_has_ended "$job" && cat "$output" && job_is "$job" completed
}

job_has_ended() {
    [[ $(job_field "$1" JobState) =~ COMPLETED|FAILED ]]
}
