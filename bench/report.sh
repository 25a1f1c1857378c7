#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The wall time of sycl-gres report over STEPS steps (100000), four to a job, against the sacct call
# that gives the same facts. Each of ROUNDS rounds (5) runs all in a random order, and the figures
# are medians.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"
# shellcheck source=tests/harness/accounting.bash
source "$SOURCE_DIR/tests/harness/accounting.bash"
# shellcheck source=tests/harness/history.bash
source "$SOURCE_DIR/tests/harness/history.bash"

steps=${STEPS:-100000}
jobs=$((steps / 4))

cluster_init
cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
cluster_node n1 max4
cluster_node n2 mixed
cluster_start_with_accounting gres/sycl,gres/gpuutil,gres/gpumem,gres/gpuenergy

# Every column of usage is filled, as Slurm's own figures fill it.
stock=2=1048576,3=0,6=4096,7=2097152,8=0
used="$(tres gpuutil=40 gpumem=8589934592 gpuenergy=90000),$stock"
start="$((EPOCHSECONDS - 5 * 86400)) + job.seq"
sql <<END
INSERT INTO private_job_table ($JOB_COLUMNS, id_assoc)
    SELECT job.seq, job.seq, CONCAT('job', job.seq), IF(job.seq % 2, 'n1', 'n2'), 3, $start, $start, $start,
        $start + 1200, '$(tres sycl=2)', (SELECT MAX(id_assoc) FROM private_assoc_table)
    FROM seq_1_to_$jobs AS job;
INSERT INTO private_step_table ($STEP_COLUMNS, tres_usage_in_ave, tres_usage_in_max, tres_usage_in_min)
    SELECT job.seq, step.seq, 3, $start + 300 * step.seq, $start + 300 * step.seq + 300, '$(tres sycl=2)',
        '$used', '$(tres gpuutil=120000)', '$(tres gpumem=4294967296)', '$used', '$used', '$used'
    FROM seq_1_to_$jobs AS job, seq_0_to_3 AS step;
END

run() {
    case $1 in
    sacct)
        sacct --allusers --duplicates --starttime=now-7days --noconvert --parsable2 --noheader \
            --format=JobID,User,Account,JobName,State,Start,ElapsedRaw,NodeList,AllocTRES,AdminComment \
            --format=TRESUsageInTot,TRESUsageOutTot,TRESUsageOutMax
        ;;
    report) sycl-gres report --since=7d ;;
    json) sycl-gres report --since=7d --json ;;
    esac
}

(($(run sacct | wc -l) == 5 * jobs)) || die 'sacct lacks some steps'
(($(run report | grep -c ' 20% ') == jobs + 1)) || die 'the report lacks some jobs'

for ((round = 0; round < ${ROUNDS:-5}; round++)); do
    for kind in $(shuf -e sacct report json); do
        began=${EPOCHREALTIME/[.,]/}
        run "$kind" >/dev/null
        echo $((${EPOCHREALTIME/[.,]/} - began)) >>"$TMPDIR/$kind.times"
    done
done
echo "$steps steps of $jobs jobs on Slurm $(slurm_version), $round rounds (target: at most 1.2)"
print_ratios sacct report json
