/* SPDX-License-Identifier: BSD-3-Clause */
/* Which cards a step's private /dev/dri leaves out. All that is not named here stays in it. */
#ifndef BINDING_CONFINEMENT_H
#define BINDING_CONFINEMENT_H

#include "binding/binding.h"

#define DRI_DIRECTORY "/dev/dri"

struct confinement {
    bool absent[CARDS_MAX];           /* by the inventory's cards */
    bool unclaimed_absent[CARDS_MAX]; /* by its unclaimed cards */
};

/* Fills it in for all tasks of a step: MPI opens its peers' cards, and tasks share containers. */
void confinement_plan(struct confinement *confinement, const struct binding *binding);

/* Returns the end of file that is its name in /dev/dri, or NULL if it is somewhere else. */
const char *dri_name(const char *file);

#endif
