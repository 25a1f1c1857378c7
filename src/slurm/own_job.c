/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/own_job.h"

#include <string.h>

#include "slurm/cluster_state.h"
#include "slurm/jobs.h"

int own_job_load(struct own_job *job, sycldev_error *error)
{
    if (job->msg != NULL)
        return 0;
    if (slurm_load_job(&job->msg, job->id, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS) {
        if (errno == ESLURM_INVALID_JOB_ID)
            return 0;
        return error_set(error, "cannot look up job %u: %s", job->id, slurm_strerror(errno));
    }
    for (uint32_t index = 0; index < job->msg->record_count; index++) {
        const job_info_t *info = &job->msg->job_array[index];

        if (info->het_job_id == job->id ? info->het_job_offset == job->offset
                                        : info->job_id == job->id)
            job->info = info;
    }
    return 0;
}

void own_job_fini(struct own_job *job)
{
    slurm_free_job_info_msg(job->msg);
}

static bool names_only_types(const job_info_t *info, const char *gres_name)
{
    struct gres_parts gres;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (gres_parts_read(&gres, job_info_tres(info, scope), gres_name) && gres.count > 0 &&
            !gres_parts_have_type(&gres, ""))
            return true;
    return false;
}

bool own_job_describe(const struct own_job *job, const char *gres_name, struct held_gres *held)
{
    const job_info_t *info = job->info;

    if (info == NULL || info->nodes == NULL)
        return false;
    held->is_exclusive = info->shared == JOB_SHARED_NONE;
    /* Before 24.11 gres_step_state_validate wants a step's type among those that its job lists. */
    held->takes_typed_steps = SLURM_TYPES_STEPS_OF_UNTYPED_JOBS || held->is_exclusive ||
                              names_only_types(info, gres_name);
    return gres_parts_read(&held->held, info->gres_total, gres_name);
}

static int add_nodes(const node_info_msg_t *msg, struct hostlist *job_nodes,
                     struct hostlist *step_nodes, struct step_gres *step_gres, sycldev_error *error)
{
    for (uint32_t index = 0; index < msg->record_count; index++) {
        const node_info_t *node = &msg->node_array[index];
        struct configured_devices configured;

        if (node->name == NULL || !host_list_has(job_nodes, node->name) ||
            (step_nodes != NULL && !host_list_has(step_nodes, node->name)))
            continue;
        const char *report = node_info_facts(node).report;

        if (configured_devices_decode(&configured, report != NULL ? report : node->features,
                                      error) < 0)
            return -1;
        step_gres_add_node(step_gres, &configured);
        configured_devices_fini(&configured);
    }
    return 0;
}

int own_job_add_nodes(const struct own_job *job, struct hostlist *step_nodes,
                      struct step_gres *step_gres, sycldev_error *error)
{
    char *names = job->info->nodes;
    node_info_msg_t *msg = NULL;
    const int loaded = strpbrk(names, ",[") == NULL ? slurm_load_node_single(&msg, names, SHOW_ALL)
                                                    : slurm_load_node(0, &msg, SHOW_ALL);

    if (loaded != SLURM_SUCCESS) /* PrivateData=nodes is no fault */
        return errno == ESLURM_ACCESS_DENIED ? 0 : rpc_failed("look up the job's nodes", error);
    struct hostlist *job_nodes = host_list_new(names, error);
    const int status =
        job_nodes != NULL ? add_nodes(msg, job_nodes, step_nodes, step_gres, error) : -1;

    host_list_free(job_nodes);
    slurm_free_node_info_msg(msg);
    return status;
}
