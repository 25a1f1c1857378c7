#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Jobs that ask in the words that people paste from sycl-ls, or know their cards by.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    cluster_init
    cluster_node max1 max
    cluster_node mixed1 mixed
    printf '%s\n' 'h200 pci=0000:19:00.0 memory=81008' >"$CLUSTER/hopper.node"
    cluster_node hopper "$CLUSTER/hopper.node"
    # A card that nothing names has its architecture as its GRES type.
    printf '%s\n' 'rx7900 pci=0000:03:00.0 render=128 backends=none unnamed' >"$CLUSTER/bare.node"
    printf '%s\n' 'rx7900 pci=0000:03:00.0 render=128' >"$CLUSTER/named.node"
    cluster_node named "$CLUSTER/named.node" Weight=1
    cluster_node bare "$CLUSTER/bare.node" Weight=9
    cluster_start
}

# granted OPTION...: the nodes and the GRES types that a job with these options gets.
granted() {
    local id
    id=$(sbatch --parsable --output=/dev/null "$@" --wrap 'exec sleep 600')
    wait_for job_is "$id" running
    sycl-gres explain --json "$id" | jq -r '[.job.holds[] | "\(.node):\(.gres_type)"] | join(" ")'
    scancel "$id"
}

@test "every aspect and the architecture that sycl-ls prints of a card, as a request, get that card" {
    require_dpcpp
    run -0 --separate-stderr on_node max1 env ONEAPI_DEVICE_SELECTOR=level_zero:0 \
        "$DPCPP_PREFIX/bin/sycl-ls" --verbose
    read -ra aspects < <(sed -n 's/^ *Aspects *: //p' <<<"$output")
    ((${#aspects[@]} > 40))
    architecture=$(sed -n 's/^ *Architecture *: //p' <<<"$output" | head -1)
    # In two halves, since a request has at most 1,024 characters.
    for half in "${aspects[*]:0:25}" "${aspects[*]:25}"; do
        run -0 srun --gres="sycl:aspect=${half// /,};arch=$architecture:1" sycl-witness
        assert_equal "$(grep -c 'level_zero gpu .*Max 1550' <<<"$output")" 2
    done
}

@test "a name without its trademark, an alias and an older backend get their card" {
    assert_equal "$(granted --gres='sycl:name=Arc A770')" mixed1:a770
    assert_equal "$(granted --gres=sycl:arch=intel_gpu_dg2_g10)" mixed1:a770
    assert_equal "$(granted --gres=sycl:ext_oneapi_cuda:gpu:1)" hopper:h200
}

@test "an architecture, a vendor and xpu are requests" {
    assert_equal "$(granted --gres=sycl:pvc:1)" max1:max1550
    assert_equal "$(granted --gres=sycl:nvidia)" hopper:h200
    assert_equal "$(granted -N2 --gres=sycl:intel:2)" 'max1:max1550 mixed1:a770 mixed1:b580'
    assert_refused 'only 2 can meet its request' -N3 --gres=sycl:xpu
    wait_for nothing_is_completing # or srun says that it waits
    run -0 srun --gres=sycl:bmg_g21 ze-witness
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" B580
}

@test "a comma between models means either, in a job and in its steps" {
    assert_equal "$(granted -N2 --gres=sycl:max1550,b580)" 'max1:max1550 mixed1:b580'
    assert_equal "$(granted --gres=sycl:max1550,b580:2)" max1:max1550
    run -0 --separate-stderr salloc -w mixed1 --gres=sycl:intel:2 srun --gres=sycl:max1550,b580 ze-witness
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" B580
}

@test "a GRES type that is an architecture too keeps its meaning" {
    assert_equal "$(granted --gres=sycl:gfx1100:1)" bare:gfx1100
    assert_equal "$(srun --gres=sycl:gfx1100:1 printenv SLURMD_NODENAME)" bare
    assert_equal "$(sycl-gres explain --json sycl:gfx1100:1 | jq -r .nodes.free)" bare
    assert_equal "$(granted --gres=sycl:gfx1100:1,sycl:gfx1030:0)" bare:gfx1100
    assert_equal "$(granted -N2 --gres=sycl:arch=gfx1100 | wc -w)" 2
}

@test "such a type may stand in an update" {
    require_slurm 24.11
    id=$(sbatch --parsable --hold --output=/dev/null --gres=sycl:1 --wrap true)
    scontrol update "JobId=$id" Gres=sycl:gfx1100:1
    assert_contains "$(job_field "$id" TresPerNode)" sycl:gfx1100:1
}

@test "a size that a card just misses is refused with the request that it meets" {
    assert_refused 'h200, has mem=79.1GiB; did you mean "mem>=80GB"?' --gres='sycl:cuda;mem>=80G'
    assert_refused 'did you mean "mem>=64GB"?' --gres='sycl:intel;mem>=64G'
    assert_refused 'did you mean "mem>=128GB;hierarchy=composite"?' --gres='sycl:mem>=128GB'
    assert_equal "$(granted --gres='sycl:cuda;mem>=80GB')" hopper:h200
    assert_equal "$(granted --gres='sycl:intel;mem>=64GB')" max1:max1550
    assert_equal "$(granted --gres='sycl:mem>=128GB;hierarchy=composite')" max1:max1550
}
