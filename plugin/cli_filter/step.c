/* SPDX-License-Identifier: BSD-3-Clause */
#include "step.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "match/step_counts.h"
#include "node/gres_mode.h"
#include "slurm/compat.h"
#include "slurm/jobs.h"

/* The job, or the component of one, that a step belongs to. */
struct own_job {
    uint32_t id;
    unsigned offset;
    struct job_request request;
    job_info_msg_t *msg;
    const job_info_t *info; /* NULL until loaded, and if there is no such job, which srun reports */
};

static int load_job(struct own_job *job, sycldev_error *error)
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

static int read_job_request(struct own_job *job, sycldev_error *error)
{
    struct job_request recorded;
    uint64_t own_id = 0;
    /* A job id alone may have been set by hand, far from the job. */
    const bool inside = span_number(span_of(getenv("SLURM_JOB_ID")), UINT32_MAX, &own_id) &&
                        own_id == job->id &&
                        (getenv(JOB_ENV_REQUEST) != NULL || getenv("SLURM_JOB_NODELIST") != NULL);

    if (inside && job_env_read_job(&job->request, environ, error) < 0)
        return -1;
    if (inside && getenv("SLURM_HET_SIZE") == NULL)
        return 0;
    if (load_job(job, error) < 0 ||
        admin_comment_read(&recorded, job->info != NULL ? job->info->admin_comment : NULL, error) <
            0)
        return -1;
    job->request.count = recorded.count;
    job->request.per = recorded.per;
    TEXT_COPY(job->request.terms, recorded.terms);
    return inside ? 0 : job_env_give_job(&job->request, error);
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

static int add_nodes(struct step_gres *step_gres, const struct cli_options *options,
                     char *job_nodes, sycldev_error *error)
{
    node_info_msg_t *msg = NULL;
    const int loaded = strpbrk(job_nodes, ",[") == NULL
                           ? slurm_load_node_single(&msg, job_nodes, SHOW_ALL)
                           : slurm_load_node(0, &msg, SHOW_ALL);

    if (loaded != SLURM_SUCCESS) /* PrivateData=nodes is no fault */
        return errno == ESLURM_ACCESS_DENIED ? 0 : rpc_failed("look up the job's nodes", error);
    void *of_job = slurm_hostlist_create(job_nodes);
    void *of_step = cli_options_hostlist(options, "nodelist");
    int status = 0;

    for (uint32_t index = 0; index < msg->record_count; index++) {
        const node_info_t *node = &msg->node_array[index];
        struct configured_devices configured;

        if (node->name == NULL || slurm_hostlist_find(of_job, node->name) < 0 ||
            (of_step != NULL && slurm_hostlist_find(of_step, node->name) < 0))
            continue;
        status = configured_devices_decode(&configured, node->features, error);
        if (status < 0)
            break;
        step_gres_add_node(step_gres, &configured);
        configured_devices_fini(&configured);
    }
    slurm_hostlist_destroy(of_job);
    slurm_hostlist_destroy(of_step);
    slurm_free_node_info_msg(msg);
    return status;
}

static int choose_types(struct cli_options *options, const struct own_job *own,
                        struct job_request *request, sycldev_error *error)
{
    const struct settings *settings = options->gres.settings;
    const char *gres_name = gres_mode(settings)->gres_name;
    const job_info_t *info = own->info;
    struct step_job job;

    if (info == NULL || info->nodes == NULL ||
        !gres_parts_read(&job.held, info->gres_total, gres_name))
        return 0;
    job.is_exclusive = info->shared == JOB_SHARED_NONE;
    job.takes_typed_steps =
        SLURM_TYPES_STEPS_OF_UNTYPED_JOBS || job.is_exclusive || names_only_types(info, gres_name);
    int status = step_counts_need_types(&job, &own->request, request, error);

    if (status <= 0)
        return status;
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, error);

    if (terms == NULL)
        return -1;
    cli_options_read_hierarchy(options, request);
    struct step_gres step_gres = {
        .request = terms,
        .granularity = job_request_granularity(request, terms, settings),
        .unit_is_tile = settings->unit_is_tile,
        .held = job.held,
    };

    status = add_nodes(&step_gres, options, info->nodes, error);
    if (status == 0)
        status = step_counts_set_types(&options->gres, request, &job, &step_gres, error);
    sycldev_request_free(terms);
    return status;
}

static int find_request(struct cli_options *options, struct own_job *job,
                        struct job_request *request, sycldev_error *error)
{
    if (read_job_request(job, error) < 0 || job_env_take_options(request, error) < 0)
        return -1;
    if (job_request_is_empty(&job->request) && job_request_is_empty(request) &&
        !count_options_mention_sycl(&options->gres))
        return 0;
    if (cli_options_read_counts(options, request, error) < 0)
        return -1;
    /* These get all that the job has on their nodes, whatever their options say. */
    const bool takes_whole_job = slurm_option_isset(options->slurm, "interactive") ||
                                 slurm_option_isset(options->slurm, "external-launcher");
    const int untyped =
        step_counts_inherit(&options->gres, request, &job->request, takes_whole_job, error);

    if (untyped < 0)
        return -1;
    if (untyped > 0 && (load_job(job, error) < 0 || choose_types(options, job, request, error) < 0))
        return -1;
    return cli_options_write_counts(options, error);
}

int filter_step(struct cli_options *options, uint32_t job_id, unsigned offset, sycldev_error *error)
{
    struct own_job job = {.id = job_id, .offset = offset};
    struct job_request request = {0};
    const int status = find_request(options, &job, &request, error);

    slurm_free_job_info_msg(job.msg);
    return status < 0 ? -1 : cli_options_give_step(options, &request, error);
}
