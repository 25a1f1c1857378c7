/* SPDX-License-Identifier: BSD-3-Clause */
/* A new job's fields for GRES gpu, other than its counts, where GRES sycl stands for that. */
#ifndef JOB_SUBMIT_GPU_DESC_H
#define JOB_SUBMIT_GPU_DESC_H

#include "job_desc.h"

/* Whether the job has such a field, or the cli_filter has passed on a GPU option. */
bool gpu_desc_given(const job_desc_msg_t *job, const struct settings *settings);
/* Follows job_desc_read_counts, and puts all that in terms of GRES sycl. Returns 0 or -1. */
int gpu_desc_translate(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                       const struct settings *settings, sycldev_error *error);

#endif
