/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and rewrites a job_desc_msg_t. Its user wrote all of it. Each int result is 0 or -1. */
#ifndef JOB_SUBMIT_JOB_DESC_H
#define JOB_SUBMIT_JOB_DESC_H

#include "job/counts.h"
#include "slurm/compat.h"

/* Whether the job's lists of GRES may hold a request, or a count that typed limits apply to. */
bool job_desc_has_counts(job_desc_msg_t *job, const struct settings *settings);
/* The value of one of its SPANK variables, or NULL. */
const char *job_desc_spank_variable(const job_desc_msg_t *job, const char *name);
/* Whether the cli_filter has seen its request. */
bool job_desc_was_filtered(const job_desc_msg_t *job);

/* The request that the cli_filter passed on, or else the one in the --sycl options. */
int job_desc_read_request(const job_desc_msg_t *job, struct job_request *request,
                          sycldev_error *error);
/* Adds the lists' terms and count to the request, and the hierarchy of a batch job. */
int job_desc_read_counts(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                         const struct settings *settings, sycldev_error *error);
/* Must follow that, which has cut the sycl entries out of the lists. */
int job_desc_write_counts(job_desc_msg_t *job, const struct counts *counts,
                          const struct settings *settings, sycldev_error *error);
/* Leaves a batch job's environment with this request and no other. */
void job_desc_write_environment(job_desc_msg_t *job, const struct job_request *request);
/* Replaces one of Slurm's strings with text, which it frees. Fails if text is NULL. */
int job_desc_set(char **field, char *text, sycldev_error *error);

#endif
