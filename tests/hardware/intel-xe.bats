#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# Intel's real GPU driver on the path that it takes on hardware, over a stand-in for the kernel's xe
# driver, in an ordinary user's jobs. tests/hardware/intel runs this file.
# shellcheck disable=SC2016

load ../harness/bats
load ../cluster/shares
load ../system/agreement
load ../system/binding_property

AS_USER=(setpriv --reuid=daemon --regid=daemon --clear-groups)

srun() {
    "${AS_USER[@]}" srun "$@"
}

# xe_node NAME CARD...
xe_node() {
    printf '%s\n' xe "${@:2}" >"$1.node"
    cluster_node "$1" "./$1.node"
}

# The driver takes a Max card's UUID from telemetry files that only root may read. They cover parts
# of /sys in this file's mount namespace.
add_telemetry() {
    local bus switch telemetry count=0 file
    mount -n -t tmpfs -o mode=755 class /sys/class
    mount -n -t tmpfs -o mode=755 char /sys/dev/char
    mkdir /sys/class/intel_pmt
    for bus in 18 42 9a; do
        switch=/sys/class/devices/pci0000:$bus/port/switch
        file=/dev/dri/by-path/pci-0000:$bus:00.0-render
        mkdir -p "$switch/port/0000:$bus:00.0/drm/render"
        ln -s "$switch/port/0000:$bus:00.0/drm/render" "/sys/dev/char/$(on_node max stat -Lc %Hr:%Lr "$file")"
        for _ in card tile tile; do
            telemetry=$switch/telem$((++count))
            mkdir "$telemetry"
            echo 0x41fe79a5 >"$telemetry/guid"
            echo 0 >"$telemetry/offset"
            (umask 077 && printf '%64s%s' '' "chip--$bus" >"$telemetry/telem")
            ln -s "$telemetry" /sys/class/intel_pmt/
        done
    done
}

# hold_each_card NODE: fills it with the user's jobs, and exports their ids as JOB_ON_18 and so on.
hold_each_card() {
    local job jobs=() unit buses
    mapfile -t buses < <(grep -v ^uhd "$1.node" | grep -oP 'pci=0000:\K..')
    for _ in "${buses[@]}"; do
        jobs+=("$("${AS_USER[@]}" sbatch --parsable --no-requeue "--output=$TMPDIR/held.%j" -w "$1" --gres=sycl:1 \
            --wrap 'echo started; sleep 900')")
    done
    for job in "${jobs[@]}"; do
        # Each test's teardown rewrites files that a starting script needs.
        wait_for grep -sqx started "$TMPDIR/held.$job"
        unit=$(scontrol --details show job "$job" | grep -oP 'sycl[^(,]*:1\(IDX:\K[0-9]+')
        export "JOB_ON_${buses[unit]}=$job"
    done
}

setup_file() {
    require_root
    require_isolation
    setup_agreement
    open_build_to_all_users
    open_build_to_all_users "$DPCPP_PREFIX"
    cluster_init
    cd "$CLUSTER" || return
    local max=('max1550 pci=0000:18:00.0 render=131' 'max1550 pci=0000:42:00.0 render=129'
        'max1550 pci=0000:9a:00.0 render=130')
    xe_node max "${max[@]}"
    xe_node idle "${max[@]}"
    xe_node families 'uhd770 pci=0000:00:02.0 render=128' 'a770 pci=0000:03:00.0 render=129' \
        'max1550 pci=0000:3a:00.0 render=130' 'b580 pci=0000:83:00.0 render=131'
    xe_node arc 'uhd770 pci=0000:00:02.0 render=128' 'b580 pci=0000:03:00.0 render=130' \
        'b580 pci=0000:83:00.0 render=129'
    # slurmd's driver does not know the integrated GPU, and the jobs' driver does.
    cluster_node_env arc FilterDeviceId=0xe20b
    add_telemetry
    cluster_start
    hold_each_card max
    hold_each_card arc
}

teardown_file() {
    cluster_stop
}

setup() {
    cd "$CLUSTER" || return
}

