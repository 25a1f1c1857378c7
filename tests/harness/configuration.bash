# SPDX-License-Identifier: BSD-3-Clause
# Writes a private cluster's etc/ from what cluster.bash has recorded under wanted/ and nodes/.

# Only backfill starts heterogeneous jobs, or one behind a job that must wait. It gives up a cycle
# after bf_max_time, which counts whole seconds and is bf_interval by default.
PROMPT_BACKFILL=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_max_time=30

wants() {
    [[ -e $CLUSTER/wanted/$1 ]]
}

wants_plugin() {
    ! grep -qxE "$1|all" "$CLUSTER/wanted/without"
}

stock_plugin_dir() {
    ldd "$(command -v sinfo)" | awk '/libslurm/ { sub(/\/[^\/]*$/, "", $3); print $3; exit }'
}

# Slurm looks for one file name in each directory, so a directory of links leaves plugins out.
link_plugins() {
    local kind
    rm -f "$CLUSTER"/plugins/*_sycl.so
    ln -sf "$PLUGIN_DIR"/jobacct_gather_sycl_{cgroup,linux}.so "$CLUSTER/plugins/"
    for kind in gres spank cli_filter job_submit; do
        wants_plugin "$kind" || continue
        if [[ ! -e $PLUGIN_DIR/${kind}_sycl.so ]]; then
            echo "$PLUGIN_DIR/${kind}_sycl.so is not installed" >&2
            return 1
        fi
        ln -s "$PLUGIN_DIR/${kind}_sycl.so" "$CLUSTER/plugins/"
    done
}

default_settings() {
    cat <<END
ClusterName=private
SlurmctldHost=$(hostname -s)($(<"$CLUSTER/address"))
SlurmctldPort=$(<"$CLUSTER/port")
SlurmdPort=$(<"$CLUSTER/slurmd-port")
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge/socket
PluginDir=$(! wants_plugin select || echo "$PLUGIN_DIR/sycl:")$CLUSTER/plugins:$(stock_plugin_dir)
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool/%n
SlurmctldPidFile=$CLUSTER/state/pid
SlurmdPidFile=$CLUSTER/spool/%n.pid
SlurmctldLogFile=$CLUSTER/log/slurmctld.log
SlurmdLogFile=$CLUSTER/log/%n.log
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
MpiDefault=none
MailProg=/bin/true
KillWait=2
MessageTimeout=30
ReturnToService=2
MaxNodeCount=64
TreeWidth=65533
GresTypes=sycl
TaskProlog=$CLUSTER/etc/task-prolog
END
    # Without slurmdbd, the main scheduler of 23.11.4 finds every account invalid, and starts no job.
    [[ $(slurm_version) != 23.11.* ]] || echo "$PROMPT_BACKFILL"
    ! wants_plugin cli_filter || echo CliFilterPlugins=sycl
    ! wants_plugin job_submit || echo JobSubmitPlugins=sycl
    ! wants configless || echo SlurmctldParameters=enable_configless
    if wants cgroups; then
        printf '%s\n' ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup
    else
        printf '%s\n' ProctrackType=proctrack/linuxproc TaskPlugin=task/none
    fi
    if wants cloud; then
        printf '%s\n' "ResumeProgram=$CLUSTER/etc/resume" "SuspendProgram=$CLUSTER/etc/suspend" \
            SuspendTime=3600 SuspendTimeout=2 ResumeTimeout=120
    fi
}

# node_words NAME: what follows NodeName=NAME. The caller's words win over the defaults and over
# the line of sycl-gres conf, which is asked once, as an admin would.
node_words() {
    local node=$CLUSTER/nodes/$1 own shape='Sockets=2 CoresPerSocket=8 ThreadsPerCore=1' tokens=()
    [[ ! -e $node/cloud ]] || tokens=(--tokens)
    own=$(<"$node/words")
    if [[ ! -e $node/record ]]; then
        if [[ ! -e $node.node || ($own == *Gres=* && $own == *Features=*) ]]; then
            : >"$node/record"
        elif ! SLURM_CONF=$CLUSTER/etc/slurm.conf on_node "$1" sycl-gres conf "${tokens[@]}" >"$node/record"; then
            echo "sycl-gres conf failed on $1" >&2
            return 1
        fi
    fi
    [[ ! $own =~ (CPUs|Sockets|CoresPerSocket)= ]] || shape=
    echo "NodeHostname=$(hostname -s) NodeAddr=$(<"$CLUSTER/address") Port=$(<"$node/port")" \
        "RealMemory=16000 $shape $(<"$node/record") $own" | tr -s ' ' '\n' | last_of_each_key |
        paste -sd ' '
}

# Keeps the last line for each key, and drops a key that is given no value.
last_of_each_key() {
    awk -F= '{ key = tolower($1); line[NR] = $0; keys[NR] = key; last[key] = NR }
        END { for (i = 1; i <= NR; i++)
            if (line[i] !~ /^[^=]*=?$/ && last[keys[i]] == i) print line[i] }'
}

write_slurm_conf() {
    local own=$CLUSTER/wanted/slurm.conf lists='^(NodeName|NodeSet|PartitionName|DownNodes|SlurmctldHost)=' name words
    { default_settings && { grep -viE "$lists" "$own" || true; }; } | last_of_each_key
    for name in $(cluster_nodes); do
        [[ ! -e $CLUSTER/nodes/$name/dynamic ]] || continue
        words=$(node_words "$name") || return
        echo "NodeName=$name $words"
    done
    grep -iE "$lists" "$own" || true
    grep -qi '^PartitionName=' "$own" || echo 'PartitionName=all Nodes=ALL Default=YES'
}

write_cgroup_conf() {
    if wants cgroups; then
        printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$CLUSTER/cgroup" ConstrainDevices=yes
    elif slurm_at_least 24.05; then
        echo CgroupPlugin=disabled
    else
        echo CgroupPlugin=cgroup/v1
    fi
}

# move_default_conf DIRECTORY: prints a setting of LD_LIBRARY_PATH under which libslurm is one that
# was built with --sysconfdir=/run/other, and makes that a link to DIRECTORY. Needs isolate's /run.
move_default_conf() {
    local library copies
    library=$(ldd "$PREFIX/bin/sycl-gres" | awk '/libslurm/ { print $3; exit }')
    copies=$(mktemp -d)
    LC_ALL=C sed 's|/etc/slurm/slurm.conf|/run/other/slurm.conf|' "$library" >"$copies/${library##*/}"
    ln -sfn "$1" /run/other && echo "LD_LIBRARY_PATH=$copies"
}

