/* SPDX-License-Identifier: BSD-3-Clause */
#include "gpu_desc.h"

#include <inttypes.h>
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
    char list[GRES_TEXT_MAX], *cpus_per_tres = NULL;
    uint64_t cpus = 0;

    if (words == NULL)
        return 0;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        if (!span_copy(list, sizeof(list), gpu_words_find(words, scope_names[scope])))
            return error_set(error, "the count of GPUs is too long");
        if (counts_extract(counts, request, scope, list, settings, slurm_conf.gres_plugins, error) <
            0)
            return -1;
    }
    if (!span_number(gpu_words_find(words, "cpus"), NO_VAL16 - 1, &cpus))
        return error_set(error, "--cpus-per-gpu may be at most %d", NO_VAL16 - 1);
    if (cpus == 0)
        return 0;
    if (!counts_have_units(counts))
        return error_set(error, "--cpus-per-gpu needs a count of GPUs");
    if (asprintf(&cpus_per_tres, "%ssycl:%" PRIu64, SLURM_GRES_PREFIX, cpus) < 0)
        cpus_per_tres = NULL;
    return job_desc_set(&job->cpus_per_tres, cpus_per_tres, error);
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

/* Slurm's gres_job_state_validate refuses mem_per_tres without GRES gpu. */
static int translate_memory(job_desc_msg_t *job, const struct counts *counts, sycldev_error *error)
{
    const char *number = job->mem_per_tres + strlen(job->mem_per_tres);
    uint64_t mem = 0;

    while (number > job->mem_per_tres && ascii_is_digit(number[-1]))
        number--;
    if (strchr(job->mem_per_tres, ',') != NULL || job->shared == JOB_SHARED_NONE ||
        job->pn_min_memory != NO_VAL64 || !span_number(span_of(number), INT64_MAX, &mem))
        return error_set(error, "this job cannot have memory for each GPU at this site: give it "
                                "for each node or CPU");
    if (gpu_mem_per_node(counts, exact_size(job, counts), mem, &job->pn_min_memory, error) < 0)
        return -1;
    SLURM_FREE(job->mem_per_tres);
    return 0;
}

static int rename_gpu(char **field, sycldev_error *error)
{
    return gres_option_may_have(*field, "gpu") ? job_desc_set(field, gpu_list_rename(*field), error)
                                               : 0;
}

static int translate_binding(job_desc_msg_t *job, const struct counts *counts, uint64_t ntasks,
                             struct job_request *request, const struct settings *settings,
                             sycldev_error *error)
{
    const char *gpu_bind = strstr(text_or_empty(job->tres_bind), "gpu:");

    if (SLURM_BINDS_ANY_GRES && (job->tres_bind != NULL || ntasks == 0))
        return rename_gpu(&job->tres_bind, error);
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
        rename_gpu(&job->cpus_per_tres, error) < 0 ||
        (ntasks > 0 && translate_ntasks(job, counts, error) < 0) ||
        (gres_option_may_have(job->mem_per_tres, "gpu") &&
         translate_memory(job, counts, error) < 0))
        return -1;
    counts_copy_to_request(counts, request);
    return translate_binding(job, counts, ntasks, request, settings, error);
}
