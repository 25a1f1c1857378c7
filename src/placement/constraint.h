/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's --constraint, as far as one node can decide it. */
#ifndef PLACEMENT_CONSTRAINT_H
#define PLACEMENT_CONSTRAINT_H

#include <stdbool.h>

/*
 * False only if Slurm would never give the job a node with these comma-separated features. Counts,
 * as in "[a*1&b*2]", allow every node, and so does what cannot be read: Slurm reports that itself.
 */
bool constraint_allows(const char *constraint, const char *features);

#endif
