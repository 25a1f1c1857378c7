#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Jobs that Slurm can place with one of their matching types, but not with all of them at once.
# Each mixed node has a Max on its first socket and a B580 on its second.

load ../harness/bats
load ../harness/one_cluster
load allocations

setup_file() {
    require_root
    require_accounting
    export GRES=sycl
    cluster_init
    node_with_cards light 'b580 b580' Weight=1
    node_with_cards mixed1 'max1550 b580' Weight=2
    node_with_cards mixed2 'max1550 b580' Weight=2
    start_site
    set_limit qos MaxTRESPerUser b580=2
}

@test "an exclusive request takes the nodes of one type if the lightest nodes are over a limit" {
    local answer id
    read -r answer id < <(allocate -N2 --exclusive --gres=sycl:fp64:1)
    assert_equal "$answer" granted
    assert_equal "$(grant_of "$id" | cards_in_grant | cut -d' ' -f1,3 | paste -sd ,)" \
        'mixed1 max1550,mixed1 b580,mixed2 max1550,mixed2 b580'
    assert_equal "$(srun "--jobid=$id" -N1 -n1 --gres=sycl:2 ze-witness | cut -d' ' -f4 | sort -u | xargs)" \
        '0000:10:00.0 0000:11:00.0'
}

# A socket has 8 cores. Slurm 22.05 starts such a job if its type is only on the second socket.
@test "under enforce-binding, a request for several types starts if a job of one type does" {
    local options=(-w mixed1 -c10 --gres-flags=enforce-binding) typed
    typed=$(allocate --gres=sycl:b580:1 "${options[@]}")
    cluster_clear
    assert_contains "$(allocate --gres=sycl:fp64:1 "${options[@]}")" "${typed%% *}"
}
