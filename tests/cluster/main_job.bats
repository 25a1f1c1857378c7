#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The main job, end to end: a request goes in, and a SYCL program says what it sees.

load ../harness/bats
load ../harness/one_cluster

setup_file() {
    cluster_init
    cluster_node max max
    cluster_node arc arc
    cluster_node mixed mixed
    cluster_node here real
    cluster_start
}

# Reduces a witness's lines to "BACKEND TYPE PCI TILE FP64".
devices() {
    cut -d' ' -f2-5,7 | sort
}

# seen_by OPTION...: the devices of a SYCL program that srun starts with those options.
seen_by() {
    local lines
    lines=$(srun "$@" sycl-witness) && devices <<<"$lines"
}

MAX_TILES='level_zero gpu 0000:3a:00.0 0 fp64
level_zero gpu 0000:3a:00.0 1 fp64
level_zero gpu 0000:9a:00.0 0 fp64
level_zero gpu 0000:9a:00.0 1 fp64'
B580='level_zero gpu 0000:83:00.0 - fp64'

@test "two GPUs with fp64 are both Max cards: four tiles, each once, and nothing else" {
    require_dpcpp
    for gres in 'sycl:type=gpu;aspect=fp64:2' sycl:gpu+fp64:2 sycl:max1550:2; do
        run -0 --separate-stderr seen_by --gres="$gres"
        assert_equal "$output" "$MAX_TILES"
    done
}

@test "salloc, sbatch and an #SBATCH line give the same" {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR"
    salloc --gres='sycl:type=gpu;aspect=fp64:2' srun --output=salloc.out sycl-witness
    job=$(sbatch --parsable --output=option.out --gres='sycl:type=gpu;aspect=fp64:2' --wrap=sycl-witness)
    wait_for job_is "$job" completed
    job=$(sbatch --parsable --output=line.out <<<'#!/bin/sh
#SBATCH --gres="sycl:type=gpu;aspect=fp64:2"
srun sycl-witness')
    wait_for job_is "$job" completed
    for file in salloc.out option.out line.out; do
        assert_equal "$file: $(devices <"$file")" "$file: $MAX_TILES"
    done
}

@test "a mixed node gives its fp64 card alone, to an exclusive job too" {
    require_dpcpp
    run -0 --separate-stderr seen_by -w mixed --gres=sycl:gpu+fp64:1
    assert_equal "$output" "$B580"
    run -0 --separate-stderr seen_by -w mixed --gres=sycl:gpu+fp64:1 --exclusive
    assert_equal "$output" "$B580"
}

@test "two one-unit jobs on one node have no tile in common" {
    require_dpcpp
    cd "$BATS_TEST_TMPDIR"
    for name in first second; do
        sbatch -w max --gres=sycl:1 --output="$name.out" \
            --wrap="sycl-witness && touch $name.done && sleep 600"
    done
    wait_for test -e first.done -a -e second.done
    assert_equal "$(cat first.out second.out | devices)" "$MAX_TILES"
    assert_equal "$(cut -d' ' -f4 first.out | uniq -c | awk '{ print $1 }')" 2
}

@test "a job without GRES sees no GPU" {
    require_dpcpp
    run -0 --separate-stderr on_node max sycl-witness
    assert_contains "$output" gpu
    run -0 --separate-stderr seen_by -w max
    assert_lacks "$output" gpu
}

@test "type=cpu gives the real CPU device, and an fp64 kernel is right on it" {
    require_dpcpp
    # The job has Intel's driver and PoCL. On some systems slurmd can load only PoCL.
    export OCL_ICD_VENDORS=$BUILD_DIR/tests/sim/vendors/real/
    run -0 --separate-stderr seen_by --gres=sycl:type=cpu
    assert_equal "$output" 'opencl cpu - - fp64'
    run -0 --separate-stderr srun --gres=sycl:type=cpu sycl-witness --kernel
    assert_contains "$output" 'kernel ok'
}

@test "fp64 is refused at submission where only A770s are allowed" {
    for command in 'srun --immediate=30 -w arc true' 'sbatch -x max,mixed,here --wrap=true'; do
        read -ra words <<<"$command"
        run ! "${words[0]}" --gres=sycl:aspect=fp64:1 "${words[@]:1}"
        assert_contains "$output" fp64
        queue_is_empty
    done
}

@test "a misspelt aspect is refused with a suggestion" {
    run ! srun --gres=sycl:aspect=fp46:1 true
    assert_contains "$output" fp46
    assert_contains "$output" fp64
}

@test "scontrol shows each node's GRES, and sycl_fp64 on the Max node only" {
    assert_contains "$(node_field max Gres)" sycl:max1550:2
    assert_contains "$(node_field arc Gres)" sycl:a770:2
    assert_contains "$(node_field mixed Gres)" sycl:a770:1
    assert_contains "$(node_field mixed Gres)" sycl:b580:1
    assert_contains ",$(node_field max AvailableFeatures)," ,sycl_fp64,
    for node in arc mixed; do
        assert_contains ",$(node_field "$node" AvailableFeatures)," ,sycl_gpu,
        assert_lacks ",$(node_field "$node" AvailableFeatures)," ,sycl_fp64,
    done
}

@test "bad input gets an error that names it, and harms no node or daemon" {
    while read -r option cause; do
        run ! srun --immediate=30 "$option" true </dev/null
        assert_contains "$option: $output" "$option: srun: error: "
        assert_contains "$output" "$cause"
        run ! sbatch --output=/dev/null "$option" --wrap=true
        assert_contains "$output" "$cause"
    done <<END
--gres=sycl:colour=red:1 colour
--gres=sycl:type=:1 type
--gres=sycl:mem>=99999999999999999999G:1 mem
--gres=sycl:mem>=9000G:1 mem
--gres=sycl:gpu+fp64:3 3
--gres=sycl:max1551:1 max1551
--gres=sycl:name=%n%s%s%s:1 %n%s%s%s
--gres=sycl:name=$(printf 'x%.0s' {1..20000}):1 long
--sycl=backend=vulkan vulkan
--sycl-bind=socket socket
END
    queue_is_empty
    daemon_is_alive slurmctld
    for node in max arc mixed here; do
        daemon_is_alive "$node"
        node_is "$node" idle
    done
}

exported_by() {
    nm --dynamic --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }'
}

