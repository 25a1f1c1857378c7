/* SPDX-License-Identifier: BSD-3-Clause */
/* The local rank of a process: its number among those that a launcher started on one node. */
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

/*
 * Fills in local from the variables of the innermost launcher; without any it is rank 0 of 1.
 * Returns 0, or -1 if those variables are invalid, or if two launchers disagree.
 */
int launcher_read(struct local_rank *local, const struct ancestry *ancestry, sycldev_error *error);

#endif
