#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres report, on a real slurmdbd whose database is given a history.

load ../harness/bats
load ../harness/accounting
load ../harness/history
load ../harness/usage

GIB=$((1 << 30)) MAX1550_MEMORY=$((131040 << 20))
BATCH=-5 EXTERN=-4

# job ID NODES HOURS GRES [COLUMN=SQL...]: a job that ended an hour ago, or $ended_ago seconds.
job() {
    local assignment
    # Downwards, since a real job may meanwhile get the index above the highest.
    index=$((${index:-9000} - 1)) end=$((EPOCHSECONDS - ${ended_ago:-3600}))
    start=$((end - $3 * 3600))
    # shellcheck disable=SC2086
    held=$(tres $4)
    echo "INSERT INTO private_job_table ($JOB_COLUMNS)
        VALUES ($index, $1, 'job$1', '$2', 3, $start, $start, $start, $end, '$held');"
    for assignment in "${@:5}"; do
        echo "UPDATE private_job_table SET $assignment WHERE job_db_inx = $index;"
    done
}

# step ID FROM_HOUR TO_HOUR [BUSY_HOURS GIB_ON_A_CARD GIB_IN_ALL [WATT_HOURS]]: of the last job.
step() {
    local in='' out='' peak=''
    if (($# > 3)); then
        in=$(tres "gpumem=$(($6 * GIB))" ${7:+"gpuenergy=$(($7 * 3600))"})
        out=$(tres "gpuutil=$(($4 * 3600000))") peak=$(tres "gpumem=$(($5 * GIB))")
    fi
    echo "INSERT INTO private_step_table ($STEP_COLUMNS) VALUES ($index, $1, 3, $((start + $2 * 3600)),
        $((start + $3 * 3600)), '$held', '$in', '$out', '$peak');"
}

write_history() {
    job 101 max4 10 sycl=4
    step $EXTERN 0 10
    step $BATCH 0 10 0 0 0 100
    step 0 0 5 18 100 400 9000
    step 1 5 10 18 60 240 8900

    job 102 max4 2 sycl=4 id_user=65534
    step $BATCH 0 2 0 0 0 800

    job 103 max4 10 sycl=4
    step 0 0 5 4 90 90 3000
    step 1 5 10 4 90 90 3000

    job 104 max4 10 sycl=4
    step 0 0 10 4 90 90 3000
    step 1 0 10 4 90 90 3000

    job 105 max4 10 sycl=1
    step 0 0 10 2 4 4 2000

    job 106 max4 10 sycl=1
    step 0 0 10 9 4 4

    job 107 max4 10 sycl=1
    step $BATCH 0 10 0 0 0 10
    step 0 0 9

    job 108 max4 1 sycl=1
    step $EXTERN 0 1

    job 109 max4 1 sycl=1 time_end=0 state=1
    step 0 0 1 0 0 0 10

    job 110 max4 1 ''
    step 0 0 1

    for id in 111 112 113 114; do
        case $id in
        111) job $id mixed 1 sycl=1 ;;
        112) job $id mixed 1 'sycl=1 sycl:a770=1' ;;
        113) job $id mixed 1 sycl=1 "admin_comment='$FP64_COMMENT'" ;;
        114) job $id gone 1 sycl=1 ;;
        esac
        step 0 0 1 1 11 11 100
    done

    ended_ago=$((3 * 86400)) job 115 max4 30 sycl=1
    step 0 0 30 1 1 1 100

    ended_ago=$((10 * 3600)) job 116 max4 2 sycl=1 state=1024
    step 0 0 2 2 100 100 100
    job 116 max4 1 sycl=1
    step 0 0 1 1 100 100 100

    job 121 max4 1 sycl=1 id_array_job=120 id_array_task=1 "job_name=CONCAT('a\"b|\$(c)', CHAR(27), '[2J', CHAR(10), 'd')"
    step 0 0 1 1 100 100 100
    job 120 max4 1 sycl=1 id_array_job=120 id_array_task=2 "job_name='xx$(printf 'é%.0s' {1..30})'"
    step 0 0 1 1 100 100 100
}

