#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Real NVIDIA GPUs of one model, in an ordinary user's tasks. Only the tests that name OpenCL have
# its ICD file. CUDA_SYCL_WITNESS names a sycl-witness that was built for these GPUs, with a DPC++
# that has the CUDA adapter. tests/hardware/nvidia runs this file.
# shellcheck disable=SC2016

load ../harness/bats
load ../harness/accounting
load ../harness/usage
load ../cluster/shares
load ../system/agreement

setup_file() {
    require_root
    require_command nvidia-smi
    require_isolation
    open_build_to_all_users
    # In this file's mount namespace alone.
    mount -n -t tmpfs -o mode=755 no-icd "$BUILD_DIR/tests/sim/vendors/real"
    export OCL_ICD_VENDORS=$BUILD_DIR/tests/sim/vendors/real/
}

add_icd_file() {
    echo libnvidia-opencl.so.1 >"$OCL_ICD_VENDORS/nvidia.icd"
}

require_sycl_for_cuda() {
    [[ -x ${CUDA_SYCL_WITNESS:-} ]] || lacking CUDA_SYCL_WITNESS
}

srun() {
    setpriv --reuid=daemon --regid=daemon --clear-groups srun --chdir=/ "$@"
}

teardown() {
    cluster_stop
    rm -f "$BUILD_DIR/tests/sim/vendors/real/nvidia.icd"
}

# smi FIELD...: a line for each GPU, in PCI order.
smi() {
    local IFS=,
    nvidia-smi "--query-gpu=$*" --format=csv,noheader,nounits
}

clinfo_values() {
    clinfo --raw | awk -v key="$1" '$1 ~ /^\[NV\/[0-9]/ && $2 == key { $1 = $2 = ""; print substr($0, 3) }'
}

# listed FILTER: for each GPU, given as .device and .card.
listed() {
    sycl-gres list cuda --json | jq -r '. as $node | .devices[.matches[]] |
        {device: ., card: $node.cards[.card]} | '"$1"
}

confine_tasks() {
    if [[ $(</proc/self/cgroup) != 0::* ]]; then
        cluster_cgroups
        return
    fi
    cluster_conf ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup
    # shellcheck disable=SC2317
    write_cgroup_conf() {
        printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainDevices=yes
    }
    # slurmd takes over the cgroup that it starts in, so it gets one of its own, as from systemd.
    # shellcheck disable=SC2317
    start_slurmd() {
        daemon_spawn "$1" sh -ec 'echo $$ >"$0/cgroup.procs"; exec "$@"' \
            "$(mktemp -d /sys/fs/cgroup/system.slice/slurmd.XXXXXX)" slurmd -D -N "$1"
    }
}

# gpus_of COMMAND...: the UUIDs of the GPUs that CUDA shows at the end of that command.
gpus_of() {
    local lines
    lines=$("$@" cuda-witness) || echo failed
    awk '$3 == "gpu" { print "GPU-" $6 }' <<<"$lines"
}

# assert_granted_task_computes OPTION...: a task with one GPU sees one and computes on it, and verify
# names that same card.
assert_granted_task_computes() {
    local seen address
    seen=$(gpus_of srun "$@")
    address=$(smi uuid pci.bus_id | sed -n "s/^$seen, 0000//p")
    assert_equal "$(srun "$@" cuda-witness --kernel)" "0 kernel ok $(smi name | uniq)"
    assert_equal "$(values_of ONEAPI_DEVICE_SELECTOR "$@")" cuda:gpu
    run -0 --separate-stderr srun "$@" sycl-gres verify --json
    assert_equal "$(jq -r '.share[].pci' <<<"$output")" "${address,,}"
}

