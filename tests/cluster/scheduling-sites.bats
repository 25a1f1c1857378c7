# SPDX-License-Identifier: BSD-3-Clause
# Plans on clusters of their own: with settings, with nodes that change or sleep, and with faults.

load ../harness/bats
load scheduling

setup_file() {
    install_cards
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cluster_init
    cluster_conf SlurmctldDebug=debug
}

teardown() {
    cluster_stop
}

@test "typed=always gives every job a type" {
    cluster_node max1 max
    cluster_node arc1 arc
    cluster_settings typed=always
    cluster_start
    first=$(occupy --gres=sycl:2)
    second=$(occupy --gres=sycl:gpu:2)
    assert_equal "$(all_seen 2)" 'arc1 a770 a770,max1 max1550 max1550'
    assert_equal "$({ job_gres "$first" && job_gres "$second"; } | sort | xargs)" \
        'sycl:a770:2 sycl:max1550:2'
    run -1 sbatch -N2 --gres=sycl:1 --wrap true
    assert_contains "$output" 'this site requires a type'
}

excludes() {
    [[ $(scontrol show hostnames "$(job_field "$1" ExcNodeList)" | sort | xargs) == "$2" ]]
}

# Before 23.11, a new node needs a restart.
restart_with() {
    cluster_node "$@" && write_configuration && daemon_restart slurmctld
}

@test "a pending job's exclusions follow nodes that are added and changed" {
    echo 'b580 pci=0000:83:00.0 render=205' >b580.node
    cluster_node max1 max
    cluster_node max2 max
    cluster_node one ./b580.node
    cluster_node arc1 arc
    cluster_start
    id=$(sbatch --parsable --hold -N2 -x max2 --gres=sycl:gpu+fp64:1 --wrap 'srun cards')
    excludes "$id" 'arc1 max2'
    restart_with arc2 arc
    wait_for excludes "$id" 'arc1 arc2 max2'
    restart_with arc2 max
    wait_for excludes "$id" 'arc1 max2'
    scontrol release "$id"
    assert_equal "$(batch_output "$id" | sort | xargs)" 'b580 max1550'
}

@test "a cloud node is woken for a request that only it meets, and its first jobs get the right cards" {
    printf '%s\n' 'a770 pci=0000:03:00.0 render=206' 'max1550 pci=0000:3a:00.0 render=207' \
        'a770 pci=0000:83:00.0 render=208' >striped.node
    cluster_node mixed1 mixed
    cluster_cloud_node cloud1 ./striped.node
    slurm_at_least 23.02 || cluster_conf PrivateData=cloud
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_start
    assert_equal "$(lands --gres=sycl:fp64)" 'mixed1 b580'
    node_is cloud1 powered_down
    occupy --gres='sycl:mem>=48G'
    occupy -w cloud1 --gres=sycl:a770:2
    assert_equal "$(all_seen 2)" 'cloud1 a770 a770,cloud1 max1550'
}

@test "a cloud node that Slurm hides is excluded, and named in a refusal" {
    ! slurm_at_least 23.02 || skip 'only before Slurm 23.02'
    cluster_node mixed1 mixed
    cluster_cloud_node cloud1 max
    cluster_start
    excludes "$(occupy --hold --gres=sycl:fp64)" cloud1
    run -1 sbatch --gres='sycl:mem>=48G' --wrap true
    assert_contains "$output" 'node cloud1 was passed over: Slurm hides it'
    run -0 --separate-stderr sycl-gres nodes
    assert_contains "$stderr" PrivateData=cloud
}

@test "while the cache cannot be filled, a request is told to retry and other jobs run" {
    require_isolation
    cluster_node max1 max
    cluster_start
    # The controller listens where it did, but looks for itself where nothing listens.
    daemon_stop slurmctld
    sed 's/^\(SlurmctldHost=.*\)(.*/\1(127.0.0.9)/' "$SLURM_CONF" >"$CLUSTER/etc/astray.conf"
    daemon_spawn slurmctld env "SLURM_CONF=$CLUSTER/etc/astray.conf" slurmctld -D -i
    wait_for controller_serves
    run -1 sbatch --test-only --gres=sycl:fp64 --wrap true
    assert_contains "$output" "has not read its nodes' devices yet"
    queue_is_empty
    assert_equal "$(lands --gres=sycl:1)" 'max1 max1550'
    assert_equal "$(lands)" 'max1 nothing'
}

@test "the cache has no race under ThreadSanitizer, while jobs come and go" {
    cluster_node max1 max
    cluster_node mixed1 mixed
    cluster_start
    mapfile -t flags < <(make -s --no-print-directory -C "$BUILD_DIR" lint-flags)
    # All that touches the shared snapshot is compiled in, so that the sanitizer sees it.
    cc "${flags[@]}" -g -fsanitize=thread -o stress "$SOURCE_DIR"/tests/cluster/cache_stress.c \
        "$SOURCE_DIR"/src/cluster/{aim,cache}.c \
        "$SOURCE_DIR"/src/placement/{kind,name_table,plan,reach,refusal,room,search,snapshot}.c \
        "$BUILD_DIR"/.libs/lib{cluster,core}.a -Wl,--gc-sections -lslurm
    sbatch --array=1-8 --gres=sycl:fp64 --wrap 'sleep 1'
    # It cannot place its shadow memory under the widest address randomisation.
    run -0 setarch -R ./stress
    assert_lacks "$output" ThreadSanitizer
}
