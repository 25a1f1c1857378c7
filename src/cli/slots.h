/* SPDX-License-Identifier: BSD-3-Clause */
/* Which pieces of a share the workers of one user and job hold on this node. */
#ifndef CLI_SLOTS_H
#define CLI_SLOTS_H

#include "node/tile_set.h"

/* How many workers with a slot this process is inside of. */
#define SLOT_DEPTH_VARIABLE "SLURM_SYCL_SLOT_DEPTH"

/* The pieces of a share, by slot number. Only workers of the same job and depth meet. */
struct slots {
    const struct sycldev_inventory *inventory;
    const struct tile_set *pieces;
    size_t count;
    uint32_t job;
    unsigned depth;
};

/*
 * Both hold a slot until this process ends, whatever it executes or closes. They return 0 or -1.
 * The first never waits for another worker. The second waits for a slot that no worker holds, and
 * sets *slot.
 */
int slots_take(const struct slots *slots, size_t slot, sycldev_error *error);
int slots_take_free(const struct slots *slots, size_t *slot, sycldev_error *error);

#endif
