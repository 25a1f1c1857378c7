#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Puts on-node, the stock nodes and the OpenCL vendor directories beside the built drivers.
set -eu
shopt -s nullglob

readonly source=${BASH_SOURCE[0]%/*} target=$1

mkdir -p "$target"/{libraries,stock} "$target"/vendors/{simulated,real,with-real,intel}
install -C -m 755 "$source/on-node.sh" "$target/on-node"
install -C -m 644 "$source"/nodes/*.node "$target/stock"
ln -sf ../.libs/cuda.so "$target/libraries/libcuda.so.1"
ln -sf ../.libs/nvml.so "$target/libraries/libnvidia-ml.so.1"
for root in "$target"/stock/*.root; do
    [[ ! $target/sim-topology -nt $root ]] || rm -rf "$root"*
done

rm -f "$target"/vendors/*/*.icd
for directory in simulated with-real; do
    echo "$target/.libs/opencl.so" >"$target/vendors/$directory/simulated.icd"
done
for icd in /etc/OpenCL/vendors/*.icd ${DPCPP_PREFIX:+"$DPCPP_PREFIX"/etc/OpenCL/vendors/*.icd}; do
    install -m 644 "$icd" "$target/vendors/real"
    install -m 644 "$icd" "$target/vendors/with-real"
    [[ $(<"$icd") != *libigdrcl* ]] || install -m 644 "$icd" "$target/vendors/intel"
done

# Written now, for users who cannot write here later.
for description in "$target"/stock/*.node; do
    "$target/on-node" --node "$description" true
done
