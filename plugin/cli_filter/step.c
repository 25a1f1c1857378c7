/* SPDX-License-Identifier: BSD-3-Clause */
#include "step.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/hosts.h"
#include "match/step_gres.h"
#include "node/gres_mode.h"
#include "slurm/compat.h"

/* The job that a step belongs to. */
struct parent {
    uint32_t id;
    unsigned offset;
    struct job_request request;
    job_info_msg_t *answer;
    const slurm_job_info_t *job; /* NULL until loaded, and if there is none, which srun reports */
};

static int load_parent(struct parent *parent, sycldev_error *error)
{
    if (parent->answer != NULL)
        return 0;
    if (slurm_load_job(&parent->answer, parent->id, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS) {
        if (errno == ESLURM_INVALID_JOB_ID)
            return 0;
        return error_set(error, "cannot look up job %u: %s", parent->id, slurm_strerror(errno));
    }
    for (uint32_t index = 0; index < parent->answer->record_count; index++) {
        const slurm_job_info_t *job = &parent->answer->job_array[index];

        if (job->het_job_id == parent->id ? job->het_job_offset == parent->offset
                                          : job->job_id == parent->id)
            parent->job = job;
    }
    return 0;
}

static int read_admin_comment(struct parent *parent, sycldev_error *error)
{
    struct job_request recorded;

    if (load_parent(parent, error) != 0 ||
        admin_comment_read(&recorded, parent->job != NULL ? parent->job->admin_comment : NULL,
                           error) < 0)
        return -1;
    parent->request.count = recorded.count;
    parent->request.per = recorded.per;
    TEXT_COPY(parent->request.terms, recorded.terms);
    return 0;
}

static int read_job_request(struct parent *parent, sycldev_error *error)
{
    uint64_t own_id = 0;
    /* A job id alone may have been set by hand, far from the job. */
    const bool inside = span_number(span_of(getenv("SLURM_JOB_ID")), UINT32_MAX, &own_id) &&
                        own_id == parent->id &&
                        (getenv(JOB_ENV_REQUEST) != NULL || getenv("SLURM_JOB_NODELIST") != NULL);

    if (inside && job_env_read_job(&parent->request, environ, error) != 0)
        return -1;
    if (inside && getenv("SLURM_HET_SIZE") == NULL)
        return 0;
    if (read_admin_comment(parent, error) != 0)
        return -1;
    return inside ? 0 : job_env_give_job(&parent->request, error);
}

static bool has_type(const struct gres_parts *gres, const char *type)
{
    for (size_t part = 0; part < gres->count; part++)
        if (strcmp(gres->part[part].type, type) == 0)
            return true;
    return false;
}

/* Before 24.11 a step may name only the types that its job named, unless the job is exclusive. */
static bool takes_typed_steps(const slurm_job_info_t *job, const char *name)
{
    const char *const lists[] = {job->tres_per_node, job->tres_per_job, job->tres_per_task,
                                 job->tres_per_socket};
    bool takes = SLURM_TYPES_STEPS_OF_UNTYPED_JOBS || job->shared == JOB_SHARED_NONE;

    for (size_t list = 0; list < COUNT_OF(lists) && !takes; list++) {
        struct gres_parts gres;

        takes = gres_parts_read(&gres, lists[list], name) && gres.count > 0 && !has_type(&gres, "");
    }
    return takes;
}

static int add_nodes(struct step_gres *step_gres, char *job_nodes, const char *step_nodes,
                     sycldev_error *error)
{
    node_info_msg_t *answer = NULL;
    int status = strpbrk(job_nodes, ",[") == NULL
                     ? slurm_load_node_single(&answer, job_nodes, SHOW_ALL)
                     : slurm_load_node(0, &answer, SHOW_ALL);

    if (status != SLURM_SUCCESS && errno == ESLURM_ACCESS_DENIED)
        return 0; /* PrivateData=nodes */
    if (status != SLURM_SUCCESS)
        return error_set(error, "cannot look up the job's nodes: %s", slurm_strerror(errno));
    /* --nodelist may also name a file. */
    if (step_nodes == NULL || strchr(step_nodes, '/') != NULL)
        step_nodes = job_nodes;
    for (uint32_t index = 0; index < answer->record_count && status == 0; index++) {
        const node_info_t *node = &answer->node_array[index];
        struct configured_devices configured;

        if (node->name == NULL || !hosts_contain(span_of(job_nodes), node->name) ||
            !hosts_contain(span_of(step_nodes), node->name))
            continue;
        status = configured_devices_decode(&configured, node->features, error);
        if (status == 0) {
            step_gres_add_node(step_gres, &configured);
            configured_devices_fini(&configured);
        }
    }
    slurm_free_node_info_msg(answer);
    return status;
}

static int choose_types(struct client *client, const struct parent *parent,
                        const struct job_request *request, struct step_gres *step_gres,
                        sycldev_error *error)
{
    char *step_nodes = slurm_option_get(client->options, "nodelist");
    const int status = add_nodes(step_gres, parent->job->nodes, step_nodes, error);
    const bool splittable = request->per == COUNT_PER_NODE && counts_given(&client->counts) == 1;
    struct gres_parts gres = {0};

    SLURM_FREE(step_nodes);
    if (status != 0)
        return -1;
    /* With no GRES the step takes all of the job's units, and its node hides those that fail. */
    if (step_gres->nodes == 0) {
        if (step_gres->held.count == 1)
            return 0;
    } else if (step_gres_choose(step_gres, request->count, splittable, &gres, error) != 0) {
        return -1;
    } else if (gres.count == 0 && client->values[OPTION_GRES] != NULL) {
        gres = (struct gres_parts){.count = 1}; /* a CPU device, so none of them */
    } else if (!has_type(&gres, "") &&
               !takes_typed_steps(parent->job, gres_mode(client->settings)->gres_name)) {
        gres.count = 0;
    }
    counts_assign(&client->counts, request->per, &gres);
    client->steered = true;
    return 0;
}

static int steer(struct client *client, struct parent *parent, struct job_request *request,
                 sycldev_error *error)
{
    const struct settings *settings = client->settings;
    const char *name = gres_mode(settings)->gres_name;
    struct step_gres step_gres = {.unit_is_tile = settings->unit_is_tile};

    if (load_parent(parent, error) != 0)
        return -1;
    if (parent->job == NULL || parent->job->nodes == NULL ||
        !gres_parts_read(&step_gres.held, parent->job->gres_total, name))
        return 0;
    unsigned held = 0;

    for (size_t part = 0; part < step_gres.held.count; part++)
        held += step_gres.held.part[part].count;
    if (held > 0 && request->count > held)
        return error_set(error, "the step asks for %u, but this job holds only %u", request->count,
                         held);
    /* Only an exclusive job can hold units that fail its request, as under select/linear. */
    if (strcmp(request->terms, parent->request.terms) == 0 && step_gres.held.count > 0 &&
        (parent->job->shared != JOB_SHARED_NONE || step_gres.held.count == 1))
        return 0;

    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, error);
    if (terms == NULL)
        return -1;
    client_find_hierarchy(client, request);
    step_gres.request = terms;
    step_gres.granularity = job_request_granularity(request, terms, settings);
    const int status = choose_types(client, parent, request, &step_gres, error);
    sycldev_request_free(terms);
    return status;
}

