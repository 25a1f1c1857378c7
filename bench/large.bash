# SPDX-License-Identifier: BSD-3-Clause
# Large private clusters: NODES (10,000) powered-down nodes in 20 shapes, of which four mix two models.

# shellcheck source=tests/harness/bench.bash
source "$(dirname "${BASH_SOURCE[0]}")/../tests/harness/bench.bash"

: "${NODES:=10000}" "${WAIT_SECONDS:=600}"
SHAPES=(max1550:{2,4,6} max1100:{2,4} flex170:{2,4} a770:{1,2,4} b580:{1,2} b60:{2,4} h200:4 mi250x:8
    'a770:1 b580:1' 'b60:1 flex170:1' 'a770:2 max1550:2' 'max1100:2 max1550:2')

# The first matches the cards of TYPE and no others: a quarter of the nodes have them. The second
# matches six of the eight models, on three quarters of the nodes.
# shellcheck disable=SC2034
TYPE=max1550 ONE_TYPE='arch=pvc;mem>=60G' SEVERAL_TYPES='type=gpu;aspect=fp64'

shape_lines=()

# shape_line SHAPE: what sycl-gres conf prints on such a node.
shape_line() {
    local part card=0
    for part in $1; do
        for _ in $(seq "${part#*:}"); do
            printf '%s pci=0000:%02x:00.0\n' "${part%:*}" $((16 * ++card))
        done
    done >"$TMPDIR/shape.node"
    on-node --node "$TMPDIR/shape.node" sycl-gres conf --tokens
}

# shape_nodes INDEX: their host list.
shape_nodes() {
    echo "s${1}n[1-$((NODES / ${#SHAPES[@]}))]"
}

# Lines of gres.conf, from which the controller learns of a powered-down node's cards what a
# registration would tell it. It takes as many as the node's line has. It parses the whole file
# again for each node, so there is one line for each model, not for each card.
model_files() {
    local model first=128
    for model in $(printf '%s\n' "${SHAPES[@]}" | tr ' ' '\n' | cut -d: -f1 | sort -u); do
        echo "Name=sycl Type=$model File=/dev/dri/renderD[$first-$((first + 7))]"
        ((first += 8))
    done
}

# large_cluster KIND: describes one, on which Slurm starts no job. Only "ours" has our plugins, and
# "bare" has no features.
large_cluster() {
    local shape line
    cluster_init
    for shape in "${!SHAPES[@]}"; do
        line=${shape_lines[shape]:=$(shape_line "${SHAPES[shape]}")}
        [[ $1 != bare ]] || line=${line%% *}
        cluster_conf "NodeName=$(shape_nodes "$shape") State=CLOUD NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=8 $line"
    done
    cluster_gres_conf "$(model_files)"
    [[ $1 == ours ]] || cluster_without all
    cluster_conf MaxNodeCount= MaxJobCount=100000 SchedulerParameters=sched_interval=-1,bf_interval=-1 \
        ResumeProgram=/bin/true SuspendProgram=/bin/true SuspendTime=3600 SlurmctldDebug=info
    slurm_at_least 23.02 || cluster_conf PrivateData=cloud
}
