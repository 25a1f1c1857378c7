# SPDX-License-Identifier: BSD-3-Clause
# Where the sources, the build, the installed product and the downloads are.
# Each can be set from the environment.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${BUILD_DIR:=$SOURCE_DIR/build}"
: "${PREFIX:=$BUILD_DIR/prefix}"
: "${PLUGIN_DIR:=$PREFIX/lib/slurm}"
: "${CACHE_DIR:=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/slurm-sycl}"
: "${DPCPP_PREFIX:=$CACHE_DIR/dpcpp}"
: "${WORKERS_PREFIX:=$CACHE_DIR/workers}"
: "${SLURM_ROOTS:=$CACHE_DIR}"

if [[ $PATH != "$PREFIX/bin:$BUILD_DIR/tests/sim:"* ]]; then
    PATH=$PREFIX/bin:$BUILD_DIR/tests/sim:$BUILD_DIR/tests/witness:$PATH:/usr/sbin:/sbin
fi
export SOURCE_DIR BUILD_DIR PREFIX PLUGIN_DIR CACHE_DIR DPCPP_PREFIX WORKERS_PREFIX SLURM_ROOTS PATH

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}
