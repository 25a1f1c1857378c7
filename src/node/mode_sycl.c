/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=sycl: the units are those of GRES sycl, which gres_sycl reports to slurmd. */
#include "node/gres_mode.h"

const struct gres_mode gres_mode_sycl = {
    .gres_name = "sycl",
    .is_scheduled = true,
    .defines_gres = true,
};
