# SPDX-License-Identifier: BSD-3-Clause
# A private Slurm cluster on loopback, in a temporary directory, with or without root.
#
#   cluster_init; cluster_node n1 max; cluster_start; srun ...; cluster_stop
#
# All state lies in the directory $CLUSTER, so any process that inherits that variable can call these.

# shellcheck source=tests/harness/paths.bash
source "$(dirname "${BASH_SOURCE[0]}")/paths.bash"
# shellcheck source=tests/harness/daemons.bash
source "$SOURCE_DIR/tests/harness/daemons.bash"
# shellcheck source=tests/harness/configuration.bash
source "$SOURCE_DIR/tests/harness/configuration.bash"

## Describing a cluster

# Makes a new, empty cluster the current one.
cluster_init() {
    local address variable
    # Slurm can listen on every address, or on that of the host's name.
    address=$(getent ahostsv4 "$(hostname)" | awk '{ print $1; exit }')
    if [[ $address != 127.* ]]; then
        echo "a private cluster needs root, user namespaces, or a host name that resolves to loopback" >&2
        return 1
    fi
    for variable in $(compgen -e | grep -E '^_?(SLURMD?|SBATCH|SALLOC|SRUN)_' | grep -vx SLURM_ROOTS); do
        unset "$variable"
    done
    cluster_use "$(mktemp -d "${TMPDIR:-/tmp}/cluster.XXXXXX")"
    chmod 755 "$CLUSTER"
    mkdir "$CLUSTER"/{daemons,etc,log,munge,nodes,plugins,spool,state,wanted}
    touch "$CLUSTER"/wanted/{gres.conf,nodes,settings,slurm.conf,without} "$CLUSTER"/{ports,etc/slurm.conf}
    echo "$address" >"$CLUSTER/address"
    cluster_port >"$CLUSTER/port"
    cluster_port >"$CLUSTER/slurmd-port"
    # Where it can, each slurmd gets a /dev/dri with its node's cards.
    if [[ -n ${ISOLATED:-} ]] && mknod "$CLUSTER/null" c 1 3 2>/dev/null; then
        touch "$CLUSTER/wanted/device-files"
    fi
}

# cluster_use DIRECTORY: points these functions and Slurm's commands at that cluster.
cluster_use() {
    export CLUSTER=$1 SLURM_CONF=$1/etc/slurm.conf
}

# Prints a port that nothing uses, below the range that the kernel hands out.
cluster_port() {
    local port
    while :; do
        port=$((10000 + SRANDOM % 22000))
        port_is_open "$port" || grep -qx "$port" "$CLUSTER/ports" || break
    done
    echo "$port" | tee -a "$CLUSTER/ports"
}

# cluster_node NAME DESCRIPTION [WORD...]: DESCRIPTION is a name from tests/sim/nodes, a file like
# those, "real" for this machine's devices, or "none" for a node that runs neither the simulator
# nor sycl-gres conf. WORDs go on its NodeName line and replace those of the same key; "Gres="
# removes one. Calling it again for a name asks sycl-gres conf again.
cluster_node() {
    local node=$CLUSTER/nodes/$1
    if [[ ! -d $node ]]; then
        mkdir "$node" "$CLUSTER/spool/$1"
        cluster_port >"$node/port"
        touch "$node/environment"
        echo "$1" >>"$CLUSTER/wanted/nodes"
    fi
    rm -f "$node/record"
    echo "${*:3}" >"$node/words"
    cluster_node_hardware "$1" "$2"
}

