/* SPDX-License-Identifier: BSD-3-Clause */
/* The one way from a step's binding to a task's variables, for the plugins and for sycl-gres. */
#ifndef BINDING_TASK_LAUNCH_H
#define BINDING_TASK_LAUNCH_H

#include "binding/environment.h"
#include "binding/task_table.h"

/* The tasks on a node that divide the same devices, and which of them this one is. */
struct task_peers {
    size_t local_rank;
    size_t count;
    struct task_table *table; /* NULL if their CPUs are unknown: shares then go by rank */
};

/*
 * Sets task->share, and fills changes with the variables that show just that share. The caller has
 * filled in the rest of task. Returns 0, or -1 if the task must not start.
 *
 * In the task's own process, which is where task->user_environment is set, it also asks the kernel
 * whether the cards still work.
 */
int task_launch(struct environment *changes, const struct binding *binding, struct task *task,
                struct task_peers peers, sycldev_error *error);

/* For ",verbose": writes the node's name, the rank, this process's CPUs and the share. */
void task_describe(const struct binding *binding, const struct task *task, unsigned rank,
                   char line[DESCRIPTION_MAX]);

#endif
