/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and rewrites a job's description. Its user wrote all of it, so nothing is trusted. */
#ifndef PLUGIN_JOB_SUBMIT_SYCL_JOB_H
#define PLUGIN_JOB_SUBMIT_SYCL_JOB_H

#include "counts.h"
#include "slurm_compat.h"

/* The job's list of GRES for a scope. */
char **job_list(job_desc_msg_t *job, enum count_scope scope);
/* Whether one of those lists contains the word. */
bool job_mentions(job_desc_msg_t *job, const char *word);
/* Whether those lists may hold a request, or a count that needs a type. */
bool job_needs_reading(job_desc_msg_t *job, const struct settings *settings);

/* The order that the cli_filter handed on, or else the one in --sycl and --sycl-bind. */
int job_read_order(const job_desc_msg_t *job, struct order *order, sycldev_error *error);
/* Takes the sycl entries out of the job's lists, and completes the order. */
int job_take_counts(job_desc_msg_t *job, struct counts *counts, struct order *order,
                    const struct settings *settings, sycldev_error *error);
/* All of the demand but its request. It points into the job and the counts. */
struct demand job_demand(const job_desc_msg_t *job, const struct counts *counts,
                         const struct order *order, const struct settings *settings);

int job_put_counts(job_desc_msg_t *job, const struct counts *counts,
                   const struct settings *settings, sycldev_error *error);
/* Leaves a batch job's environment with this order and no other. */
void job_put_order(job_desc_msg_t *job, const struct order *order);
/* Replaces one of Slurm's strings with a copy of text, which may be NULL. */
void job_put_text(char **field, const char *text);

#endif
