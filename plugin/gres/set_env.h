/* SPDX-License-Identifier: BSD-3-Clause */
/* What gres_sycl does to a job's, a step's or a task's variables. These hooks cannot fail. */
#ifndef PLUGIN_GRES_SET_ENV_H
#define PLUGIN_GRES_SET_ENV_H

#include "node/node_state.h"

/*
 * A job or a step inherits the variables of the task that submitted it. This puts back what the
 * user had given that task, and notes the result in the state.
 */
void set_env_restore_user(struct node_state *state, char ***environment);

/* Sets SLURM_GPUS_ON_NODE where GRES sycl stands for GRES gpu, whose plugin would do that. */
void set_env_count_gpus(const struct node_state *state, char ***environment);

/*
 * Shows the allocation as it is, with no request and no --sycl-bind, or on a failure nothing. That
 * serves a site without spank_sycl, which otherwise writes the variables again.
 */
void set_env_show_allocation(const struct node_state *state, char ***environment);

#endif
