/* SPDX-License-Identifier: BSD-3-Clause */
#include "job_desc.h"

#include <stdlib.h>

#include "binding/task_allocation.h"
#include "job/gres_option.h"
#include "job/job_env.h"
#include "node/gres_mode.h"

static char **gres_list(job_desc_msg_t *job, enum count_scope scope)
{
    char **const lists[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = &job->tres_per_node,
        [COUNT_PER_JOB] = &job->tres_per_job,
        [COUNT_PER_TASK] = &job->tres_per_task,
        [COUNT_PER_SOCKET] = &job->tres_per_socket,
    };

    return lists[scope];
}

bool job_desc_has_counts(job_desc_msg_t *job, const struct settings *settings)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        const char *list = *gres_list(job, scope);

        if (gres_option_may_have(list, "sycl") ||
            (gres_option_may_have(list, "gpu") &&
             gpu_stands_for_sycl(settings, slurm_conf.gres_plugins)) ||
            (settings->always_typed && gres_option_may_have(list, gres_mode(settings)->gres_name)))
            return true;
    }
    return false;
}

/* An array from the wire may hold NULL anywhere, so only its size ends it. */
static const char *find_variable(char *const *entries, uint32_t size, const char *name)
{
    if (entries == NULL)
        return NULL;
    for (uint32_t index = 0; index < size; index++) {
        const char *value = environment_find((char *const[]){entries[index], NULL}, name);

        if (value != NULL)
            return value;
    }
    return NULL;
}

static const char *job_variable(const void *context, const char *name)
{
    const job_desc_msg_t *job = context;

    return find_variable(job->environment, job->env_size, name);
}

const char *job_desc_spank_variable(const job_desc_msg_t *job, const char *name)
{
    return find_variable(job->spank_job_env, job->spank_job_env_size, name);
}

static bool has_environment(const job_desc_msg_t *job)
{
    return job->script != NULL || (job->environment != NULL && job->env_size > 0);
}

bool job_desc_was_filtered(const job_desc_msg_t *job)
{
    return job_desc_spank_variable(job, JOB_ENV_SUBMIT) != NULL;
}

int job_desc_read_request(const job_desc_msg_t *job, struct job_request *request,
                          sycldev_error *error)
{
    if (job_desc_was_filtered(job))
        return job_request_parse(request, span_of(job_desc_spank_variable(job, JOB_ENV_SUBMIT)),
                                 error);
    if (job_request_parse(request, span_of(job_desc_spank_variable(job, JOB_ENV_SUBMIT_PREFER)),
                          error) < 0)
        return -1;
    return job_request_apply_options(request, job_desc_spank_variable(job, JOB_ENV_SPANK_REQUEST),
                                     job_desc_spank_variable(job, JOB_ENV_SPANK_BIND), error);
}

int job_desc_read_counts(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                         const struct settings *settings, sycldev_error *error)
{
    char buffer[TEXT_MAX];

    *counts = (struct counts){0};
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char *list = *gres_list(job, scope);

        if (list != NULL && counts_extract(counts, request, scope, list, settings,
                                           slurm_conf.gres_plugins, error) < 0)
            return -1;
    }
    if (gres_mode(settings)->uses_gres_gpu && job->ntasks_per_tres > 0 &&
        job->ntasks_per_tres < NO_VAL16)
        counts->is_implied_by_slurm = true;
    counts_copy_to_request(counts, request);
    if (has_environment(job)) {
        const char *value =
            task_allocation_user_value_in(job_variable, job, WRITTEN_HIERARCHY, buffer);

        request->has_hierarchy = hierarchy_from_variable(span_of(value), &request->hierarchy);
    }
    return 0;
}

int job_desc_set(char **field, char *text, sycldev_error *error)
{
    if (text == NULL)
        return error_no_memory(error);
    slurm_xfree((void **)field);
    *field = text[0] != '\0' ? slurm_xstrdup(text) : NULL;
    free(text);
    return 0;
}

int job_desc_write_counts(job_desc_msg_t *job, const struct counts *counts,
                          const struct settings *settings, sycldev_error *error)
{
    if (!counts->changed)
        return 0;
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char **field = gres_list(job, scope);
        char *list = gres_parts_replace(*field, SLURM_GRES_PREFIX, gres_mode(settings)->gres_name,
                                        &counts->in[scope]);

        if (job_desc_set(field, list, error) < 0)
            return -1;
    }
    return 0;
}

void job_desc_write_environment(job_desc_msg_t *job, const struct job_request *request)
{
    const uint32_t size = job->environment != NULL ? job->env_size : 0;
    uint32_t kept = 0;

    if (!has_environment(job))
        return;
    for (uint32_t index = 0; index < size; index++) {
        char *entry = job->environment[index];

        job->environment[index] = NULL;
        if (entry != NULL && !job_env_owns(entry))
            job->environment[kept++] = entry;
        else
            SLURM_FREE(entry);
    }
    if (!job_request_is_empty(request)) {
        char entry[sizeof(JOB_ENV_REQUEST) + JOB_REQUEST_TEXT_MAX] = JOB_ENV_REQUEST "=";

        job_request_format(request, entry + sizeof(JOB_ENV_REQUEST));
        SLURM_RESIZE(job->environment, ((size_t)kept + 2) * sizeof(char *));
        job->environment[kept++] = slurm_xstrdup(entry);
        job->environment[kept] = NULL;
    }
    job->env_size = kept;
}
