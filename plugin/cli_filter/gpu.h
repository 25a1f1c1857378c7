/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's GPU options in srun, sbatch and salloc, where GRES sycl is the site's only GPU GRES. */
#ifndef CLI_FILTER_GPU_H
#define CLI_FILTER_GPU_H

#include "options.h"

/* Whether there may be something to translate. It reads no file. */
bool gpu_options_given(const struct cli_options *options);

/*
 * Each of these returns 0 or -1. The first two follow cli_options_read_counts. They put the counts
 * and the request in terms of GRES sycl, and set the options that are no counts.
 */
int gpu_translate_job(struct cli_options *options, struct job_request *request,
                      sycldev_error *error);
/* job_nodes is used only if the step does not say how many it has. */
int gpu_translate_step(struct cli_options *options, struct job_request *request,
                       const struct job_request *of_job, uint32_t job_nodes, sycldev_error *error);
/* Passes to job_submit what no option can hold, and to the job its variables. Call it last. */
int gpu_give_job(const struct cli_options *options, unsigned offset, sycldev_error *error);

/* Before a step's counts are read: removes those that Slurm will copy from the job anyway. */
void gpu_drop_inherited(struct cli_options *options, const struct job_request *request);

#endif
