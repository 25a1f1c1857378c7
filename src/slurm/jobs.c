/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/jobs.h"

#include <inttypes.h>
#include <string.h>

#include "job/job_request.h"

const char *job_info_tres(const job_info_t *job, enum count_scope scope)
{
    const char *const lists[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = job->tres_per_node,
        [COUNT_PER_JOB] = job->tres_per_job,
        [COUNT_PER_TASK] = job->tres_per_task,
        [COUNT_PER_SOCKET] = job->tres_per_socket,
    };

    return lists[scope];
}

bool job_info_names_gres(const job_info_t *job, const char *gres_name)
{
    struct gres_parts gres;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (!gres_parts_read(&gres, job_info_tres(job, scope), gres_name) || gres.count > 0)
            return true;
    return false;
}

static void write_label(char label[WORD_MAX], const job_info_t *job)
{
    if (job->array_task_str != NULL)
        text_append(label, WORD_MAX, "%" PRIu32 "_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        text_append(label, WORD_MAX, "%" PRIu32 "_%" PRIu32, job->array_job_id, job->array_task_id);
    else if (job->het_job_id != 0)
        text_append(label, WORD_MAX, "%" PRIu32 "+%" PRIu32, job->het_job_id, job->het_job_offset);
    else
        text_append(label, WORD_MAX, "%" PRIu32, job->job_id);
}

job_info_msg_t *jobs_load_one(uint32_t number, sycldev_error *error)
{
    job_info_msg_t *msg = NULL;

    /* Only SHOW_DETAIL brings the GRES indices. */
    if (slurm_load_job(&msg, number, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS || msg == NULL)
        rpc_failed("read the job", error);
    return msg;
}

job_info_msg_t *jobs_load(sycldev_error *error)
{
    job_info_msg_t *msg = NULL;

    if (slurm_load_jobs(0, &msg, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL) != SLURM_SUCCESS ||
        msg == NULL)
        rpc_failed("read the jobs", error);
    return msg;
}

struct job job_describe(job_info_msg_t *msg, size_t index)
{
    const job_info_t *info = &msg->job_array[index];
    const uint32_t state = info->job_state & JOB_STATE_BASE;
    struct job job = {
        .info = info,
        .state = slurm_job_state_string(info->job_state),
        .reason = info->state_desc != NULL ? info->state_desc
                                           : slurm_job_state_reason_string(info->state_reason),
        .pending = state == JOB_PENDING,
        .allocated = state == JOB_RUNNING || state == JOB_SUSPENDED,
        .msg = msg,
    };

    write_label(job.label, info);
    return job;
}

static bool asks_for_devices(const struct job *job, const char *gres_name)
{
    return job_info_names_gres(job->info, gres_name) ||
           admin_comment_find(job->info->admin_comment).length > 0;
}

/* How well a record of the controller's reply fits the name that the user gave. */
enum fit {
    FIT_NONE,
    FIT_RELATED, /* it is of the same array or heterogeneous job */
    FIT_PENDING,
    FIT_HAS_DEVICES,
    FIT_BEST,
};

static enum fit fit_of(const struct job *job, const char *name, const char *gres_name)
{
    const char separator = name[strcspn(name, "_+")];

    if (separator == '\0' && asks_for_devices(job, gres_name))
        return job->pending ? FIT_BEST : FIT_HAS_DEVICES;
    if (separator == '\0')
        return job->pending ? FIT_PENDING : FIT_RELATED;
    if (strcmp(job->label, name) == 0)
        return FIT_BEST;
    /* The tasks of an array that have not started share one record. */
    return separator == '_' && job->info->array_task_str != NULL ? FIT_RELATED : FIT_NONE;
}

uint32_t job_number(const char *name)
{
    const struct span whole = span_of(name), first = span_cut(whole, strcspn(name, "_+"));
    uint64_t id = 0, part = 0;

    if (first.length < whole.length &&
        !span_number(span_skip(whole, first.length + 1), UINT32_MAX, &part))
        return 0;
    return span_number(first, INT32_MAX, &id) ? (uint32_t)id : 0;
}

int job_read(struct job *job, const char *name, const char *gres_name, sycldev_error *error)
{
    enum fit best = FIT_NONE;

    *job = (struct job){.msg = jobs_load_one(job_number(name), error)};
    if (job->msg == NULL)
        return -1;
    for (size_t index = 0; index < job->msg->record_count; index++) {
        const struct job other = job_describe(job->msg, index);
        const enum fit fit = fit_of(&other, name, gres_name);

        if (fit > best) {
            *job = other;
            best = fit;
        }
    }
    return best != FIT_NONE ? 0 : error_set(error, "there is no job %s", name);
}

void job_fini(struct job *job)
{
    slurm_free_job_info_msg(job->msg);
    *job = (struct job){0};
}
