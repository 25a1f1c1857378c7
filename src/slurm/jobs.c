/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/answers.h"
#include "cluster/record.h"

static unsigned said(uint32_t number)
{
    return number < NO_VAL ? number : 0;
}

static unsigned said16(uint16_t number)
{
    return number < NO_VAL16 ? number : 0;
}

/* Whether the job waits for something other than hardware. */
static bool is_deferred(const job_info_t *job)
{
    switch (job->state_reason) {
    case WAIT_NO_REASON:
    case WAIT_PRIORITY:
    case WAIT_RESOURCES:
    case WAIT_NODE_NOT_AVAIL:
    case WAIT_PART_NODE_LIMIT:
    case WAIT_PART_CONFIG:
    case FAIL_BAD_CONSTRAINTS:
        return false;
    default:
        return true;
    }
}

/* The pending tasks of an array, which Slurm prints as "4-9,12-20:2%3" and may cut short. */
static unsigned count_copies(const job_info_t *job)
{
    unsigned long copies = 0;

    for (char *at = job->array_task_str; at && ascii_is_digit(*at); at += *at == ',') {
        const unsigned long first = strtoul(at, &at, 10);
        const unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        const unsigned long stride = *at == ':' ? strtoul(at + 1, &at, 10) : 1;

        if (last >= first && stride)
            copies += (last - first) / stride + 1;
    }
    if (job->array_max_tasks && copies > job->array_max_tasks)
        return job->array_max_tasks;
    return (unsigned)copies;
}

static struct demand demand_of(const job_info_t *job)
{
    const unsigned node_cpus = said16(job->pn_min_cpus);

    return (struct demand){
        .partitions = job->partition,
        .reservation = job->resv_name,
        .node_list = job->req_nodes,
        .excluded = job->exc_nodes,
        .features = job->prefer ? NULL : job->features,
        .min_nodes = said(job->num_nodes),
        .max_nodes = said(job->max_nodes),
        .tasks = said(job->num_tasks),
        .total_cpus = said(job->num_cpus),
        .cpus = node_cpus,
        .memory = job->pn_min_memory & MEM_PER_CPU ? 0 : job->pn_min_memory,
        .copies = count_copies(job),
        .exclusive = job->shared == JOB_SHARED_NONE,
        .deferred = is_deferred(job),
    };
}

static void write_label(char label[WORD_MAX], const job_info_t *job)
{
    label[0] = '\0';
    if (job->array_task_str)
        text_append(label, WORD_MAX, "%" PRIu32 "_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        text_append(label, WORD_MAX, "%" PRIu32 "_%" PRIu32, job->array_job_id, job->array_task_id);
    else if (job->het_job_id)
        text_append(label, WORD_MAX, "%" PRIu32 "+%" PRIu32, job->het_job_id, job->het_job_offset);
    else
        text_append(label, WORD_MAX, "%" PRIu32, job->job_id);
}

static void describe(struct job *job, const job_info_t *info)
{
    *job = (struct job){
        .id = info->job_id,
        .priority = info->priority,
        .pending = (info->job_state & JOB_STATE_BASE) == JOB_PENDING,
        .state = slurm_job_state_string(info->job_state),
        .reason =
            info->state_desc ? info->state_desc : slurm_job_state_reason_string(info->state_reason),
        .comment = info->admin_comment,
        .nodes = info->nodes,
        .tres = {[COUNT_PER_NODE] = info->tres_per_node,
                 [COUNT_PER_JOB] = info->tres_per_job,
                 [COUNT_PER_TASK] = info->tres_per_task,
                 [COUNT_PER_SOCKET] = info->tres_per_socket},
        .demand = demand_of(info),
    };
    write_label(job->label, info);
}

#if SLURM_AT_LEAST(26, 5)
static slurm_step_id_t job_key(uint32_t id)
{
    slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

    step.job_id = id;
    return step;
}
#else
#define job_key(id) (id)
#endif

static int load(job_info_msg_t **answer, uint32_t id)
{
    return id ? slurm_load_job(answer, job_key(id), SHOW_ALL)
              : slurm_load_jobs(0, answer, SHOW_ALL | SHOW_LOCAL);
}

int job_list_read(struct job_list *list, uint32_t id, sycldev_error *error)
{
    job_info_msg_t *answer = NULL;

    *list = (struct job_list){0};
    if (load(&answer, id) != SLURM_SUCCESS || !answer)
        return rpc_failed(id ? "read the job" : "read the jobs", error);
    list->answer = answer;
    list->jobs = calloc(answer->record_count + 1, sizeof(*list->jobs));
    if (!list->jobs)
        return error_no_memory(error);
    for (uint32_t i = 0; i < answer->record_count; i++) {
        const job_info_t *info = &answer->job_array[i];

        if (id || ((info->job_state & JOB_STATE_BASE) <= JOB_SUSPENDED &&
                   record_find(info->admin_comment).length))
            describe(&list->jobs[list->count++], info);
    }
    return 0;
}

void job_list_clear(struct job_list *list)
{
    answer_free_jobs(list->answer);
    free(list->jobs);
    *list = (struct job_list){0};
}

int job_change_send(const struct job_change *change, sycldev_error *error)
{
    char none[] = "";
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    /* By number, unlike by text, an update reaches one record of an array or heterogeneous job. */
#if SLURM_AT_LEAST(25, 11)
    update.step_id.job_id = change->id;
#else
    update.job_id = change->id;
#endif
    update.admin_comment = change->comment;
    update.exc_nodes = change->excluded ? change->excluded : none;
    update.tres_per_node = change->tres[COUNT_PER_NODE];
    update.tres_per_job = change->tres[COUNT_PER_JOB];
    update.tres_per_task = change->tres[COUNT_PER_TASK];
    update.tres_per_socket = change->tres[COUNT_PER_SOCKET];
    if (slurm_update_job(&update) == SLURM_SUCCESS || errno == ESLURM_JOB_NOT_PENDING ||
        errno == ESLURM_JOB_FINISHED || errno == ESLURM_INVALID_JOB_ID)
        return 0;
    return error_set(error, "cannot re-aim job %" PRIu32 ": %s", change->id, slurm_strerror(errno));
}

int job_put_back(uint32_t id, sycldev_error *error)
{
    return slurm_requeue(job_key(id), 0) == SLURM_SUCCESS ? 0
                                                          : rpc_failed("requeue the job", error);
}

bool job_gres_can_change(void)
{
    return SLURM_AT_LEAST(24, 11);
}
