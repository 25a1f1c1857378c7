# SPDX-License-Identifier: BSD-3-Clause
# Workers that note their devices in the current directory, and then stay. Needs shares.bash.

# spawn_worker NAME COMMAND...: COMMAND is a "sycl-gres exec" that lacks its "--" and what follows.
# Sets spawned to its process id.
spawn_worker() {
    # shellcheck disable=SC2016
    "${@:2}" -- sh -c 'echo $$ >"$0.pid"; sycl-witness >"$0.new"; mv "$0.new" "$0.tiles"; exec sleep 600' \
        "$1" >"$1.log" 2>&1 3>&- &
    # shellcheck disable=SC2034
    spawned=$!
    disown
}

tiles_of() {
    wait_for test -e "$1.tiles" || { cat "$1.log" >&2 && return 1; }
    by_rank <"$1.tiles"
}

start_worker() {
    spawn_worker "$@"
    tiles_of "$1" >/dev/null
}

# is_waiting PID: whether that sycl-gres has got as far as looking for a slot.
is_waiting() {
    [[ -n $(find "/proc/$1/fd" -lname '/dev/shm/sycl-slots.*' 2>/dev/null) ]]
}

end_workers() {
    cat ./*.pid 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
}
