/* SPDX-License-Identifier: BSD-3-Clause */
/* What differs between the settings gres=sycl, gres=gpu and gres=none. Each has a file here. */
#ifndef NODE_GRES_MODE_H
#define NODE_GRES_MODE_H

#include "config/settings.h"

struct gres_mode {
    const char *gres_name; /* the GRES that jobs count in */
    bool is_scheduled;     /* Slurm allocates the units; otherwise a job has all of its nodes' */
    bool defines_gres;     /* gres_sycl reports the units to Slurm, and their types are models */
    bool uses_gres_gpu;    /* the units are gres.conf's GPUs: --gpus, shards and mps count them */
};

extern const struct gres_mode gres_mode_sycl, gres_mode_gpu, gres_mode_none;

/* Returns the mode that a value of gres= stands for. */
static inline const struct gres_mode *gres_mode_for(enum gres_setting setting)
{
    static const struct gres_mode *const modes[] = {
        [GRES_SYCL] = &gres_mode_sycl,
        [GRES_GPU] = &gres_mode_gpu,
        [GRES_NONE] = &gres_mode_none,
    };

    return modes[setting];
}

/* Returns the site's mode. */
static inline const struct gres_mode *gres_mode(const struct settings *settings)
{
    return gres_mode_for(settings->gres);
}

#endif
