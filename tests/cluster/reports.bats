#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Nodes report their own devices, and the controller keeps the reports.

load ../harness/bats
load ../harness/cluster_per_test
load scheduling

setup_file() {
    install_cards
}

report_of() {
    scontrol show node "$1" | grep -o 'sycl_report_v[^ ]*'
}

is_saved() {
    grep -qs "^node .* $1\$" "$CLUSTER/state/sycl_node_reports"
}

# change_node NODE LINE...: new hardware or drivers, and a restart of its slurmd.
change_node() {
    local before
    # A slurmd that stops can lose the order to end a job, which Slurm repeats only after minutes.
    wait_for nothing_is_completing
    before=$(report_of "$1")
    printf '%s\n' "${@:2}" >"$1.node"
    cluster_node_hardware "$1" "./$1.node"
    daemon_restart "$1"
    wait_for has_another_report "$1" "$before"
}

has_another_report() {
    [[ $(report_of "$1") != "$2" ]]
}

@test "a node's line needs only its Gres, and its report follows what uname says" {
    cluster_node n1 mixed Features=
    cluster_start
    assert_lands 'n1 b580' --gres=sycl:gpu+fp64
    assert_refused 'no device meets' --gres='sycl:mem>=48G'
    assert_contains "$(scontrol show node n1)" "OS=$(uname -srv) sycl_report_v1,sycl_v1:a770:x1:"
    assert_contains "$(report_of n1)" ',units:0+1,pci:03+83'
    run -1 srun printenv SLURM_OS
}

@test "a site's own SLURM_OS stays, and a reconfigure adds no second report" {
    cluster_node n1 max
    cluster_node_env n1 SLURM_OS=image-7
    cluster_start
    cluster_reconfigure
    assert_lands 'n1 max1550' --gres=sycl:gpu+fp64
    assert_equal "$(scontrol show node n1 | sed -n 's/^ *OS=//p' | xargs)" "image-7 $(report_of n1 | head -n 1)"
}

rolling_driver_upgrade() {
    local new=(--sycl='driver>=1.9' "$@") id
    assert_refused 'no device meets' "${new[@]}"
    change_node n2 'max1550 pci=0000:3a:00.0 render=200 driver=1.9.40000 memory=65519'
    assert_starts 'n2 max1550' "${new[@]}"
    id=$(occupy "${new[@]}")
    assert_waits "$id"
    change_node n1 'max1550 pci=0000:3a:00.0 render=200 driver=1.9.40000 memory=65519'
    assert_equal "$(seen "$id")" 'n1 max1550'
    assert_equal "$(sinfo --noheader --list-reasons)" ''
}

@test "driver>= follows each node through a rolling upgrade, whatever its old tokens say" {
    echo 'max1550 pci=0000:3a:00.0 render=200' >old.node
    cluster_node n1 ./old.node
    cluster_node n2 ./old.node "Features=$(on-node --node ./old.node sycl-gres conf --tokens | field_of Features)"
    backfill_promptly
    cluster_start
    rolling_driver_upgrade --gres=sycl:1
}

@test "under gres=gpu, driver>= follows each node through a rolling upgrade" {
    require_root
    require_isolation
    echo 'max1550 pci=0000:3a:00.0 render=200' >old.node
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf 'Name=gpu Type=pvc File=/dev/dri/renderD200'
    cluster_node n1 ./old.node Gres=gpu:pvc:1
    cluster_node n2 ./old.node Gres=gpu:pvc:1
    backfill_promptly
    cluster_start
    rolling_driver_upgrade --gres=gpu:1
}

# start_shared_type [TYPE]: the A770 and the B580 stand on one line of gres.conf.
start_shared_type() {
    require_root
    require_isolation
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf "Name=gpu ${1:+Type=$1} File=/dev/dri/renderD[204-205]"
    cluster_node n1 mixed "Gres=gpu:${1:+$1:}2"
    backfill_promptly
    cluster_start
}

cards_of_one_type_are_told_apart() {
    assert_lands 'n1 b580' --gres=gpu:1 --sycl=fp64 --exclusive
    assert_refused 'no node has 2 matching units' --gres=gpu:2 --sycl=fp64
    assert_starts 'n1 b580' --gres=gpu:1 --sycl=fp64
    local first=$id second
    second=$(occupy --gres=gpu:1 --sycl=fp64)
    assert_waits "$second"
    assert_lands 'n1 a770' --gres=gpu:1
    scancel "$first"
    assert_equal "$(seen "$second")" 'n1 b580'
}

@test "cards that share a Type in gres.conf are told apart" {
    start_shared_type arc
    assert_lands 'n1 b580' --gres=gpu:arc:1 --sycl=fp64
    cards_of_one_type_are_told_apart
}

