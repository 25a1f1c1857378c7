/* SPDX-License-Identifier: BSD-3-Clause */
/* What slurmstepd asks the controller about a step's job. An ordinary step asks nothing. */
#ifndef SLURM_STEP_JOB_H
#define SLURM_STEP_JOB_H

#include "binding/step_launch.h"

/* Each function takes the step's request and its environment from here. */
struct step_job {
    uint32_t job_id;
    char *const *environment;
    struct job_request request;
};

/*
 * Adds the job's units that Slurm has left out of the step: those of an exclusive job that asked
 * for none, and those that an --overlap step was counted for. Returns 0, or -1 if the controller
 * does not answer; the allocation is then as before.
 */
int step_job_complete_allocation(const struct step_job *step, const struct node_state *state,
                                 struct step_allocation *allocation, sycldev_error *error);

/* Returns 0, or -1 if the step has a --sycl-bind although its job holds no device at all. */
int step_job_check_bind(const struct step_job *step, const struct step_launch *launch,
                        sycldev_error *error);

/*
 * Whether an admin has changed the job's request since its environment was stored. If so, it sets
 * *job to the new one. A step that narrows its job's request keeps its own, and gets false.
 */
bool step_job_has_new_request(const struct step_job *step, struct job_request *job);

/* False only if the controller says that the job asked for no GRES sycl. */
bool step_job_may_hold_units(const struct step_job *step);

#endif