@test "list agrees with nvidia-smi" {
    assert_equal "$(listed '"\(.device.name), GPU-\(.card.uuid), \(.device.driver_version), \(.device.version)"')" \
        "$(smi name uuid driver_version compute_cap)"
    assert_equal "$(listed '"0000" + .card.pci | ascii_upcase')" "$(smi pci.bus_id)"
    assert_equal "$(listed .card.arch)" "$(smi compute_cap | sed 's/\.//; s/^/sm_/')"
    assert_equal "$(listed .card.file)" "$(nvidia-smi --query | sed -n 's|.*Minor Number *: |/dev/nvidia|p')"
}

@test "list agrees with NVIDIA's OpenCL driver, which adds no device" {
    local without
    require_command clinfo
    without=$(sycl-gres list --json)
    assert_equal "$(clinfo_values CL_DEVICE_NAME)" ''
    add_icd_file
    assert_equal "$(sycl-gres list --json)" "$without"
    assert_equal "$(clinfo_values CL_DEVICE_NAME)" "$(smi name)"
    assert_equal "$(listed .device.name)" "$(clinfo_values CL_DEVICE_NAME)"
    assert_equal "$(listed .device.memory)" "$(clinfo_values CL_DEVICE_GLOBAL_MEM_SIZE)"
    assert_equal "$(listed .device.compute_units)" "$(clinfo_values CL_DEVICE_MAX_COMPUTE_UNITS)"
    assert_equal "$(listed '.device.subgroup_sizes[]')" "$(clinfo_values CL_DEVICE_WARP_SIZE_NV)"
    assert_equal "$(listed .device.uuid)" "$(clinfo_values CL_DEVICE_UUID_KHR)"
}

@test "conf offers each GPU once, by its model" {
    run -0 --separate-stderr sycl-gres conf
    # shellcheck disable=SC2154
    assert_equal "$stderr" ''
    [[ $output =~ ^Gres=sycl:([a-z0-9]+)[a-z0-9_]*:([0-9]+)\ Features=(.*) ]]
    assert_contains "$(smi name | tr -d ' -')" "${BASH_REMATCH[1]^^}"
    assert_equal "${BASH_REMATCH[2]}" "$(smi name | wc -l)"
    for feature in sycl_gpu sycl_cuda sycl_nvidia sycl_fp64; do
        assert_contains ",${BASH_REMATCH[3]}," ",$feature,"
    done
}

@test "a task with a GPU runs a kernel, and a task without one sees none" {
    cluster_init
    cluster_node here real
    cluster_start
    assert_granted_task_computes --gres='sycl:type=gpu;aspect=fp64:1'
    assert_equal "$(CUDA_VISIBLE_DEVICES=0 gpus_of srun)" ''
    run -0 srun sycl-gres verify
    assert_equal "$output" 'here: this environment shows no unit, and none was allocated to it'
}

@test "OpenCL shows a task its GPU, and none to a task without one" {
    add_icd_file
    cluster_init
    cluster_node here real
    cluster_start
    assert_equal "$(srun --gres=sycl:1 cl-witness --kernel)" "0 kernel ok $(smi name | uniq)"
    assert_equal "$(srun cl-witness)" ''
}

# The driver's version is left out: DPC++ gives that of CUDA. Only NVML knows of a fan, so nvidia-smi
# answers for that aspect.
@test "list agrees with DPC++'s CUDA adapter" {
    local all='devices | del(.[6])' fan='[]' ours theirs
    require_sycl_for_cuda
    [[ $(smi fan.speed) != [0-9]* ]] || fan='["ext_intel_fan_speed"]'
    ours=$(sycl-gres list cuda --json | jq --argjson fan "$fan" '.devices[].aspects += $fan')
    theirs=$(ONEAPI_DEVICE_SELECTOR=cuda:gpu "$CUDA_SYCL_WITNESS" --json)
    assert_equal "$(jq -r '.devices[].name' <<<"$theirs")" "$(smi name)"
    assert_same_lines "$(ask_us "$all" <<<"$ours")" "$(ask_runtime "$all" <<<"$theirs")"
}

