# SPDX-License-Identifier: BSD-3-Clause
# Every way in. On node "mixed" Slurm would pick the A770 first, so only a request gets the B580.

# shellcheck disable=SC2016 # other programs expand what is quoted
load ../harness/bats
load ../harness/one_cluster
load ../harness/submission

setup_file() {
    install_cards
    cluster_init
    cluster_node arc arc
    cluster_node mixed mixed
    cluster_node max max
    cluster_conf 'PartitionName=main Nodes=arc,mixed Default=YES' 'PartitionName=max Nodes=max' \
        'PartitionName=arc Nodes=arc' 'PartitionName=all Nodes=ALL' ScronParameters=enable \
        "$PROMPT_BACKFILL"
    cluster_start
}

@test "srun takes each form of a request" {
    local gres
    for gres in 'sycl:type=gpu;aspect=fp64:1' sycl:gpu+fp64 'sycl:aspect=fp16,fp64:1' sycl:b580:1 \
        'SYCL: Aspect = FP64 ;: 1'; do
        assert_equal "$(srun --gres="$gres" cards)" b580
    done
    assert_equal "$(srun --sycl=fp64 cards)" b580
    assert_equal "$(srun -p all --gres=sycl:2 --sycl=fp64 cards)" 'max1550 max1550'
    assert_equal "$(srun -w mixed --gres=sycl:2 cards)" 'a770 b580'
    assert_equal "$(SLURM_GRES=sycl:aspect=fp64:1 srun cards)" b580
}

@test "salloc passes its request to its steps" {
    assert_equal "$(salloc -Q --exclusive --gres=sycl:aspect=fp64:1 srun cards)" b580
    assert_equal "$(SALLOC_GRES=sycl:aspect=fp64:1 salloc -Q srun cards)" b580
}

@test "sbatch takes a request from its options, its script and its environment" {
    local ids id
    printf '%s\n' '#!/bin/sh' '#SBATCH --gres="sycl:aspect=fp64,fp16;mem>=8G:1"' cards 'srun cards' >gres.sh
    printf '%s\n' '#!/bin/sh' '#SBATCH --sycl=aspect=fp64' cards 'srun cards' >sycl.sh
    ids=$(
        sbatch --parsable --gres=sycl:aspect=fp64:1 --wrap 'cards; srun cards'
        sbatch --parsable gres.sh
        sbatch --parsable sycl.sh
        SBATCH_GRES=sycl:aspect=fp64:1 sbatch --parsable --wrap 'cards; srun cards'
    )
    assert_equal "$(wc -w <<<"$ids")" 4
    for id in $ids; do
        assert_equal "$(batch_output "$id")" $'b580\nb580'
    done
}

# keeps_request OPTION: an exclusive job holds the A770 too, and only the request hides it.
keeps_request() {
    run -0 batch "$1" --exclusive --gres=sycl:aspect=fp64:1 --wrap "$CARDS; $(command -v srun) $CARDS"
    assert_equal "$output" $'b580\nb580'
}

@test "a request survives --export" {
    keeps_request --export=NONE
    keeps_request --export=HOME
    run -0 srun --export=NONE --exclusive --gres=sycl:aspect=fp64:1 "$CARDS"
    assert_equal "$output" b580
}

@test "a request survives --export-file" {
    [[ $(slurm_version) != 23.11.* ]] || skip 'Slurm 23.11 has no such option'
    printf 'PATH=%s\0' "$PATH" >variables
    keeps_request --export-file=variables
}

@test "each task of an array has the request" {
    assert_equal "$(batch --array=1-3 --gres=sycl:aspect=fp64:1 --wrap cards)" $'b580\nb580\nb580'
}

