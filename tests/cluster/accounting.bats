# SPDX-License-Identifier: BSD-3-Clause
# A real slurmdbd on a private MariaDB, at a site with typed=always.

load ../harness/bats
load ../harness/accounting
load ../harness/submission

setup_file() {
    require_accounting
    install_cards
    cluster_init
    cluster_node mixed mixed
    cluster_node max max
    cluster_settings typed=always
    cluster_start_with_accounting gres/sycl,gres/sycl:a770,gres/sycl:b580,gres/sycl:max1550
    sacctmgr -i modify qos normal set MaxTRESPerJob=gres/sycl:max1550=1 Flags=DenyOnLimit
}

teardown_file() {
    cluster_stop
}

is_accounted() {
    [[ $(sacct -Xn -j "$1" -o State) == *COMPLETED* ]]
}

limit_is_known() {
    scontrol show assoc_mgr flags=qos | grep -q 'MaxTRESPJ=.*gres/sycl:max1550=1'
}

@test "sacct shows the units and the request" {
    local id
    id=$(srun -w mixed --gres='sycl:type=gpu;aspect=fp64:1' printenv SLURM_JOB_ID)
    wait_for is_accounted "$id"
    run -0 sacct -XnP -j "$id" -o AllocTRES,AdminComment
    assert_contains "$output" gres/sycl:b580=1
    assert_contains "$output" gres/sycl=1
    assert_contains "$output" 'request=type=gpu;aspect=fp64'
}

@test "check names each accounting TRES that a node needs and the site lacks" {
    run -0 on_node max sycl-gres check
    echo 'max1100 pci=0000:3a:00.0 render=200' >"$CLUSTER/nodes/max.node"
    run -1 on_node max sycl-gres check
    cluster_node_hardware max max
    assert_contains "$output" 'AccountingStorageTRES does not include gres/sycl:max1100, so limits'
}

@test "a typed QOS limit holds for a request and for a plain count" {
    local gres
    wait_for limit_is_known
    assert_equal "$(srun -w max --gres=sycl:1 cards)" max1550
    for gres in sycl:2 sycl:aspect=fp64:2; do
        run ! srun -w max --gres="$gres" cards
        assert_contains "$output" QOSMaxGRESPerJob
    done
    assert_equal "$(srun -w mixed --gres=sycl:2 cards)" 'a770 b580'
}
