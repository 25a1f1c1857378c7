# SPDX-License-Identifier: BSD-3-Clause
# Sourced first by a script that starts clusters outside Bats: starts that script again under
# isolate, loads the harness, and stops the script's clusters when it ends.

if [[ ${ISOLATING:-} != "$0" ]]; then
    ISOLATING=$0 exec "$(dirname "${BASH_SOURCE[0]}")/isolate" "$0" "$@"
fi

# shellcheck source=tests/harness/cluster.bash
source "$(dirname "${BASH_SOURCE[0]}")/cluster.bash"

TMPDIR=$(mktemp -d)
chmod 755 "$TMPDIR"
export TMPDIR

stop_all_clusters() {
    local directory
    for directory in "$TMPDIR"/cluster.*; do
        cluster_use "$directory"
        cluster_stop
    done
    rm -rf --one-file-system "$TMPDIR"
}
trap stop_all_clusters EXIT

median_of() {
    sort -n "$TMPDIR/$1.times" | awk '{ time[NR] = $1 } END { print time[int((NR + 1) / 2)] }'
}

# print_ratios PEER KIND...: from the microseconds in each one's $TMPDIR/NAME.times.
print_ratios() {
    local kind
    for kind; do
        awk -v kind="$kind" -v time="$(median_of "$kind")" -v peer="$1" -v base="$(median_of "$1")" \
            'BEGIN { printf "  %-9s %8.2f ms  %.3f times %s\n", kind, time / 1000, time / base, peer }'
    done
}
