# SPDX-License-Identifier: BSD-3-Clause
# Nodes whose cards fail and come back, below the drivers. A card is named by its PCI bus.

# health_site sycl|gpu|none: call it before health_node. Sets GRES to that name.
health_site() {
    require_root
    require_isolation
    GRES=$1
    # Otherwise a job that a drain or a resume has made runnable may wait half a minute.
    cluster_conf "$PROMPT_BACKFILL"
    [[ $GRES == gpu ]] || return 0
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
}

# health_node NAME DESCRIPTION [WORD...]
health_node() {
    local node=$CLUSTER/nodes/$1 file count=0
    cluster_node "$@"
    mkdir "$node/dev" "$node/pci"
    cp "$node.node" "$node/sound"
    [[ $GRES == gpu ]] || return 0
    while read -r file _; do
        cluster_gres_conf "NodeName=$1 Name=gpu File=/dev/dri/$file"
        count=$((count + 1))
    done <"$node/render-nodes"
    cluster_node "$1" "$2" "Gres=gpu:$count" "${@:3}"
}

# in_node NAME COMMAND...: as on_node, with the files that slurmd sees.
in_node() {
    local node_entry
    find_node_entry "$1" slurmd
    "${node_entry[@]}" "${@:2}"
}

health_check() {
    in_node "$1" sycl-gres check --drain "${@:2}"
}

# render_node_of NODE BUS
render_node_of() {
    echo "$CLUSTER/nodes/$1/dev/dri/$(awk -v pci="0000:$2:00.0" '$2 == pci { print $1 }' "$CLUSTER/nodes/$1/render-nodes")"
}

# change_node NODE SCRIPT: edits what the drivers show, with sed.
change_node() {
    sed -i "$2" "$CLUSTER/nodes/$1.node"
}

# hide_card NODE BUS: the drivers skip it, and the kernel knows of nothing wrong.
hide_card() {
    change_node "$1" "/:$2:00.0/s/\$/ backends=none/"
}

# wedge_card NODE BUS: its file stays, and cannot be opened. Major number 60 has no driver.
wedge_card() {
    local file
    file=$(render_node_of "$@")
    ln "$file" "$CLUSTER/nodes/$1/$2.kept"
    mknod -m 666 "$CLUSTER/nodes/$1/dead" c 60 "${file##*D}"
    mv "$CLUSTER/nodes/$1/dead" "$file"
    hide_card "$@"
}

# unplug_card NODE BUS: it leaves the bus, with its file.
unplug_card() {
    mv "$(render_node_of "$@")" "$CLUSTER/nodes/$1/$2.kept"
    change_node "$1" "/:$2:00.0/s/^/#/"
}

# mend_card NODE BUS
mend_card() {
    local kept=$CLUSTER/nodes/$1/$2.kept
    change_node "$1" "/:$2:00.0/{ s/^#//; s/ backends=none//; }"
    [[ ! -e $kept ]] || mv "$kept" "$(render_node_of "$@")"
}

# break_driver NODE BACKEND FAULT...
break_driver() {
    change_node "$1" "\$a fault ${*:2}"
}

mend_drivers() {
    change_node "$1" '/^fault/d'
}

# kernel_file NODE BUS PATH TEXT: writes a file in the card's directory of sysfs.
kernel_file() {
    local file=$CLUSTER/nodes/$1/pci/0000:$2:00.0/$3
    mkdir -p "${file%/*}"
    printf '%b' "$4" >"$file"
}

# drained_cards NODE: their buses, each with a "!" if only an admin may resume it.
drained_cards() {
    node_field "$1" Comment | grep -oE 'pci=0000:..:00.0( resume=auto)?' |
        sed -E 's/pci=0000:(..):00.0/\1!/; s/! resume=auto//' | sort | xargs
}

has_drained_cards() {
    [[ $(drained_cards "$1") == "$2" ]]
}

report_of() {
    scontrol show node "$1" | grep -o 'sycl_report_v[^ ]*'
}

has_report() {
    [[ $(report_of "$1" 2>/dev/null) == *"${2:-units:}"* ]]
}

report_is_not() {
    has_report "$1" && [[ $(report_of "$1") != "$2" ]]
}

# report_again NODE: restarts its slurmd, which must then have something new to say.
report_again() {
    local before
    # A slurmd that stops can lose the order to end a job, which Slurm repeats only after minutes.
    wait_for nothing_is_completing
    before=$(report_of "$1")
    daemon_restart "$1" && wait_for report_is_not "$1" "$before"
}

# Whether the job has been requeued, and has left its node.
is_requeued() {
    [[ $(job_field "$1" Restarts) != 0 ]] && job_is "$1" pending
}

# Slurm makes a requeued job wait two minutes. slurmd needs only the second of the requeue to pass.
hurry() {
    wait_for is_later_than "$EPOCHSECONDS" && scontrol update "JobId=$1" StartTime=now
}

# assert_never_drained: by the controller's log, so that a drain which was undone shows too.
assert_never_drained() {
    assert_equal "$(daemon_log slurmctld | grep -E 'reason set to|state set to DRAIN|drain_nodes' || true)" ''
}
