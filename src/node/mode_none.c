/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=none: Slurm allocates no devices, and a job has all the units of its nodes. */
#include "node/gres_mode.h"

const struct gres_mode gres_mode_none = {
    .gres_name = "sycl",
};
