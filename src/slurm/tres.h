/* SPDX-License-Identifier: BSD-3-Clause */
/* Our GRES within a job's tres_per_node and its like. Needs no libslurm. */
#ifndef SLURM_TRES_H
#define SLURM_TRES_H

#include "job/gres_counts.h"

/*
 * Returns list, which may be NULL, with gres in place of the entries for the GRES name, and with
 * the prefix that this release of Slurm wants. The caller frees it. NULL without memory.
 */
char *tres_replace(const char *list, const char *name, const struct gres_parts *gres);

#endif
