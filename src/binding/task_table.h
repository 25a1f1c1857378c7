/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory that slurmstepd shares with its tasks until they exec. A share depends on the CPUs of all
 * the node's tasks. slurmstepd forks them all, binds each, and only then lets them run. Between the
 * last two it divides the allocation, once, into this table.
 */
#ifndef BINDING_TASK_TABLE_H
#define BINDING_TASK_TABLE_H

#include <stdatomic.h>
#include <sys/types.h>

#include "binding/binding.h"

struct task_table;

/* Call before the fork. Returns a table for task_table_free, or NULL without memory. */
struct task_table *task_table_new(size_t tasks, sycldev_error *error);
void task_table_free(struct task_table *table);

/* In slurmstepd, for each task once it is bound to its CPUs. The last call divides. */
void task_table_set_cpus(struct task_table *table, const struct binding *binding, size_t local_rank,
                         pid_t pid);

/* In every task, or in none: notes what Slurm's own binding left to it. NULL stands for all. */
void task_table_set_gres(struct task_table *table, size_t local_rank,
                         const struct tile_set *usable_gres);

/*
 * In a task: sets *share. With usable_gres it may wait for the others' task_table_set_gres, and
 * divides among the tasks that have the same. Returns 0, or -1 if one of them never came.
 */
int task_table_get_share(struct task_table *table, const struct binding *binding, size_t local_rank,
                         const struct tile_set *usable_gres, struct tile_set *share,
                         sycldev_error *error);

/* Returns the table's flags for kernel_driver_check. */
atomic_bool *task_table_working_cards(struct task_table *table);

#endif