@test "a requeued job keeps its request" {
    local id
    id=$(sbatch --parsable --exclusive --gres=sycl:aspect=fp64:1 --open-mode=append \
        --wrap 'cards >>seen; [ "$SLURM_RESTART_COUNT" ] || exec sleep 600')
    wait_for test -s seen
    scontrol requeuehold "$id"
    wait_for job_is "$id" pending
    assert_equal "$(job_gres "$id")" sycl:1
    assert_contains "$(job_field "$id" AdminComment)" aspect=fp64
    # A launch in the second of the requeue would find its credential revoked. A start time in the
    # future would wake no scheduler.
    wait_for is_later_than "$EPOCHSECONDS"
    scontrol update "JobId=$id" StartTime=now
    scontrol release "$id"
    wait_for job_has_ended "$id"
    assert_equal "$(<seen)" $'b580\nb580'
}

@test "--test-only keeps to the request" {
    run -0 sbatch --test-only --gres=sycl:aspect=fp64:1 --wrap true
    assert_contains "$output" 'on nodes mixed'
    run -0 srun --test-only -p all --gres=sycl:aspect=fp64:2 true
    assert_contains "$output" 'on nodes max'
    run ! sbatch --test-only -p arc --gres=sycl:aspect=fp64:1 --wrap true
    assert_contains "$output" fp64
}

@test "each component of a heterogeneous srun has its own request" {
    run -0 srun -Q -p max --sycl=fp64 cards 0 : --gres=sycl:subgroup=8:2 cards 1 : -w mixed cards 2
    assert_equal "$(sort <<<"$output")" $'0 max1550\n1 a770 a770\n2 nothing'
}

@test "each component of a heterogeneous sbatch has its own request" {
    cat >job.sh <<'END'
#!/bin/sh
#SBATCH -p arc --sycl=subgroup=8
#SBATCH hetjob
#SBATCH -p main --exclusive --gres=sycl:aspect=fp64:1
#SBATCH hetjob
#SBATCH -p max
cards script
srun cards 0 : cards 1 : cards 2 | sort
srun -Q --het-group=1 --gres=sycl:1 cards alone
END
    assert_equal "$(batch job.sh)" $'script a770\n0 a770\n1 b580\n2 nothing\nalone b580'
}

@test "srun --jobid from outside keeps to the job's request" {
    local id
    id=$(salloc --no-shell --exclusive --gres=sycl:aspect=fp64:1 2>&1 | awk '/Granted/ { print $NF }')
    assert_equal "$(srun --jobid="$id" --gres=sycl:1 cards)" b580
    assert_equal "$(SLURM_JOB_ID=$id srun --gres=sycl:1 cards)" b580
    run ! srun --jobid="$id" --gres=sycl:subgroup=8:1 cards
    assert_contains "$output" 'in this job, no device meets'
}

@test "--tres-per-task takes a request and binds each task" {
    require_slurm 24.11
    local show='echo $ONEAPI_DEVICE_SELECTOR $ZE_AFFINITY_MASK $(cards)'
    run -0 srun -p all -n2 --tres-per-task='cpu=2,gres/sycl:aspect=fp64,fp16:1' -w max sh -c "$show"
    assert_equal "$(sort -u <<<"$output" | grep -c max1550)" 2
    run -0 salloc -Q -p max -n2 --tres-per-task=gres/sycl:gpu+fp64=1 srun sh -c "$show"
    assert_equal "$(sort -u <<<"$output" | grep -c max1550)" 2
    assert_equal "$(srun --exclusive -n1 --tres-per-task=gres/sycl:aspect=fp64:1 cards)" b580
    assert_equal "$(batch --exclusive -n1 -c2 --tres-per-task=gres/sycl:fp64:1 --wrap 'srun cards')" b580
}

@test "mem is a tile's or a card's, as the job's hierarchy and binding say" {
    local ask=(-p max --gres='sycl:mem>=100G:1')
    run ! srun "${ask[@]}" cards
    assert_contains "$output" 'mem>=100G'
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE srun "${ask[@]}" cards)" max1550
    ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE run ! srun --test-only --sycl-bind=tile "${ask[@]}" cards
    assert_contains "$output" 'mem>=100G'
    ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE run ! sbatch --export=NONE "${ask[@]}" --wrap cards
    assert_contains "$output" 'mem>=100G'
    run -0 sbatch --test-only --export=ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE "${ask[@]}" --wrap cards
}

