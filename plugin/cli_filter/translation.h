/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The commands refuse a GRES that slurm.conf lacks, and steps pass no job_submit. So each option
 * becomes --gres, --tres-per-task or another of Slurm's here. For a new job the rest goes to
 * job_submit, and Slurm copies it from the job to each step that names no GRES.
 */
#ifndef CLI_FILTER_TRANSLATION_H
#define CLI_FILTER_TRANSLATION_H

#include "gpu.h"
#include "job/gpu_options.h"
#include "slurm/compat.h"

struct translation {
    struct cli_options *options;
    struct counts *counts;
    struct job_size size;
    uint64_t ntasks_per_gpu, gpus_per_task;
};

/* Memory is in MiB, with Slurm's suffixes. 0 for anything else, such as a range of nodes. */
uint64_t option_number(struct span text);
/* 0 if the option is not set. */
uint64_t option_get_number(const struct cli_options *options, const char *name);
/* Whether the option is set, and not only by the variable that a job hands down to its steps. */
bool option_is_own(const struct cli_options *options, const char *name, const char *variable);
/* What the job around this command was given for a GPU option, or an empty span. */
struct span job_gpu_option(const char *option);
/* 0 if it is not given, or if a variable gave it and another option overrides that. */
uint64_t given_cpus_per_gpu(const struct cli_options *options);
uint64_t given_mem_per_gpu(const struct cli_options *options);
/* Whether no option can hold a count of GRES sycl for that scope. */
bool scope_needs_carrying(enum count_scope scope);

bool translation_is_needed(const struct cli_options *options);
struct translation translation_start(struct cli_options *options);
/* Removes the GPU options that are no counts. */
void translation_finish(struct cli_options *options);

/* Each of these returns 0 or -1. */
int option_set_number(struct cli_options *options, const char *name, uint64_t number,
                      sycldev_error *error);
int check_cpus_alone(const struct cli_options *options, sycldev_error *error);
int translate_ntasks(struct translation *translation, sycldev_error *error);
int translate_cpus(const struct translation *translation, const struct counts *counts,
                   uint64_t cpus_per_gpu, sycldev_error *error);
int translate_memory(const struct translation *translation, const struct counts *counts,
                     uint64_t mem_per_gpu, sycldev_error *error);
/* usual is the binding that would hold without the GPU options. */
int translate_binding(const struct translation *translation, struct job_request *request,
                      struct bind_option usual, sycldev_error *error);

#endif
