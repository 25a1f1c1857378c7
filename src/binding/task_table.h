/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that slurmstepd shares with its tasks until they exec. */
#ifndef BINDING_TASK_TABLE_H
#define BINDING_TASK_TABLE_H

#include <sys/types.h>

#include "binding/binding.h"

struct task_table;

struct task_table *task_table_new(size_t tasks, sycldev_error *error);
void task_table_free(struct task_table *task_table);
/* In slurmstepd, for each task once it is bound to its CPUs. The last one divides the grant. */
void task_table_set_cpus(struct task_table *task_table, const struct binding *binding, size_t task,
                         pid_t pid);
/* In every task, or in none: says what Slurm's binding left to it. */
void task_table_set_gres(struct task_table *task_table, size_t task, const struct tile_set *part);
/* In a task. With a part, it waits for all tasks to declare, and divides it among those that have
 * it. */
int task_table_get_share(struct task_table *task_table, const struct binding *binding, size_t task,
                         const struct tile_set *part, struct tile_set *share, sycldev_error *error);

#endif
