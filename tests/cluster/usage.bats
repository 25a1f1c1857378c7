# SPDX-License-Identifier: BSD-3-Clause
# jobacct_gather/sycl_cgroup and sycl-gres metrics, on a node for each kernel driver.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/accounting
load ../harness/usage

GIB=1073741824

setup_file() {
    require_root
    require_accounting
    cluster_init
    cluster_cgroups memory cpuacct
    cluster_conf JobAcctGatherType=jobacct_gather/sycl_cgroup
    usage_node i915 i915 a770 2
    usage_node xe xe b580 1
    usage_node prelim prelim max1550 2
    usage_node amdgpu amdgpu mi250x 1
    usage_node nvidia nvidia h200 1
    usage_node old old a770 1
    cluster_start_with_accounting "gres/sycl,$USAGE_TRES"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cluster_clear
}

teardown_file() {
    cluster_stop
}

@test "a step of 8 seconds has its true figures on each driver, across a fork and a wrap of the counters" {
    local node step
    local -A tiles=([prelim]=2)
    for node in i915 xe prelim amdgpu nvidia; do
        start_job $node -w $node --gres=sycl:1 -- sim-load pci=0000:01:00.0 busy=$((50 * ${tiles[$node]:-1})) \
            seconds=6 idle=1 watts=300 memory=$((3 * GIB + 4096)) fork wrap thread
    done
    for node in i915 xe prelim amdgpu nvidia; do
        step=$(finish_job $node)
        echo "$node: $(<$node)"
        assert_truth "$step" $node "${tiles[$node]:-1}"
        assert_equal "$(figure "$step" TRESUsageInTot gpumem)" $((3 * GIB + 4096))
        assert_equal "$(figure "${step%.0}.batch" TRESUsageInTot gpuutil)" 0
        assert_near "the batch step's energy" "$(figure "${step%.0}.batch" TRESUsageInTot gpuenergy)" 0 0
    done
}

@test "each task has its own figures, also one that ends early and one that works in a child" {
    local step
    printf '%s\n' "0 sim-load pci=0000:01:00.0 busy=20 seconds=4 watts=100 memory=$GIB" \
        "1 sh -c 'sim-load pci=0000:01:00.0 busy=30 seconds=6 watts=200 memory=$((2 * GIB)); true'" >tasks
    start_job job -w i915 -n2 --gres=sycl:2 -- --multi-prog tasks
    start_job orphan -w xe --gres=sycl:1 -- "sh -c '(sim-load busy=30 seconds=6 watts=200 &) | cat'"
    step=$(finish_job job)
    assert_truth "$step" job 1
    assert_equal "$(figure "$step" TRESUsageInMin gpumem) $(figure "$step" TRESUsageInMax gpumem)" "$GIB $((2 * GIB))"
    assert_equal "$(figure "$step" TRESUsageInMaxTask gpumem)" 1
    assert_equal "$(figure "$step" TRESUsageOutMax gpumem)" $((3 * GIB))
    assert_truth "$(finish_job orphan)" orphan 1
}

@test "two jobs on one node have only their own figures" {
    local node
    for node in i915 prelim; do
        start_job $node-a -w $node --gres=sycl:1 -- sim-load busy=40 seconds=6 watts=300 memory=$GIB
        start_job $node-b -w $node --gres=sycl:1 -- sim-load busy=10 seconds=6 watts=100 memory=4096
    done
    assert_truth "$(finish_job i915-a)" i915-a 1
    assert_truth "$(finish_job i915-b)" i915-b 1
    assert_truth "$(finish_job prelim-a)" prelim-a 2
    assert_truth "$(finish_job prelim-b)" prelim-b 2
    assert_equal "$(figure "$(finish_job prelim-b)" TRESUsageInTot gpumem)" 4096
}

