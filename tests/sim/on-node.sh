#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Runs a command on a simulated node. tests/sim/README.md describes the options.
set -eu

readonly here=${BASH_SOURCE[0]%/*}

fail() {
    echo "on-node: $*" >&2
    exit 64
}

# A task has SLURM_CONF and SLURMD_NODENAME even under --export=NONE.
find_own_description() {
    local name=${SLURMD_NODENAME:-} conf=${SLURM_CONF:-/etc/slurm/slurm.conf}
    [[ $name ]] || fail "outside a Slurm task, name the node with --node"
    for description in "${conf%/*}/nodes/$name.node" "$here/stock/$name.node" \
        "$here/stock/${name%"${name##*[!0-9]}"}.node"; do
        [[ -f $description ]] && return
    done
    fail "no description of the node $name"
}

# Replaced in one step, since other processes of the node may be reading it.
write_topology() {
    local xml=$description.xml new old=
    new=$("$here/sim-topology" "$description")
    [[ ! -f $xml ]] || old=$(<"$xml")
    if [[ $new != "$old" ]]; then
        echo "$new" >"$xml.$$"
        mv -f "$xml.$$" "$xml"
    fi
    write_kernel_files
    # Without the last, hwloc would prefer the files to the XML.
    export HWLOC_XMLFILE=$xml HWLOC_THISSYSTEM=1 HWLOC_FSROOT=$description.root HWLOC_COMPONENTS=xml
    [[ ${LD_LIBRARY_PATH:-} == "$here/libraries"* ]] ||
        export LD_LIBRARY_PATH=$here/libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

write_kernel_files() {
    local root=$description.root new
    [[ ! -f $root/description || $(<"$root/description") != "$(<"$description")" ]] || return 0
    new=$(mktemp -d "$root.XXXXXX")
    chmod 755 "$new"
    cp "$description" "$new/description"
    (cd "$new" && "$here/sim-topology" --files description)
    # Such a cluster's nodes have render nodes that mounts and cgroups act on.
    if [[ -d $new/dev && -e ${description%/*}/../wanted/device-files ]]; then
        rm -rf "$new/dev/dri"
        ln -s /dev/dri "$new/dev/dri"
    fi
    ln -s "${new##*/}" "$new.link"
    mv -fT "$new.link" "$root"
}

use_simulator() {
    local word
    while read -r word _; do
        [[ $word != real ]] || vendors=with-real
    done <"$description"
    write_topology
    export SYCL_SIM_NODE=$description ZE_ENABLE_ALT_DRIVERS=$here/.libs/level_zero.so
    export OCL_ICD_VENDORS=$here/vendors/$vendors/
}

# Intel's real driver finds the described cards in /dev/dri, and the stand-in for xe answers it.
use_xe() {
    write_topology
    unset ZE_ENABLE_ALT_DRIVERS
    export SYCL_SIM_NODE=$description OCL_ICD_VENDORS=$here/vendors/intel/ LD_PRELOAD=$here/.libs/xe.so
    export NEOReadDebugKeys=1 EnableNullHardware=1 NEO_CACHE_PERSISTENT=0
}

use_real_drivers() {
    unset SYCL_SIM_NODE ZE_ENABLE_ALT_DRIVERS HWLOC_{XMLFILE,THISSYSTEM,FSROOT,COMPONENTS}
    if [[ ${LD_LIBRARY_PATH:-} == "$here/libraries"* ]]; then
        LD_LIBRARY_PATH=${LD_LIBRARY_PATH#"$here/libraries"}
        LD_LIBRARY_PATH=${LD_LIBRARY_PATH#:}
    fi
    export OCL_ICD_VENDORS=$here/vendors/real/
}

# Intel's driver can make up cards of one model, which have no PCI address and no render node.
use_intel_driver() {
    local model=${1%%:*} cards=2 tiles=0
    [[ $1 != *:* ]] || cards=${1#*:}
    case $model in
    pvc) tiles=2 && export HardwareInfoOverride=8x8x8 ;;
    dg2) export HardwareInfoOverride=8x4x16 ForceDeviceId=0x56a0 ;;
    bmg) export HardwareInfoOverride=5x4x8 ForceDeviceId=0xe20b ;;
    *) fail "--intel takes pvc, dg2 or bmg, not $model" ;;
    esac
    use_real_drivers
    export OCL_ICD_VENDORS=$here/vendors/intel/
    export NEOReadDebugKeys=1 SetCommandStreamReceiver=5 UseAubStream=0 NEO_CACHE_PERSISTENT=0 \
        UseExternalAllocatorForSshAndDsh=0 UseBindlessMode=0 ProductFamilyOverride=$model \
        CreateMultipleRootDevices=$cards CreateMultipleSubDevices=$tiles
}

# Loaders get these paths in processes that may have changed directory.
[[ $here == /* ]] || exec "$PWD/${BASH_SOURCE[0]}" "$@"

node='' intel='' vendors=simulated
while (($#)); do
    case $1 in
    --node) node=${2:?--node needs a value} && shift ;;
    --intel) intel=${2:?--intel needs a value} && shift ;;
    --real) vendors=with-real ;;
    --) shift && break ;;
    *) break ;;
    esac
    shift
done
(($#)) || fail "usage: on-node [--real] [--node NODE | --intel MODEL[:CARDS]] COMMAND..."

if [[ $intel ]]; then
    use_intel_driver "$intel"
    exec "$@"
fi

case $node in
'') find_own_description ;;
/*) description=$node ;;
*/* | *.node) description=$PWD/$node ;;
*) description=$here/stock/$node.node ;;
esac
[[ -f $description ]] || fail "no description of the node $node"

if [[ $1 == --render-nodes ]]; then
    exec "$here/sim-topology" --render-nodes "$description"
elif [[ $(<"$description") == "$(<"$here/stock/host.node")" ]]; then
    use_real_drivers
elif [[ $'\n'$(<"$description")$'\n' == *$'\nxe\n'* ]]; then
    use_xe
else
    use_simulator
fi
exec "$@"
