/* SPDX-License-Identifier: BSD-3-Clause */
/* The options of srun, sbatch and salloc that count devices, for one component of a job or step. */
#ifndef JOB_COUNT_OPTIONS_H
#define JOB_COUNT_OPTIONS_H

#include "job/counts.h"

enum count_option {
    OPTION_GRES,
    OPTION_TRES_PER_TASK,
    OPTION_GPUS,
    OPTION_GPUS_PER_NODE,
    OPTION_GPUS_PER_SOCKET,
    OPTION_GPUS_PER_TASK,
    OPTION_COUNT,
};

/* The caller sets and owns the first three members, and zeroes the rest. */
struct count_options {
    char *values[OPTION_COUNT];      /* NULL where not given */
    const struct settings *settings; /* not needed before count_options_read */
    const char *gres_types;          /* slurm.conf's GresTypes */

    struct counts counts;
    enum count_option source[SCOPE_COUNT]; /* where each count was given */
    bool names_other_gres;
};

/* Slurm's name for an option, without the dashes. */
const char *count_option_name(enum count_option option);

/* Whether an option may hold a sycl entry, a gpu entry or any GRES, and whether --gres=none. */
bool count_options_mention_sycl(const struct count_options *options);
bool count_options_mention_gpu(const struct count_options *options);
bool count_options_name_gres(const struct count_options *options);
bool count_options_refuse_gres(const struct count_options *options);

/* Fills the counts, and cuts the sycl entries, whose terms narrow the request. Returns 0 or -1. */
int count_options_read(struct count_options *options, struct job_request *request,
                       sycldev_error *error);
/* Whether the option must get a new value, since the counts have changed. */
bool count_options_rewrite(const struct count_options *options, enum count_option option);
/* That value, which may be empty, for the caller to free. NULL without memory. */
char *count_options_format(const struct count_options *options, enum count_option option,
                           const char *gres_prefix);

/* What the tasks of srun --export find in a variable that has own_value in srun itself. */
struct span export_option_value(const char *export, const char *name, struct span own_value);
/* That option with the component's number, for the caller to free. NULL without memory. */
char *export_option_with_component(const char *export, unsigned component);

#endif
