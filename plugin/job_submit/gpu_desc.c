/* SPDX-License-Identifier: BSD-3-Clause */
#include "gpu_desc.h"

#include <string.h>

#include "job/gpu_options.h"
#include "job/gres_option.h"
#include "job/job_env.h"

static uint64_t ntasks_per_gpu(const job_desc_msg_t *job)
{
    return job->ntasks_per_tres < NO_VAL16 ? job->ntasks_per_tres : 0;
}

bool gpu_desc_given(const job_desc_msg_t *job, const struct settings *settings)
{
    return (job_desc_spank_variable(job, JOB_ENV_SUBMIT_GPUS) != NULL || ntasks_per_gpu(job) > 0 ||
            gres_option_may_have(job->cpus_per_tres, "gpu") ||
            gres_option_may_have(job->mem_per_tres, "gpu") ||
            gres_option_may_have(job->tres_bind, "gpu")) &&
           gpu_stands_for_sycl(settings, slurm_conf.gres_plugins);
}

static int read_carried(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                        const struct settings *settings, sycldev_error *error)
{
    const char *words = job_desc_spank_variable(job, JOB_ENV_SUBMIT_GPUS);
    char list[GRES_TEXT_MAX];

    if (words == NULL)
        return 0;
    counts->spelled_gpu = true; /* whatever they say, no earlier plugin has seen them */
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        if (!span_copy(list, sizeof(list), gpu_words_find(words, scope_names[scope])))
            return error_set(error, "the count of GPUs is too long");
        if (counts_extract(counts, request, scope, list, settings, slurm_conf.gres_plugins, error) <
            0)
            return -1;
    }
    return 0;
}

static struct job_size exact_size(const job_desc_msg_t *job, const struct counts *counts)
{
    struct job_size size = {
        .tasks = job->num_tasks < NO_VAL ? job->num_tasks : 0,
        .tasks_per_node = job->ntasks_per_node < NO_VAL16 ? job->ntasks_per_node : 0,
    };

    if (size.tasks == 1 || job->max_nodes == 1 || gres_parts_units(&counts->in[COUNT_PER_JOB]) == 1)
        size.nodes = 1;
    else if (job->min_nodes == job->max_nodes && job->min_nodes < NO_VAL)
        size.nodes = job->min_nodes;
    return size;
}

static int translate_ntasks(job_desc_msg_t *job, struct counts *counts, sycldev_error *error)
{
    struct job_size size = exact_size(job, counts);

    if (size.nodes == 0 && counts->in[COUNT_PER_NODE].count > 0 && job->min_nodes < NO_VAL)
        size.nodes = job->min_nodes;
    size.tasks_per_node = 0;
    if (gpu_apply_ntasks(counts, &size, ntasks_per_gpu(job), error) < 0)
        return -1;
    if (size.tasks >= NO_VAL)
        return error_set(error, "--ntasks-per-gpu gives too many tasks");
    job->ntasks_per_tres = NO_VAL16;
    job->num_tasks = (uint32_t)size.tasks;
    job->bitflags |= JOB_NTASKS_SET;
    if (size.tasks_per_node > 0) {
        job->ntasks_per_node = (uint16_t)size.tasks_per_node;
        job->min_nodes = job->max_nodes = (uint32_t)size.nodes;
    }
    return 0;
}

/* The number in "gres/gpu:NUMBER", or 0. */
static uint64_t number_per_gpu(const char *list, uint64_t limit)
{
    const char *name = strstr(list, "gpu");
    uint64_t number = 0;

    return name != NULL && strchr(list, ',') == NULL && (name[3] == ':' || name[3] == '=') &&
                   span_number(span_of(name + 4), limit, &number)
               ? number
               : 0;
}

/* Slurm's gres_job_state_validate refuses cpus_per_tres (24.11) and mem_per_tres without gpu. */
static int translate_cpus(job_desc_msg_t *job, const struct counts *counts, sycldev_error *error)
{
    const uint64_t per_gpu = number_per_gpu(job->cpus_per_tres, UINT16_MAX);
    const struct job_size size = exact_size(job, counts);
    uint64_t cpus = 0;

    if (per_gpu == 0 || (job->cpus_per_task > 1 && job->cpus_per_task != NO_VAL16))
        return error_set(error, "this job cannot have CPUs for each GPU at this site: give them "
                                "for each task");
    SLURM_FREE(job->cpus_per_tres);
    if (gpu_cpus_go_to_tasks(counts, size)) {
        if (gpu_cpus_per_task(counts, size, per_gpu, &cpus, error) < 0)
            return -1;
        job->cpus_per_task = (uint16_t)cpus;
        job->bitflags |= JOB_CPUS_SET;
    } else if (gpu_cpus_per_node(counts, size, per_gpu, &cpus, error) < 0) {
        return -1;
    }
    if (job->pn_min_cpus == NO_VAL16 || job->pn_min_cpus < cpus)
        job->pn_min_cpus = (uint16_t)cpus;
    return 0;
}

static int translate_memory(job_desc_msg_t *job, const struct counts *counts, sycldev_error *error)
{
    const uint64_t mem = number_per_gpu(job->mem_per_tres, INT64_MAX);

    if (mem == 0 || job->shared == JOB_SHARED_NONE || job->pn_min_memory != NO_VAL64)
        return error_set(error, "this job cannot have memory for each GPU at this site: give it "
                                "for each node or CPU");
    if (gpu_mem_per_node(counts, exact_size(job, counts), mem, &job->pn_min_memory, error) < 0)
        return -1;
    SLURM_FREE(job->mem_per_tres);
    return 0;
}

static int translate_binding(job_desc_msg_t *job, const struct counts *counts, uint64_t ntasks,
                             struct job_request *request, const struct settings *settings,
                             sycldev_error *error)
{
    const char *gpu_bind = strstr(text_or_empty(job->tres_bind), "gpu:");

    if (SLURM_BINDS_ANY_GRES && gpu_bind != NULL) {
        gpu_bind_with_mask(request, settings->bind);
        return job_desc_set(&job->tres_bind, gpu_list_rename(job->tres_bind), error);
    }
    if (job_desc_spank_variable(job, JOB_ENV_SUBMIT_GPUS) != NULL)
        return 0; /* the cli_filter has done it */
    return gpu_bind_in_request(request, gpu_bind != NULL ? gpu_bind + strlen("gpu:") : NULL,
                               counts->spelled_gpu && ntasks == 0 && !SLURM_BINDS_ANY_GRES
                                   ? gres_parts_units(&counts->in[COUNT_PER_TASK])
                                   : 0,
                               ntasks, settings->bind, settings, error);
}

int gpu_desc_translate(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                       const struct settings *settings, sycldev_error *error)
{
    const uint64_t ntasks = ntasks_per_gpu(job);

    if (!counts->spelled_gpu && !gpu_desc_given(job, settings))
        return 0;
    if (read_carried(job, counts, request, settings, error) < 0 ||
        (ntasks > 0 && translate_ntasks(job, counts, error) < 0) ||
        (gres_option_may_have(job->cpus_per_tres, "gpu") &&
         translate_cpus(job, counts, error) < 0) ||
        (gres_option_may_have(job->mem_per_tres, "gpu") &&
         translate_memory(job, counts, error) < 0))
        return -1;
    counts_copy_to_request(counts, request);
    return translate_binding(job, counts, ntasks, request, settings, error);
}
