#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# sycl-gres exec --slot and env --list, outside Slurm.
# shellcheck disable=SC2016

load ../harness/bats
load ../cluster/shares
load ../cluster/workers

setup_file() {
    require_dpcpp
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
}

setup() {
    unset SLURM_JOB_ID
    cd "$BATS_TEST_TMPDIR" || return
    # Other files run at the same time, as the same user.
    if ((EUID == 0)) && [[ -n ${ISOLATED:-} ]]; then
        mount -n -t tmpfs private /dev/shm
    fi
}

teardown() {
    end_workers
}

TILE=(on-node --node max sycl-gres exec --slot=auto --bind=tile)
CARD=(on-node --node max sycl-gres exec --slot=auto --bind=card)
QUICKLY=(timeout 60)

@test "a numbered slot is that tile or card, for every runtime" {
    on_slot() { on-node --node "$1" sycl-gres exec "--slot=$2" "--bind=$3" -- "${4:-sycl-witness}" | by_rank; }
    assert_equal "$(on_slot max 0 tile) $(on_slot max 3 tile) $(on_slot max 1 card)" '3a.0 9a.1 9a.0+9a.1'
    assert_equal "$(on_slot max 2 tile ze-witness) $(on_slot max 2 tile cl-witness)" '9a.0 9a.0'
    assert_equal "$(on_slot families 2 tile) $(on_slot h200 1 card cuda-witness)" '3a.1 9b'
    run -0 on-node --node max sh -c 'eval "$(sycl-gres env --slot=1 --bind=tile)"; sycl-witness'
    assert_equal "$(by_rank <<<"$output")" 3a.1
}

@test "wrong uses of --slot and --list are refused" {
    refused() {
        run "-$1" on-node --node max sycl-gres "${@:3}"
        assert_contains "$output" "$2"
    }
    refused 1 'no slot 4: the last tile of this share is 3' exec --slot=4 --bind=tile -- true
    refused 2 'needs --bind=tile or --bind=card' exec --slot=auto -- true
    refused 2 'takes auto or a number' exec --slot=-1 --bind=tile -- true
    refused 2 'takes auto or a number' exec --slot= --bind=tile -- true
    refused 2 'use exec --slot=auto' env --slot=auto --bind=tile
    refused 2 'takes tile or card' env --list=none
    refused 2 'neither --bind nor --slot' env --list=tile --slot=0
}

@test "workers that start together get different tiles, and one more waits for the first to end" {
    for name in a b c d; do
        spawn_worker "$name" "${TILE[@]}"
    done
    assert_equal "$(for name in a b c d; do tiles_of "$name" && echo; done | sort | xargs)" '3a.0 3a.1 9a.0 9a.1'
    spawn_worker e "${TILE[@]}"
    wait_for is_waiting "$spawned"
    [ ! -e e.tiles ]
    kill -KILL "$(<c.pid)"
    assert_equal "$(tiles_of e)" "$(tiles_of c)"
}

@test "a card is free only if its tiles are, and a numbered slot is shared but not handed out" {
    start_worker first "${TILE[@]}"
    start_worker second on-node --node max sycl-gres exec --slot=0 --bind=tile
    assert_equal "$(tiles_of first) $(tiles_of second)" '3a.0 3a.0'
    kill "$(<first.pid)"
    start_worker card "${CARD[@]}"
    start_worker tile "${TILE[@]}"
    assert_equal "$(tiles_of card) $(tiles_of tile)" '9a.0+9a.1 3a.1'
}

@test "the command keeps its slot if it closes its files or outlives a signal to its group" {
    start_worker closer setsid "${TILE[@]}" -- bash -c 'trap "" TERM HUP
        for fd in /proc/self/fd/*; do ((${fd##*/} < 3)) || eval "exec ${fd##*/}>&-"; done
        kill -TERM 0; kill -HUP 0; shift; exec "$@"' bash
    assert_equal "$("${TILE[@]}" -- sycl-witness | by_rank)" 3a.1
    kill -KILL "$(<closer.pid)"
}

@test "a process that the command leaves behind does not keep the slot" {
    only=("${QUICKLY[@]}" "${CARD[@]}" pci=3a:00.0 --)
    run -7 "${only[@]}" sh -c 'sleep 600 >/dev/null 2>&1 3>&- & echo $! >left.pid; exit 7'
    run -0 "${only[@]}" true
    kill -0 "$(<left.pid)"
}

@test "a pipe ends when the command closes it, whatever its number" {
    ulimit -Sn 2048 || skip 'too few files may be open'
    mkfifo pipe
    spawn_worker closer bash -c 'exec 2000>pipe; exec "$@"' bash "${TILE[@]}" -- \
        bash -c 'exec 2000>&-; shift; exec "$@"' bash
    run "${QUICKLY[@]}" cat pipe
    tiles_of closer
    assert_equal "$status" 0
}

