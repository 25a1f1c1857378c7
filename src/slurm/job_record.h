/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's GRES inside slurmctld, and Slurm's own word on its limits. The caller holds its locks. */
#ifndef SLURM_JOB_RECORD_H
#define SLURM_JOB_RECORD_H

#include "config/settings.h"
#include "slurm/slurmctld.h"

/* Whether the record is laid out as we expect. Only its magic and AdminComment need no such check.
 */
bool job_record_fits(const struct job_record_head *job);
/* The first entry through which the job asks for the site's units, or for parts of them, or NULL.
 */
const struct gres_state_head *job_record_gres(const struct job_record_head *job,
                                              const struct settings *settings);

bool job_record_is_exclusive(const struct job_record_head *job);
/* For a job that has just been allocated its nodes. */
void job_record_admit_untyped_steps(const struct job_record_head *job,
                                    const struct settings *settings);

/* The component that follows this one in its heterogeneous job, or NULL. */
const struct job_record_head *job_record_next_component(const struct job_record_head *job);

/* Whether a reservation that bears on the job holds units of that type. */
bool reservations_name_type(const void *resv_exc, const struct gres_state_head *gres,
                            uint32_t type_id);

bool limits_are_enforced(void);
/* Its place in Slurm's arrays of TRES, or -1 if the site does not account for that type. */
int typed_tres_position(const char *gres_name, const char *type);
/* Whether the job's limits would let it have so many units of that type now. 0 is its own count. */
bool job_limits_allow(struct job_record_head *job, const struct gres_state_head *gres,
                      const char *type, size_t node_count, uint64_t units);

/*
 * Gives an untyped GRES a type, and takes it back. The job's record notes that the type is ours, so
 * that it can be taken back in a later call, also after a restart.
 */
void job_gres_lend_type(const struct gres_state_head *gres, const char *type);
/* The same, but Slurm's select plugin then keeps to that type too. */
void job_gres_lend_type_to_select(const struct gres_state_head *gres, const char *type);
void job_gres_take_type_back(const struct gres_state_head *gres);
/* Empty if it has none. */
const char *job_gres_lent_type(const struct gres_state_head *gres);

#endif
