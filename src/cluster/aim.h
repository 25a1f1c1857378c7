/* SPDX-License-Identifier: BSD-3-Clause */
/* Brings the plans of pending jobs up to date with a snapshot. Makes no RPC. */
#ifndef CLUSTER_AIM_H
#define CLUSTER_AIM_H

#include "cluster/record.h"
#include "placement/snapshot.h"
#include "slurm/jobs.h"

/* What a job asked for, from its record and Slurm's fields, and where it is aimed now. */
struct aim {
    struct record record;
    struct sycldev_request *request;
    struct demand demand; /* points into the record and the job */
    struct gres_parts gres;
};

/* Returns 1, or 0 if the job has no record, or -1. *aim is always left fit for aim_clear. */
int aim_read(struct aim *aim, const struct job *job, const struct site_policy *policy,
             sycldev_error *error);
/* The same, but a job with a plain GRES and no record counts as having the empty request. */
int aim_read_any(struct aim *aim, const struct job *job, const struct site_policy *policy,
                 sycldev_error *error);
void aim_clear(struct aim *aim);
/*
 * Whether some plan is a plain gain over the kept one; with less, jobs would wander with every
 * change in the queues. Start *better from {0}, and clear it afterwards.
 */
bool aim_find_better(struct plan *better, const struct plan *kept, bool is_viable,
                     const struct aim *aim, const struct snapshot *snapshot);

enum {
    CHANGES_MAX = 64,      /* in one round, since each takes the controller's write lock */
    JOBS_FROM_FRONT = 400, /* looked at in each round, by priority */
    JOBS_BY_TURNS = 400,   /* and of the others */
    SPARED_MAX = 256,
};

/* Start from {0}, and keep it from one round to the next. */
struct review {
    bool may_change_gres;
    size_t turn;
    uint32_t spared[SPARED_MAX]; /* jobs to leave alone, each at its id modulo the size */
    /* The latest round's findings. */
    size_t pending;
    bool any_startable;
    size_t change_count;
    struct job_change changes[CHANGES_MAX];
};

/* Sorts the jobs, claims room for the pending ones in that order, and lists changes to them. */
void review_jobs(struct review *review, struct job_list *list, struct snapshot *snapshot);
void review_drop_changes(struct review *review);

#endif