# cluster_node_hardware NAME DESCRIPTION: changes what is in the node, but not its record.
cluster_node_hardware() {
    local node=$CLUSTER/nodes/$1 description=$2
    case $description in
    none)
        rm -f "$node.node"
        : >"$node/exports"
        return
        ;;
    real) description=$SOURCE_DIR/tests/sim/nodes/host.node ;;
    */*) ;;
    *) description=$SOURCE_DIR/tests/sim/nodes/$description.node ;;
    esac
    cat "$description" >"$node.node" || return
    on-node --node "$node.node" --render-nodes >"$node/render-nodes" || return
    on-node --node "$node.node" env |
        sed -nE 's/^(ZE_ENABLE_ALT_DRIVERS|OCL_ICD_VENDORS|HWLOC_[A-Z]+|SYCL_SIM_[A-Z_]+)=/export &/p
            s/^(LD_LIBRARY_PATH|LD_PRELOAD|NEOReadDebugKeys|EnableNullHardware|NEO_CACHE_PERSISTENT)=/export &/p' \
            >"$node/exports"
}

# cluster_cloud_node NAME DESCRIPTION [WORD...]: a powered-down node that Slurm can resume.
cluster_cloud_node() {
    cluster_node "$@" State=CLOUD && touch "$CLUSTER/wanted/cloud" "$CLUSTER/nodes/$1/cloud"
}

# cluster_node_env NAME VARIABLE=VALUE...: for its slurmd and on_node, not for its tasks.
cluster_node_env() {
    printf '%s\n' "${@:2}" >>"$CLUSTER/nodes/$1/environment"
}

# cluster_conf LINE...: lines of slurm.conf. Each replaces an earlier one of the same key, and
# "Key=" removes it. NodeName lines add nodes without a slurmd, and the first PartitionName line
# removes the default partition.
cluster_conf() {
    printf '%s\n' "$@" >>"$CLUSTER/wanted/slurm.conf"
}

cluster_gres_conf() {
    printf '%s\n' "$@" >>"$CLUSTER/wanted/gres.conf"
}

# cluster_settings KEY=VALUE...: words for the plugstack.conf line, in place of earlier ones.
cluster_settings() {
    printf '%s\n' "$@" >"$CLUSTER/wanted/settings"
}

# cluster_without gres|spank|cli_filter|job_submit|select|all...: in place of earlier calls.
cluster_without() {
    printf '%s\n' "$@" >"$CLUSTER/wanted/without"
}

# cluster_cgroups [CONTROLLER...]: confines tasks with real device cgroups, and gives Slurm those other
# controllers too. Needs root.
# shellcheck disable=SC2120
cluster_cgroups() {
    echo "$*" >"$CLUSTER/wanted/cgroups"
}

# The nodes fetch their files from the controller, and cluster_start unsets SLURM_CONF. Needs the
# private /run of isolate, since a configless daemon knows only munge's default socket.
cluster_configless() {
    if [[ -z ${ISOLATED:-} ]]; then
        echo "a configless cluster needs root or user namespaces" >&2
        return 1
    fi
    mkdir -p /run/munge
    ln -sf "$CLUSTER/munge/socket" /run/munge/munge.socket.2
    touch "$CLUSTER/wanted/configless"
}

## Running it

cluster_nodes() {
    cat "$CLUSTER/wanted/nodes"
}

# find_node_entry NAME [slurmd]: sets the array node_entry to the words that put a command there.
find_node_entry() {
    local node=$CLUSTER/nodes/$1 variables
    mapfile -t variables <"$node/environment"
    node_entry=(env "SLURMD_NODENAME=$1" "${variables[@]}")
    [[ ! -e $node.node ]] || node_entry=(on-node --node "$node.node" "${node_entry[@]}")
    if wants cgroups || grep -sqx xe "$node.node" ||
        { [[ ${2:-} == slurmd || -e $node.node.root/dev/kfd ]] && wants device-files; }; then
        node_entry=(unshare --mount "$SOURCE_DIR/tests/harness/confine" enter "$CLUSTER" "$1"
            "${node_entry[@]}")
    fi
}

# on_node NAME COMMAND...: as on that node, outside any job.
on_node() {
    local node_entry
    find_node_entry "$1"
    "${node_entry[@]}" "${@:2}"
}

# start_slurmd NAME [OPTION...]. daemon_start repeats the latest such command.
start_slurmd() {
    local node_entry source=("SLURM_CONF=$CLUSTER/etc/slurm.conf" slurmd)
    find_node_entry "$1" slurmd
    if wants configless; then
        source=(-u SLURM_CONF slurmd --conf-server "$(<"$CLUSTER/address"):$(<"$CLUSTER/port")")
    fi
    daemon_spawn "$1" "${node_entry[@]}" env -u SLURMD_NODENAME "${source[@]}" -D -N "$@"
}

# for_each_node FUNCTION HOSTLIST
for_each_node() {
    local name
    for name in $(scontrol show hostnames "$2"); do
        "$1" "$name"
    done
}

power_up() {
    # Slurm forgets a cloud node's address whenever it powers the node down.
    scontrol update "NodeName=$1" "NodeAddr=$(<"$CLUSTER/address")" "NodeHostname=$(hostname -s)"
    # Slurm ignores a boot that seems older than its request, and whole seconds can make it seem so.
    sleep 2
    start_slurmd "$1" -b
}

# Starts munged alone, for a caller that needs it before the controller, as slurmdbd does.
cluster_start_munge() {
    local munge=$CLUSTER/munge
    ! daemon_is_alive munged || return 0
    (umask 077 && head -c 128 /dev/urandom >"$munge/key")
    daemon_spawn munged munged --foreground --force --socket "$munge/socket" \
        --key-file "$munge/key" --pid-file "$munge/pid" --seed-file "$munge/seed"
    wait_for test -S "$munge/socket"
}

# Succeeds once the daemon has died as well, so that nobody waits for it in vain.
unless_dead() {
    ! daemon_is_alive "$1" || "${@:2}"
}

node_has_registered() {
    [[ $(scontrol show node "$1" 2>/dev/null) =~ SlurmdStartTime=[0-9] ]] && ! node_is "$1" NOT_RESPONDING
}

# await_daemon NAME CONDITION...
await_daemon() {
    if ! wait_for unless_dead "$@" || ! daemon_is_alive "$1"; then
        echo "$1 did not come up:" >&2
        tail -n 20 "$CLUSTER/log/$1.out" >&2
        return 1
    fi
}

# Starts the slurmd of each ordinary node that has never had one, and waits until they register.
start_new_nodes() {
    local name names=()
    for name in $(cluster_nodes); do
        if [[ ! -e $CLUSTER/nodes/$name/cloud && ! -e $CLUSTER/daemons/$name.command ]]; then
            start_slurmd "$name" || return
            names+=("$name")
        fi
    done
    for name in "${names[@]}"; do
        await_daemon "$name" node_has_registered "$name" || return
    done
}

# Returns once every node has registered, which does not mean that Slurm has accepted it.
cluster_start() {
    write_configuration && cluster_start_munge || return
    daemon_spawn slurmctld env "SLURM_CONF=$CLUSTER/etc/slurm.conf" slurmctld -D -i
    await_daemon slurmctld controller_serves && start_new_nodes || return
    ! wants configless || unset SLURM_CONF
}

# cluster_dynamic_node NAME DESCRIPTION [WORD...]: adds a node to the running cluster by slurmd -Z.
# Slurm 22.05 gives all such nodes the same port, so there only one can run at a time.
cluster_dynamic_node() {
    local words
    cluster_node "$@" && touch "$CLUSTER/nodes/$1/dynamic" && words=$(node_words "$1") || return
    if ! slurm_at_least 24.11; then
        words=${words/ Port=$(<"$CLUSTER/nodes/$1/port")/}
        cp "$CLUSTER/slurmd-port" "$CLUSTER/nodes/$1/port"
    fi
    start_slurmd "$1" -Z --conf "$words" && await_daemon "$1" node_has_registered "$1"
}

await_live_nodes() {
    local node
    for node in $(cluster_nodes); do
        wait_for unless_dead "$node" node_has_registered "$node" || return
    done
}

# Rewrites the files from the calls so far, and has Slurm read them. From 23.11 that restarts each
# slurmd. One that stops can lose the order to end a job, which Slurm repeats only after minutes.
cluster_reconfigure() {
    wait_for nothing_is_completing && write_configuration && scontrol reconfigure &&
        wait_for controller_serves && start_new_nodes && await_live_nodes
}

# The same by restarting the daemons, which a change of plugins needs. The nodes stop first, so that
# none registers with its old settings.
cluster_restart() {
    local daemon node
    wait_for unless_dead slurmctld nothing_is_completing || return
    write_configuration
    for node in $(cluster_nodes); do
        daemon_stop "$node"
    done
    for daemon in slurmctld $(cluster_nodes); do
        daemon_restart "$daemon"
    done
    for node in $(cluster_nodes); do
        wait_for node_has_registered "$node"
    done
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --all --noheader --format=%i) && [[ -z $jobs ]]
}

# srun and scancel return before a job has freed its devices, and Slurm avoids its nodes until then.
nothing_is_completing() {
    local jobs
    jobs=$(squeue --all --noheader --states=COMPLETING --format=%i) && [[ -z $jobs ]]
}

# Cancels every job, and waits until their devices are free.
cluster_clear() {
    queue_is_empty && return
    squeue --all --noheader --format=%F | sort -u | xargs -r scancel --quiet || true
    wait_for queue_is_empty
}

# Ends every process of the cluster and removes its directory. With KEEP_LOGS=DIRECTORY, its logs and
# configuration are copied there first.
cluster_stop() {
    [[ -d ${CLUSTER:-} ]] || return 0
    daemons_kill_all
    if wants cgroups; then
        WAIT_SECONDS=10 wait_for unshare --mount "$SOURCE_DIR/tests/harness/confine" remove "$CLUSTER" 2>/dev/null ||
            echo "cannot remove the cgroups of $CLUSTER" >&2
    fi
    if [[ -n ${KEEP_LOGS:-} ]]; then
        mkdir -p "$KEEP_LOGS/${CLUSTER##*/}"
        cp -r "$CLUSTER"/{etc,log} "$KEEP_LOGS/${CLUSTER##*/}"
    fi
    rm -rf --one-file-system "$CLUSTER"
}

