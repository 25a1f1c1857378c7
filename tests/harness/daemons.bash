# SPDX-License-Identifier: BSD-3-Clause
# The processes of a private cluster. Each has a name: munged, slurmctld, a node's, or the caller's.

# wait_for COMMAND...: polls until COMMAND succeeds, for at most WAIT_SECONDS (60).
wait_for() {
    local deadline=$((SECONDS + ${WAIT_SECONDS:-60})) pause=0.02
    until "$@"; do
        if ((SECONDS >= deadline)); then
            echo "timed out waiting for: $*" >&2
            return 1
        fi
        sleep "$pause"
        pause=0.1
    done
}

# is_later_than SECONDS: since the epoch.
is_later_than() {
    ((EPOCHSECONDS > $1))
}

process_is_gone() {
    local stat
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
    # A zombie's other threads may still hold its ports.
    [[ ${stat##*) } == Z* && $(echo "/proc/$1/task/"*) != *" "* ]]
}

# daemon_spawn NAME COMMAND...: starts a command that stays in the foreground.
daemon_spawn() {
    local name=$1
    shift
    printf '%q ' "$@" >"$CLUSTER/daemons/$name.command"
    daemon_start "$name"
}

# daemon_start NAME: starts it again, without waiting for it to serve.
daemon_start() {
    # Bats waits for whoever holds its descriptors.
    # shellcheck disable=SC2016
    setsid --fork bash -c 'for fd in /proc/$$/fd/*; do
            ((${fd##*/} < 3)) || eval "exec ${fd##*/}>&-"
        done
        cd "$1" && echo $$ >"$2.pid" && eval "exec $(<"$2.command")"' \
        - "$CLUSTER" "$CLUSTER/daemons/$1" </dev/null >>"$CLUSTER/log/$1.out" 2>&1
    wait_for test -s "$CLUSTER/daemons/$1.pid"
}

daemon_pid() {
    cat "$CLUSTER/daemons/$1.pid"
}

daemon_is_alive() {
    [[ -s $CLUSTER/daemons/$1.pid ]] && ! process_is_gone "$(daemon_pid "$1")"
}

# daemon_log NAME: all that it has logged or printed, over all its starts.
daemon_log() {
    if [[ -s $CLUSTER/log/$1.log ]]; then
        cat "$CLUSTER/log/$1.log"
    else
        cat "$CLUSTER/log/$1.out"
    fi
}

# daemon_stop NAME [SIGNAL]: returns once it has gone.
daemon_stop() {
    local pid
    if daemon_is_alive "$1"; then
        pid=$(daemon_pid "$1")
        kill -s "${2:-TERM}" "$pid" 2>/dev/null || true
        wait_for process_is_gone "$pid" || return
    fi
    rm -f "$CLUSTER/daemons/$1.pid"
}

daemon_kill() {
    daemon_stop "$1" KILL
}

# daemon_restart NAME: stops it if it runs, starts it, and waits until a Slurm daemon serves.
daemon_restart() {
    daemon_stop "$1" && daemon_start "$1" || return
    if [[ $1 == slurmctld ]]; then
        wait_for controller_serves
    elif [[ -d $CLUSTER/nodes/$1 ]]; then
        wait_for slurmd_serves "$1"
    fi
}

port_is_open() {
    [[ -n $(ss -Htln "sport = :$1") ]]
}

controller_serves() {
    port_is_open "$(<"$CLUSTER/port")" && scontrol show partition >/dev/null 2>&1
}

slurmd_serves() {
    port_is_open "$(<"$CLUSTER/nodes/$1/port")"
}

kill_with_descendants() {
    local child
    kill -STOP "$1" 2>/dev/null || return 0
    for child in $(pgrep -P "$1"); do
        kill_with_descendants "$child"
    done
    kill -KILL "$1" 2>/dev/null || true
    wait_for process_is_gone "$1"
}

# Ends every daemon of this cluster, and every slurmstepd: those leave slurmd's family, but keep
# its log open.
daemons_kill_all() {
    local file pid
    for file in "$CLUSTER"/daemons/*.pid; do
        [[ ! -s $file ]] || kill_with_descendants "$(<"$file")"
    done
    for pid in $(find /proc/[0-9]*/fd -lname "$CLUSTER/log/*" 2>/dev/null | cut -d/ -f3 | sort -u); do
        if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == slurm* ]]; then
            kill_with_descendants "$pid"
        fi
    done
}
