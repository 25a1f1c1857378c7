/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CLI_FILTER_STEP_H
#define CLI_FILTER_STEP_H

#include "options.h"

/*
 * Keeps a step to the request of its job, or of that component of a heterogeneous job. Steps never
 * pass through job_submit, so this may ask the controller for the job and its nodes.
 * Returns 0 or -1.
 */
int filter_step(struct cli_options *options, uint32_t job_id, unsigned offset,
                sycldev_error *error);

#endif
