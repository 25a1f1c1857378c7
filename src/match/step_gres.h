/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Chooses GRES types for a step. Steps never reach the select wrapper, and Slurm gives an untyped
 * step any of its job's units, also where the step asks for more than its job did.
 */
#ifndef MATCH_STEP_GRES_H
#define MATCH_STEP_GRES_H

#include "job/gres_counts.h"
#include "node/features.h"
#include "request/request.h"

enum {
    STEP_GRES_TYPES_MAX = 32
};

/* Set the first four fields and zero the rest, add each node of the step, then choose. */
struct step_gres {
    const struct sycldev_request *request;
    struct device_granularity granularity;
    bool unit_is_tile;
    struct gres_parts held; /* the job's units on all its nodes; an untyped part may be any type */

    size_t nodes;
    size_t nodes_with_host_device; /* where one meets the request */
    bool any_meets, any_fails;
    sycldev_error mismatch;
    size_t type_count;
    struct step_gres_type {
        char name[TYPE_NAME_MAX];
        size_t nodes;
        unsigned least_units; /* on each of those */
        bool fails;           /* some unit of this type does not meet the request */
    } types[STEP_GRES_TYPES_MAX];
};

void step_gres_add_node(struct step_gres *step_gres, const struct configured_devices *configured);
/*
 * The step's GRES: no parts for a host device, and untyped where any unit will do or no type can
 * help. A count is divided among types only if it is splittable. Returns 0, or -1 if the job holds
 * too little that meets the request.
 */
int step_gres_choose(const struct step_gres *step_gres, unsigned count, bool splittable,
                     struct gres_parts *gres, sycldev_error *error);

#endif
