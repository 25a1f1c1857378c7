#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# What sycl-gres makes of a site's unusual files and names.

load ../harness/bats

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf SLURMD_NODENAME=n1
}

@test "AutoDetect=full leaves the cards of every vendor to GRES gpu" {
    echo AutoDetect=full >gres.conf
    for node in mixed h200 tioga; do
        run -0 --separate-stderr on-node --node $node sycl-gres conf
        assert_lacks "$output" Gres=
        # shellcheck disable=SC2154
        assert_contains "$stderr" 'gres.conf lists it as GRES gpu'
    done
}

@test "a line that Slurm would cut is refused, and another plugin's long line is not" {
    echo "optional other.so $(seq -s ' ' 300)" >plugstack.conf
    run -0 on-node --node max sycl-gres conf
    printf 'required spank_sycl.so %4080s\n' unit=tile >>plugstack.conf
    run -2 on-node --node max sycl-gres conf
    assert_contains "$output" 'plugstack.conf:2: the line has 4103 bytes, and Slurm cuts it after 4095'
}

@test "a host name that is not UTF-8 gives valid JSON" {
    SLURMD_NODENAME=$'n\xe9ud' on-node --node max sycl-gres list --json >node.json
    iconv -f UTF-8 -t UTF-8 node.json >/dev/null
    assert_equal "$(jq -r .node node.json)" 'n?ud'
}

@test "a typo that list does not need is a warning, and one in --set an error" {
    echo 'required spank_sycl.so bind=tlie' >plugstack.conf
    run -0 on-node --node max sycl-gres list
    assert_contains "$output" 'setting "bind=tlie"'
    assert_contains "$output" max1550
    run -2 on-node --node max sycl-gres list --set exclude=pic=1
    assert_contains "$output" 'setting "exclude=pic=1"'
}
