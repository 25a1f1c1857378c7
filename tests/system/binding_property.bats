#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The model of the runtime in tests/property says what the real one does.

load ../harness/bats
load binding_property

@test "DPC++ shows 300 drawn tasks their share and nothing else" {
    require_dpcpp
    replay simulator 300
}
