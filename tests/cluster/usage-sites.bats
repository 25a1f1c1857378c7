# SPDX-License-Identifier: BSD-3-Clause
# jobacct_gather/sycl_linux, at sites with other settings.

load ../harness/bats
load ../harness/accounting
load ../harness/usage

setup() {
    require_root
    require_accounting
    cd "$BATS_TEST_TMPDIR" || return
    cluster_init
    cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
}

teardown() {
    cluster_stop
}

@test "under unit=tile, two jobs on one card have their own tiles' figures" {
    cluster_settings unit=tile
    usage_node n1 prelim max1550 1
    cluster_start_with_accounting "gres/sycl,$USAGE_TRES"
    start_job a --gres=sycl:1 -- sim-load tile=0 busy=40 seconds=6 watts=300 memory=8192
    start_job b --gres=sycl:1 -- sim-load tile=1 busy=10 seconds=6 watts=100 memory=4096
    assert_truth "$(finish_job a)" a 1
    assert_truth "$(finish_job b)" b 1
    assert_equal "$(figure "$(finish_job b)" TRESUsageInTot gpumem)" 4096
}

@test "the NVML helper outlasts a signal that proctrack/linuxproc sends to all of a step" {
    usage_node n1 nvidia h200 1
    cluster_start_with_accounting "gres/sycl,$USAGE_TRES"
    start_job job --gres=sycl:1 -- env --ignore-signal=USR1 sim-load pci=0000:01:00.0 busy=30 seconds=6 \
        watts=200 memory=4096
    wait_for live_figure_is "$(<job.id).0" gpumem 4096
    scancel --signal=USR1 "$(<job.id).0"
    assert_truth "$(finish_job job)" job 1
}

@test "under gres=gpu, Slurm's own figures stay, except for an Intel card" {
    local node step
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl AcctGatherInterconnectType=acct_gather_interconnect/gpu
    ln -s "$BUILD_DIR/tests/sim/.libs/gpu_figures.so" "$CLUSTER/plugins/acct_gather_interconnect_gpu.so"
    cluster_gres_conf 'Name=gpu File=/dev/dri/renderD200'
    usage_node intel xe b580 1 Gres=gpu:1 Features=
    usage_node amd amdgpu mi250x 1 Gres=gpu:1 Features=
    cluster_start_with_accounting "gres/gpu,$USAGE_TRES"
    for node in intel amd; do
        start_job $node -w $node --gres=gpu:1 --acctg-freq=task=1 -- sim-load busy=30 seconds=6 watts=200 memory=4096
    done
    step=$(finish_job intel)
    assert_truth "$step" intel 1
    assert_equal "$(figure "$step" TRESUsageInTot gpumem)" 4096
    step=$(finish_job amd)
    assert_equal "$(figure "$step" TRESUsageInTot gpuutil) $(figure "$step" TRESUsageInTot gpumem)" '77 7777'
    assert_near 'the energy' "$(figure "$step" TRESUsageInTot gpuenergy)" "$(cut -d' ' -f3 amd)" 60
}

@test "without slurmdbd the controller says what is missing and jobs run, and metrics needs no controller" {
    usage_node n1 i915 a770 1
    cluster_start
    run -0 srun --gres=sycl:1 sleep 0.2
    assert_equal "$output" ''
    assert_contains "$(daemon_log slurmctld)" \
        'gres/gpuenergy is not recorded: add it to AccountingStorageTRES, which needs slurmdbd'

    daemon_stop slurmctld
    run -0 --separate-stderr on_node n1 sycl-gres metrics --json
    assert_equal "$(jq -c '.cards[] | [.pci, .model, has("held")]' <<<"$output")" '["0000:01:00.0","a770",false]'
    # shellcheck disable=SC2154
    assert_contains "$stderr" 'the jobs are unknown'
}
