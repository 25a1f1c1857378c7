/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes a job's request outlast `scontrol update`. */
#ifndef JOB_SUBMIT_UPDATE_H
#define JOB_SUBMIT_UPDATE_H

#include "config/settings.h"
#include "slurm/slurmctld.h"

/* Returns 0 if the update may go ahead. It may add to the update. */
int check_update(job_desc_msg_t *update, const struct job_record_head *job,
                 const struct settings *settings, sycldev_error *error);

#endif
