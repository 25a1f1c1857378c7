/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/unit_holders.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/host_list.h"
#include "slurm/jobs.h"

static bool holds_units(const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;

    return (state == JOB_RUNNING || state == JOB_SUSPENDED) && job->gres_detail_cnt > 0 &&
           job->nodes != NULL;
}

/* gres_detail_str has an entry for each of the job's nodes, in their order. */
static int add_job(struct unit_holders *holders, const job_info_t *job, sycldev_error *error)
{
    struct hostlist *nodes = host_list_new(job->nodes, error);
    char *name = NULL;

    if (nodes == NULL)
        return -1;
    for (size_t node = 0; node < job->gres_detail_cnt; node++)
        if ((name = slurm_hostlist_shift(nodes)) != NULL)
            holders->holders[holders->count++] =
                (struct unit_holder){name, job, job->gres_detail_str[node]};
    host_list_free(nodes);
    return 0;
}

static int compare_holders(const void *left, const void *right)
{
    const struct unit_holder *a = left, *b = right;
    const int order = strcmp(a->node, b->node);

    return order != 0 ? order : COMPARE(a->job, b->job);
}

int unit_holders_load(struct unit_holders *holders, sycldev_error *error)
{
    return unit_holders_init(holders, jobs_load(error), error);
}

int unit_holders_init(struct unit_holders *holders, job_info_msg_t *msg, sycldev_error *error)
{
    size_t most = 1;

    *holders = (struct unit_holders){.msg = msg};
    if (holders->msg == NULL)
        return -1;
    for (size_t index = 0; index < holders->msg->record_count; index++)
        most += holders->msg->job_array[index].gres_detail_cnt;
    holders->holders = calloc(most, sizeof(*holders->holders));
    if (holders->holders == NULL)
        return error_no_memory(error);
    for (size_t index = 0; index < holders->msg->record_count; index++) {
        const job_info_t *job = &holders->msg->job_array[index];

        if (holds_units(job) && add_job(holders, job, error) < 0)
            return -1;
    }
    qsort(holders->holders, holders->count, sizeof(*holders->holders), compare_holders);
    return 0;
}

void unit_holders_fini(struct unit_holders *holders)
{
    for (size_t index = 0; index < holders->count; index++)
        free(holders->holders[index].node);
    free(holders->holders);
    slurm_free_job_info_msg(holders->msg);
    *holders = (struct unit_holders){0};
}

const struct unit_holder *unit_holders_of(const struct unit_holders *holders, const char *node,
                                          size_t *count)
{
    size_t first = 0;

    for (size_t end = holders->count; first < end;) {
        const size_t middle = first + (end - first) / 2;

        if (strcmp(holders->holders[middle].node, node) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < holders->count &&
           strcmp(holders->holders[first + *count].node, node) == 0)
        (*count)++;
    return holders->holders + first;
}
