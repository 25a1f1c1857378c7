/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the controller can serve a new job's request, and what to tell its user if not. */
#ifndef JOB_SUBMIT_CHECK_H
#define JOB_SUBMIT_CHECK_H

#include "job/counts.h"
#include "slurm/node_records.h"

/* Under typed=always an untyped count needs the select wrapper. Returns -1 if it is not there. */
int check_typed_limits(const struct counts *counts, const struct settings *settings,
                       sycldev_error *error);

/* Whether the request is for a CPU device or an emulator, so that the job needs no GRES. */
bool check_needs_no_gres(struct node_records *records, const job_desc_msg_t *job,
                         const struct job_request *request);

/*
 * Returns SLURM_SUCCESS or the code of a refusal. Where Slurm itself is about to refuse the job for
 * its devices, it succeeds and still writes *message, which must start empty.
 */
int check_request(struct node_records *records, const job_desc_msg_t *job,
                  const struct counts *counts, const struct job_request *request,
                  sycldev_error *message);

/* For an untyped count: returns -1 if Slurm would refuse the job under each type that suits it. */
int check_denying_limits(struct node_records *records, const job_desc_msg_t *job,
                         const struct counts *counts, const struct job_request *request,
                         sycldev_error *error);

#endif
