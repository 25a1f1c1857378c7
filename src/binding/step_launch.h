/* SPDX-License-Identifier: BSD-3-Clause */
/* One step on one node: from the GRES indices that Slurm granted to the launch of each task. */
#ifndef BINDING_STEP_LAUNCH_H
#define BINDING_STEP_LAUNCH_H

#include "binding/private_dri.h"
#include "binding/task_launch.h"
#include "job/job_request.h"
#include "node/gres_mode.h"
#include "node/node_state.h"

/* Plain data. */
struct step_allocation {
    struct gres_bitmap bitmap;
    struct gres_bitmap added; /* those of them that are the job's, and that Slurm left out */
    size_t least_units;       /* how many must meet the request */
    bool uses_local_index;    /* as in the step's struct gpu_report */
};

/* slurmstepd fills it before the fork, so that every task has a copy. It points into itself. */
struct step_launch {
    const struct node_state *state;
    struct step_allocation allocation;
    struct sycldev_request *request;
    struct step step;
    struct binding binding;
    struct task_table *task_table;   /* NULL for a single task */
    struct private_dri *private_dri; /* NULL if the tasks keep the node's /dev/dri */

    /* Set in each task. */
    struct confinement confinement; /* empty if it has the node's /dev/dri */
    sycldev_error confinement_error;
};

/* Whether the step has a request or a binding. */
static inline bool step_asks_for_sycl(const struct job_request *request)
{
    return job_request_has_terms(request) || request->has_bind;
}

/*
 * Checks the allocation against the request, for that many tasks on this node. Returns 0, or -1 if
 * it falls short. Call step_launch_fini either way. state must outlive the launch.
 */
int step_launch_init(struct step_launch *launch, const struct node_state *state,
                     const struct step_allocation *allocation, const struct job_request *request,
                     size_t tasks, sycldev_error *error);
void step_launch_fini(struct step_launch *launch);

/* Whether a device file is that of an added unit, which the step's cgroup must not deny. */
bool step_launch_added_file(const struct step_launch *launch, const char *path);

/*
 * In a forked task that is still root: gives it the private /dev/dri, if the launch has one.
 * step_launch_task reports a failure.
 */
void step_launch_confine(struct step_launch *launch);

/*
 * Runs task_launch for one task. The caller sets task->origin, and either task->user_environment
 * or, in a daemon, task->denied. Returns 0, or -1 if the task must not start.
 */
int step_launch_task(const struct step_launch *launch, size_t local_rank, struct gpu_report gpus,
                     struct task *task, struct environment *changes, sycldev_error *error);

#endif