teardown() {
    sed -i 's/ kernel=.*//' nodes/*.node
    use_settings
    # A step that meets a failed card drains it.
    scontrol update NodeName=max,idle Comment=
}

# slurmstepd reads them for each step.
use_settings() {
    cluster_settings "$@"
    write_configuration
}

# step_on BUS WORD...: a step of the job that holds that card.
step_on() {
    local job=JOB_ON_$1
    srun --jobid "${!job}" --gres=sycl:1 "${@:2}"
}

# seen_on BUS WORD...: what DPC++ shows in such a step, behind those words.
seen_on() {
    local lines
    lines=$(step_on "$@" sycl-witness) || { echo failed && return 1; }
    by_rank <<<"$lines"
}

# fail_card NODE BUS STATE
fail_card() {
    sed -i "/pci=0000:$2:/ { s/ kernel=.*//; s/\$/ kernel=$3/ }" "nodes/$1.node"
}

@test "each card is one unit, with its address and its render node" {
    assert_equal "$(node_field max Gres | sed 's/(S:[^)]*)//')" sycl:max1550:3
    assert_equal "$(on_node max sycl-gres list --json | jq -r '.cards[] | "\(.pci) \(.file) \(.tiles)"')" \
        '0000:18:00.0 /dev/dri/renderD131 2
0000:42:00.0 /dev/dri/renderD129 2
0000:9a:00.0 /dev/dri/renderD130 2'
}

@test "a node of four families agrees with DPC++" {
    assert_node_agrees flat 10 on_node families
    assert_visible_agrees on_node families env ZE_FLAT_DEVICE_HIERARCHY=FLAT
    assert_sycl_ls_agrees on_node families
}

# Without a Battlemage card, DPC++ reaches Sysman in another way.
@test "a node of Max cards agrees with DPC++" {
    assert_node_agrees flat 12 on_node idle
    assert_sycl_ls_agrees on_node idle
}

# Over the stand-in the driver looks at a tile's first eight cores, of which one is disabled here.
@test "only enabled cores count, though DPC++ counts a disabled one on Level Zero" {
    local counts='[.devices[] | select(.tile >= 0) | "\(.backend) \(.compute_units)"] | unique | join(", ")'
    printf '%s\n' xe 'max1550_aurora pci=0000:42:00.0 render=129 gaps' >"$BATS_TEST_TMPDIR/gaps"
    mkdir "$CLUSTER/nodes/gaps"
    touch "$CLUSTER/nodes/gaps/environment"
    cluster_node_hardware gaps "$BATS_TEST_TMPDIR/gaps"
    assert_equal "$(on_node gaps sycl-witness --json | jq -r "$counts")" 'level_zero 64, opencl 56'
    assert_equal "$(on_node gaps sycl-gres list --json | jq -r "$counts")" 'level_zero 56, opencl 56'
}

@test "the simulator lists and masks a node of four families as this driver does" {
    grep -vx xe families.node >simulated.node
    for variables in ZE_ENABLE_PCI_ID_DEVICE_ORDER={0,1}\ ZE_AFFINITY_MASK={,0,2\,3}; do
        read -ra words <<<"${AS_USER[*]} env ZE_FLAT_DEVICE_HIERARCHY=FLAT $variables sycl-witness"
        diff -u --label "driver, $variables" --label simulator <(on_node families "${words[@]}") \
            <(on-node --node simulated.node "${words[@]}")
    done
}

# seen_on_xe CASE: for replay_case. A card that the case denies has no device file.
seen_on_xe() {
    awk 'BEGIN { print "xe" } { sub(/#.*/, "") } NF > 0 && !/ denied/ { print $0, "render=" 127 + NR }' \
        "$1.node" >drawn
    cluster_node_hardware drawn ./drawn
    on_node drawn sycl-witness | awk '$3 == "gpu" { print $2, $4, $5 }'
}