@test "bad input is refused with its cause" {
    run ! srun --gres=sycl:aspect=fp46:1 true
    assert_contains "$output" fp64
    run ! sbatch --gres=sycl:fp64:99999999999999999999 --wrap true
    assert_contains "$output" 'is more than'
    run ! salloc --gres="sycl:name=$(printf 'x%.0s' {1..5000}):1" true
    assert_contains "$output" 'longer than'
    run ! srun --gres=sycl:fp64:1,sycl:fp16:1 true
    assert_contains "$output" 'one request'
}

@test "a count that is no plain number is refused as a count" {
    local gres
    for gres in sycl:fp64:1k sycl:1K sycl:fp64:-1 sycl:gpu+fp64:1.5 sycl:fp64:2x gpu:1k; do
        run ! srun --gres="$gres" true
        assert_contains "$output" "the count \"${gres##*:}\" is not a whole number"
    done
}

@test "a step may narrow a request that is at the limit of length" {
    local longest
    longest=name!=$(printf 'x%.0s' {1..1018})
    assert_equal "$(salloc -Q -w mixed --gres=sycl:2 --sycl="$longest" srun --sycl=fp64 cards)" b580
    run ! salloc -Q --gres=sycl:fp64:1 --sycl="$longest" true
    assert_contains "$output" 'longer than the limit of 1024'
}

@test "sbatch's --gres overrides a script's --sycl, or is held to it" {
    printf '%s\n' '#!/bin/sh' '#SBATCH --sycl=mem>=48GB' cards >job.sh
    run -0 --separate-stderr batch -p all --gres=none job.sh
    assert_equal "$output" nothing
    # shellcheck disable=SC2154 # run sets it
    assert_contains "$stderr" 'this job gets no device'
    run ! sbatch -p all --gres=sycl:a770:1 job.sh
    assert_contains "$output" '"mem>=48GB"'
    run ! srun -p all --gres=none --sycl=fp64 true
    assert_contains "$output" '--gres=none leaves no device'
    run ! salloc -p all --gres=none --sycl=fp64 true
}

@test "a request with special characters is stored as text, and runs" {
    local id
    id=$(sbatch --parsable --hold --sycl=$'fp64;name!=%n%s} sycl{\nerror: $(id)' --wrap true)
    assert_equal "$(job_gres "$id")" sycl:1
    assert_contains "$(job_field "$id" AdminComment)" ';name!=%25n%25s%7D sycl%7B error: $(id)}'
    scontrol release "$id"
    wait_for job_is "$id" completed
    node_is mixed idle
}

@test "an update cannot replace a request" {
    local id
    id=$(sbatch --parsable --hold --gres=sycl:aspect=fp64:1 --wrap cards)
    run ! scontrol update "JobId=$id" Gres=sycl:fp16:1
    ! slurm_at_least 23.02 || assert_contains "$output" 'an update cannot change the request'
    run ! scontrol update "JobId=$id" 'AdminComment=sycl{count=1 request=aspect=fp46}'
    scontrol release "$id"
    assert_equal "$(batch_output "$id")" b580
}

@test "other updates, and an admin's comment, leave the request in place" {
    local id
    id=$(sbatch --parsable --hold --gres=sycl:aspect=fp64:1 --wrap cards)
    scontrol update "JobId=$id" TimeLimit=5 JobName=renamed
    scontrol update "JobId=$id" AdminComment=watched
    assert_equal "$(job_field "$id" AdminComment)" 'watched sycl{count=1 per=node request=aspect=fp64}'
    scontrol release "$id"
    assert_equal "$(batch_output "$id")" b580
}

@test "preferences reach the job's record in their order, and an update keeps them" {
    local id recorded='prefer=max1550 prefer=name=Arc%20B580 request=gpu}'
    printf '%s\n' '#!/bin/sh' '#SBATCH --sycl=gpu --sycl-prefer=max1550' \
        '#SBATCH --sycl-prefer="name=Arc B580"' >job.sh
    id=$(sbatch --parsable --hold -p all --sycl-prefer=max1550 job.sh)
    scontrol update "JobId=$id" Gres=sycl:2 AdminComment=watched
    assert_equal "$(job_field "$id" AdminComment)" "watched sycl{count=1 per=node $recorded"
    id=$(sbatch --parsable --hold --sycl-prefer= --sycl-prefer=a770 job.sh)
    assert_equal "$(job_field "$id" AdminComment)" 'sycl{count=1 per=node prefer=a770 request=gpu}'
    run ! scontrol update "JobId=$id" 'AdminComment=sycl{count=1 prefer=aspect=fp46}'
}