@test "the library exports only sycldev_ names" {
    run -0 exported_by "$(find "$PREFIX/lib" -maxdepth 2 -name libsycldev.so)"
    assert_contains "$output" sycldev_inventory_discover
    assert_equal "$(grep -v '^sycldev_' <<<"$output")" ''
}

@test "each plugin exports only what Slurm asks of it" {
    # Slurm looks symbols up by name, so every such name is a string in one of these.
    strings -n 3 "$(stock_plugin_dir)/libslurmfull.so" "$(command -v slurmctld)" \
        "$(command -v slurmd)" "$(command -v srun)" >"$BATS_TEST_TMPDIR/strings"
    while read -r kind hooks; do
        run -0 exported_by "$PLUGIN_DIR/${kind}_sycl.so"
        assert_contains "$output" plugin_version
        assert_equal "$(grep -vxE "plugin_(name|type|version)|$hooks" <<<"$output")" ''
        for name in "${lines[@]}"; do
            # SPANK_PLUGIN defines the first for any release, and spank_sycl asks for the second.
            [[ $name == @(spank_plugin_version|gres_sycl_get_state) ]] ||
                grep -q -- "$name\$" "$BATS_TEST_TMPDIR/strings"
        done
    done <<END
gres init|fini|gres_p_.*|gres_sycl_get_state
cli_filter init|fini|cli_filter_p_.*
job_submit init|fini|job_submit|job_modify
spank slurm_spank_.*|spank_options|spank_plugin_version
END
}
