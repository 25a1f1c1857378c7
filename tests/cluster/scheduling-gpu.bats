# SPDX-License-Identifier: BSD-3-Clause
# Requests at a site that schedules GRES gpu and shards, and has rules of its own in Lua. It calls
# the A770 "small" and the B580 "big", and Slurm would pick the A770 first.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    require_root
    install_cards
    cluster_init
    cluster_cgroups
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,shard,lscratch,sycl JobSubmitPlugins=lua,sycl \
        'PartitionName=all Nodes=ALL Default=YES' 'PartitionName=gpu Nodes=mixed1'
    cluster_gres_conf 'NodeName=max1 Name=gpu Type=pvc File=/dev/dri/renderD[206-209]' \
        'NodeName=mixed1 Name=gpu Type=small File=/dev/dri/renderD204' \
        'NodeName=mixed1 Name=gpu Type=big File=/dev/dri/renderD205' \
        'NodeName=mixed1 Name=shard Count=4' 'NodeName=mixed1 Name=lscratch Count=100 Flags=CountOnly'
    cluster_node max1 max4 Gres=gpu:pvc:4
    cluster_node mixed1 mixed Gres=gpu:small:1,gpu:big:1,shard:4,lscratch:100
    cat >"$CLUSTER/etc/job_submit.lua" <<'END'
function slurm_job_submit(job, partitions, uid)
    local gpus = tonumber(string.match(job.tres_per_node or "", "gpu[:%a]*[:=](%d+)")) or 0
    if gpus > 2 then
        slurm.log_user("at most 2 GPUs")
        return slurm.ERROR
    elseif gpus == 0 and job.partition == "gpu" then
        slurm.log_user("this partition is for jobs with a GPU")
        return slurm.ERROR
    end
    return slurm.SUCCESS
end
function slurm_job_modify(update, job, partitions, uid)
    return slurm.SUCCESS
end
END
    backfill_promptly
    cluster_start
}

@test "one job takes a Max on one node and a B580 on another" {
    assert_lands 'max1 max1550,mixed1 b580' -N2 --gpus-per-node=1 --sycl=fp64
    assert_lands 'max1 max1550,mixed1 b580' -N2 --gpus=2 --sycl=fp64
}

@test "a job without a request gets the card that Slurm picks" {
    assert_lands 'mixed1 a770' -w mixed1 --gpus=1
}

@test "a site's cap on GPUs holds for a job with a request" {
    for options in --gres=gpu:pvc:4 '--gres=gpu:4 --sycl=gpu' --gres=sycl:gpu:4 --gres=sycl:type=gpu,cpu:4; do
        # shellcheck disable=SC2086
        run ! srun $options true
        assert_contains "$options: $output" 'at most 2 GPUs'
    done
    assert_lands 'max1 max1550 max1550' --gres=gpu:2 --sycl=fp64
}

@test "a partition that demands a GPU accepts a job with a request" {
    assert_refused 'this partition is for jobs with a GPU' -p gpu
    assert_lands 'mixed1 b580' -p gpu --gres=gpu:big:1
    assert_lands 'mixed1 b580' -p gpu --gres=gpu:1 --sycl=fp64
    assert_lands 'mixed1 b580' -p gpu --sycl=fp64
}

@test "--gpus and a second GRES are both granted" {
    assert_starts 'mixed1 b580' --gpus=big:1 --gres=lscratch:10
    typed=$(granted "$id")
    assert_contains "$typed" lscratch
    cluster_clear
    assert_starts 'mixed1 b580' --gpus=1 --gres=lscratch:10 --sycl=fp64
    assert_equal "$(granted "$id")" "$typed"
    cluster_clear
    assert_lands 'mixed1 b580' --gpus=1 --gres=lscratch:10 --sycl=fp64
}

@test "shards come from a matching card, and the next job waits beside the other's" {
    assert_lands 'mixed1 b580' --gres=shard:1 --sycl=fp64
    assert_starts 'mixed1 b580' --gres=shard:1 --sycl=fp64
    first=$id
    assert_starts 'mixed1 b580' --gres=shard:1 --sycl=fp64
    waiting=$(occupy --gres=shard:1 --sycl=fp64)
    assert_starts 'mixed1 a770' --gres=shard:1
    job_is "$waiting" pending
    scancel "$first"
    assert_equal "$(seen "$waiting")" 'mixed1 b580'
}

@test "a task's SLURM_GPUS variables are those of a job without a request" {
    local show='env | grep ^SLURM_GPUS | sort'
    for count in --gpus-per-node=2 --gpus=2 --gpus-per-task=2; do
        assert_equal "$(srun -Q -n1 $count --sycl=fp64 sh -c "$show")" "$(srun -Q -n1 $count -w max1 sh -c "$show")"
    done
    assert_equal "$(salloc -Q --gpus-per-node=2 --sycl=fp64 srun printenv SLURM_GPUS_PER_NODE)" 2
    assert_equal "$(batch --gpus=2 --sycl=fp64 --wrap 'srun printenv SLURM_GPUS')" 2
}

@test "explain reads the site's own GRES type in a pasted --gres" {
    run -0 --separate-stderr sycl-gres explain --json --gres=gpu:big:1,lscratch:10
    assert_equal "$(jq -c '[.count, .classes[].gres_type]' <<<"$output")" '[1,"big"]'
    run -0 --separate-stderr sycl-gres explain --json sycl:pvc,b580,lscratch:10
    assert_equal "$(jq -c '[.request, .count]' <<<"$output")" '["pvc,b580",1]'
}
