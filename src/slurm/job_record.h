/* SPDX-License-Identifier: BSD-3-Clause */
/* A job and its GRES inside slurmctld. The caller holds Slurm's job lock. Slurm owns all results.
 */
#ifndef SLURM_JOB_RECORD_H
#define SLURM_JOB_RECORD_H

#include "config/settings.h"
#include "slurm/slurmctld.h"

/* Whether the record is laid out as we expect. Its magic and AdminComment can be read without. */
bool job_record_fits(const struct job_record_head *job);
/* Its gres_list_req, or NULL. */
slurm_list job_record_gres_list(const struct job_record_head *job);
/* The first entry there that asks for the site's units, or for shards of them, or NULL. */
const struct gres_state_head *job_record_gres(const struct job_record_head *job,
                                              const struct settings *settings);
/* Its state_reason, or NULL if that cannot be found. */
uint32_t *job_record_state_reason(struct job_record_head *job);
bool job_record_is_exclusive(const struct job_record_head *job);
/* The component that follows this one in its heterogeneous job, or NULL. */
const struct job_record_head *job_record_next_component(const struct job_record_head *job);
/* Lets the steps of an exclusive job span GRES types. Call it once the job has its nodes. */
void job_record_admit_untyped_steps(const struct job_record_head *job,
                                    const struct settings *settings);

/* Whether a reservation in resv_exc, of select_p_job_test, holds units of that type. */
bool reservations_hold_type(const void *resv_exc, const struct gres_state_head *gres,
                            uint32_t type_id);

/* Whether the GRES names no type, and whether it is a shard or MPS. Both are false for NULL. */
bool job_gres_is_untyped(const struct gres_state_head *gres);
bool job_gres_is_shared(const struct gres_state_head *gres);

/*
 * Gives an untyped GRES a type, so that Slurm holds the job to that type's limits. The job's record
 * notes that the type is lent, so that it can be taken back in a later call, also after a restart.
 */
void job_gres_lend_type(const struct gres_state_head *gres, const char *type);
/* The same, but Slurm's select plugin then keeps to that type too. */
void job_gres_lend_type_to_select(const struct gres_state_head *gres, const char *type);
void job_gres_take_type_back(const struct gres_state_head *gres);
/* The type that is lent, or an empty string. */
const char *job_gres_lent_type(const struct gres_state_head *gres);

#endif
