/* SPDX-License-Identifier: BSD-3-Clause */
/* What differs between the settings gres=sycl, gres=gpu and gres=none. Each has a file here. */
#ifndef NODE_GRES_MODE_H
#define NODE_GRES_MODE_H

#include "config/settings.h"

struct gres_bitmap;
struct gres_conf;
struct node_state;
struct usable_gres;

/* What gres/gpu has told slurmstepd, or a task. */
struct gpu_report {
    const char *indices;   /* SLURM_JOB_GPUS or SLURM_STEP_GPUS, or NULL */
    bool uses_local_index; /* gres_use_local_device_index(), which is true under ConstrainDevices */
};

struct gres_mode {
    const char *gres_name; /* the GRES that jobs count in */
    bool is_scheduled;     /* Slurm allocates the units; otherwise a job has all of its nodes' */
    bool defines_gres;     /* gres_sycl reports the units to Slurm, and their types are models */
    bool uses_gres_gpu;    /* the units are gres.conf's GPUs: --gpus, shards and mps count them */

    /*
     * In slurmd: fills state->config.gres_devices, so that a unit's place is its GRES index, and
     * state->numbering->now. Returns 0, or -1 if no driver shows a configured unit, which is then
     * lost.
     */
    int (*number_units)(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error);

    /* In slurmstepd: sets *allocation to the step's units. Returns 0, or -1 if they are unknown. */
    int (*read_allocation)(const struct node_state *state, struct gpu_report step,
                           struct gres_bitmap *allocation, sycldev_error *error);

    /*
     * In a task: whether Slurm's own binding narrows the allocation. If so, it sets *usable. NULL
     * if Slurm has nothing to bind.
     */
    bool (*read_usable_gres)(const struct node_state *state, const struct gres_bitmap *allocation,
                             bool step_uses_local_index, struct gpu_report task,
                             struct usable_gres *usable);

    /*
     * For a step that asks nothing of SYCL: adds to unmanaged the cards that Slurm's own variables
     * serve, and may take units out of the allocation. NULL if there are never any.
     */
    void (*leave_to_slurm)(const struct node_state *state, struct gres_bitmap *allocation,
                           bool *unmanaged);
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