@test "a job's steps count each joule once: the batch step's idle cards, and two steps that overlap" {
    local job
    mkfifo go
    job=$(sbatch --parsable -w i915 --gres=sycl:2 --output=out --wrap 'cat go
        for step in 1 2; do srun --overlap sim-load busy=20 seconds=1 watts=500 & done; wait')
    wait_for live_figure_is "$job.batch" gpuenergy 0
    use_energy i915 1 1000
    use_energy i915 2 234
    wait_for live_figure_is "$job.batch" gpuenergy 1234
    : >go
    assert_equal "$(figure "$job.batch" TRESUsageInTot gpuenergy)" 1234
    local total=$(($(figure "$job.0" TRESUsageInTot gpuenergy) + $(figure "$job.1" TRESUsageInTot gpuenergy)))
    local truth
    truth=$(awk '{ sum += $3 } END { print sum }' out)
    assert_near "the steps' energy" "$total" "$truth" $((truth / 20))
}

has_no_busy_share() {
    sstat -nP -j "$1" -o TRESUsageInTot | grep -q cpu= && live_figure_is "$1" gpuutil absent
}

@test "a card that is held and idle has zeros, and a step without a card has nothing" {
    local idle without tres
    idle=$(sbatch --parsable -w nvidia --gres=sycl:1 --output=/dev/null --wrap 'exec sleep 600')
    without=$(sbatch --parsable -w i915 --output=/dev/null --wrap 'exec sleep 600')
    wait_for has_no_busy_share "$without.batch"
    wait_for live_figure_is "$idle.batch" gpuutil 0
    # Slurm's own figures are still there, from the memory cgroup.
    [[ $(sstat -nP -j "$idle.batch" -o MaxRSS) == [1-9]* ]]
    # No daemon has loaded NVML.
    assert_equal "$(grep -sl 'libs/nvml' /proc/[0-9]*/maps | sed 's/maps$/comm/' | xargs cat)" usage-nvml
    scancel "$idle" "$without"
    for tres in gpuutil gpumem gpuenergy; do
        assert_equal "$(figure "$idle.batch" TRESUsageInTot $tres) $(figure "$without.batch" TRESUsageInTot $tres)" '0 absent'
    done
}

@test "what a driver does not tell is absent, the log says so, and the job runs" {
    local job tres
    mkfifo open end
    job=$(sbatch --parsable -w old --gres=sycl:1 --output=out --wrap 'cat open; cat end 7</dev/dri/renderD200')
    wait_for live_figure_is "$job.batch" gpuutil 0
    : >open
    wait_for has_no_busy_share "$job.batch"
    : >end
    for tres in gpuutil gpumem gpuenergy; do
        assert_equal "$(figure "$job.batch" TRESUsageInTot $tres)" absent
    done
    wait_for job_is "$job" completed
    assert_equal "$(<out)" ''
    assert_contains "$(daemon_log old)" "usage may lack a figure: the driver of 0000:01:00.0 does not tell its energy"
}

is_given_up() {
    has_no_busy_share "$1" && daemon_log xe | grep -q 'usage may lack a figure: a driver does not answer'
}

@test "a read that never returns delays neither sstat, nor a task's end, nor scancel" {
    local job ending pipe
    for ending in end scancel; do
        mkfifo "$ending"
        job=$(sbatch --parsable -w xe --gres=sycl:1 --output=/dev/null --wrap "mkfifo /run/sim-fdinfo/\$\$.7
            echo \$\$ >$ending.pid; exec cat $ending 7</dev/dri/renderD200")
        wait_for test -s "$ending.pid"
        # This returns once the sampler has opened the other end, from which it then reads for ever.
        exec {pipe}>"/run/sim-fdinfo/$(<"$ending.pid").7"
        if [[ $ending == end ]]; then
            wait_for is_given_up "$job.batch"
            : >end
        else
            scancel "$job"
        fi
        wait_for queue_is_empty
        wait_for node_is xe idle
        exec {pipe}>&-
    done
}

# gauge NAME PCI: reads metrics, and prints that sample's other labels and its value.
gauge() {
    grep "^sycl_card_$1{pci=\"$2\"" | cut -d, -f2-
}

# The roots of other releases lack promtool. alerts.bats requires it.
check_format() {
    ! command -v promtool >/dev/null || promtool check metrics
}

# metrics measures for a second only, so a machine that stalls needs another try. A Max has two tiles.
measures_load() {
    local wanted=60
    [[ $1 != prelim ]] || wanted=30
    on_node "$1" sycl-gres metrics --json | jq -e --argjson busy $wanted --argjson memory $GIB '.cards[0] |
        (.busy_percent - $busy | fabs) <= 3 and .memory_used_bytes == $memory and
        (.power_microwatts / 1e6 - 300 | fabs) <= 15'
}

@test "metrics shows each card with its load and its job, on each driver" {
    local node
    for node in i915 xe prelim amdgpu nvidia; do
        start_job $node -w $node --gres=sycl:1 -- sim-load pci=0000:01:00.0 busy=60 watts=300 memory=$GIB \
            "until=$PWD/$node.end"
        wait_for measures_load $node
        on_node $node sycl-gres metrics >$node.prom
        touch $node.end
        check_format <$node.prom
        [[ $(gauge held 0000:01:00.0 <$node.prom) == 'model="'*'",job_id="'$(<$node.id)'",user="root"} 1' ]]
        [[ $(gauge memory_used_bytes 0000:01:00.0 <$node.prom) == *" $GIB" ]]
    done
    assert_equal "$(gauge held 0000:02:00.0 <i915.prom)" 'model="a770",job_id="",user=""} 0'
    assert_equal "$(gauge busy_ratio 0000:02:00.0 <i915.prom)" 'model="a770",job_id="",user=""} 0.00'
    assert_equal "$(gauge energy_joules_total 0000:02:00.0 <i915.prom | awk '{ printf "%.0f", $2 * 1e6 }')" \
        "$(<"$CLUSTER/nodes/i915/pci/0000:02:00.0/hwmon/hwmon0/energy1_input")"
    assert_lacks "$(<amdgpu.prom)" energy_joules_total
}

@test "metrics finds a job without a step, keeps a user's name text, and leaves out what it cannot read" {
    salloc --no-shell -w old --gres=sycl:1
    printf 'a"b\\c}\xff:x:0:0::/:/bin/sh\n' | cat - /etc/passwd >passwd
    run -0 --separate-stderr on_node old unshare --mount sh -c 'mount -n --bind passwd /etc/passwd &&
        exec sycl-gres metrics 7</dev/dri/renderD200'
    check_format <<<"$output"
    assert_contains "$(gauge held 0000:01:00.0 <<<"$output")" 'user="a\"b\\c}?"} 1'
    assert_equal "$(grep -o '^sycl_[a-z_]*' <<<"$output" | paste -sd ' ')" 'sycl_card_held sycl_card_memory_bytes'
    # shellcheck disable=SC2154
    assert_contains "$stderr" "the driver of 0000:01:00.0 does not tell a process's busy time"
}
