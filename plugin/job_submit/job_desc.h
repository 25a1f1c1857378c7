/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and rewrites a job's description. Its user wrote all of it, so nothing is trusted. */
#ifndef JOB_SUBMIT_JOB_DESC_H
#define JOB_SUBMIT_JOB_DESC_H

#include "job/counts.h"
#include "slurm/compat.h"

/* The job's list of GRES for a scope. */
char **job_list(job_desc_msg_t *job, enum count_scope scope);
/* Whether those lists may hold a request, or a count that typed limits apply to. */
bool job_needs_reading(job_desc_msg_t *job, const struct settings *settings);

/* Whether the cli_filter has seen its request. */
bool job_was_filtered(const job_desc_msg_t *job);
/* The request that the cli_filter handed on, or else the one in --sycl and --sycl-bind. */
int job_read_request(const job_desc_msg_t *job, struct job_request *request, sycldev_error *error);
/* Takes the sycl entries out of the job's lists, and completes the request. */
int job_take_counts(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                    const struct settings *settings, sycldev_error *error);

int job_put_counts(job_desc_msg_t *job, const struct counts *counts,
                   const struct settings *settings, sycldev_error *error);
/* Leaves a batch job's environment with this request and no other. */
void job_put_request(job_desc_msg_t *job, const struct job_request *request);
/* Replaces one of Slurm's strings with a copy of text, which may be NULL. */
void job_put_text(char **field, const char *text);

#endif
