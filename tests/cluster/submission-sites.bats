# SPDX-License-Identifier: BSD-3-Clause
# Submission at sites with plugins of their own, with GRES gpu, or with no GRES at all.

# shellcheck disable=SC2016 # other programs expand what is quoted
load ../harness/bats
load ../harness/cluster_per_test
load ../harness/submission

setup_file() {
    install_cards
}

beside_lua() {
    cluster_node mixed mixed
    cluster_conf "JobSubmitPlugins=$1" "CliFilterPlugins=$1"
    cat >"$CLUSTER/etc/job_submit.lua" <<'END'
function slurm_job_submit(job, partitions, uid)
    job.admin_comment = (job.admin_comment or "") .. " site"
    slurm.log_user("welcome %s %s", job.tres_per_node or "", job.tres_per_job or "")
    return slurm.SUCCESS
end
function slurm_job_modify(update, job, partitions, uid)
    return slurm.SUCCESS
end
END
    cat >"$CLUSTER/etc/cli_filter.lua" <<'END'
function slurm_cli_setup_defaults(options, early)
    return slurm.SUCCESS
end
function slurm_cli_pre_submit(options, offset)
    options["comment"] = "filtered"
    return slurm.SUCCESS
end
function slurm_cli_post_submit(offset, job_id, step_id)
    return slurm.SUCCESS
end
END
    cluster_start

    run -0 salloc --exclusive --gres='sycl:aspect=fp64,fp16:1' \
        sh -c 'srun --gres=sycl:1 cards sees; scontrol show job "$SLURM_JOB_ID"'
    assert_contains "$output" welcome
    assert_contains "$output" 'sees b580'
    assert_equal "$(field_of Comment <<<"$output")" filtered
    assert_contains "$(field_of AdminComment <<<"$output")" site
    assert_contains "$(field_of AdminComment <<<"$output")" 'request=aspect=fp64,fp16'
    run ! sbatch --gres=sycl:fp64:2 --wrap true
    assert_contains "$output" 'sycl: '

    run -0 sbatch --hold --gpus=1 --wrap true
    assert_contains "$output" 'sycl:1'
    # One of the two scripts could not see this count.
    run ! sbatch --hold --gpus=2 --wrap true
    assert_contains "$output" 'use --gpus-per-node=COUNT'
}

@test "a request works after job_submit/lua and cli_filter/lua" {
    beside_lua lua,sycl
}

@test "a request works before job_submit/lua and cli_filter/lua" {
    beside_lua sycl,lua
    cluster_conf CliFilterPlugins=lua,sycl
    write_configuration
    run -0 sbatch --hold --gpus=2 --wrap true
    assert_contains "$output" 'sycl:2'
}

@test "a site with both GRES gpu and GRES sycl keeps them apart" {
    cluster_conf GresTypes=gpu,sycl
    ln -s /dev/null "$CLUSTER/gpu0"
    cluster_gres_conf "NodeName=other Name=gpu File=$CLUSTER/gpu0"
    cluster_node mixed mixed
    cluster_node other empty Gres=gpu:1
    cluster_start
    local show='echo $SLURMD_NODENAME $SLURM_STEP_GPUS$SLURM_SYCL_GPU_OPTIONS'
    assert_equal "$(srun -Q --gres=gpu:1 sh -c "$show")" 'other 0'
    assert_equal "$(salloc -Q --gpus=1 --cpus-per-gpu=2 --gpu-bind=closest srun sh -c "$show")" 'other 0'
    assert_equal "$(srun -Q --gres=sycl:fp64:1 cards)" b580
}

# tiles COMMAND...: how many tiles each of its tasks sees, and how many different ones all see.
tiles() {
    "$@" sh -c 'echo $("$0" | cut -d" " -f6)' "$BUILD_DIR/tests/witness/ze-witness" |
        awk '{ printf "%d ", NF; for (i = 1; i <= NF; i++) all += !seen[$i]++ } END { print "of " all }'
}

