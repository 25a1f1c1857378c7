# SPDX-License-Identifier: BSD-3-Clause
# Replays cases of the property test in tests/property on the real DPC++ runtime.

# Each of these prints the GPUs that DPC++ shows to the case $1, as its .want file has them.

seen_on_simulator() {
    on-node --node "$PWD/$1.node" sycl-witness | awk '$3 == "gpu" { print $2, $4, $5 }'
}

# A card's number is in byte 6 of its UUID. A cgroup is replayed by leaving the closed cards out.
seen_on_intel() {
    local -A models=([max1550]=pvc [a770]=dg2 [b580]=bmg)
    local model
    read -r model _ <"$1.node"
    on-node --intel "${models[$model]}:$(grep -v ' denied ' "$1.node" | grep -c "^$model ")" sycl-witness |
        awk '$3 == "gpu" { print $2, substr($6, 15, 2) + 0, $5 }'
}

replay_case() (
    local variable seen
    while read -r variable; do
        export "${variable?}"
    done <"$2.env"
    set -o pipefail
    if ! seen=$("seen_on_$1" "$2" | sort) || [[ $seen != "$(sort "$2.want")" ]]; then
        cat "$2.node" "$2.env"
        diff -u --label wanted --label seen <(sort "$2.want") - <<<"$seen"
        return 1
    fi
)

# replay simulator|intel COUNT: PROPERTY_SEED and PROPERTY_CASES choose other cases.
replay() {
    local count=${PROPERTY_CASES:-$2} file files broken=0
    cd "$BATS_TEST_TMPDIR" || return
    "$BUILD_DIR/tests/property/property-sample" "$1" "${PROPERTY_SEED:-1}" "$count"
    files=(*.want)
    assert_equal "${#files[@]}" "$count"
    # Cases in which nothing may be seen must not be all that was tested.
    (($(cat "${files[@]}" | wc -l) > count))
    for file in "${files[@]}"; do
        replay_case "$1" "${file%.want}" || broken=$((broken + 1))
    done
    assert_equal "$broken broken" '0 broken'
}