@test "a job that waits for one of two cards of a Type is not held while its node is away" {
    start_shared_type arc
    assert_starts 'n1 b580' --gres=gpu:1 --sycl=fp64
    local blocker=$id waiting
    wait_for is_saved n1
    daemon_stop n1
    daemon_restart slurmctld
    waiting=$(occupy --gres=gpu:1 --sycl=fp64)
    assert_waits "$waiting"
    daemon_start n1
    scancel "$blocker"
    assert_equal "$(seen "$waiting")" 'n1 b580'
}

@test "a request that only an excluded card meets is refused, though Slurm still counts that card" {
    start_shared_type arc
    wait_for is_saved n1
    cluster_settings gres=gpu exclude=b580
    cluster_restart
    wait_for assert_refused 'no device meets' --gres=gpu:1 --sycl=fp64
}

@test "cards without a Type in gres.conf are told apart" {
    start_shared_type
    cards_of_one_type_are_told_apart
}

@test "a job that needs a failed driver waits for it, and others run meanwhile" {
    echo 'max1550 pci=0000:3a:00.0 render=200' >whole.node
    cluster_node n1 ./whole.node
    backfill_promptly
    cluster_start
    wait_for is_saved n1
    change_node n1 "$(<whole.node)" 'fault opencl crash'
    daemon_restart slurmctld
    wait_for node_has_registered n1
    local id
    id=$(sbatch --parsable --gres=sycl:opencl:gpu --wrap cl-witness)
    assert_waits "$id"
    assert_lands 'n1 max1550' --gres=sycl:level_zero:gpu
    change_node n1 "$(<whole.node)"
    assert_contains "$(batch_output "$id")" 'Max 1550'
}

@test "after a restart the saved reports answer for a node that is away" {
    cluster_node n1 mixed
    cluster_start
    wait_for is_saved n1
    daemon_stop n1
    daemon_restart slurmctld
    local id
    id=$(occupy --gres=sycl:gpu+fp64)
    wait_for assert_refused 'no device meets' --gres='sycl:mem>=48G'
    daemon_start n1
    assert_equal "$(seen "$id")" 'n1 b580'
}

# restart_with_copy COMMAND...: the command spoils the saved reports while a job waits.
restart_with_copy() {
    cluster_node n1 mixed
    backfill_promptly
    cluster_start
    wait_for is_saved n1
    local blocker waiting new
    blocker=$(occupy --gres=sycl:gpu+fp64)
    seen "$blocker"
    waiting=$(occupy --gres=sycl:gpu+fp64)
    daemon_stop n1
    daemon_stop slurmctld
    "$@" "$CLUSTER/state/sycl_node_reports"
    daemon_restart slurmctld
    new=$(occupy --gres=sycl:subgroup=8)
    assert_waits "$new"
    daemon_start n1
    assert_equal "$(seen "$new")" 'n1 a770'
    scancel "$blocker"
    assert_equal "$(seen "$waiting")" 'n1 b580'
    wait_for grep -q '^report .*b580' "$CLUSTER/state/sycl_node_reports"
}

@test "a lost copy of the reports costs only the wait for the nodes" {
    restart_with_copy rm
}

@test "a damaged copy of the reports is named in the log, and costs only the wait for the nodes" {
    restart_with_copy sed -i s/b580/b581/
    assert_contains "$(daemon_log slurmctld)" 'sycl_node_reports: its checksum is wrong'
}

@test "a waiting job is not held if the copy is lost and the node's driver then fails" {
    [[ ! $(slurm_version) =~ ^(23.11|24.05) ]] || skip 'without slurmdbd, Slurm 23.11.4 and 24.05.8 give this job the reason InvalidAccount'
    cluster_node n1 max
    cluster_settings probe_timeout=3
    backfill_promptly
    cluster_start
    local id
    id=$(occupy --hold --gres=sycl:level_zero:gpu)
    cp "$CLUSTER/nodes/n1.node" whole.node
    change_node n1 "$(<whole.node)" 'fault level_zero crash'
    daemon_stop slurmctld
    rm -f "$CLUSTER/state/sycl_node_reports"
    daemon_restart slurmctld
    wait_for node_has_registered n1
    scontrol release "$id"
    wait_for job_has "$id" Reason Resources
    change_node n1 "$(<whole.node)"
    assert_equal "$(seen "$id")" 'n1 max1550'
}

# Slurm counts a registration as an update of the nodes only if the load or the free memory differs.
idle_node_with_old_driver() {
    echo 'max1550 pci=0000:3a:00.0 render=200' >old.node
    cluster_node "$1" ./old.node
    cluster_node_env "$1" "LD_PRELOAD=$BUILD_DIR/tests/sim/.libs/sysinfo.so"
}

# The pause lets the scheduler and the wrapper deal with all earlier updates.
upgrade_quiet_node() {
    sleep 4
    change_node "$1" 'max1550 pci=0000:3a:00.0 render=200 driver=1.9.40000'
}

