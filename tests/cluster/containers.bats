#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The private /dev/dri in the containers that an ordinary user's tasks start, and who may open it.
# shellcheck disable=SC2016

load ../harness/bats
load shares

srun() {
    setpriv --reuid=daemon --regid=daemon --clear-groups env -u TMPDIR USER=daemon srun "$@"
}

setup_file() {
    require_root
    require_isolation
    open_build_to_all_users
    cluster_init
    cluster_node mixed mixed
    cluster_start
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$CLUSTER" || return
    B580_FILE=/proc/$(daemon_pid mixed)/root/dev/dri/renderD205
}

teardown() {
    chmod 666 "$B580_FILE" && cluster_clear
}

@test "a Charliecloud container sees the step's card alone, whatever its variables" {
    require_command ch-run
    mkdir -p image/{dev,etc,home,proc,sys,tmp,usr} "image$BUILD_DIR"
    cp -P /bin /lib* image
    touch image/etc/{group,hosts,passwd,resolv.conf}
    mkdir -m 777 joined
    # The second task joins the first one's container, so that must not end before it has.
    run -0 --separate-stderr srun -n2 --gres=sycl:b580:1 \
        ch-run --join --join-tag="$SRANDOM" --bind /usr --bind "$BUILD_DIR" --bind "$PWD/joined:/home" image -- sh -c '
        touch "/home/$SLURM_PROCID"
        until [ -e /home/0 ] && [ -e /home/1 ]; do sleep 0.1; done
        exec env -u ONEAPI_DEVICE_SELECTOR -u ZE_AFFINITY_MASK ze-witness'
    assert_equal "$(by_rank <<<"$output")" '83 83'
}

# As apptainer --contain --bind /dev/dri does.
@test "an unprivileged container can bind /dev/dri without the mounts below it" {
    run -0 srun --gres=sycl:b580:1 unshare --map-root-user --mount \
        sh -c 'mount -n --bind /dev/dri /mnt && : <>/mnt/renderD205 && echo /mnt/renderD*'
    assert_equal "$output" /mnt/renderD205
}

@test "a render node that the user may not open stays closed" {
    chmod 600 "$B580_FILE"
    run -1 srun --gres=sycl:b580:1 true
    assert_contains "$output" 'cannot open /dev/dri/renderD205'
}

@test "a render node that an ACL opens to the user stays open" {
    require_command setfacl
    chmod 600 "$B580_FILE"
    setfacl -m user:daemon:rw "$B580_FILE"
    seen=$(can_open --gres=sycl:b580:1)
    setfacl -b "$B580_FILE"
    assert_equal "$seen" 205
}

@test "where slurmd may not make device files, a task still has its card alone" {
    daemon_stop mixed
    cluster_node_env mixed setpriv --bounding-set=-mknod
    start_slurmd mixed
    wait_for slurmd_serves mixed
    B580_FILE=/proc/$(daemon_pid mixed)/root/dev/dri/renderD205
    assert_equal "$(can_open --gres=sycl:b580:1)" 205
    run -0 srun --gres=sycl:b580:1 mountpoint /dev/dri/renderD205
}