/* These get all that the job has on their nodes, whatever their options say. */
static bool takes_whole_job(const struct client *client)
{
    return slurm_option_isset(client->options, "interactive") ||
           slurm_option_isset(client->options, "external-launcher");
}

/* Turns the step's own request into the one that its tasks are held to. */
static int combine(struct client *client, struct parent *parent, struct job_request *request,
                   sycldev_error *error)
{
    struct job_request joined = parent->request;

    /* --gres=none overrides every count, also those that the job hands down in variables. */
    if (client_refuses_gres(client))
        for (enum count_option option = OPTION_GRES + 1; option < OPTION_COUNT; option++)
            SLURM_FREE(client->values[option]);
    if (client_read_settings(client, error) != 0 || client_take_counts(client, request, error) != 0)
        return -1;
    if (!request->has_bind) {
        request->has_bind = joined.has_bind;
        request->bind = joined.bind;
    }

    const bool scheduled = gres_mode(client->settings)->is_scheduled;
    const bool own_gres = !takes_whole_job(client) && !client->counts.is_implied_by_slurm &&
                          (counts_given(&client->counts) > 0 || client->names_other_gres);
    if (own_gres)
        counts_lead(&client->counts, request);
    if (scheduled && own_gres && request->count == 0)
        return 0; /* no devices, so not the job's request either */

    if (job_request_narrow(&joined, request->terms, error) != 0)
        return -1;
    TEXT_COPY(request->terms, joined.terms);
    if (request->count == 0 && strcmp(joined.terms, parent->request.terms) == 0) {
        request->count = joined.count;
        request->per = joined.per;
    }
    if (!scheduled || !own_gres || !job_request_has_terms(request))
        return 0;
    if (counts_type(&client->counts) == NULL)
        return steer(client, parent, request, error);
    /* A job hands down some counts with a type and others without. */
    client->steered = counts_spread_type(&client->counts);
    return 0;
}

int filter_step(struct client *client, uint32_t job_id, unsigned offset, sycldev_error *error)
{
    struct parent parent = {.id = job_id, .offset = offset};
    struct job_request request = {0};
    int status = read_job_request(&parent, error);

    if (status == 0)
        status = job_env_take_options(&request, error);
    if (status == 0 && (!job_request_is_empty(&parent.request) || !job_request_is_empty(&request) ||
                        client_mentions(client, "sycl")))
        status = combine(client, &parent, &request, error);
    if (status == 0 && (client->counts.spelled_sycl || client->steered))
        status = client_put_counts(client, error);
    if (parent.answer != NULL)
        slurm_free_job_info_msg(parent.answer);
    return status == 0 ? client_give_step(client, &request, error) : -1;
}