# write_program FILE TEXT: a script with these functions, for a daemon that passes on no
# environment.
write_program() {
    {
        echo '#!/bin/bash'
        declare -p PATH BUILD_DIR PREFIX PLUGIN_DIR DPCPP_PREFIX CLUSTER
        printf 'source %q\n' "$SOURCE_DIR/tests/harness/cluster.bash"
        echo "$2"
    } >"$1"
    chmod +x "$1"
}

write_configuration() {
    local etc=$CLUSTER/etc
    link_plugins || return
    if wants_plugin spank; then
        echo "required $PLUGIN_DIR/spank_sycl.so ${rootless_settings:+$rootless_settings }$(paste -sd ' ' "$CLUSTER/wanted/settings")"
    fi >"$etc/plugstack.conf"
    [[ ! -s $CLUSTER/wanted/gres.conf ]] || cp "$CLUSTER/wanted/gres.conf" "$etc/"
    write_cgroup_conf >"$etc/cgroup.conf"
    if [[ ! -e $etc/task-prolog ]]; then
        # Tasks inherit srun's environment, not slurmd's, and must meet their node's drivers.
        printf '#!/bin/sh\nexec cat "%s/nodes/%s/exports"\n' "$CLUSTER" "\$SLURMD_NODENAME" \
            >"$etc/task-prolog"
        chmod +x "$etc/task-prolog"
    fi
    # shellcheck disable=SC2016
    if wants cloud; then
        write_program "$etc/resume" 'cluster_use "$CLUSTER" && for_each_node power_up "$@"'
        # A slurmd that Slurm 22.05 has started inherits its blocked SIGTERM.
        write_program "$etc/suspend" 'cluster_use "$CLUSTER" && for_each_node daemon_kill "$@"'
    fi
    write_slurm_conf >"$etc/slurm.conf.new" && mv "$etc/slurm.conf.new" "$etc/slurm.conf"
}
