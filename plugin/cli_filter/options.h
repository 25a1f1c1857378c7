/* SPDX-License-Identifier: BSD-3-Clause */
/* The options of one component of srun, sbatch or salloc. Each int result is 0 or -1. */
#ifndef CLI_FILTER_OPTIONS_H
#define CLI_FILTER_OPTIONS_H

#include "job/count_options.h"
#include "job/job_env.h"

struct cli_options {
    void *slurm; /* slurm_opt_t */
    bool is_srun, is_step;
    bool shares_binding; /* with the first component, as in sbatch and salloc */
    struct count_options gres;

    /* Of a new job whose GPU options stand for GRES sycl. */
    bool is_translated;
    char gpu_options[TEXT_MAX]; /* for JOB_ENV_GPU_OPTIONS */
};

/* Reads the values, and nothing that takes time. */
void cli_options_init(struct cli_options *options, void *slurm, bool is_srun, bool is_step);
void cli_options_fini(struct cli_options *options);

/* Reads the site's settings and the counts, whose terms narrow the request. */
int cli_options_read_counts(struct cli_options *options, struct job_request *request,
                            sycldev_error *error);
/* Frees value, which is NULL if memory has failed. An empty one removes the option. */
int cli_options_set(struct cli_options *options, const char *name, char *value,
                    sycldev_error *error);
/* Gives Slurm the counts, without their terms, if they have changed. */
int cli_options_write_counts(struct cli_options *options, sycldev_error *error);
/* Sets the request's hierarchy to the one that the tasks will find in their environment. */
void cli_options_read_hierarchy(const struct cli_options *options, struct job_request *request);
/* The host list in --nodelist or --exclude, for host_list_free. NULL for none, or a file. */
struct hostlist *cli_options_host_list(const struct cli_options *options, const char *name);
/* Passes the request to the tasks of srun's next component. */
int cli_options_give_step(struct cli_options *options, const struct job_request *request,
                          sycldev_error *error);

#endif
