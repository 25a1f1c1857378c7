# SPDX-License-Identifier: BSD-3-Clause
# Jobs with a request, while cards come free, nodes join or change, and the controller restarts.

load ../harness/bats
load ../harness/one_cluster
load scheduling

setup_file() {
    install_cards
    cluster_init
    cluster_node max1 max
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    backfill_promptly
    cluster_start
}

# Fills every fp64 card. The job on mixed1 is $blocker.
fill_up() {
    occupy --gres=sycl:max1550:2
    blocker=$(occupy -w mixed1 --gres=sycl:b580:1)
    occupy -w mixed2 --gres=sycl:b580:1
    wait_for have_started 3
}

# Without slurmdbd only backfill tests jobs on Slurm 23.11.4, and it sets a start time but no reason.
waits_for_resources() {
    job_has "$1" Reason Resources ||
        { [[ $(slurm_version) == 23.11.* ]] && job_is "$1" pending && ! job_has "$1" StartTime Unknown; }
}

is_queued() {
    [[ -n $(squeue --noheader --name="$1") ]]
}

@test "a pending job takes whichever matching card comes free first" {
    fill_up
    first=$(occupy --gres=sycl:gpu+fp64:1)
    second=$(occupy --gres=sycl:gpu+fp64:1)
    wait_for waits_for_resources "$first"
    scancel "$blocker"
    assert_equal "$(seen "$first")" 'mixed1 b580'
    job_is "$second" pending
    scancel --nodelist=max1
    assert_equal "$(seen "$second")" 'max1 max1550'
}

@test "a waiting srun takes whichever matching card comes free first" {
    fill_up
    lands -J waiting --gres=sycl:gpu+fp64:1 >output 3>&- &
    wait_for is_queued waiting
    scancel "$blocker"
    wait $!
    assert_equal "$(<output)" 'mixed1 b580'
}

@test "a job waits for the only matching node while that is drained" {
    scontrol update NodeName=max1 State=drain Reason=test
    id=$(occupy --gres='sycl:mem>=48G')
    assert_waits "$id"
    scontrol update NodeName=max1 State=resume
    assert_equal "$(seen "$id")" 'max1 max1550'
}

@test "right after a restart or a reconfigure, requests get the cards that are still free" {
    assert_starts 'max1 max1550 max1550' --gres=sycl:max1550:2
    assert_starts 'mixed1 a770' -N2 --gres=sycl:a770:1
    daemon_restart slurmctld
    assert_starts 'mixed1 b580' -x mixed2 --gres=sycl:fp64
    scontrol reconfigure
    assert_starts 'mixed2 b580' --gres=sycl:fp64
}

@test "an exclusive job's steps keep to the matching card across a restart of the controller" {
    assert_starts 'mixed1 b580' -w mixed1 --exclusive --gres=sycl:fp64:1
    before=$(granted "$id")
    queued=$(occupy -w mixed1 --exclusive --gres=sycl:subgroup=8:1)
    daemon_restart slurmctld
    wait_for node_has_registered mixed1
    assert_equal "$(granted "$id")" "$before"
    assert_equal "$(srun --jobid="$id" --overlap --gres=sycl:1 cards)" b580
    scancel "$id"
    assert_equal "$(seen "$queued")" 'mixed1 a770'
    scancel "$queued"
    assert_lands 'mixed1 a770 b580' -w mixed1 --gres=sycl:2
}

@test "a job whose request cannot be read never starts, and holds up no other" {
    records=('sycl{count=1 request=aspect=fp46}' 'sycl{count=many request=fp64}' 'sycl{count=1 request=%zz}')
    for record in "${records[@]}"; do
        ids+=("$(occupy --hold -w mixed1 --gres=sycl:fp64:1)")
        run ! scontrol update "JobId=${ids[-1]}" "AdminComment=$record"
    done
    # Nothing refuses those updates while job_submit is away.
    restart_without job_submit
    for index in "${!ids[@]}"; do
        scontrol update "JobId=${ids[index]}" "AdminComment=${records[index]}"
    done
    restart_without
    scontrol release "${ids[@]}"
    assert_lands 'mixed1 b580' -w mixed1 --gres=sycl:fp64:1
    assert_lands 'mixed1 a770 b580' -w mixed1 --gres=sycl:2
    for id in "${ids[@]}"; do
        assert_waits "$id"
    done
}

@test "a dynamic node serves pending jobs that it matches, and new ones" {
    assert_refused 'no device meets' --gres=sycl:vendor=nvidia
    fill_up
    id=$(occupy --gres=sycl:gpu+fp64:1)
    assert_waits "$id"
    cluster_dynamic_node late h200
    assert_equal "$(seen "$id" | cut -d' ' -f1)" late
    assert_equal "$(srun --gres=sycl:vendor=nvidia printenv SLURMD_NODENAME)" late
}
