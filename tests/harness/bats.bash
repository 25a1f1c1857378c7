# SPDX-License-Identifier: BSD-3-Clause
# What every Bats file loads: the private cluster, prerequisites and assertions.

bats_require_minimum_version 1.5.0

# shellcheck source=tests/harness/cluster.bash
source "$(dirname "${BASH_SOURCE[0]}")/cluster.bash"

# Otherwise sycl-gres check would find that a slurmd which is not root can confine nothing.
# shellcheck disable=SC2034
((EUID == 0)) || rootless_settings=confine=off

# lacking WHAT: skips the test, or all of them from setup_file. CI must have everything.
lacking() {
    if [[ ${CI:-} == true ]]; then
        echo "CI lacks $1" >&2
        return 1
    fi
    [[ -z ${BATS_TEST_NAME:-} ]] || skip "needs $1"
    # Before 1.9, Bats takes a skip in setup_file for a failure.
    # shellcheck disable=SC2153
    for number in $(seq "${#BATS_TEST_NAMES[@]}"); do
        echo "ok $number # skip needs $1" >&3
    done
    trap - EXIT
    exit 0
}

require_root() {
    ((EUID == 0)) || lacking root
}

require_isolation() {
    [[ -n ${ISOLATED:-} ]] || lacking 'root or user namespaces'
}

# open_build_to_all_users [DIRECTORY]: the build may lie below a directory that only root may enter, such
# as its home. In this file's own mount namespace, an open stand-in with the same subdirectories covers
# each such directory.
# shellcheck disable=SC2120
open_build_to_all_users() {
    local directory=${1:-$PREFIX} stand_in child
    [[ -n ${ISOLATED:-} ]] && ((EUID == 0)) || return 0
    while [[ -n $directory ]]; do
        if [[ $(stat -c %A "$directory") != *[xt] ]]; then
            stand_in=$(mktemp -d)
            mount -n -t tmpfs -o mode=755 open "$stand_in"
            while IFS= read -r -d '' child; do
                mkdir "$stand_in/$child"
                mount -n --rbind "$directory/$child" "$stand_in/$child"
            done < <(find "$directory" -mindepth 1 -maxdepth 1 -type d -printf '%f\0')
            mount -n --move "$stand_in" "$directory"
        fi
        directory=${directory%/*}
    done
}

require_dpcpp() {
    [[ -x $BUILD_DIR/tests/witness/sycl-witness ]] || lacking 'DPC++'
}

require_command() {
    command -v "$1" >/dev/null || lacking "$1"
}

# For what an older Slurm cannot do: skips in CI too.
require_slurm() {
    slurm_at_least "$1" || skip "needs Slurm $1"
}

assert_equal() {
    [[ $1 == "$2" ]] && return
    printf -- '-- got:\n%s\n-- wanted:\n%s\n' "$1" "$2" >&2
    return 1
}

assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf -- '-- got:\n%s\n-- which lacks:\n%s\n' "$1" "$2" >&2
    return 1
}

assert_lacks() {
    [[ $1 != *"$2"* ]] && return
    printf -- '-- got:\n%s\n-- which must not hold:\n%s\n' "$1" "$2" >&2
    return 1
}
