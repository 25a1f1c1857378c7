/* SPDX-License-Identifier: BSD-3-Clause */
/* Our GRES within a job's tres_per_node and its like. Needs no libslurm. */
#ifndef CLUSTER_TRES_H
#define CLUSTER_TRES_H

#include "placement/plan.h"

/*
 * Returns list, which may be NULL, with gres in place of the entries for the GRES name, and with
 * the prefix that this release of Slurm wants. The caller frees it. NULL without memory.
 */
char *tres_replace(const char *list, const char *name, const struct gres_parts *gres);
/* Reads the entries for the GRES name. False if they are too many or malformed. */
bool tres_read(struct gres_parts *gres, const char *list, const char *name);

#endif
