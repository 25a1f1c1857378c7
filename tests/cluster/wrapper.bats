#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The select wrapper inside slurmctld: a wrong layout stops only requests, and Slurm's records and
# memory are left as they were.

load ../harness/bats
load ../harness/accounting
load scheduling

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    install_cards
    cluster_init
    cluster_node mixed mixed
}

teardown() {
    cluster_stop
}

# build_wrapper SED-SCRIPT: builds it from edited declarations of Slurm, into ./wrapper.
build_wrapper() {
    local flags
    mkdir -p edited/slurm wrapper
    sed -E "$1" "$SOURCE_DIR/src/slurm/slurmctld.h" >edited/slurm/slurmctld.h
    run -1 cmp -s "$SOURCE_DIR/src/slurm/slurmctld.h" edited/slurm/slurmctld.h
    mapfile -t flags < <(make -s --no-print-directory -C "$BUILD_DIR" lint-flags)
    (cd "$BUILD_DIR" && cc "-I$BATS_TEST_TMPDIR/edited" "${flags[@]}" -shared -fPIC \
        -o "$BATS_TEST_TMPDIR/wrapper/select_cons_tres.so" "$SOURCE_DIR"/plugin/select/*.c \
        "$SOURCE_DIR"/src/slurm/{hidden_gres,job_record,node_records,node_watcher,selection,site_settings,typed_limits}.c .libs/lib{core,base}.a \
        -Wl,--gc-sections,-soname,libsycl_select_cons_tres.so,-rpath,"$(stock_plugin_dir)" \
        -Wl,--no-as-needed "$(stock_plugin_dir)/select_cons_tres.so")
}

# refuses_only_requests STRUCTURE: with ./wrapper in place of the right one, beside a waiting job.
refuses_only_requests() {
    local waiting
    cluster_start
    waiting=$(occupy --hold --gres=sycl:fp64:1)
    daemon_stop slurmctld
    cluster_conf "PluginDir=$PWD/wrapper:$CLUSTER/plugins:$(stock_plugin_dir)"
    write_configuration
    daemon_start slurmctld
    wait_for controller_serves
    wait_for node_has_registered mixed

    scontrol release "$waiting"
    wait_for grep -q 'sycl: refusing all requests' "$CLUSTER/log/slurmctld.log"
    run ! sbatch --gres=sycl:gpu:1 --wrap true
    assert_contains "$output" "$1 of this Slurm is not as slurm-sycl expects"
    assert_equal "$(lands --gres=sycl:2)" 'mixed a770 b580'
    job_is "$waiting" pending
}

@test "a node_record_t that is off by one member stops only jobs with a request" {
    build_wrapper 's/^    char \*arch, /&*added, /'
    refuses_only_requests node_record_t
}

@test "a job_record_t that is far off stops only jobs with a request" {
    build_wrapper 's/^    void \*details;/    void *details, *added[4];/'
    refuses_only_requests job_record_t
}

@test "a member that Slurm has added to job_record_t does no harm" {
    build_wrapper '/^    char \*batch_features;/d'
    cluster_conf "PluginDir=$PWD/wrapper:$CLUSTER/plugins:$(stock_plugin_dir)"
    cluster_start
    assert_equal "$(lands --gres=sycl:fp64:1)" 'mixed b580'
}

@test "a wrong gres_node_state_t stops only jobs with a request" {
    build_wrapper 's/^    void \*alt_gres;//'
    refuses_only_requests gres_node_state_t
}

@test "a request leaves alone the count of a busy card on a cloud node that has yet to boot" {
    local first second gres
    cluster_cloud_node cloud mixed
    cluster_start
    printf '#!/bin/sh\n' >"$CLUSTER/etc/resume"
    first=$(occupy -w cloud --gres=sycl:a770:1)
    wait_for job_is "$first" configuring
    second=$(occupy -w cloud --gres=sycl:fp64:1)
    wait_for job_is "$second" configuring
    gres=$(scontrol --details show node cloud | field_of GresUsed)
    assert_equal "${gres//(IDX:N\/A)/}" sycl:a770:1,sycl:b580:1
}

# Its only fp64 card is taken, and the A770 beside it is free.
second_request_waits_on_cloud_node() {
    cluster_cloud_node cloud mixed
    cluster_start
    printf '#!/bin/sh\n' >"$CLUSTER/etc/resume"
    wait_for job_is "$(occupy -w cloud --gres=sycl:b580:1)" configuring
    assert_waits "$(occupy -w cloud --gres=sycl:fp64:1)"
}

@test "a request waits for its card on a cloud node that has yet to boot" {
    second_request_waits_on_cloud_node
}

@test "a request waits for its card on an unbooted cloud node whose cards are in gres.conf" {
    cluster_gres_conf 'NodeName=cloud Name=sycl Type=a770 File=/dev/dri/renderD204' \
        'NodeName=cloud Name=sycl Type=b580 File=/dev/dri/renderD205'
    second_request_waits_on_cloud_node
}

@test "an array that is split while it waits at its limits can still take any type" {
    local type array
    require_accounting
    cluster_node max max
    backfill_promptly
    cluster_start_with_accounting gres/sycl,gres/sycl:max1550,gres/sycl:b580
    for type in max1550 b580; do
        accounting modify qos normal set MaxTRESPerUser=gres/sycl:max1550=0,gres/sycl:b580=0
        array=$(occupy --array=1-2 --gres=sycl:fp64:1)
        wait_for job_has "$array" Reason QOSMaxGRESPerUser
        scontrol update "JobId=${array}_1" Comment=split
        accounting modify qos normal set "MaxTRESPerUser=gres/sycl:$type=2"
        scancel "${array}_1"
        wait_for job_is "${array}_2" running
        assert_contains "$(granted "${array}_2")" "$type"
        cluster_clear
    done
}

@test "the plugins lose no memory in slurmctld, and touch none that is not theirs" {
    local first second
    require_command valgrind
    cluster_node max max
    cluster_start
    daemon_stop slurmctld
    # Later releases run their own file again as slurmscriptd, and under valgrind need its whole path.
    daemon_spawn slurmctld valgrind --leak-check=full --show-leak-kinds=definite --keep-debuginfo=yes \
        --fullpath-after= --num-callers=6 --child-silent-after-fork=yes --log-file="$PWD/report" \
        "$(command -v slurmctld)" -D -i
    WAIT_SECONDS=180 await_daemon slurmctld controller_serves

    first=$(occupy --exclusive -w mixed --gres=sycl:fp64:1)
    second=$(occupy -N2 --gres=sycl:fp64:1)
    assert_equal "$(seen "$first")" 'mixed b580'
    run ! sbatch --gres=sycl:fp64:3 --wrap true
    sbatch --test-only --gres=sycl:type=gpu,cpu:1 --exclude=max --wrap true
    scontrol update "JobId=$second" AdminComment=watched
    scontrol update NodeName=max "AvailableFeatures=$(node_field max AvailableFeatures),extra"
    scancel "$first"
    assert_equal "$(seen "$second")" 'max max1550'
    cluster_clear
    daemon_stop slurmctld

    assert_contains "$(<report)" 'HEAP SUMMARY'
    # Slurm's own faults pass through the wrapper too, so only the two innermost frames count.
    run -1 grep -F "$SOURCE_DIR/" <(grep -A 1 ' at 0x' report)
}
