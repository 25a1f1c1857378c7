#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Counts, with callgrind, the instructions that the installed library takes to parse a request,
# match it against 16 devices (the tiles of four simulated Max 1550, on two backends) and free it.
# Symbols are bound, and the heap is tidied, beforehand. Target: under 20,000.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"

target=20000
read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs sycldev)
cc -O2 -o "$TMPDIR/matching" "$SOURCE_DIR/bench/matching.c" "${flags[@]}"
inventory=$(on-node --node max4 sycl-gres list --json)

printf '%12s %9s %7s  %s\n' instructions of-target matches request
for request in 'type=gpu;aspect=fp64' gpu+fp64 level_zero:gpu 'platform=OpenCL;type=gpu,cpu' \
    'vendor=intel;arch=pvc;aspect=fp64,fp16;mem>=48GB;subgroup=16' 'name=Max;driver>=1.6.33578' \
    b580,max1550 xpu+pvc+ext_oneapi_ballot_group arch=dg2_g10,intel_gpu_12_60_7 'name=Intel Data'; do
    matches=$(LD_BIND_NOW=1 LD_LIBRARY_PATH=$PREFIX/lib valgrind --quiet --tool=callgrind \
        --toggle-collect=parse_and_match --callgrind-out-file="$TMPDIR/counts" \
        "$TMPDIR/matching" "$inventory" "$request")
    awk -v target=$target -v matches="$matches" -v request="$request" '$1 == "totals:" {
        printf "%12d %9.2f %7s  %s\n", $2, $2 / target, matches, request }' "$TMPDIR/counts"
done
