#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# The time of a whole `srun -n8 true`, from submission to exit, on private one-node clusters:
#
#   stock    none of our plugins; --gres=gpu:4, with six files in gres.conf
#   again    the same on a cluster of its own, which shows the noise
#   wrapper  stock, with each task behind a Bash script that picks its tile
#   ours     all four plugins on six simulated Max 1550; --gres=sycl:gpu+fp64:4 --sycl-bind=tile
#   gather   stock, with slurmdbd and jobacct_gather/linux
#   usage    ours, with slurmdbd and jobacct_gather/sycl_linux
#
# The job leaves two cards, so under root each of our tasks gets a private /dev/dri.
# Each of ROUNDS rounds (200) runs them all in a random order, each on an idle cluster. The figures
# are medians of wall time.
set -eu -o pipefail

# shellcheck source=tests/harness/bench.bash
source "$(dirname "$0")/../tests/harness/bench.bash"
# shellcheck source=tests/harness/accounting.bash
source "$SOURCE_DIR/tests/harness/accounting.bash"

declare -A clusters

describe_stock() {
    cluster_init
    cluster_without all
    cluster_conf TaskProlog= GresTypes=gpu
    cluster_gres_conf 'Name=gpu File=/dev/'{null,zero,full,random,urandom,tty}
    cluster_node n1 aurora Gres=gpu:6 Features=
}

describe_ours() {
    cluster_init
    cluster_conf TaskProlog=
    cluster_node n1 aurora
}

describe_stock
cluster_start
clusters[stock]=$CLUSTER clusters[wrapper]=$CLUSTER
describe_stock
cluster_start
clusters[again]=$CLUSTER
describe_ours
cluster_start
clusters[ours]=$CLUSTER
describe_stock
cluster_conf JobAcctGatherType=jobacct_gather/linux
cluster_start_with_accounting gres/gpu
clusters[gather]=$CLUSTER
describe_ours
cluster_conf JobAcctGatherType=jobacct_gather/sycl_linux
cluster_start_with_accounting gres/sycl,gres/gpuutil,gres/gpumem,gres/gpuenergy
clusters[usage]=$CLUSTER

cat >"$TMPDIR/wrapper" <<'END'
#!/bin/bash
export ZE_FLAT_DEVICE_HIERARCHY=FLAT ZE_ENABLE_PCI_ID_DEVICE_ORDER=0
unset ZE_AFFINITY_MASK
export ONEAPI_DEVICE_SELECTOR=level_zero:$((SLURM_LOCALID % 8))
exec "$@"
END
chmod +x "$TMPDIR/wrapper"

# launch KIND COMMAND...
launch() {
    case $1 in
    ours | usage) srun -n8 --gres=sycl:gpu+fp64:4 --sycl-bind=tile "${@:2}" ;;
    wrapper) srun -n8 --gres=gpu:4 "$TMPDIR/wrapper" "${@:2}" ;;
    *) srun -n8 --gres=gpu:4 "${@:2}" ;;
    esac
}

for kind in ours wrapper; do
    cluster_use "${clusters[$kind]}"
    [[ $(launch $kind printenv ONEAPI_DEVICE_SELECTOR | sort -u | wc -l) == 8 ]] ||
        die "$kind does not give eight tasks eight tiles"
done

cluster_use "${clusters[ours]}"
directory=without
if wants device-files; then
    [[ $(launch ours ls /dev/dri | grep -c renderD) == 32 ]] || die 'tasks have no private /dev/dri'
    directory=with
fi

for ((round = 0; round < ${ROUNDS:-200}; round++)); do
    for kind in $(shuf -e "${!clusters[@]}"); do
        cluster_use "${clusters[$kind]}"
        wait_for queue_is_empty
        start=${EPOCHREALTIME/[.,]/}
        launch "$kind" /bin/true
        echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$TMPDIR/$kind.times"
    done
done

echo "srun -n8 on Slurm $(slurm_version), $directory a private /dev/dri, median of $round (target for ours and usage: at most 1.03)"
print_ratios stock again wrapper ours
print_ratios gather usage
