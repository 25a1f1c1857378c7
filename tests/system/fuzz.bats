#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# A short, seeded run of each fuzz target.

load ../harness/bats

fuzz() {
    require_command clang
    # libFuzzer would reread its corpus each second, and count those runs even beyond the limit.
    run "$SOURCE_DIR/tests/fuzz/run" "$1" -seed=1 -reload=0 "-runs=$2"
    assert_equal "$status" 0
    assert_contains "$output" "stat::number_of_executed_units: $2"
}

@test "fuzzing requests finds nothing" { fuzz request 30000; }
@test "fuzzing --gres strings finds nothing" { fuzz gres 30000; }
@test "fuzzing the text of a job's request finds nothing" { fuzz job 30000; }
@test "fuzzing tokens finds nothing" { fuzz token 5000; }
@test "fuzzing reports and drains finds nothing" { fuzz report 5000; }
@test "fuzzing what drivers tell of usage finds nothing" { fuzz usage 10000; }
@test "fuzzing settings finds nothing" { fuzz settings 2000; }
@test "fuzzing inventory files finds nothing" { fuzz inventory 2000; }
@test "fuzzing compiled programs finds nothing" { require_dpcpp && fuzz program 10000; }