@test "DPC++ shows drawn tasks on nodes of several models their share and nothing else" {
    cd "$BATS_TEST_TMPDIR"
    mkdir "$CLUSTER/nodes/drawn"
    touch "$CLUSTER/nodes/drawn/environment"
    "$BUILD_DIR/tests/property/property-sample" simulator "${PROPERTY_SEED:-1}" 200
    # Left out: other drivers, older ones, and a second PCI domain, where this driver aborts if
    # unlike cards have the same bus number.
    mapfile -t cases < <(grep -LE '^(fpga|h200|mi[23])|backends=|rusticl|opencl_driver=2[2-4]|pci=0001' ./*.node)
    ((${#cases[@]} >= 20))
    for case in "${cases[@]}"; do
        replay_case xe "${case%.node}"
    done
}

@test "each of three jobs sees the tiles of its own card, on either backend" {
    for bus in 18 42 9a; do
        assert_equal "$(seen_on $bus)" "$bus.0+$bus.1"
    done
    assert_equal "$(seen_on 42 --sycl=opencl)" 42.0+42.1
}

@test "a job without a card sees none, even with the variables unset" {
    run -0 --separate-stderr srun -w max env -u ZE_AFFINITY_MASK -u ONEAPI_DEVICE_SELECTOR sycl-witness
    assert_equal "$output" ''
}

@test "a wrapper's ZE_AFFINITY_MASK=0 stays on the job's card" {
    assert_equal "$(seen_on 42 env ZE_AFFINITY_MASK=0)" 42.0
}

@test "a late COMPOSITE stays on the job's card" {
    assert_equal "$(seen_on 42 env ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE)" 42
}

@test "with the variables unset, both backends show the job's card alone" {
    assert_equal "$(seen_on 42 env -u ZE_AFFINITY_MASK -u ONEAPI_DEVICE_SELECTOR -u ZE_FLAT_DEVICE_HIERARCHY)" \
        42.0+42.0+42.1+42.1
}

@test "without the private /dev/dri, that wrapper lands on another job's card" {
    use_settings confine=off
    assert_equal "$(seen_on 42)" 42.0+42.1
    assert_equal "$(seen_on 42 env ZE_AFFINITY_MASK=0)" 18.0
}

@test "tile binding gives each task one tile" {
    assert_equal "$(seen_on 42 -n2 --overcommit --sycl-bind=tile)" '42.0 42.1'
    assert_equal "$(ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE seen_on 42 -n2 --overcommit --sycl-bind=tile)" '42.0 42.1'
    assert_equal "$(seen_on 42 -n2 --overcommit --sycl-bind=tile,mask)" '42.0 42.1'
}

@test "prefixed masks, which the driver prefers, do not reach a task" {
    for variable in NEO_ZE_AFFINITY_MASK NEO_L0_ZE_AFFINITY_MASK; do
        assert_equal "$(seen_on 42 env $variable=1)" 42.1
        assert_equal "$(export $variable=1 && seen_on 42)" 42.0+42.1
    done
}

@test "exec finds a card whose UUID differs between root and the user" {
    as_root=$(on_node max ze-witness | grep 42:00.0)
    as_user=$(on_node max "${AS_USER[@]}" ze-witness | grep 42:00.0)
    assert_contains "$as_root" 63686970-2d2d-3432-
    assert_contains "$as_user" 8680d50b-2f00-0000-4200-
    assert_equal "$(seen_on 42 -n2 --overcommit sycl-gres exec --bind=tile --)" '42.0 42.1'
}

@test "verify passes in each task of a bound step" {
    run -0 srun -w idle --gres=sycl:2 -n4 --sycl-bind=tile sycl-gres verify
    assert_equal "$(grep -c 'shows its whole share and nothing else' <<<"$output")" 4
}

@test "verify names the tile that a wrapper hides" {
    run -1 step_on 42 env ZE_AFFINITY_MASK=0 sycl-gres verify
    assert_contains "$output" 'missing: max1550 0000:42:00.0 tile 1'
    assert_contains "$output" 'cause: ZE_AFFINITY_MASK is 0'
}

@test "an integrated GPU that only the job's driver knows stays out of sight" {
    assert_contains "$(on_node arc env -u FilterDeviceId ze-witness)" 0000:00:02.0
    assert_equal "$(node_field arc Gres | sed 's/(S:[^)]*)//')" sycl:b580:2
    assert_equal "$(seen_on 83 env -u ZE_AFFINITY_MASK)" 83
    use_settings confine=off
    assert_equal "$(seen_on 03) $(seen_on 83)" '03 83'
}

@test "a driver that may open no card has no devices, and has not failed" {
    deny_all=(sh -c 'chmod 600 /dev/dri/renderD* && exec "$@"' - "${AS_USER[@]}")
    run on_node max "${deny_all[@]}" ze-witness
    assert_contains "$output" 0x70010000
    run -1 --separate-stderr on_node max "${deny_all[@]}" sycl-gres list --json
    assert_equal "$(jq -c '[.incomplete, .warnings]' <<<"$output")" '[false,[]]'
}

@test "when the driver drops a card, its job's step fails with the reason" {
    while read -r state reason; do
        fail_card max 18 "$state"
        assert_equal "$(on_node max ze-witness | by_rank)" 42.0+42.1+9a.0+9a.1
        run -1 step_on 18 echo started </dev/null
        assert_contains "$output" \
            "sycl: error: max: the driver has dropped the granted max1550 at 0000:18:00.0: /dev/dri/renderD131: $reason"
        assert_lacks "$output" started
    done <<END
wedged xe has wedged it
unplugged No such device
asleep Invalid argument
i915_wedged i915 has wedged it
END
}

@test "the health check names a card that the driver has dropped, and drains only that" {
    for state in wedged unplugged asleep i915_wedged; do
        fail_card idle 18 "$state"
        run -1 on_node idle sycl-gres check --drain
        assert_contains "$output" 'fault: the card at 0000:18:00.0 has failed'
        assert_equal "$(node_field idle Comment | grep -o 'pci=[^ ]*')" pci=0000:18:00.0
        node_is idle idle
        sycl-gres resume idle:0000:18:00.0
    done
}

@test "when the driver drops a card, the other jobs keep theirs" {
    fail_card max 18 wedged
    assert_equal "$(seen_on 42) $(seen_on 9a)" '42.0+42.1 9a.0+9a.1'
    use_settings confine=off
    assert_equal "$(seen_on 42) $(seen_on 9a)" '42.0+42.1 9a.0+9a.1'
}

@test "no task of a step starts on a peer's tile when one of the step's cards is dropped" {
    fail_card idle 18 wedged
    run -1 srun -w idle --gres=sycl:3 -n6 --sycl-bind=tile sycl-witness
    assert_contains "$output" 'the driver has dropped the granted max1550 at 0000:18:00.0'
    assert_lacks "$output" level_zero
}

@test "a card without its by-path link is dropped too" {
    link=/proc/$(daemon_pid idle)/root/dev/dri/by-path/pci-0000:18:00.0-render
    mv "$link" "$link.kept"
    seen=$(nsenter --mount --target "$(daemon_pid idle)" on-node --node "$CLUSTER/nodes/idle.node" ze-witness)
    run srun -w idle --gres=sycl:3 echo started
    mv "$link.kept" "$link"
    assert_equal "$(by_rank <<<"$seen")" 42.0+42.1+9a.0+9a.1
    assert_equal "$status" 1
    assert_contains "$output" "0000:18:00.0: /dev/dri/renderD131: the card's link in /dev/dri/by-path does not lead"
}

@test "a step fails if its card has come back under another render node" {
    link=/proc/$(daemon_pid idle)/root/dev/dri/by-path/pci-0000:18:00.0-render
    ln -sf ../renderD129 "$link"
    run srun -w idle --gres=sycl:3 echo started
    ln -sf ../renderD131 "$link"
    assert_equal "$status" 1
    assert_contains "$output" "0000:18:00.0: /dev/dri/renderD131: the card's link in /dev/dri/by-path does not lead"
}

@test "each slot and each listed selector is one tile of the share" {
    tiles='18.0 18.1 42.0 42.1 9a.0 9a.1'
    run -0 --separate-stderr srun -w idle --gres=sycl:3 bash -ec 'for slot in 0 1 2 3 4 5; do
        sycl-gres exec --slot=$slot --bind=tile -- sycl-witness | sed "s/^0/$slot/"; done'
    assert_equal "$(by_rank <<<"$output")" "$tiles"
    run -0 --separate-stderr srun -w idle --gres=sycl:3 bash -ec 'for selector in $(sycl-gres env --list=tile); do
        ONEAPI_DEVICE_SELECTOR=$selector sycl-witness | sed "s/^0/${selector#*:}/"; done'
    assert_equal "$(by_rank <<<"$output")" "$tiles"
}
