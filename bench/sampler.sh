#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The CPU time of the thread that reads a step's cards, as a share of one core. The step has 12 tasks
# on six simulated cards, with proctrack/cgroup. Each task has a card and 64 other files open.
#
# The thread reads most often while a step is young, so there are two figures: for the step's first
# LENGTH seconds (60), and for as many after those. They lack the time that a real driver takes to
# answer. It needs root.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"
# shellcheck source=tests/harness/accounting.bash
source "$SOURCE_DIR/tests/harness/accounting.bash"
# shellcheck source=tests/harness/usage.bash
source "$SOURCE_DIR/tests/harness/usage.bash"

((EUID == 0)) || die 'needs root'
length=${LENGTH:-60}
declare -A threads
cd "$TMPDIR"

cat >task <<'END'
#!/bin/bash
for _ in {1..64}; do exec {file}</dev/null; done
exec sim-load "pci=0000:0$((SLURM_LOCALID / 2 + 1)):00.0" busy=40 watts=100 memory=4096 until=/nowhere
END
chmod +x task

cluster_init
cluster_cgroups
cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
usage_node xe xe b580 6
usage_node prelim prelim max1550 6
cluster_start_with_accounting "gres/sycl,$USAGE_TRES"

# find_thread NODE
find_thread() {
    local stepd
    stepd=$(pgrep --oldest -f "^slurmstepd: \[$(<"$1.id")\.0\]") &&
        threads[$1]=$(grep -slx sycl-sampler "/proc/$stepd"/task/*/comm)
}

nanoseconds() {
    cut -d' ' -f1 "${threads[$1]%/comm}/schedstat"
}

echo "12 tasks on Slurm $(slurm_version), in percent of one core (target: at most 0.5)"
for node in xe prelim; do
    start_job $node -w $node -n12 --gres=sycl:6 -- ./task
    wait_for find_thread $node
    sleep "$length"
    first=$(nanoseconds $node)
    sleep "$length"
    both=$(nanoseconds $node)
    [[ $(live_figure "$(<$node.id).0" gpumem) == $((12 * 4096)) ]] || die "the tasks on $node were not read"
    awk -v node=$node -v first="$first" -v both="$both" -v seconds="$length" 'BEGIN {
        printf "  %-7s first %d s: %.3f   next %d s: %.3f\n", node, seconds, first / seconds / 1e7, seconds,
            (both - first) / seconds / 1e7 }'
    cluster_clear
done
