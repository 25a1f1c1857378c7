# SPDX-License-Identifier: BSD-3-Clause
# Large private clusters of powered-down nodes in 20 shapes, whose jobs stay pending.

# shellcheck source=tests/harness/bench.bash
source "$(dirname "${BASH_SOURCE[0]}")/../tests/harness/bench.bash"

SHAPES=(max1550:{1,2,4,6} max1100:{2,4} flex170:{2,4} a770:{1,2,4} b580:{1,2} b60:{2,4} h200:4 mi250x:8
    'a770:1 b580:1' 'a770:2 max1550:1' 'b60:1 flex170:1')

# shape_line SHAPE: what sycl-gres conf prints on such a node.
shape_line() {
    local part card=0
    for part in $1; do
        for _ in $(seq "${part#*:}"); do
            printf '%s pci=0000:%02x:00.0\n' "${part%:*}" $((16 * ++card))
        done
    done >"$TMPDIR/shape.node"
    on-node --node "$TMPDIR/shape.node" sycl-gres conf
}

# large_cluster KIND NODES: describes one. Only "ours" has our plugins, and "bare" has no features.
large_cluster() {
    local shape line
    cluster_init
    for shape in "${!SHAPES[@]}"; do
        line=$(shape_line "${SHAPES[shape]}")
        [[ $1 != bare ]] || line=${line%% *}
        cluster_conf "NodeName=s${shape}n[1-$(($2 / ${#SHAPES[@]}))] State=CLOUD NodeAddr=127.0.0.1 CPUs=16 $line"
    done
    [[ $1 == ours ]] || cluster_without all
    cluster_gres_conf 'Name=sycl File=/dev/null'
    cluster_conf MaxNodeCount= MaxJobCount=100000 SchedulerParameters=sched_interval=-1,bf_interval=-1 \
        ResumeProgram=/bin/true SuspendProgram=/bin/true SuspendTime=3600 SlurmctldDebug=info
    slurm_at_least 23.02 || cluster_conf PrivateData=cloud
}

# compile NAME: bench/NAME.c, with the product's insides.
compile() {
    local flags
    mapfile -t flags < <(make -s --no-print-directory -C "$BUILD_DIR" lint-flags)
    cc "${flags[@]}" -O2 -o "$TMPDIR/$1" "$SOURCE_DIR/bench/$1.c" \
        "$BUILD_DIR"/.libs/lib{cluster,core}.a -Wl,--gc-sections -lslurm
}