@test "a task with a GPU runs a SYCL kernel, and SYCL shows a task without one none" {
    require_sycl_for_cuda
    cluster_init
    cluster_node here real
    cluster_start
    assert_equal "$(srun --gres='sycl:type=gpu;aspect=fp64:1' "$CUDA_SYCL_WITNESS" --kernel)" \
        "0 kernel ok $(smi name | uniq)"
    run -0 --separate-stderr srun --gres=sycl:1 "$CUDA_SYCL_WITNESS"
    assert_equal "$(cut -d' ' -f2,3 <<<"$output")" 'cuda gpu'
    run -0 --separate-stderr srun "$CUDA_SYCL_WITNESS"
    assert_lacks "$output" ' gpu '
}

@test "a task with every GPU sees them all, whatever variables its job was submitted with" {
    local all
    all=--gres=sycl:$(smi name | wc -l)
    cluster_init
    cluster_node here real
    cluster_start
    export CUDA_VISIBLE_DEVICES=99 ONEAPI_DEVICE_SELECTOR=cuda:99
    assert_equal "$(values_of CUDA_VISIBLE_DEVICES "$all") $(values_of ONEAPI_DEVICE_SELECTOR "$all")" '- cuda:gpu'
    assert_equal "$(gpus_of srun "$all")" "$(smi uuid)"
    run -0 batch "$all" 'sycl-gres verify && srun sycl-gres verify'
    assert_equal "$(grep -c 'shows its whole share and nothing else' <<<"$output")" 2
}

@test "verify names the variable that hides a task's GPU, and exec shows the GPU again" {
    cluster_init
    cluster_node here real
    cluster_start
    local hidden=(srun --gres=sycl:1 env CUDA_VISIBLE_DEVICES=99)
    assert_equal "$(gpus_of "${hidden[@]}")" ''
    run -1 "${hidden[@]}" sycl-gres verify
    assert_contains "$output" 'missing: '
    assert_contains "$output" 'cause: CUDA_VISIBLE_DEVICES is 99, but should be'
    run -0 "${hidden[@]}" sycl-gres exec -- sycl-gres verify
    assert_equal "$("${hidden[@]}" sycl-gres exec -- cuda-witness --kernel)" "0 kernel ok $(smi name | uniq)"
}

@test "verify names the GPUs that a task without units shows itself by changing the variables" {
    cluster_init
    cluster_node here real
    cluster_start
    local shown=(srun env -u CUDA_VISIBLE_DEVICES -u ONEAPI_DEVICE_SELECTOR)
    assert_equal "$(gpus_of "${shown[@]}")" "$(smi uuid)"
    run -1 --separate-stderr "${shown[@]}" sycl-gres verify --json
    assert_equal "$(jq -r '"0000" + .foreign[].pci | ascii_upcase' <<<"$output")" "$(smi pci.bus_id)"
    assert_equal "$(gpus_of "${shown[@]}" sycl-gres exec --)" ''
}

@test "a request that no GPU meets is refused with the reason" {
    cluster_init
    cluster_node here real
    cluster_start
    run ! srun '--gres=sycl:type=gpu;mem>=4000G:1' echo started
    assert_lacks "$output" started
    assert_contains "$output" 'mem>=4000G'
}

@test "under a device cgroup, no variable gives a GPU to a task that was allocated none" {
    cluster_init
    confine_tasks
    cluster_node here real
    cluster_start
    assert_granted_task_computes --gres='sycl:type=gpu;aspect=fp64:1'
    assert_equal "$(values_of CUDA_VISIBLE_DEVICES --gres=sycl:1)" -
    assert_equal "$(gpus_of srun env -u CUDA_VISIBLE_DEVICES)" ''
    run -0 srun env -u CUDA_VISIBLE_DEVICES -u ONEAPI_DEVICE_SELECTOR sycl-gres verify
    run ! srun sh -c ': <>"$1"' - "$(listed .card.file | head -n 1)"
    assert_contains "$output" 'not permitted'
    wait_for node_is here idle
}

