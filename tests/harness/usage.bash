# SPDX-License-Identifier: BSD-3-Clause
# Simulated kernel drivers that tell a card's usage, for a private cluster. They need root.

# shellcheck disable=SC2034
USAGE_TRES=gres/gpuutil,gres/gpumem,gres/gpuenergy

# put_file PATH TEXT
put_file() {
    mkdir -p "${1%/*}" && echo "$2" >"$1"
}

# make_usage_files DIRECTORY DRIVER
make_usage_files() {
    local hwmon=$1/hwmon/hwmon counter=262143000000 tile
    put_file "$1/sim-driver" "$2"
    case $2 in
    i915 | prelim) put_file "${hwmon}0/name" i915 && put_file "${hwmon}0/energy1_input" $counter ;;
    xe) put_file "${hwmon}0/name" xe && put_file "${hwmon}0/energy2_input" $counter ;;
    amdgpu)
        put_file "${hwmon}0/name" amdgpu && put_file "${hwmon}0/power1_average" 0
        put_file "$1/gpu_busy_percent" 0
        ;;
    nvidia) put_file "$1/nvml/energy" $counter ;;
    esac
    [[ $2 == prelim ]] || return 0
    mkdir -p "$1/drm/card0/clients"
    for tile in 0 1; do
        put_file "$hwmon$((tile + 1))/name" "i915_gt$tile" && put_file "$hwmon$((tile + 1))/energy1_input" 0
    done
}

# usage_node NAME DRIVER MODEL CARDS [WORD...]: cluster_node, with that many cards at 0000:01:00.0 and
# on. DRIVER is i915, xe, prelim (Intel's own i915), amdgpu, nvidia, or old for one that tells nothing.
usage_node() {
    local card address render
    for ((card = 1; card <= $4; card++)); do
        printf -v address 0000:%02x:00.0 "$card"
        [[ $2 == nvidia ]] || render=render=$((199 + card))
        make_usage_files "$CLUSTER/pci/$address" "$2"
        echo "$3 pci=$address ${render:-}"
    done >"$CLUSTER/description"
    cluster_node "$1" "$CLUSTER/description" "${@:5}" && mv "$CLUSTER/pci" "$CLUSTER/nodes/$1" || return
    mkdir -p /run/sim-fdinfo
    cluster_node_env "$1" "LD_PRELOAD=$BUILD_DIR/tests/sim/.libs/fdinfo.so"
}

# use_energy NODE CARD JOULES: as a card does that nobody has open.
use_energy() {
    local file=$CLUSTER/nodes/$1/pci/0000:0$2:00.0/hwmon/hwmon0/energy1_input
    echo $(($(<"$file") + $3 * 1000000)) >"$file.new" && mv "$file.new" "$file"
}

# tres_value NAME: reads a list of TRES, and prints that GRES's number, or "absent".
tres_value() {
    grep -oP "gres/$1=\K[0-9]+" || echo absent
}

# sacct gives a step the end of its job, which a cancelled one has before the step's figures arrive.
step_is_accounted() {
    local end state figures
    IFS='|' read -r _ end state figures < <(sacct -nP -j "$1" -o JobID,End,State,TRESUsageInTot | grep "^$1|") &&
        [[ $end == *T*:* && ($state != CANCELLED* || -n $figures) ]]
}

# figure JOB.STEP FIELD NAME: such as "figure 3.0 TRESUsageInTot gpuutil", once the step has ended.
figure() {
    wait_for step_is_accounted "$1" || return
    sacct -nP --noconvert -j "$1" -o "JobID,$2" | grep "^$1|" | tres_value "$3"
}

# live_figure JOB.STEP NAME
live_figure() {
    sstat -nP --noconvert -j "$1" -o TRESUsageInTot 2>/dev/null | tres_value "$2"
}

live_figure_is() {
    [[ $(live_figure "$1" "$2") == "$3" ]]
}

# assert_near WHAT GOT WANTED TOLERANCE
assert_near() {
    [[ $2 =~ ^[0-9]+$ ]] && (($2 >= $3 - $4 && $2 <= $3 + $4)) && return
    echo "$1 is $2, and not within $4 of $3" >&2
    return 1
}

# assert_truth JOB.STEP FILE TILES: sacct agrees with the lines that sim-load has printed there, one
# for each task. TILES make a unit.
assert_truth() {
    local percent milliseconds joules
    read -r percent milliseconds joules < <(awk -v tiles="$3" '
        { percent += 100 * $1 / $2; busy += $1; joules += $3 }
        END { printf "%.0f %.0f %.0f\n", percent / tiles, busy / tiles, joules }' "$2")
    ((joules > 0)) || return
    assert_near "the busy share of $1" "$(figure "$1" TRESUsageInTot gpuutil)" "$percent" 3 &&
        assert_near "the busy time of $1" "$(figure "$1" TRESUsageOutTot gpuutil)" "$milliseconds" $((milliseconds / 20)) &&
        assert_near "the energy of $1" "$(figure "$1" TRESUsageInTot gpuenergy)" "$joules" $((joules / 20))
}

# start_job NAME OPTION... -- COMMAND...: a job of one step in the background. Its output goes to the
# file NAME, and "finish_job NAME" waits for it and prints its step.
start_job() {
    local name=$1 options=()
    shift
    while [[ $1 != -- ]]; do
        options+=("$1") && shift
    done
    sbatch --parsable --output="$name" "${options[@]}" --wrap "srun ${*:2}" >"$name.id"
}

finish_job() {
    wait_for step_is_accounted "$(<"$1.id").batch" && echo "$(<"$1.id").0"
}
