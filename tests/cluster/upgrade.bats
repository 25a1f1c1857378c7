# SPDX-License-Identifier: BSD-3-Clause
# A cluster that runs release 1.0.0 is upgraded under running and queued jobs. Each kind of job is
# there twice: one runs through the upgrade, and the other starts when that one ends.

load ../harness/bats
load scheduling

# That release knows no confine=.
unset rootless_settings

RELEASE=dcb29b92dc8f09fd864fb5a26383ec1dcdd8114b
OLD=$BUILD_DIR/release-${RELEASE:0:7}

build_release() (
    if [[ ! -e $OLD/source/configure ]]; then
        rm -rf "$OLD" && mkdir -p "$OLD/source"
        git -C "$SOURCE_DIR" archive "$RELEASE" | tar -xC "$OLD/source"
        autoreconf --install "$OLD/source"
    fi
    rm -rf "$OLD/build" && mkdir "$OLD/build" && cd "$OLD/build" || exit
    ../source/configure --quiet --disable-dependency-tracking --prefix="$OLD" CFLAGS=-O0 DPCPP_PREFIX=
    make -s -j"$(nproc)" install-slurmpluginLTLIBRARIES install-binPROGRAMS install-pkglibexecPROGRAMS
    slurm_version >"$OLD/built-for"
)

# submit_twice NAME STEPS OPTION...: the first job runs those steps before and after the upgrade.
submit_twice() {
    local id
    id=$(sbatch --parsable -J "$1" --output="$1.running" "${@:3}" --wrap "set -e
        { $2; } >$1.new; mv $1.new $1.before
        until [ -e upgraded ]; do sleep 0.2; done
        $2")
    sbatch -J "$1" --output="$1.queued" --dependency="afterany:$id" "${@:3}" --wrap "set -e; $2"
    wait_for test -e "$1.before"
    echo "$(job_gres "$id") $(job_field "$id" ExcNodeList)" >"$1.stored"
}

submit_jobs() {
    submit_twice typed 'srun cards; srun --gres=sycl:1 cards' -w mixed1 --gres=sycl:aspect=fp64:1
    # Too few nodes have one type, so the job has an untyped count and excludes the other nodes.
    submit_twice excluding 'srun cards | sort' -p unlike -N2 --gres=sycl:gpu+fp64:1
    submit_twice exclusive 'srun --gres=sycl:2 cards; srun --gres=sycl:tiles=2:1 cards' \
        -w trio --exclusive --gres=sycl:fp64:1
    submit_twice cpu "srun sycl-witness | cut -d' ' -f2,3" --gres=sycl:type=cpu
    submit_twice spaced 'srun cards' -w mixed1 --gres='sycl:name=A770 Graphics:1'
    submit_twice bound "srun sycl-witness | cut -d' ' -f1,4,5 | sort" \
        -w max2 -n2 --gres=sycl:fp64:1 --sycl-bind=tile
    salloc -Q --no-shell -J outside -w mixed2 --exclusive --gres=sycl:fp64:1
}

release_links() {
    [[ $(slurm_version) != 23.11.* ]]
}

setup_file() {
    release_links || return 0
    require_dpcpp
    [[ -e $OLD/source/configure ]] || git -C "$SOURCE_DIR" cat-file -e "$RELEASE" || lacking "git's history"
    [[ $(cat "$OLD/built-for" 2>/dev/null) == "$(slurm_version)" ]] || build_release
    install_cards
    cd "$BATS_FILE_TMPDIR" || return
    echo 'b580 pci=0000:83:00.0 render=205' >b580.node
    cluster_init
    cluster_node arc1 arc
    cluster_node b580 ./b580.node
    cluster_node host real
    cluster_node max1 max
    cluster_node max2 max
    cluster_node mixed1 mixed
    cluster_node mixed2 mixed
    cluster_node trio families
    cluster_settings exclude=max2@pci=0000:3a:00.0 typed=auto probe_timeout=60
    cluster_conf 'PartitionName=all Nodes=ALL Default=YES' 'PartitionName=unlike Nodes=arc1,b580,max1'
    backfill_promptly
    cluster_without select
    PATH=$OLD/bin:$PATH PLUGIN_DIR=$OLD/lib/slurm cluster_start
    submit_jobs

    cluster_without
    cluster_restart
    touch upgraded
}

teardown_file() {
    ! release_links || cluster_stop
}

setup() {
    release_links || skip 'release 1.0 does not link on Slurm 23.11'
    cd "$BATS_FILE_TMPDIR" || return
}

have_ended() {
    [[ -z $(squeue --noheader --name="$1") ]]
}

# assert_both_saw NAME OUTPUT: a step may have had to wait for the one before it, and says so.
assert_both_saw() {
    wait_for have_ended "$1"
    for file in "$1".{before,running,queued}; do
        assert_equal "$file: $(grep -vE '^srun: .*(step creation .* disabled|Step created)' "$file")" "$file: $2"
    done
}

@test "jobs whose GRES has a type keep their cards" {
    assert_contains "$(<typed.stored)" sycl:b580:1
    assert_both_saw typed $'b580\nb580'
}

@test "jobs that exclude the wrong nodes keep their cards" {
    assert_equal "$(<excluding.stored)" 'sycl:1 arc1'
    assert_both_saw excluding $'b580\nmax1550'
}

@test "steps of exclusive jobs keep to the matching cards" {
    assert_both_saw exclusive $'b580 max1550\nmax1550'
}

@test "jobs that asked for a CPU device keep it" {
    assert_both_saw cpu 'opencl cpu'
}

@test "a request that holds a space is still read" {
    assert_both_saw spaced a770
}

@test "--sycl-bind and the site's exclusion of a card still hold" {
    assert_both_saw bound $'0 0000:9a:00.0 0\n1 0000:9a:00.0 1'
}

@test "a step from outside keeps to the request of a job that holds other cards too" {
    id=$(squeue --noheader --name=outside --format=%i)
    assert_equal "$(srun --jobid="$id" --gres=sycl:1 cards)" b580
    scancel "$id"
}

@test "the old node lines serve new jobs, which take a Max here and a B580 there" {
    wait_for queue_is_empty
    assert_lands 'max1 max1550,mixed1 b580' -N2 -w max1,mixed1 --gres=sycl:fp64:1
    for node in $(cluster_nodes); do
        wait_for node_is "$node" idle
    done
}
