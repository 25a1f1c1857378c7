#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Bash completion, as installed.

load ../harness/bats

# offered LINE: what the tab key offers at its end, one to a line.
offered() {
    # shellcheck source=etc/completion/sycl-gres
    source "$PREFIX/share/bash-completion/completions/sycl-gres"
    COMP_LINE=$1 COMP_POINT=${#1} _sycl_gres sycl-gres || true
    printf '%s\n' "${COMPREPLY[@]}"
}

@test "subcommands, options and their values are completed" {
    assert_equal "$(offered 'sycl-gres ex')" $'explain\nexec'
    assert_equal "$(offered 'sycl-gres list --vi')" --visible
    assert_equal "$(offered 'sycl-gres check --d')" --drain
    assert_equal "$(offered 'sycl-gres v')" verify
    assert_equal "$(offered 'sycl-gres verify --j')" --json
    assert_equal "$(offered 'sycl-gres verify ')" ''
    assert_equal "$(offered 'sycl-gres report --i')" --idle
    assert_equal "$(offered 'sycl-gres report --since=7')" 7d
    assert_equal "$(offered 'sycl-gres exec --bind=t')" tile
    assert_equal "$(offered 'sycl-gres ne')" needs
    assert_equal "$(offered 'sycl-gres needs ')" ''
    assert_equal "$(offered 'sycl-gres exec --slot=')" auto
    assert_equal "$(offered 'sycl-gres env --list=c')" card
    assert_equal "$(offered 'sycl-gres list gpu+fp6')" gpu+fp64
    assert_equal "$(offered 'sycl-gres list xpu+pv')" xpu+pvc
    assert_equal "$(offered 'sycl-gres list aspect=fp64,ext_intel_mat')" fp64,ext_intel_matrix
    assert_equal "$(offered 'sycl-gres explain arch=pv')" pvc
    assert_equal "$(offered 'sycl-gres explain --no')" --nodes
    assert_equal "$(offered 'sycl-gres exec gpu -- sycl-gre' | sort -u)" sycl-gres
}

@test "every request word and setting that is offered is one that sycl-gres knows" {
    declare -A value=([arch]=pvc [aspect]=fp64 [backend]=opencl [name]=x [platform]=x [subgroup]=8
        [driver]=1.6 [pci]=3a:00.0 [type]=gpu [vendor]=intel [bind]=none [exclude]=cpu [gres]=sycl [hierarchy]=flat
        [confine]=auto [nodes]=n1 [probe_timeout]=30 [typed]=auto [unit]=card)
    choices=$(offered 'sycl-gres list ')
    assert_contains "$choices" level_zero
    for word in $choices; do
        if [[ $word == *= ]]; then
            word+=${value[${word%=}]}
        else
            # An unknown word would pass for a GRES type, but not beside another.
            word+=+model
        fi
        run on-node --node empty sycl-gres list "$word"
        assert_equal "$word $status" "$word 1"
    done
    choices=$(offered 'sycl-gres list --set ')
    assert_contains "$choices" unit=
    for word in $choices; do
        run -0 on-node --node max sycl-gres list --set "$word${value[${word%=}]}"
    done
}
