/* SPDX-License-Identifier: BSD-3-Clause */
/* The QOS and association limits that a job waits for, from the controller's own copy of them. */
#ifndef SLURM_JOB_LIMITS_H
#define SLURM_JOB_LIMITS_H

#include "inventory/inventory.h"
#include "slurm/libslurm.h"

enum {
    LIMITS_MAX = 16
};

struct limit {
    char owner[TEXT_MAX]; /* "QOS normal", "account physics", "user ann in account physics" */
    const char *name;     /* as sacctmgr has it: "MaxTRESPerUser" */
    char tres[TEXT_MAX];  /* "gres/sycl:b580" */
    uint64_t value;
    bool has_use; /* if it limits what several jobs hold at once */
    uint64_t in_use;
};

struct limit_list {
    size_t count;
    struct limit limits[LIMITS_MAX];
};

/*
 * Slurm's reason names a kind of limit, but neither its owner nor its TRES. This finds those of
 * that kind that leave no room for the job, and none if the reason is no limit on a TRES. An
 * untyped count is held against the limits of every type. partition_qos is a list, or NULL.
 * Returns 0, or -1 if the controller cannot be asked.
 */
int job_limits_read(struct limit_list *list, const job_info_t *job, const char *partition_qos,
                    sycldev_error *error);

#endif
