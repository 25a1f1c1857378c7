/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a step's request and counts to those of its job. Each int result is -1 for a refusal. */
#ifndef MATCH_STEP_COUNTS_H
#define MATCH_STEP_COUNTS_H

#include "job/count_options.h"
#include "match/step_gres.h"

/* What the controller says of the job. */
struct held_gres {
    struct gres_parts held; /* on all its nodes */
    bool is_exclusive;
    bool takes_typed_steps; /* whether Slurm lets its steps name a GRES type */
};

/*
 * Turns a step's own request into the one that its tasks are held to. Returns 1 if its counts are
 * untyped, so that Slurm might give it other units of the job than it wants, or else 0.
 */
int step_counts_inherit(struct count_options *options, struct job_request *step,
                        const struct job_request *job, bool takes_whole_job, sycldev_error *error);
/* Returns 1 if the job may hold units that fail the step's request, or else 0. */
int step_counts_need_types(const struct held_gres *job, const struct job_request *job_request,
                           const struct job_request *step, sycldev_error *error);
/* Gives the counts the types that step_gres finds on the step's nodes. Returns 0. */
int step_counts_set_types(struct count_options *options, const struct job_request *step,
                          const struct held_gres *job, const struct step_gres *step_gres,
                          sycldev_error *error);

#endif
