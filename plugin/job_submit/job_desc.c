/* SPDX-License-Identifier: BSD-3-Clause */
#include "job_desc.h"

#include <stdlib.h>
#include <string.h>

#include "binding/task_allocation.h"
#include "job/job_env.h"
#include "node/gres_mode.h"
#include "slurm/tres.h"

char **job_list(job_desc_msg_t *job, enum count_scope scope)
{
    char **const lists[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = &job->tres_per_node,
        [COUNT_PER_JOB] = &job->tres_per_job,
        [COUNT_PER_TASK] = &job->tres_per_task,
        [COUNT_PER_SOCKET] = &job->tres_per_socket,
    };

    return lists[scope];
}

static bool job_mentions(job_desc_msg_t *job, const char *word)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (*job_list(job, scope) != NULL &&
            span_contains_nocase(span_of(*job_list(job, scope)), span_of(word)))
            return true;
    return false;
}

bool job_needs_reading(job_desc_msg_t *job, const struct settings *settings)
{
    return job_mentions(job, "sycl") ||
           (settings->always_typed && job_mentions(job, gres_mode(settings)->gres_name));
}

/* An array from the wire may hold NULL anywhere, so only its size ends it. */
static const char *find_variable(char *const *entries, uint32_t size, const char *name)
{
    const char *value = NULL;

    for (uint32_t index = 0; entries != NULL && index < size && value == NULL; index++)
        value = environment_find((char *const[]){entries[index], NULL}, name);
    return value;
}

static const char *job_variable(const void *description, const char *name)
{
    const job_desc_msg_t *job = description;

    return find_variable(job->environment, job->env_size, name);
}

static const char *spank_variable(const job_desc_msg_t *job, const char *name)
{
    return find_variable(job->spank_job_env, job->spank_job_env_size, name);
}

bool job_was_filtered(const job_desc_msg_t *job)
{
    return spank_variable(job, JOB_ENV_SUBMIT) != NULL;
}

int job_read_request(const job_desc_msg_t *job, struct job_request *request, sycldev_error *error)
{
    const char *text = spank_variable(job, JOB_ENV_SUBMIT);

    if (text != NULL)
        return job_request_parse(request, span_of(text), error);
    *request = (struct job_request){0};
    return job_request_apply_options(request, spank_variable(job, JOB_ENV_SPANK_REQUEST),
                                     spank_variable(job, JOB_ENV_SPANK_BIND), error);
}

static bool has_environment(const job_desc_msg_t *job)
{
    return job->script != NULL || (job->environment != NULL && job->env_size > 0);
}

int job_take_counts(job_desc_msg_t *job, struct counts *counts, struct job_request *request,
                    const struct settings *settings, sycldev_error *error)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char *list = *job_list(job, scope);

        if (list != NULL && counts_take(counts, request, scope, list, settings,
                                        slurm_conf.gres_plugins, error) != 0)
            return -1;
    }
    if (gres_mode(settings)->uses_gres_gpu && job->ntasks_per_tres > 0 &&
        job->ntasks_per_tres < NO_VAL16)
        counts->is_implied_by_slurm = true;
    counts_lead(counts, request);
    if (has_environment(job)) {
        char buffer[TEXT_MAX];
        const char *value =
            task_allocation_user_value_in(job_variable, job, WRITTEN_HIERARCHY, buffer);

        request->has_hierarchy = hierarchy_from_variable(span_of(value), &request->hierarchy);
    }
    return 0;
}

void job_put_text(char **field, const char *text)
{
    char *copy = text != NULL && text[0] != '\0' ? slurm_xstrdup(text) : NULL;

    slurm_xfree((void **)field);
    *field = copy;
}

int job_put_counts(job_desc_msg_t *job, const struct counts *counts,
                   const struct settings *settings, sycldev_error *error)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char **field = job_list(job, scope);

        if (*field == NULL && counts->in[scope].count == 0)
            continue;
        char *list = tres_replace(*field, gres_mode(settings)->gres_name, &counts->in[scope]);
        if (list == NULL)
            return error_no_memory(error);
        job_put_text(field, list);
        free(list);
    }
    return 0;
}

void job_put_request(job_desc_msg_t *job, const struct job_request *request)
{
    uint32_t kept = 0;

    if (!has_environment(job))
        return;
    for (uint32_t index = 0; job->environment != NULL && index < job->env_size; index++) {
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