@test "a preference asks for one device, and narrows no task or step" {
    local show='cards; squeue -h -j $SLURM_JOB_ID -O admin_comment:80 | xargs'
    assert_equal "$(srun -p max --sycl-prefer=fp64 sh -c "$show")" \
        $'max1550\nsycl{count=1 per=node prefer=fp64}'
    assert_equal "$(salloc -Q -w mixed --gres=sycl:2 --sycl-prefer=gpu --sycl-prefer=b580 \
        sh -c 'srun cards; srun --gres=sycl:2 cards' 2>/dev/null)" $'a770 b580\na770 b580'
    assert_equal "$(batch -w mixed --gres=sycl:2 --sycl-prefer=b580 --wrap cards)" 'a770 b580'
}

@test "a preference is checked at submission" {
    run ! srun --sycl-prefer=aspect=fp46 true
    assert_contains "$output" 'did you mean "fp64"'
    run ! srun --sycl-prefer={fp16,fp64,gpu,a770,b580} true
    assert_contains "$output" 'a job may have 4 preferences'
    run ! sbatch --sycl-prefer='hierarchy=composite;mem>=100G' --wrap true
    assert_contains "$output" 'the hierarchy belongs in the request'
    run -0 sbatch --hold -p arc --sycl-prefer=fp64 --wrap true
    assert_contains "$output" '--sycl-prefer=fp64 has no effect'
    run ! salloc -Q --gres=sycl:1 srun --sycl-prefer=fp64 true
    assert_contains "$output" 'only a new job can prefer devices'
    run ! salloc -Q --gres=sycl:1 sh -c 'exec env -u SLURM_JOB_ID srun --jobid=$SLURM_JOB_ID --sycl-prefer=fp64 true'
    assert_contains "$output" 'only a new job can prefer devices'
}

@test "an admin can change a waiting job's request, for its script and its steps" {
    local id
    id=$(sbatch --parsable --hold --gres=sycl:aspect=fp64:1 --wrap 'cards; srun cards; srun -Q --gres=sycl:1 cards')
    scontrol update "JobId=$id" 'AdminComment=sycl{count=1 request=subgroup=8}'
    scontrol release "$id"
    assert_equal "$(batch_output "$id")" $'a770\na770\na770'
}

@test "a job may move to a partition where every device meets its request" {
    local id
    id=$(sbatch --parsable --hold -p all --gres=sycl:aspect=fp64:2 --wrap cards)
    scontrol update "JobId=$id" Partition=max
    scontrol release "$id"
    assert_equal "$(batch_output "$id")" 'max1550 max1550'
}

@test "scrontab keeps working, and takes a request" {
    require_slurm 24.11 # Debian's package of 22.05 has no scrontab
    printf '%s\n' '#SCRON -J plain' '@yearly true' '#SCRON -J asking --gres=sycl:gpu+fp64:1' \
        "#SCRON --exclusive -o $PWD/seen" "@yearly $CARDS" >table
    scrontab table
    local id
    id=$(squeue --noheader --name=asking --format=%i)
    assert_equal "$(job_gres "$id")" sycl:1
    assert_equal "$(job_gres "$(squeue --noheader --name=plain --format=%i)")" ''
    scrontab -r
}

@test "a submission right after a reconfigure or a restart gets a matching card" {
    scontrol reconfigure
    assert_equal "$(srun -Q --gres=sycl:aspect=fp64:1 cards)" b580
    daemon_stop slurmctld
    daemon_start slurmctld
    assert_equal "$(batch --gres=sycl:aspect=fp64:1 --wrap cards)" b580
}
