/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The clocks of one step's Intel tiles. Under gres=gpu, Slurm tells no plugin a step's --gpu-freq
 * until the task has given up root. So the task asks a thread of slurmstepd to set them.
 */
#ifndef USAGE_FREQUENCY_STEP_H
#define USAGE_FREQUENCY_STEP_H

#include "node/tile_set.h"
#include "usage/frequency_claims.h"

struct frequency_step;

struct frequency_request {
    struct frequency frequency; /* FREQUENCY_UNSET only reads the clocks */
    enum frequency_rank rank;
};

struct frequency_reply {
    sycldev_error failure; /* if it is not empty, no clock has been changed */
    char clocks[2048];     /* a line for each tile, as many as fit */
};

/*
 * In slurmstepd. It restores what a dead step has left on these tiles. Returns an object for
 * frequency_step_free, which spool must outlive, or NULL.
 */
struct frequency_step *frequency_step_new(const struct sycldev_inventory *inventory,
                                          const struct tile_set *tiles, const char *spool,
                                          void (*log_error)(const char *message),
                                          sycldev_error *error);
/* Before the fork, if a task may ask: starts the thread, or writes *error. step may be NULL. */
void frequency_step_listen(struct frequency_step *step, sycldev_error *error);
/* In a task. The first request sets the clocks, and each task gets the reply to that one. */
void frequency_step_ask(const struct frequency_step *step, struct frequency_request request,
                        struct frequency_reply *reply);
/* Restores the clocks. */
void frequency_step_free(struct frequency_step *step);

#endif
