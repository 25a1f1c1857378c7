/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=gpu: the units are those of Slurm's own GRES gpu, as gres.conf lists them. */
#include "node/gres_mode.h"

const struct gres_mode gres_mode_gpu = {
    .gres_name = "gpu",
    .is_scheduled = true,
    .uses_gres_gpu = true,
};