@test "the command has the caller's process id and signals, and no child to wait for" {
    require_command perl
    script='print "$$ ", wait(), " ", `grep -E "^Sig(Blk|Ign)" /proc/$$/status`'
    run -0 "${QUICKLY[@]}" on-node --node max bash -c 'echo $$; exec sycl-gres exec --slot=auto --bind=tile -- perl -e "$0"' "$script"
    with_slot=$(xargs <<<"$output")
    run -0 "${QUICKLY[@]}" on-node --node max perl -e "$script"
    assert_equal "$with_slot" "${with_slot%% *} ${with_slot%% *} $(xargs <<<"$output" | cut -d' ' -f2-)"
}

@test "inside a slot, exec and env stay in it, and its tiles can be handed out again" {
    start_worker other "${CARD[@]}"
    run -0 "${QUICKLY[@]}" "${CARD[@]}" -- bash -ec 'show() { "$@" sycl-witness | cut -d" " -f4,5 | xargs; }
        (export ZE_AFFINITY_MASK=0,1,2,3; eval "$(sycl-gres env)"; sycl-gres verify >/dev/null; show)
        show sycl-gres exec --bind=none --
        show sycl-gres exec --slot=auto --bind=tile -- sycl-gres exec --slot=auto --
        for selector in $(sycl-gres env --list=tile); do show env ONEAPI_DEVICE_SELECTOR=$selector; done'
    assert_equal "${output//0000:9a:00.0 /}" $'0 1\n0 1\n0\n0\n1'
}

@test "another user neither shares the slots nor can block them" {
    require_root
    require_isolation
    chmod 777 . "$BATS_RUN_TMPDIR" "${BATS_TEST_TMPDIR%/*}"
    as_daemon=(setpriv --reuid=daemon --regid=daemon --clear-groups)
    start_worker theirs "${as_daemon[@]}" "${TILE[@]}"
    "${as_daemon[@]}" sh -c 'mkfifo /dev/shm/sycl-slots.pipe; ln -s /dev/shm/sycl-slots.?????? /dev/shm/sycl-slots.link'
    start_worker ours "${TILE[@]}"
    assert_equal "$(tiles_of theirs) $(tiles_of ours)" '3a.0 3a.0'
    assert_equal "$(stat -c '%U %a %s' /dev/shm/sycl-slots.?????? | sort | xargs)" 'daemon 600 0 root 600 0'

    mount -n -t tmpfs -o ro private /dev/shm
    run -1 "${TILE[@]}" -- true
    assert_contains "$output" 'cannot keep the slots in /dev/shm: Read-only file system'
}

# listed NODE GRAIN [REQUEST]: what DPC++ shows under each selector.
listed() {
    on-node --node "$1" bash -ec 'eval "$(sycl-gres env ${1:+"$1"})"; selectors=$(sycl-gres env "--list=$0"); rank=0
        for selector in $selectors; do
            ONEAPI_DEVICE_SELECTOR=$selector sycl-witness | sed "s/^0/$rank/"; rank=$((rank + 1))
        done' "${@:2}" | by_rank
}

@test "each selector of --list shows one piece, with no other variable changed" {
    assert_equal "$(listed max tile)" '3a.0 3a.1 9a.0 9a.1'
    assert_equal "$(listed max card)" '3a.0+3a.1 9a.0+9a.1'
    assert_equal "$(listed max tile pci=9a:00.0)" '9a.0 9a.1'
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE listed max tile)" '3a.0 3a.1 9a.0 9a.1'
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE listed max card)" '3a 9a'
    run -0 on-node --node h200 sh -c 'eval "$(sycl-gres env)"; sycl-gres env --list=card --json'
    assert_equal "$(jq -c .slots <<<"$output")" '[{"slot":0,"selector":"cuda:0"},{"slot":1,"selector":"cuda:1"}]'
}

@test "--list prints no selector that would show something else" {
    run -1 on-node --node max sh -c 'eval "$(sycl-gres env)"; ZE_AFFINITY_MASK=2,3 sycl-gres env --list=tile'
    assert_contains "$output" 'wrong with the present ZE_AFFINITY_MASK'
    for node_and_request in 'families gpu' 'max opencl'; do
        read -r node request <<<"$node_and_request"
        run -1 --separate-stderr on-node --node "$node" sh -c 'eval "$(sycl-gres env $0)"; sycl-gres env --list=tile' "$request"
        assert_equal "$output" ''
        # shellcheck disable=SC2154
        assert_contains "$stderr" 'a selector alone cannot show one tile'
    done
}
