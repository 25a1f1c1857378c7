/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A thread that reads one step's cards. Slurm polls too seldom for that, and last when a task's
 * counters have gone. Only the thread enters a driver, and no function here waits for it to return.
 * It may outlive sampler_stop, so its code must never be unloaded.
 */
#ifndef USAGE_SAMPLER_H
#define USAGE_SAMPLER_H

#include "usage/totals.h"

struct sampler_setup {
    const struct usage_card *cards;
    size_t card_count;
    bool is_job; /* a batch script or an interactive shell */
    const char *spool_directory;
    /* Fills an empty list with the step's processes, which the thread frees. It is not called after
     * sampler_stop. */
    void (*find_processes)(struct pids *pids);
};

struct sampler;

/* Copies the setup. Returns a sampler for sampler_stop, or NULL. */
struct sampler *sampler_start(const struct sampler_setup *setup, sycldev_error *error);
/* Accepts NULL. */
void sampler_stop(struct sampler *sampler);

/* Returns a task's usage so far. The first call for a task makes it known. */
struct task_usage sampler_task_usage(struct sampler *sampler, pid_t task);
/* Whether there is a reason, not yet taken, for which a figure may be absent. */
bool sampler_take_problem(struct sampler *sampler, sycldev_error *problem);

/* Returns the pause after a reading, from the step's age and the thread's CPU time so far. */
uint64_t sampler_pause(uint64_t age, uint64_t cpu_time, size_t nvidia_cards);

#endif
