/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asks Slurm, from job_submit, whether it would refuse a job that named a GRES type. It does so for
 * limits of a QOS with DenyOnLimit, before the select wrapper sees the job.
 */
#ifndef SLURM_SUBMIT_LIMITS_H
#define SLURM_SUBMIT_LIMITS_H

#include "job/counts.h"
#include "slurm/slurmctld.h"

/*
 * If so, sets *reason to Slurm's job_state_reason. False wherever the job does not say enough, as
 * with a reservation or a list of QOS.
 */
bool submit_limits_deny(const job_desc_msg_t *job, const struct counts *counts,
                        const char *gres_name, const char *type, uint32_t *reason);

#endif
