# SPDX-License-Identifier: BSD-3-Clause
# Slurm's GPU options at a site with only GRES sycl. Stock Slurm, with GRES gpu, says what is right.

# shellcheck disable=SC2016 # other programs expand what is quoted
load ../harness/bats
load ../harness/submission

describe_site() {
    cluster_conf SelectTypeParameters=CR_Core_Memory DefMemPerCPU=100 ScronParameters=enable \
        "$PROMPT_BACKFILL"
}

setup_file() {
    export STOCK OURS PATH=$BATS_FILE_TMPDIR:$PATH
    # Prints the task's node and its cards.
    cat >"$BATS_FILE_TMPDIR/share" <<END
#!/bin/bash
if [[ \$SLURM_CONF == \$STOCK/* ]]; then
    echo "task \$SLURMD_NODENAME" \${CUDA_VISIBLE_DEVICES//,/ }
else
    echo "task \$SLURMD_NODENAME" \$("$BUILD_DIR/tests/witness/ze-witness" | awk '!seen[\$4]++ { print \$4 }')
fi
END
    # Prints what the job holds in all.
    cat >"$BATS_FILE_TMPDIR/holds" <<'END'
#!/bin/bash
scontrol -d show job "$SLURM_JOB_ID" | tr ' ' '\n' |
    sed -nE 's/^(Alloc)?TRES=(cpu=.*node=[0-9]+).*/\2/p; s/^JOB_GRES=.*:([0-9]+)$/gpus=\1/p' | xargs
END
    chmod +x "$BATS_FILE_TMPDIR"/{share,holds}

    cluster_init
    STOCK=$CLUSTER
    cluster_without all
    describe_site
    cluster_conf GresTypes=gpu
    local index files=(null zero full random)
    for index in 0 1 2 3; do
        ln -s "/dev/${files[index]}" "$CLUSTER/gpu$index"
    done
    cluster_gres_conf "Name=gpu Type=max1550 File=$CLUSTER/gpu[0-1] Cores=0-7" \
        "Name=gpu Type=max1550 File=$CLUSTER/gpu[2-3] Cores=8-15"
    cluster_node n1 none Gres=gpu:max1550:4
    cluster_node n2 none Gres=gpu:max1550:4
    cluster_start

    cluster_init
    OURS=$CLUSTER
    describe_site
    cluster_node n1 max4
    cluster_node n2 max4
    cluster_start
}

teardown_file() {
    cluster_use "$STOCK" && cluster_stop
    cluster_use "$OURS" && cluster_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Puts the tasks' lines in a form that does not depend on which nodes and cards they got.
summarize() {
    awk '$1 != "task" { print; next }
        { sizes[NF - 2]++; nodes[$2]; for (i = 3; i <= NF; i++) cards[$2 " " $i] }
        END { for (size = 0; size <= 4; size++) if (size in sizes) print sizes[size] " tasks see " size
            for (node in nodes) node_count++; for (card in cards) card_count++
            print card_count + 0 " cards on " node_count + 0 " nodes" }'
}

# outcome CLUSTER COMMAND
outcome() {
    cluster_use "$1"
    # Both clusters give the same job ids, and so the same names to output files.
    mkdir -p "${1##*/}" && cd "${1##*/}" || return
    eval "$2" </dev/null >out && summarize <out && wait_for queue_is_empty
}

# as_stock COMMAND...: each must succeed on both clusters, and with the same outcome.
as_stock() {
    local command stock status=0
    for command; do
        (outcome "$STOCK" "$command" || echo "stock Slurm failed") >stock 3>&- &
        stock=$!
        (outcome "$OURS" "$command" || echo failed) >ours
        wait "$stock"
        diff --unified=9 --label "stock: $command" --label ours stock ours || status=1
    done
    return "$status"
}

# job OPTIONS [STEP OPTIONS]: prints a command.
job() {
    echo "salloc -Q $1 sh -ec 'holds; srun ${2:-} share'"
}

# refused TEXT COMMAND...
refused() {
    run ! "${@:2}"
    assert_contains "$output" "$1"
}

@test "a job's counts work as in stock Slurm" {
    as_stock "$(job --gres=gpu)" "$(job '-N2 --gres=gpu:max1550:3')" "$(job '-N2 --gpus-per-node=2')" \
        "$(job --gpus=1)" "$(job '-N1 -n2 --gpus=max1550:3')" "$(job '-n2 --gpus=8')" \
        "$(job '-n6 --gpus-per-task=1')" "$(job '-n2 -c2 --gpus-per-task=2')" \
        "$(job '-n4 --gpus-per-task=1' -n2)" "$(job '-N2 --sockets-per-node=2 --gpus-per-socket=1')"
}

@test "so do a job's CPUs, memory and tasks for each GPU" {
    as_stock "$(job '--gres=gpu:2 --cpus-per-gpu=3')" "$(job '-N1 -n4 --gpus=2 --cpus-per-gpu=4')" \
        "$(job '-n2 --gpus-per-task=2 --cpus-per-gpu=2')" \
        "$(job '-N2 --gpus-per-node=3 --mem-per-gpu=1G')" "$(job '--gpus=1 --mem-per-gpu=500')" \
        "$(job '-N1 -n4 --ntasks-per-gpu=2')" "$(job '-N1 --gpus=2 --ntasks-per-gpu=3')"
    # Stock Slurm 22.05 grants this job and then refuses its step.
    assert_equal "$(srun -Q -n6 --ntasks-per-gpu=1 share | summarize)" $'6 tasks see 1\n6 cards on 2 nodes'
}

@test "so do srun's own step, a script's options, and the variables" {
    # Without -Q, the second srun would say so if it had to wait for the first step to be freed.
    printf '%s\n' '#!/bin/sh' '#SBATCH -N2 --gpus=8 --gpus-per-node=4 --cpus-per-gpu=2' holds 'srun share' \
        'echo $SLURM_GPUS $SLURM_CPUS_PER_GPU $SLURM_GPUS_ON_NODE' \
        'srun -Q -N1 -n1 --gpus-per-node=3 --gpus=3 printenv SLURM_GPUS_ON_NODE' >job.sh
    as_stock 'srun -Q -n2 --gpus=8 share' 'srun -Q -n3 -c2 --gpus-per-task=1 share' \
        'SLURM_GPUS_PER_NODE=2 srun -Q share' \
        'srun -Q --gpus=1 share : -n2 --gpus-per-task=2 share' 'batch ../job.sh' \
        "SBATCH_GPUS_PER_NODE=2 batch --export=NONE --wrap 'echo \$SLURM_GPUS_PER_NODE'" \
        "SALLOC_MEM_PER_GPU=1g $(job '--gres=gpu:2 --mem=300')"
}

@test "so do a step's own options" {
    local both='-N2 --gres=gpu:4 -n8 --mincpus=4'
    as_stock "$(job "$both" '-N1 -n1 --gpus=2')" "$(job "$both" '-n2 --gpus=8')" \
        "$(job "$both" '--gpus-per-node=1')" "$(job "$both" '--gpus-per-task=1')" \
        "$(job "$both" '-N1 -n2 --gpus-per-task=2')" "$(job '-N1 -n8 --gres=gpu:4' --ntasks-per-gpu=2)" \
        "$(job '-n2 --gpus=8' '-N1 -n1 --gpus=1')" "$(job '--gres=gpu:2' --gres=none)"
    # Stock 23.11 refuses this step, as it takes the job's count for a --tres-per-task.
    [[ $(slurm_version) == 23.11.* ]] || as_stock "$(job '-n2 --gpus-per-task=2' '-n1 --gpus-per-task=1')"
}

@test "a step without devices runs in a job that hands its counts down" {
    run -0 salloc -Q -N2 --gpus=8 --gpus-per-node=4 --cpus-per-gpu=2 srun -N1 -n1 --gres=none share
    assert_equal "$(summarize <<<"$output")" $'1 tasks see 0\n0 cards on 1 nodes'
}

@test "steps with a part of the job's GPUs, CPUs and memory run side by side" {
    cat >steps.sh <<'END'
for step in 1 2; do
    srun -n1 --gpus=1 sh -c 'share; echo $SLURM_CPUS_PER_TASK; touch $0; until [ -e 1 -a -e 2 ]; do sleep 0.1; done' $step &
done
wait
END
    run -0 timeout "${WAIT_SECONDS:-60}" salloc -Q --gpus-per-node=2 --cpus-per-gpu=3 --mem-per-gpu=1G sh steps.sh
    assert_equal "$(summarize <<<"$output")" $'3\n3\n2 tasks see 1\n2 cards on 1 nodes'
    rm 1 2
    run -0 timeout "${WAIT_SECONDS:-60}" salloc -Q -N1 -n6 --gpus=2 --cpus-per-gpu=3 sh steps.sh
    assert_equal "$(summarize <<<"$output")" $'3\n3\n2 tasks see 1\n2 cards on 1 nodes'
}

@test "a step may have its own CPUs and memory for each GPU" {
    run -0 salloc -Q -n2 -c4 --gpus-per-task=2 srun -n1 --gpus-per-task=2 --cpus-per-gpu=1 --mem-per-gpu=150 \
        sh -c 'echo $SLURM_CPUS_PER_TASK; scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID'
    assert_equal "${lines[0]}" 2
    assert_contains "$output" mem=300M
}

@test "--gpu-bind binds as in stock Slurm, or is refused" {
    if slurm_at_least 23.11; then
        as_stock "$(job '-n2 --gres=gpu:4 --gpu-bind=map_gpu:1,1')" \
            "$(job '-n2 --gres=gpu:4' --gpu-bind=mask_gpu:0x7,0x8)" \
            "$(job '-n2 --gres=gpu:4' --tres-bind=gres/gpu:per_task:1)" \
            "$(job '-n2 --tres-per-task=gres/gpu:2')"
    else
        refused 'use --sycl-bind=card' srun -n2 --gres=gpu:2 --gpu-bind=closest true
        refused 'use --sycl-bind=card' salloc -Q --gres=sycl:2 srun --gpu-bind=map_gpu:0 true
    fi
    # Stock Slurm 22.05 sets no variable at all for these.
    assert_equal "$(salloc -Q -n2 --gpus-per-task=2 srun --gpu-bind=none share | summarize)" \
        $'2 tasks see 4\n4 cards on 1 nodes'
    assert_equal "$(srun -Q -n2 --gpus-per-task=1 --gpu-bind=none share | summarize)" \
        $'2 tasks see 2\n2 cards on 1 nodes'
}

@test "each component of a job binds as in stock Slurm, or the job is refused" {
    local step='srun --het-group=1 share' bound='-n2 --gpus-per-task=1'
    as_stock "salloc -Q $bound : $bound $step" "salloc -Q $bound : -n1 $step"
    if slurm_at_least 23.11; then
        as_stock "salloc -Q $bound : -n2 --gres=gpu:2 $step"
        # The first component has no mask to share, so only the selector binds these tasks.
        require_dpcpp
        run -0 salloc -Q -n1 : -n2 --gpus-per-task=1 srun --het-group=1 sycl-witness
        assert_equal "${#lines[@]} tiles, $(cut -d' ' -f2- <<<"$output" | sort -u | wc -l) differ" '4 tiles, 4 differ'
        return
    fi
    refused 'the first one --sycl-bind=card,mask' salloc -n1 : -n2 --gpus-per-task=1 true
    refused 'the first one --sycl-bind=card,mask' salloc -n2 --gpus-per-task=1 : -n2 --gres=gpu:2 true
    run -0 salloc -Q -n1 --sycl-bind=card,mask : -n2 --gpus-per-task=1 srun --het-group=1 share
    assert_equal "$(summarize <<<"$output")" $'2 tasks see 1\n2 cards on 1 nodes'
}

@test "what has no exact equal is refused with the option to use" {
    refused 'use --mem or --mem-per-cpu' sbatch --gpus=6 --mem-per-gpu=1G --wrap true
    refused 'use --mem' sbatch --exclusive --gpus=1 --mem-per-gpu=1G --wrap true
    refused 'exclude each other' sbatch --gpus=1 --mem=1G --mem-per-gpu=1G --wrap true
    refused 'exclude each other' sbatch --gpus=1 -c2 --cpus-per-gpu=2 --wrap true
    refused 'add --nodes=1' sbatch --gpus=6 --cpus-per-gpu=2 --wrap true
    refused 'use --cpus-per-task' sbatch -N1 -n3 --gpus=4 --cpus-per-gpu=2 --wrap true
    refused 'use --ntasks-per-node' sbatch -N1-2 --gres=gpu:2 --ntasks-per-gpu=2 --wrap true
    refused 'needs a count of GPUs' sbatch --cpus-per-gpu=2 --wrap true
    refused '--gpus-per-node' sbatch -n12 --ntasks-per-gpu=2 --wrap true
    refused 'give only one' sbatch --gres=gpu:1 --gpus-per-node=2 --wrap true
    refused 'give only one' sbatch --gres=sycl:1,gpu:1 --wrap true
    refused 'a100' sbatch --gpus=a100:2 --wrap true
    refused '--gres=sycl:COUNT' salloc -Q -N2 --gres=gpu:2 srun --gpus=3 true
    refused '--gres=sycl:COUNT' salloc -Q --gres=gpu:2 srun --sockets-per-node=1 --gpus-per-socket=1 true
    refused 'use --cpus-per-task' salloc -Q -n3 --gres=gpu:2 srun --cpus-per-gpu=1 true
}

@test "a GPU option goes with a request, and reaches no job submitted from inside" {
    local id
    id=$(salloc -Q -n2 --gpus=5 --sycl=fp64 sh -c 'scontrol show job $SLURM_JOB_ID >outer
        sbatch --parsable --gres=sycl:1 --wrap "srun -N1 -n1 share; env | grep SLURM_GPUS="')
    assert_equal "$(field_of AdminComment <outer)" 'sycl{count=5 per=job request=fp64}'
    assert_equal "$(batch_output "$id" | summarize)" $'1 tasks see 1\n1 cards on 1 nodes'
    refused 'subgroup=8' sbatch --gpus=2 --sycl=subgroup=8 --wrap true
}

@test "an update and scrontab may say gpu too" {
    local id
    id=$(sbatch --parsable --hold --gres=gpu:1 --wrap true)
    scontrol update "JobId=$id" Gres=gpu:2
    assert_equal "$(job_gres "$id")" sycl:2
    scancel "$id"
    slurm_at_least 24.11 || return 0 # Debian's package of 22.05 has no scrontab
    printf '%s\n' '#SCRON -J asking --gpus-per-node=2 --cpus-per-gpu=2' '@yearly true' >table
    scrontab table
    id=$(squeue --noheader --name=asking --format=%i)
    assert_equal "$(job_gres "$id") $(job_field "$id" MinCPUsNode)" 'sycl:2 4'
    scrontab -r
}
