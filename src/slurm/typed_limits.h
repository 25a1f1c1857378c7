/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Slurm holds only a typed job to a limit on a GRES type, such as gres/sycl:max1550=2. This asks
 * Slurm what it would say if an untyped job named a type. The caller holds slurmctld's locks.
 */
#ifndef SLURM_TYPED_LIMITS_H
#define SLURM_TYPED_LIMITS_H

#include "match/candidates.h"
#include "slurm/slurmctld.h"

/* Whether AccountingStorageEnforce has "limits". */
bool limits_are_enforced(void);
/* A type's place in Slurm's arrays of TRES, or -1 if the site does not account for it. */
int typed_tres_position(const char *gres_name, const char *type);

/* Whether limits let an untyped job, just given the chosen nodes, have its count in that type. */
bool typed_limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                        const char *type, bitstr_t *chosen);

/*
 * For a job to which Slurm's select plugin has just given the chosen nodes, and with them its total
 * count. Bars among the candidates what a limit rules out. Returns the name of a newly barred type
 * that those nodes have, which the node table owns, or NULL if the choice can stand.
 */
const char *typed_limits_bar(struct candidates *candidates, struct job_record_head *job,
                             const struct gres_state_head *gres, bitstr_t *chosen);

#endif
