# SPDX-License-Identifier: BSD-3-Clause
# Steps and jobs started inside a job. Node "families" has an A770, a Max 1550 and a B580.

load ../harness/bats
load ../harness/one_cluster
load ../harness/submission

setup_file() {
    install_cards
    cluster_init
    cluster_node families families
    cluster_node mixed mixed
    cluster_node arc arc
    cluster_conf 'PartitionName=main Nodes=ALL Default=YES' \
        'PartitionName=whole Nodes=mixed OverSubscribe=EXCLUSIVE'
    cluster_start
}

job_has_no_step() {
    local steps
    steps=$(squeue --noheader --steps --jobs="$SLURM_JOB_ID") && [[ -z $steps ]]
}

# inside OPTION... <<<SCRIPT: srun returns before its step has freed its resources, and the next
# would say that it waits for them.
inside() {
    salloc -Q "$@" bash -e -c "$(declare -f wait_for job_has_no_step)
        srun() { wait_for job_has_no_step && command srun \"\$@\"; }
        $(cat)" </dev/null
}

@test "steps of an exclusive job on a mixed node keep to its request" {
    run -0 inside -w families --exclusive --gres=sycl:aspect=fp64:1 <<'END'
srun --gres=sycl:2 cards
srun --gres=sycl:b580:1 cards
srun --gres=sycl:tiles=2:1 cards
srun --gres=sycl:1 --sycl=tiles=1 cards
SLURM_STEP_GRES=sycl:tiles=1:1 srun cards
END
    assert_equal "$output" $'b580 max1550\nb580\nmax1550\nb580\nb580'
}

@test "so do those in a partition that makes every job exclusive" {
    assert_equal "$(srun -p whole --gres=sycl:aspect=fp64:1 cards)" b580
    run -0 inside -p whole --gres=sycl:aspect=fp64:1 <<<'srun cards; srun --gres=sycl:1 cards'
    assert_equal "$output" $'b580\nb580'
}

@test "a step cannot widen its job's request" {
    local options=(-w families --exclusive --gres=sycl:aspect=fp64:1)
    run ! inside "${options[@]}" <<<'srun --gres=sycl:3 cards'
    assert_contains "$output" 'holds only 2'
    run ! inside "${options[@]}" <<<'srun --gres=sycl:subgroup=8:1 cards'
    assert_contains "$output" 'in this job, no device meets'
    run ! inside "${options[@]}" <<<'srun --gres=sycl:a770:1 cards'
    assert_contains "$output" 'Invalid generic resource'
    wait_for node_is families idle
}

@test "a step may narrow a job that has no request" {
    run -0 inside -w mixed --gres=sycl:2 <<'END'
srun cards
srun --sycl=fp64 cards
srun --gres=sycl:fp64:1 cards
srun cards
END
    assert_equal "$output" $'a770 b580\nb580\nb580\na770 b580'
}

@test "a step without devices is not held to the request" {
    run -0 inside -w mixed --gres=sycl:aspect=fp64:1 --sycl-bind=card <<'END'
srun --gres=none cards
srun --gres=sycl:0 cards
SLURM_STEP_GRES=none srun cards
srun --gres=none srun --overlap --gres=sycl:1 cards
END
    assert_equal "$output" $'nothing\nnothing\nnothing\nb580'
}

@test "the components of one step may differ" {
    run -0 inside -N2 -w families,mixed --gres=sycl:aspect=fp64:1 <<'END'
srun -w families --gres=none cards 0 : -w mixed cards 1 | sort
srun --export=NONE -w mixed "$CARDS" 0 : -w families --gres=none "$CARDS" 1 | sort
END
    assert_equal "$output" $'0 nothing\n1 b580\n0 b580\n1 nothing'
}

@test "a request and a binding never leak into a job submitted from inside another" {
    cat >inner.sh <<'END'
#!/bin/sh
env | grep -E '^_?SLURM_[^=]*(SYCL_O|sycl)'
srun cards
END
    cat >outer.sh <<'END'
#!/bin/sh -e
#SBATCH -w mixed --gres=sycl:aspect=fp64:1 --sycl=gpu --sycl-bind=tile
sbatch --parsable -w arc inner.sh
srun sbatch --parsable -w arc --gres=sycl:a770:1 --wrap 'srun cards'
salloc -Q -w arc srun cards
env -u SLURM_JOB_ID -u SLURM_JOBID -u SLURM_JOB_NODELIST srun -Q -w arc cards
END
    run -0 batch outer.sh
    assert_equal "${lines[*]:2}" 'nothing nothing'
    assert_equal "$(batch_output "${lines[0]}")" nothing
    assert_equal "$(job_field "${lines[0]}" AdminComment)" ''
    assert_equal "$(batch_output "${lines[1]}")" a770
}