@test "a site that keeps GRES gpu adds requests, and its other jobs keep Slurm's variables" {
    cluster_init
    confine_tasks
    cluster_settings gres=gpu
    cluster_conf GresTypes=gpu,sycl
    cluster_gres_conf "Name=gpu Type=site File=$(listed .card.file | paste -sd ,)"
    cluster_node here real "Gres=gpu:site:$(smi name | wc -l)"
    cluster_start
    assert_granted_task_computes --gpus=1 --sycl=aspect=fp64
    assert_equal "$(values_of CUDA_VISIBLE_DEVICES --gpus=1 --sycl=aspect=fp64)" -
    assert_equal "$(values_of CUDA_VISIBLE_DEVICES --gpus=1) $(values_of ONEAPI_DEVICE_SELECTOR --gpus=1)" '0 -'
    assert_equal "$(gpus_of srun env -u CUDA_VISIBLE_DEVICES)" ''
}

# assert_agrees_with_smi SECONDS PERCENT: for a step with that load.
assert_agrees_with_smi() {
    local log=$BATS_TEST_TMPDIR/smi job start end percent joules memory
    TZ=UTC daemon_spawn smi nvidia-smi --query-gpu=timestamp,utilization.gpu,power.draw.instant \
        --format=csv,noheader,nounits --id=0 --loop-ms=50 "--filename=$log.gpu"
    daemon_spawn smi-apps nvidia-smi --query-compute-apps=used_memory --format=csv,noheader,nounits \
        --loop-ms=250 "--filename=$log.apps"
    read -r job start end < <(command srun --gres=sycl:1 bash -c 'start=$EPOCHREALTIME
        cuda-witness --load "$@" && echo "$SLURM_JOB_ID $start $EPOCHREALTIME"' - "$1" "$2")
    daemon_stop smi INT
    daemon_stop smi-apps INT
    read -r percent joules < <(awk -F'[ ,:]+' -v start="$start" -v end="$end" '
        { time = int(start / 86400) * 86400 + 3600 * $2 + 60 * $3 + $4 }
        time > start && time <= end { count++; busy += $5; watts += $6 }
        END { printf "%.0f %.0f\n", busy / count, watts / count * (end - start) }' "$log.gpu")
    memory=$(sort -n "$log.apps" | tail -n 1)
    echo "# $1 s at $2%: sacct has $(figure "$job.0" TRESUsageInTot gpuutil)%, $(figure "$job.0" TRESUsageInTot gpumem) bytes" \
        "and $(figure "$job.0" TRESUsageInTot gpuenergy) J; nvidia-smi has $percent%, $memory MiB and $joules J" >&3
    assert_near 'the busy share' "$(figure "$job.0" TRESUsageInTot gpuutil)" "$percent" 3
    assert_near 'the busy time' "$(figure "$job.0" TRESUsageOutTot gpuutil)" $(($1 * $2 * 10)) $(($1 * 30))
    assert_equal $(($(figure "$job.0" TRESUsageInTot gpumem) >> 20)) "$memory"
    assert_near 'the energy' "$(figure "$job.0" TRESUsageInTot gpuenergy)" "$joules" $((joules / 20))
}

start_with_usage() {
    require_accounting
    cluster_init
    confine_tasks
    cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
    cluster_node here real
    cluster_start_with_accounting "gres/sycl,$USAGE_TRES"
}

@test "sacct agrees with nvidia-smi on a step of 8 seconds" {
    start_with_usage
    assert_agrees_with_smi 8 40
}

@test "sacct agrees with nvidia-smi on a step of 30 seconds" {
    start_with_usage
    assert_agrees_with_smi 30 75
}

has_known_load() {
    on_node here sycl-gres metrics --json | jq -ec '.cards[0] | select(.held and (.busy_percent - 60 | fabs) <= 5)' >&3
}

@test "metrics shows a known load" {
    start_with_usage
    sbatch --gres=sycl:1 --output=/dev/null --wrap 'cuda-witness --load 60 60'
    wait_for has_known_load
    cluster_clear
}
