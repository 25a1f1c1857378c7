/* SPDX-License-Identifier: BSD-3-Clause */
/* libslurm, for the files here that call it. */
#ifndef SLURM_LIBSLURM_H
#define SLURM_LIBSLURM_H

#include <errno.h>

/* From 26.05, slurm_load_job and its like take a job by its number only with this. */
#define SLURM_BACKWARD_COMPAT
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include "util/error.h"

#define SLURM_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#define SLURM_USES_SAVED_GRES_TOPOLOGY SLURM_AT_LEAST(24, 11)
#define SLURM_TYPES_STEPS_OF_UNTYPED_JOBS SLURM_AT_LEAST(24, 11)

/* A node that power saving has stopped, and that has not registered since. */
#define NODE_STATE_ASLEEP                                                                          \
    (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN)

/* What stands before a GRES in a job's tres_per_node and its like. */
#define SLURM_GRES_PREFIX (SLURM_AT_LEAST(23, 11) ? "gres/" : "gres:")

/* Exported by libslurm, but absent from its installed headers. */
char *slurm_job_state_string(uint32_t state);
#if SLURM_AT_LEAST(25, 5) && !SLURM_AT_LEAST(26, 5)
void slurm_free_will_run_response_msg(void *response);
#else
void slurm_free_will_run_response_msg(will_run_response_msg_t *response);
#endif
void slurm_xfree(void **block);
int slurm_conf_init(const char *path);
#if SLURM_AT_LEAST(24, 5)
const char *slurm_job_state_reason_string(enum job_state_reason reason);
#else
char *slurm_job_reason_string(enum job_state_reason reason);
#define slurm_job_state_reason_string slurm_job_reason_string
#endif

#if !SLURM_AT_LEAST(26, 5)
#define slurm_free_conf slurm_free_ctl_conf
#endif

/* After a call into libslurm has failed. Returns -1. */
static inline int rpc_failed(const char *action, sycldev_error *error)
{
    return error_set(error, "cannot %s: %s", action, slurm_strerror(errno));
}

#endif
