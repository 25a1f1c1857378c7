/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a request travels from the command line to the controller and to the tasks. None of this
 * needs Slurm. Queued jobs hold these names and texts across upgrades: never change their meaning.
 *
 * An order is one line of words. Only count is always there, and request takes the rest:
 *
 *     count=2 per=node bind=tile,mask hierarchy=composite request=type=gpu;aspect=fp64
 *
 * Where                   Name                       From -> to
 * client's environment    SLURM_SYCL_OPTION_REQUEST  --sycl and --sycl-bind, as typed: spank ->
 *                         SLURM_SYCL_OPTION_BIND     cli_filter, which uses them up for each
 *                                                    component. Without it they reach the tasks.
 * job's SPANK variables   SYCL_ORDER                 cli_filter -> job_submit, which otherwise
 *                                                    reads Slurm's copies of the two options
 * job's environment       SLURM_SYCL_ORDER           cli_filter and job_submit -> the batch script
 *                                                    and the cli_filter of each step
 * step's environment      SLURM_SYCL_ORDER_<n>       cli_filter -> the tasks of srun's component
 *                                                    n: the job's order, narrowed by the step's
 * one component's tasks   SLURM_SYCL_COMPONENT       n, through --export; absent for the first
 *
 * Names that start with SLURM survive --export. Steps of a heterogeneous job, and steps started
 * from outside their job, take the job's request from its AdminComment.
 */
#ifndef PLUGIN_HANDOFF_H
#define PLUGIN_HANDOFF_H

#include "binding/environment.h"
#include "placement/plan.h"
#include "request/gres_option.h"

#define HANDOFF_SUBMIT "SYCL_ORDER"
#define HANDOFF_SPANK_REQUEST "_SLURM_SPANK_OPTION_sycl_sycl"
#define HANDOFF_SPANK_BIND HANDOFF_SPANK_REQUEST "_bind"
#define HANDOFF_JOB "SLURM_SYCL_ORDER"
#define HANDOFF_COMPONENT "SLURM_SYCL_COMPONENT"

enum {
    ORDER_TEXT_MAX = REQUEST_LENGTH_MAX + 128, /* with the terminator */
};

/* What a job or a step asks for. Plain data; {0} asks for nothing. */
struct order {
    unsigned count; /* 0 if none was given */
    enum count_scope per;
    unsigned total; /* --gpus, where srun has it beside a count in another scope; else 0 */
    bool has_bind;  /* otherwise the site's binding holds */
    struct bind_option bind;
    bool has_hierarchy; /* the submitter's, for a controller that cannot see the environment */
    enum hierarchy hierarchy;
    char request[REQUEST_LENGTH_MAX + 1]; /* may be empty; a user's text, so parse it */
};

static inline bool order_is_empty(const struct order *order)
{
    return order->count == 0 && !order->has_bind && order->request[0] == '\0';
}

void order_format(const struct order *order, char text[ORDER_TEXT_MAX]);
int order_parse(struct order *order, const char *text, sycldev_error *error);
/* Adds to the order's request the terms that it lacks, and checks the whole. */
int order_narrow(struct order *order, const char *terms, sycldev_error *error);

/* For the SPANK plugin, which must be named "sycl". */

/*
 * Call in slurm_spank_init in the local and allocator contexts. It drops what the process inherited
 * and must not pass on. new_job: sbatch, salloc, or srun without SLURM_JOB_ID.
 */
void handoff_client_start(bool new_job);
/* Call from the options' callbacks when not remote; remote values mean nothing. Both check. */
int handoff_note_request(const char *text, sycldev_error *error);
int handoff_note_bind(const char *text, sycldev_error *error);

/* The order of a task, batch scripts included, from its environment (S_JOB_ENV). */
int handoff_read(struct order *order, char *const *environment, sycldev_error *error);
/*
 * How many of the step's units on a node that runs local_tasks of its tasks must meet the request.
 * It is 0 if nothing was asked for. A step that holds no unit at all is also served by a CPU device
 * or an emulator that meets the request.
 */
unsigned order_least_units(const struct order *order, unsigned local_tasks);

/* For the submission plugins. */

/* The value of a variable in a NULL-terminated list of NAME=VALUE, or NULL. */
const char *environment_find(char *const *environment, const char *name);
/* Whether NAME=VALUE is one of the environment variables above. */
bool handoff_owns(const char *entry);
/* How the tasks will see a card, unless the request names a hierarchy. */
struct outlook order_outlook(const struct order *order, const struct settings *settings);
/* Applies the values of --sycl and --sycl-bind. Either may be NULL. */
int order_apply_options(struct order *order, const char *request, const char *bind,
                        sycldev_error *error);
/* Drops Slurm's copies of our options, which sbatch would apply to its next component too. */
void handoff_drop_copies(void);
/* Moves the noted options from this process's environment to the order. */
int handoff_take_options(struct order *order, sycldev_error *error);
/* Set the variables in this process's environment. An empty order unsets the job's. */
int handoff_give_job(const struct order *order, sycldev_error *error);
int handoff_give_step(const struct order *order, unsigned component, sycldev_error *error);

#endif