setup_file() {
    require_accounting
    cluster_init
    cluster_node max4 max4
    cluster_node mixed mixed
    usage_node measured prelim max1550 2
    cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
    cluster_start_with_accounting gres/sycl,gres/sycl:a770,gres/gpuutil,gres/gpumem,gres/gpuenergy
    FP64_COMMENT=$(job_field "$(sbatch --parsable --hold --gres=sycl:fp64:1 --wrap true)" AdminComment)
    write_history | sql
}

teardown_file() {
    cluster_stop
}

# figures JOB KEY...: the values in the JSON of each run of the job, with "-" for an absent one.
figures() {
    sycl-gres report --json "$1" |
        jq -r --args '.jobs[] as $job | $ARGS.positional | map(. as $key | if $job | has($key) then $job[$key] else "-" end) | join(" ")' "${@:2}"
}

job_has_ended() {
    [[ $(sacct -nP -j "$1" -o State | sort -u) == COMPLETED ]]
}

jobs_of() {
    sycl-gres report --json "$@" | jq -r '[.jobs[].job] | join(" ")'
}

@test "the table sums each job's steps, and all jobs" {
    run -0 --separate-stderr sycl-gres report 101 102 103 105 106 107 108
    assert_equal "$output" "\
JOB    USER    NAME    CARDS      CARD-HOURS  BUSY                MEMORY   ENERGY  NOTE
101    root    job101  4 max1550    40:00:00   90%  100.0GiB of 127.9GiB  18.0kWh
102    nobody  job102  4 max1550     8:00:00    0%      0MiB of 127.9GiB  800.0Wh  left its cards idle
103    root    job103  4 max1550    40:00:00   20%   90.0GiB of 127.9GiB   6.0kWh  1 card would have done
105    root    job105  1 max1550    10:00:00   20%    4.0GiB of 127.9GiB   2.0kWh  b580 would have done
106    root    job106  1 max1550    10:00:00   90%    4.0GiB of 127.9GiB        -
107    root    job107  1 max1550    10:00:00     -                     -        -
108    root    job108  1 max1550     1:00:00     -                     -        -  ran no step
total                              119:00:00   51%                     -  26.8kWh  2 of 7 jobs not measured"
}

@test "the JSON has exact figures, and lacks what was not measured" {
    keys=(unit_seconds busy_percent peak_memory card_memory joules is_idle)
    assert_equal "$(figures 101 "${keys[@]}")" "144000 90 $((100 * GIB)) $MAX1550_MEMORY 64800000 false"
    assert_equal "$(figures 102 "${keys[@]}")" "28800 0 0 $MAX1550_MEMORY 2880000 true"
    assert_equal "$(figures 106 busy_percent joules)" '90 -'
}

@test "a job is not called idle if a long step has no figures, if it ran none, or if it still runs" {
    for id in 107 108 109; do
        assert_equal "$(figures $id units busy_percent peak_memory joules is_idle fewer_units smaller_type)" '1 - - - - - -'
    done
    assert_contains "$(sycl-gres report 109)" 'still runs: see sstat'
}

@test "fewer cards would have done only if they hold what the steps held at the same time" {
    assert_equal "$(figures 101 fewer_units)" -
    assert_equal "$(figures 103 fewer_units)" 1
    assert_equal "$(figures 104 fewer_units)" 2
}

@test "a smaller card would have done only for a job that fits it and had time to spare" {
    assert_equal "$(figures 105 smaller_type)" b580
    assert_equal "$(figures 106 smaller_type)" -
    assert_equal "$(figures 103 smaller_type)" -
}

@test "on a node of two models, the type or the request tells the card, and nothing is guessed" {
    assert_equal "$(figures 111 gres_type card_memory)" '- -'
    assert_equal "$(figures 112 gres_type)" a770
    assert_equal "$(figures 113 gres_type)" b580
    assert_equal "$(figures 114 gres_type card_memory busy_percent)" '- - 100'
}

@test "--since, --user and --idle choose the jobs" {
    assert_lacks "$(jobs_of)" 115
    assert_lacks "$(jobs_of --since=7d)" 110
    assert_contains "$(jobs_of --since=7d)" 115
    assert_equal "$(jobs_of --since=30m)" 109
    assert_equal "$(jobs_of --since=1w --user=nobody)" 102
    assert_equal "$(jobs_of --since=7d --idle)" '115 102'
    assert_equal "$(jobs_of --since=4294967295w --idle -u 0)" 115
}

