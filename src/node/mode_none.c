/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=none: Slurm allocates no devices, and a job has all the units of its nodes. */
#include "node/gres_mode.h"
#include "node/node_state.h"

static int number_units(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error)
{
    (void)conf;
    (void)error;
    state->config.gres_devices = state->config.available;
    return 0;
}

static int read_allocation(const struct node_state *state, struct gpu_report step,
                           struct gres_bitmap *allocation, sycldev_error *error)
{
    (void)step;
    (void)error;
    *allocation = gres_bitmap_of_node(&state->config.gres_devices);
    return 0;
}

const struct gres_mode gres_mode_none = {
    .gres_name = "sycl",
    .number_units = number_units,
    .read_allocation = read_allocation,
};
