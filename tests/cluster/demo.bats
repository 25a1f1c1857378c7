#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# What "./bootstrap demo" and "./bootstrap shell" run once the product is built.

load ../harness/bats
load ../harness/accounting

# after COMMAND: what the demo printed for that example.
after() {
    awk -v command="\$ $1" '$0 == "" { on = 0 } on; $0 == command { on = 1 }' <<<"$output"
}

# The time that a slow machine takes to start a job lowers its busy share.
assert_usage_is_shown() {
    local report
    report=$(after 'sycl-gres report' | tr -s ' ')
    echo "$report"
    grep -qE ' train 1 max1550 0:0.:.. ([2-9].|100)% 96.0GiB of 127.9GiB [0-9.]+(J|Wh)$' <<<"$report"
    grep -qE ' notebook 1 max1550 0:0.:.. 0% 1.0GiB of 127.9GiB [0-9.]+(J|Wh) left its card idle$' <<<"$report"
}

teardown() {
    [[ -z ${ISOLATED:-} ]] || assert_equal "$(pgrep -l -r R,S,D '^(slurm|munge|mariadb)')" ''
}

@test "the demo runs its examples, and leaves nothing running" {
    require_accounting
    run -0 "$SOURCE_DIR/tests/harness/demo"
    both_cards='task 0 on sim-max: ONEAPI_DEVICE_SELECTOR=level_zero:gpu
    Intel(R) Data Center GPU Max 1550 at 0000:3a:00.0, tile 0, with fp64
    Intel(R) Data Center GPU Max 1550 at 0000:3a:00.0, tile 1, with fp64
    Intel(R) Data Center GPU Max 1550 at 0000:9a:00.0, tile 0, with fp64
    Intel(R) Data Center GPU Max 1550 at 0000:9a:00.0, tile 1, with fp64'
    assert_equal "$(after "srun --gres='sycl:type=gpu;aspect=fp64:2' app")" "$both_cards"
    assert_equal "$(after "srun --gpus=2 --sycl='aspect=fp64' app")" "$both_cards"
    assert_equal "$(after 'srun --gres=sycl:4 -n8 --sycl-bind=tile app' | sort -u | grep -c ', tile ')" 8
    assert_contains "$(after 'srun --gres=sycl:type=cpu app')" 'on this-machine: ONEAPI_DEVICE_SELECTOR=opencl:cpu'
    assert_contains "$(after 'srun -w sim-mixed --gres=sycl:max1550,b580:1 app')" B580
    assert_contains "$output" 'did you mean "mem>=128GB;hierarchy=composite"?'
    # These tasks have indices only where they can open the other card too.
    assert_equal "$(after 'srun -N2 -w sim-max,sim-mixed --gres=sycl:gpu+fp64:1 app' |
        sed -E 's/ at 0000:[39]a:00.0//; s/:(0,1|0)$/:gpu/')" \
        'task 0 on sim-max: ONEAPI_DEVICE_SELECTOR=level_zero:gpu
    Intel(R) Data Center GPU Max 1550, tile 0, with fp64
    Intel(R) Data Center GPU Max 1550, tile 1, with fp64
task 1 on sim-mixed: ONEAPI_DEVICE_SELECTOR=level_zero:gpu
    Intel(R) Arc(TM) B580 Graphics at 0000:83:00.0, with fp64'
    assert_contains "$output" $'\n'"PluginDir=$PLUGIN_DIR/sycl:$PLUGIN_DIR:$(realpath "$(stock_plugin_dir)")"$'\n'
    assert_lacks "$output" '    no device'
    assert_usage_is_shown
}

@test "the shell is on the cluster" {
    run -0 "$SOURCE_DIR/tests/harness/demo" shell <<<'srun -w sim-mixed --gres=sycl:fp64:1 app'
    assert_contains "$output" 'B580 Graphics at 0000:83:00.0, with fp64'
}
