/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's GRES inside slurmctld, and Slurm's own word on its limits. The caller holds its locks. */
#ifndef SLURM_JOB_RECORD_H
#define SLURM_JOB_RECORD_H

#include "base/settings.h"
#include "slurm/slurmctld.h"

/* Whether the record is laid out as we expect. Only its magic and AdminComment need no such check.
 */
bool job_record_fits(const struct job_record_head *job);
/* The first entry through which the job asks for the site's units, or for parts of them, or NULL.
 */
const struct gres_state_head *job_record_gres(const struct job_record_head *job,
                                              const struct settings *settings);

bool limits_are_enforced(void);
/* Its place in Slurm's arrays of TRES, or -1 if the site does not account for that type. */
int typed_tres_position(const char *gres_name, const char *type);
/* Whether the job's limits would let it have its whole count of that type now, on so many nodes. */
bool job_limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                      const char *type, size_t node_count);

/*
 * Gives an untyped GRES a type, and takes it back. The job's record notes that the type is ours, so
 * that it can be taken back in a later call, also after a restart.
 */
void job_gres_lend_type(const struct gres_state_head *gres, const char *type);
void job_gres_take_type_back(const struct gres_state_head *gres);
/* Empty if it has none. */
const char *job_gres_lent_type(const struct gres_state_head *gres);

#endif
