#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Times "sycl-gres list" beside DPC++'s sycl-ls and beside each of its own probes run alone, with
# the same drivers and loaders. hyperfine times the commands in turn, 5 runs each after one to warm
# up, for ROUNDS rounds (10); the figures are medians of all runs, by the wall clock. The topology
# is this machine's real one throughout. Targets: list / sycl-ls at most 1, and list / slowest probe
# at most 1.15.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"

[[ -x $DPCPP_PREFIX/bin/sycl-ls ]] || die "no sycl-ls under $DPCPP_PREFIX"
probes=$PREFIX/libexec/slurm-sycl

# compare LABEL ON-NODE-OPTION...
compare() {
    local round
    for ((round = 0; round < ${ROUNDS:-10}; round++)); do
        on-node "${@:2}" env -u HWLOC_XMLFILE -u HWLOC_FSROOT -u HWLOC_COMPONENTS "LD_LIBRARY_PATH=$DPCPP_PREFIX/lib" \
            SYCL_CONFIG_FILE_NAME=/dev/null ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE \
            hyperfine --shell=none --warmup 1 --runs 5 --export-json "$TMPDIR/round.$round.json" \
            'sycl-gres list' "$DPCPP_PREFIX/bin/sycl-ls" "$probes"/probe-{cuda,level-zero,opencl,topology} \
            &>"$TMPDIR/log" 3>/dev/null || die "$(<"$TMPDIR/log")"
    done
    jq -rs --arg drivers "$1" '
        def median: sort | .[length / 2 | floor] * 1000;
        [.[].results | map(.times)] | transpose | map(add | median) | (.[2:] | max) as $probe |
        [$drivers, .[0], .[1], $probe, .[0] / .[1], .[0] / $probe] | @tsv' "$TMPDIR"/round.*.json |
        awk -F'\t' '{ printf "%-32s %8.1f %11.1f %9.1f %13.2f %11.2f\n", $1, $2, $3, $4, $5, $6 }'
}

printf '%-32s %8s %11s %9s %13s %11s\n' drivers 'list ms' 'sycl-ls ms' 'probe ms' list/sycl-ls list/probe
compare "this machine's CPU drivers" --node host
compare 'those and 6 simulated Max 1550' --real --node aurora
compare '6 simulated Max 1550 alone' --node aurora
