/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes that a job can reach, whatever its devices. */
#ifndef PLACEMENT_REACH_H
#define PLACEMENT_REACH_H

#include "placement/snapshot.h"

/*
 * Each set lies within the one before it. Exclusions are drawn from all of scope, so that a plan
 * stays safe even if Slurm reads the job's other limits more widely than we do.
 */
struct reach {
    uint64_t *scope;    /* its partitions, less the user's exclusions */
    uint64_t *placed;   /* that its reservation and node list allow too */
    uint64_t *usable;   /* that have its features, CPUs and memory too */
    uint64_t *open;     /* that are available, and not reserved for others */
    uint64_t *required; /* apart from the others: the nodes that it must have */
    size_t required_count;
    const char *partitions; /* by name, defaults applied; borrowed */
    bool exclusive;
};

/* *reach is always left fit for reach_clear. */
enum plan_status reach_find(struct reach *reach, const struct snapshot *snapshot,
                            const struct demand *demand, sycldev_error *error);
void reach_clear(struct reach *reach);

#endif