@test "each run of a requeued job counts, and an array has a row for each task" {
    assert_equal "$(figures 116 state unit_seconds | sort | xargs)" 'COMPLETED 3600 REQUEUED 7200'
    assert_equal "$(figures 120 job | sort | xargs)" '120_1 120_2'
    assert_equal "$(jobs_of 120_1)" 120_1
}

@test "under unit=tile the hours are those of tiles, and the memory is still the card's" {
    run -0 --separate-stderr sycl-gres report --set unit=tile 103
    assert_equal "$(xargs <<<"$output")" 'JOB USER NAME TILES TILE-HOURS BUSY MEMORY ENERGY NOTE 103 root job103 4 max1550 40:00:00 20% 90.0GiB of 127.9GiB 6.0kWh 2 tiles would have done'
}

@test "a job's name stays text" {
    assert_equal "$(figures 120_1 name)" $'a"b|$(c)\e[2J\nd'
    run -0 --separate-stderr sycl-gres report 120
    assert_equal "${#lines[@]}" 4
    assert_lacks "$output" $'\e'
    iconv -f UTF-8 -t UTF-8 <<<"$output"
}

@test "bad input and an unknown job get the reason" {
    run -2 sycl-gres report 12x
    assert_contains "$output" '"12x" is no job, such as 12, 12_3 or 12+1'
    for since in 7 0d -1d 7days ''; do
        run -2 sycl-gres report "--since=$since"
        assert_contains "$output" '--since takes a time such as'
    done
    run -2 sycl-gres report --user="o'brien"
    assert_contains "$output" "there is no user \"o'brien\""
    run -1 sycl-gres report 101 110 999
    assert_contains "$output" job101
    assert_contains "$output" 'no run of job 110 that held a card'
    assert_contains "$output" 'no run of job 999 that held a card'
}

@test "a site that lacks a part of the setup is told which" {
    run -0 sycl-gres report --set gres=gpu
    assert_contains "$output" 'AccountingStorageTRES lacks gres/gpu'
    sed '/^JobAcctGatherType/d' "$SLURM_CONF" >"$CLUSTER/etc/other.conf"
    run -0 env "SLURM_CONF=$CLUSTER/etc/other.conf" sycl-gres report
    assert_contains "$output" 'JobAcctGatherType is neither'
    sed '/^AccountingStorage/d' "$SLURM_CONF" >"$CLUSTER/etc/other.conf"
    run -2 env "SLURM_CONF=$CLUSTER/etc/other.conf" sycl-gres report
    assert_contains "$output" 'slurm.conf needs AccountingStorageType=accounting_storage/slurmdbd'
}

@test "a real job's report has the true figures, with each card counted once" {
    require_root
    cd "$BATS_TEST_TMPDIR"
    load="sim-load pci=0000:01:00.0 busy=200 watts=500 seconds=2"
    id=$(sbatch --parsable --wait -w measured --gres=sycl:2 -o truth \
        --wrap "$load memory=$((20 * GIB)); srun $load memory=$((30 * GIB))")
    wait_for job_has_ended "$id"
    read -r busy_ms joules < <(awk '{ busy += $1 / 2; joules += $3 } END { printf "%d %d\n", busy, joules }' truth)
    seconds=$(($(sacct -Xn -j "$id" -o ElapsedRaw)))
    assert_equal "$(figures "$id" steps units unit_seconds peak_memory)" "2 2 $((2 * seconds)) $((30 * GIB))"
    assert_near 'the busy share' "$(figures "$id" busy_percent)" $((busy_ms / (20 * seconds))) 3
    assert_near 'the energy' "$(figures "$id" joules)" "$joules" $((joules / 20))
}

@test "without the controller only the cards' size is missing, and without slurmdbd it fails" {
    daemon_stop slurmctld
    assert_equal "$(figures 101 busy_percent card_memory)" '90 -'
    daemon_stop slurmdbd
    run -2 sycl-gres report 101
    assert_contains "$output" 'sycl-gres: cannot reach slurmdbd: Connection refused'
}