## Asking it

# field_of KEY: reads one value from scontrol's output. Only a field that starts a line can hold
# spaces, such as Reason or AdminComment, and only if it is alone there.
field_of() {
    awk -v key="$1=" '
        index($1, key) == 1 && key ~ /^(Reason|AdminComment|Comment)=$/ {
            sub(/^ */, ""); sub(/ *$/, ""); print substr($0, length(key) + 1); exit
        }
        { for (i = 1; i <= NF; i++) if (index($i, key) == 1) {
            print substr($i, length(key) + 1); exit
        } }'
}

node_field() {
    scontrol show node "$1" | field_of "$2"
}

job_field() {
    scontrol show job "$1" | field_of "$2"
}

# node_is NAME STATE: STATE is a base state or a flag, such as idle, mixed or drain. A drained
# node does not count as idle.
node_is() {
    local state
    state=$(node_field "$1" State)
    [[ +$state+ == *"+${2^^}+"* && (${2^^} != IDLE || ! $state =~ DRAIN|INVALID|NOT_RESPONDING) ]]
}

job_is() {
    [[ $(job_field "$1" JobState) == "${2^^}" ]]
}

slurm_version() {
    SLURM_CONF=/dev/null slurmd -V | awk '{ print $NF }'
}

slurm_at_least() {
    printf '%s\n' "$1" "$(slurm_version)" | sort --check=quiet --version-sort
}