@test "a submission is judged by the new report of a node that is otherwise unchanged" {
    idle_node_with_old_driver n1
    cluster_start
    upgrade_quiet_node n1
    assert_starts 'n1 max1550' --gres='sycl:driver>=1.9'
}

@test "backfill starts a waiting job at the new report of a node that is otherwise unchanged" {
    idle_node_with_old_driver n1
    echo 'max1550 pci=0000:3a:00.0 render=200 driver=1.9.40000' >new.node
    cluster_node n2 ./new.node
    cluster_conf "$PROMPT_BACKFILL,sched_interval=3600"
    cluster_start
    local id
    assert_starts 'n2 max1550' --gres='sycl:driver>=1.9'
    id=$(occupy --gres='sycl:driver>=1.9')
    assert_waits "$id"
    upgrade_quiet_node n1
    assert_equal "$(seen "$id")" 'n1 max1550'
}

@test "a node without tokens is woken for a request by its last report, also after a restart" {
    cluster_cloud_node cloud mixed Features=
    cluster_gres_conf 'Name=sycl File=/dev/null'
    slurm_at_least 23.02 || cluster_conf PrivateData=cloud
    cluster_start
    wait_for assert_refused 'it has not registered, and its features have no token' --gres=sycl:fp64
    scontrol update NodeName=cloud State=POWER_UP
    wait_for is_saved cloud
    scontrol update NodeName=cloud State=POWER_DOWN
    wait_for node_is cloud powered_down
    daemon_restart slurmctld
    assert_equal "$(WAIT_SECONDS=100 seen "$(occupy --gres=sycl:gpu+fp64)")" 'cloud b580'
}

# set_tokens NODE SED-SCRIPT: gives it the features of a mixed node, with that edit.
set_tokens() {
    local features
    features=$(on-node --node mixed sycl-gres conf --tokens | field_of Features | sed "$2")
    scontrol update "NodeName=$1" ActiveFeatures=
    scontrol update "NodeName=$1" "AvailableFeatures=$features" "ActiveFeatures=$features"
}

@test "tokens count at once for a node that is powered down, and not for one that has reported" {
    cluster_node n1 mixed
    cluster_cloud_node cloud mixed
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_start
    local request=--gres='sycl:backend=level_zero;driver>=1.6'
    set_tokens cloud,n1 s/level_zero:1.15./level_zero:1.5./
    assert_refused 'on node cloud: no device meets' -w cloud "$request"
    assert_lands 'n1 b580' "$request"
    set_tokens cloud,n1 's/\(sycl_v1:b580\):x1/\1:xx/'
    assert_refused 'node cloud was skipped' -w cloud "$request"
    assert_lands 'n1 b580' "$request"
    set_tokens cloud ''
    assert_lands 'cloud b580' -w cloud "$request"
}

@test "jobs lists those that a rollback would harm, until none is left" {
    cluster_node n1 mixed
    cluster_start
    local running waiting counted
    running=$(occupy --gres=sycl:gpu+fp64)
    seen "$running"
    waiting=$(occupy --gres=sycl:gpu+fp64)
    counted=$(occupy --hold --gres=sycl:1)
    occupy --hold
    run -1 sycl-gres jobs
    assert_equal "$(tr -s ' ' <<<"$output" | sort -n)" "JOB USER STATE NEEDS REQUEST
$running $(id -un) RUNNING gres,spank gpu+fp64
$waiting $(id -un) PENDING wrapper,gres,spank gpu+fp64
$counted $(id -un) PENDING gres,spank -"
    scancel "$running" "$waiting" "$counted"
    wait_for sycl-gres jobs
}

@test "a damaged, oversized or newer report keeps requests off that node alone" {
    local tokens name good
    tokens=$(on-node --node max sycl-gres conf --tokens | grep -o 'sycl_v1[^,]*')
    good=sycl_report_v1,$tokens,units:0+0,pci:3a+9a
    cluster_without gres spank
    cluster_gres_conf 'Name=sycl Type=max1550 Count=2 Flags=CountOnly'
    for name in damaged large newer whole; do
        cluster_node "$name" none Gres=sycl:max1550:2
    done
    cluster_node_env damaged "SLURM_OS=${good/0+0/0+7}"
    cluster_node_env large "SLURM_OS=${good/,units/,$(printf '%040000d' 0),units}"
    cluster_node_env newer "SLURM_OS=${good/report_v1/report_v2}"
    cluster_node_env whole "SLURM_OS=$good"
    cluster_start
    assert_equal "$(srun --gres=sycl:gpu+fp64 printenv SLURMD_NODENAME)" whole
    assert_refused 'its report has no token for unit 1' -w damaged --gres=sycl:gpu+fp64
    assert_refused 'its report has more than 32768 characters' -w large --gres=sycl:gpu+fp64
    assert_refused 'its report is from a newer release' -w newer --gres=sycl:gpu+fp64
    assert_equal "$(srun -w damaged --gres=sycl:1 printenv SLURMD_NODENAME)" damaged
}
