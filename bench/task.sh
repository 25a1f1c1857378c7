#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The instructions that our plugins add to a task, counted by callgrind in a real slurmstepd.
#
# A step with --gres=sycl:gpu+fp64:6 --sycl-bind=tile runs on a simulated node of six Max 1550, with
# 12 and with 120 tasks. All that runs inside our entry points counts, Slurm's and libc's functions
# included; loading the two shared objects does not. "In the task" is the mean of the hooks that run in
# a task. "In the step" is the rest, which slurmstepd runs, and "each task" shares that out.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"

profiles=${PROFILES:-$TMPDIR/profiles}
mkdir -p "$profiles"
# Callgrind loses an option if its function's name begins another's, so the dumps name Slurm's. A task
# inherits the step's counts, and the first dump takes those away.
cat >"$TMPDIR/slurmstepd" <<END
#!/bin/sh
exec $(command -v valgrind) --quiet --log-file=/dev/null --tool=callgrind --collect-atstart=no \\
    --callgrind-out-file=$profiles/%p --compress-strings=no \\
    '--toggle-collect=slurm_spank_*' '--toggle-collect=gres_p_*' \\
    --dump-before=spank_task_privileged --dump-after=spank_user_task \\
    $(command -v slurmstepd) "\$@"
END
chmod +x "$TMPDIR/slurmstepd"

cluster_init
cluster_conf TaskProlog=
cluster_node n1 aurora Sockets=2 CoresPerSocket=60
cluster_start
daemon_stop n1
start_slurmd n1 -d "$TMPDIR/slurmstepd"

step_has_ended() {
    grep -qs '^fn=.*slurm_spank_exit' "$profiles"/*
}

# total FILE...
total() {
    awk '$1 == "totals:" { sum += $2 } END { print sum }' "$@"
}

echo "Instructions on Slurm $(slurm_version) (target for each task: at most 300000, and flat)"
printf '  %5s %12s %12s %12s\n' tasks 'in the task' 'in the step' 'each task'
for tasks in 12 120; do
    rm -f "$profiles"/*
    srun --quiet -n $tasks --gres=sycl:gpu+fp64:6 --sycl-bind=tile /bin/true
    wait_for step_has_ended
    mapfile -t of_tasks < <(grep -l '^desc: Trigger: --dump-after' "$profiles"/*)
    ((${#of_tasks[@]} == tasks)) || die "callgrind saw ${#of_tasks[@]} of $tasks tasks"
    ! grep -q '^fn=.*gres_p_recv_stepd' "${of_tasks[@]}" || die "a task's count has the step's in it"
    step_profile=$(grep -l '^fn=.*slurm_spank_exit' "$profiles"/*)
    wait_for grep -q '^totals:' "$step_profile"
    task=$(($(total "${of_tasks[@]}") / tasks))
    step=$(total "$step_profile")
    printf '  %5d %12d %12d %12d\n' $tasks $task "$step" $((task + step / tasks))
done