@test "unit=tile: Slurm's GPU options count tiles, also in a cgroup" {
    require_root
    cluster_cgroups
    cluster_settings unit=tile
    cluster_node n1 max4
    cluster_start
    assert_equal "$(tiles srun -Q --gpus=3)" '3 of 3'
    assert_equal "$(tiles srun -Q -n3 --gpus-per-task=1)" '1 1 1 of 3'
    assert_equal "$(tiles salloc -Q -n2 --gpus-per-task=3 srun)" '3 3 of 6'
    assert_equal "$(tiles srun -Q -N1 -n4 --ntasks-per-gpu=2)" '1 1 1 1 of 2'
    assert_equal "$(salloc -Q --gpus=3 srun sh -c 'echo $SLURM_GPUS_ON_NODE
        srun --overlap --gres=none sh -c "echo [\$SLURM_GPUS_ON_NODE]"')" $'3\n[]'
}

# The site calls the A770 "small" and the B580 "big". Slurm would pick the A770 first.
start_gpu_site() {
    require_root
    cluster_cgroups
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'NodeName=mixed Name=gpu Type=small File=/dev/dri/renderD204' \
        'NodeName=mixed Name=gpu Type=big File=/dev/dri/renderD205'
    cluster_node mixed mixed Gres=gpu:small:1,gpu:big:1
    cluster_start
}

@test "gres=gpu: --sycl goes with each of Slurm's GPU options" {
    local count ways=(--gpus=1 '-n1 --gpus-per-task=1' --gpus-per-node=1 --gres=gpu:1 --gpus=big:1
        '--sockets-per-node=1 --gpus-per-socket=1' '-n1 --ntasks-per-gpu=1' '--gpus=1 --cpus-per-gpu=1'
        '--gpus-per-node=1 --cpus-per-gpu=1' '--gpus=1 --gpus-per-task=1' '--gpus=1 --gpus-per-node=1' '')
    start_gpu_site
    # shellcheck disable=SC2086
    for count in "${ways[@]}"; do
        assert_equal "$(srun -Q $count --sycl=fp64 cards "[$count]")" "[$count] b580"
        # Slurm 26.05 wants that many on each socket of a whole node.
        [[ $count != *socket* ]] || ! slurm_at_least 26.05 || continue
        assert_equal "$(salloc -Q --exclusive $count --sycl=fp64 srun -n1 cards "[$count]")" \
            "[$count] b580"
    done
    # shellcheck disable=SC2086
    for count in "${ways[@]:0:5}"; do
        assert_equal "$(srun -Q --exclusive $count --sycl=fp64 cards "[$count]")" "[$count] b580"
    done
    assert_equal "$(batch -n1 --exclusive --gpus-per-task=1 --sycl=fp64 --wrap 'cards; srun cards')" \
        $'b580\nb580'
    assert_equal "$(srun -Q --gres=sycl:aspect=fp64:1 cards)" b580
    assert_equal "$(srun -Q --gpus=1 cards)" a770
    run ! srun --gpus=small:1 --sycl=fp64 cards
    assert_contains "$output" fp64
}

@test "gres=none: a request chooses nodes, and hides what does not match" {
    cluster_settings gres=none
    cluster_conf 'PartitionName=all Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE'
    cluster_node arc arc Gres=
    cluster_node mixed mixed Gres=
    cluster_start
    assert_equal "$(srun --sycl=fp64 cards)" b580
    assert_equal "$(srun --gres=sycl:subgroup=8:2 cards)" 'a770 a770'
    assert_equal "$(srun -w mixed cards)" 'a770 b580'
    assert_equal "$(batch --gres=sycl:fp64 --wrap 'srun --gres=sycl:1 cards; srun -Q --gres=none cards')" \
        $'b580\nb580'
    run ! srun --gres=sycl:fp64:2 cards
    assert_contains "$output" fp64
}

@test "without the cli_filter, --sycl and the short form still serve" {
    cluster_without cli_filter
    cluster_node mixed mixed
    cluster_start
    assert_equal "$(srun --sycl=aspect=fp64 cards)" b580
    assert_equal "$(batch --exclusive --gres=sycl:gpu+fp64:1 --wrap 'cards; srun cards')" $'b580\nb580'
    local id
    id=$(sbatch --parsable --hold --sycl-prefer=b580 --sycl-prefer=a770 --wrap true)
    assert_equal "$(job_field "$id" AdminComment)" 'sycl{count=1 per=node prefer=b580 prefer=a770}'
}

@test "without job_submit, a request fails instead of running blind" {
    cluster_without job_submit
    cluster_node mixed mixed
    cluster_start
    run ! srun --gres=sycl:aspect=fp64:1 cards
    assert_contains "$output" fp64
    wait_for node_is mixed idle
}
