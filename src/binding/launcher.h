/* SPDX-License-Identifier: BSD-3-Clause */
/* A process's place among those that a launcher started on one node. */
#ifndef BINDING_LAUNCHER_H
#define BINDING_LAUNCHER_H

#include "binding/ancestry.h"
#include "util/error.h"

enum {
    LOCAL_RANKS_MAX = 1 << 16,
};

struct local_rank {
    size_t rank;
    size_t size;
    bool from_slurm;
};

/* Asks the innermost launcher, and fails if that is in doubt. Without any, it is rank 0 of 1. */
int launcher_read(struct local_rank *place, const struct ancestry *ancestry, sycldev_error *error);

#endif
