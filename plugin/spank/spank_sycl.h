/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of spank_sycl that run in slurmstepd. */
#ifndef PLUGIN_SPANK_SPANK_SYCL_H
#define PLUGIN_SPANK_SPANK_SYCL_H

#include "binding/confinement.h"
#include "binding/node_state.h"
#include "binding/private_dri.h"
#include "binding/task_table.h"
#include "job/job_env.h"
#include "slurm/compat.h"

/* spank_sycl_step.c: the hooks, in the order in which they run. Only a task may fail. */

void step_start(spank_t spank, int count, char **words);
void step_confine_task(void);
void step_note_task(spank_t spank);
int step_start_task(spank_t spank, sycldev_error *error);
void step_finish(void);

/* spank_sycl_grant.c: what Slurm granted, under each kind of GRES. */

/* The state of the gres_sycl that this process has loaded, or NULL. */
struct node_state *allocation_find_state(sycldev_error *error);

struct allocation {
    struct gres_bitmap bits;
    bool is_confined;   /* by ConstrainDevices */
    size_t least_units; /* how many of them must meet the request */
};

/* Call these two before the tasks are forked. The second fills in all of step but its request. */
int allocation_read(struct allocation *allocation, const struct node_state *state,
                    char **environment, sycldev_error *error);
int allocation_describe_step(struct allocation *allocation, const struct node_state *state,
                             const struct job_request *request, struct step *step,
                             sycldev_error *error);
/* Call in a task: whether Slurm's own binding narrows its grant, and to what. */
bool allocation_read_task(const struct allocation *allocation, const struct node_state *state,
                          char **environment, struct usable_gres *task);
/*
 * Asks the controller for the job; detail is 0 or SHOW_DETAIL. The result lies in *answer, which
 * the caller frees, and which is NULL if the call failed. Returns NULL if there is no such job in
 * it.
 */
const job_info_t *allocation_load_job(job_info_msg_t **answer, uint32_t job_id, uint16_t detail);
/* For when gres_sycl is not there to say. False only if the controller answers that it has none. */
bool allocation_may_hold_units(uint32_t job_id);
/* Asks it for the request in the job's AdminComment. False if there is none, or no answer. */
bool allocation_ask_request(uint32_t job_id, struct job_request *request);
/* True only if it says so. The components of a heterogeneous job may hold units for each other. */
bool allocation_job_holds_none(uint32_t job_id, const char *gres_name);

/* spank_sycl_job.c */

/*
 * Adds the job's units that Slurm has left out of a step: those of an exclusive job that asked for
 * none, and those that an --overlap step was counted for. It must run before the step has a cgroup.
 */
void job_complete_allocation(struct allocation *allocation, struct node_state *state,
                             char **environment, const struct job_request *request,
                             uint32_t job_id);

/* spank_sycl_weakness.c */

/*
 * After a grant has missed its request: if the node is weaker than its record, drains it, and
 * requeues the batch job unless that is 0.
 */
void config_mismatch_drain(const struct node_state *state, uint32_t batch_job);

#endif
