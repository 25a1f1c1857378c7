/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a client asks whether the controller's select wrapper works. Slurm has no RPC for that, so it
 * asks when a job of this name would run, and job_submit refuses the job with one of these codes.
 */
#ifndef SLURM_WRAPPER_QUERY_H
#define SLURM_WRAPPER_QUERY_H

#include "slurm/libslurm.h"

#define WRAPPER_QUERY_NAME "sycl-gres: does the select wrapper work?"

enum {
    WRAPPER_QUERY_YES = ESLURM_ALREADY_DONE,
    WRAPPER_QUERY_NO = ESLURM_DISABLED,
};

#endif
