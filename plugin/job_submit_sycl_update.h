/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps `scontrol update` from slipping a job past its request. */
#ifndef PLUGIN_JOB_SUBMIT_SYCL_UPDATE_H
#define PLUGIN_JOB_SUBMIT_SYCL_UPDATE_H

#include "cluster/cache.h"
#include "slurm_compat.h"

/* Returns 0 if the update may go ahead. It may add to the update. */
int check_update(job_desc_msg_t *update, const struct job_start *job,
                 const struct settings *settings, struct cache *cache, sycldev_error *error);

#endif
