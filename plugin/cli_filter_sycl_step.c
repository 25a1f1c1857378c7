/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli_filter_sycl_step.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/hosts.h"
#include "cluster/record.h"
#include "cluster/tres.h"
#include "placement/steer.h"
#include "slurm_compat.h"

/* The job that a step belongs to. */
struct parent {
    uint32_t id;
    unsigned offset;
    struct order order;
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

static int read_recorded_order(struct parent *parent, sycldev_error *error)
{
    struct record record;

    if (load_parent(parent, error) != 0)
        return -1;
    const int found =
        parent->job != NULL ? record_read(&record, parent->job->admin_comment, error) : 0;
    parent->order.count = 0;
    parent->order.request[0] = '\0';
    if (found > 0) {
        parent->order.count = record.count;
        parent->order.per = record.scope;
        TEXT_COPY(parent->order.request, record.request);
        record_clear(&record);
    }
    return found < 0 ? -1 : 0;
}

static int read_order(struct parent *parent, sycldev_error *error)
{
    const char *text = getenv(HANDOFF_JOB);
    uint64_t own_id = 0;
    /* A job id alone may have been set by hand, far from the job. */
    const bool inside = span_number(span_of(getenv("SLURM_JOB_ID")), UINT32_MAX, &own_id) &&
                        own_id == parent->id &&
                        (text != NULL || getenv("SLURM_JOB_NODELIST") != NULL);

    if (inside && text != NULL && order_parse(&parent->order, text, error) != 0) {
        error_prefix(error, HANDOFF_JOB);
        return -1;
    }
    if (inside && getenv("SLURM_HET_SIZE") == NULL)
        return 0;
    if (read_recorded_order(parent, error) != 0)
        return -1;
    return inside ? 0 : handoff_give_job(&parent->order, error);
}

static bool has_type(const struct gres_parts *gres, const char *type)
{
    for (size_t part = 0; part < gres->count; part++)
        if (strcmp(gres->part[part].type, type) == 0)
            return true;
    return false;
}

static bool read_planned(struct gres_parts *planned, const struct parent *parent, const char *name)
{
    const char *const lists[SCOPE_COUNT] = {
        [COUNT_PER_NODE] = parent->job->tres_per_node,
        [COUNT_PER_JOB] = parent->job->tres_per_job,
        [COUNT_PER_TASK] = parent->job->tres_per_task,
        [COUNT_PER_SOCKET] = parent->job->tres_per_socket,
    };

    return tres_read(planned, lists[parent->order.per], name);
}

/* Whether the job holds only what its plan asked for, all of which meets its request. */
static bool holds_only_its_plan(const struct parent *parent, const struct gres_parts *held,
                                const char *name)
{
    struct gres_parts planned;

    if (held->count == 0 || !read_planned(&planned, parent, name))
        return false;
    for (size_t part = 0; part < held->count; part++)
        if (!has_type(&planned, "") && !has_type(&planned, held->part[part].type))
            return false;
    return true;
}

/* Before 24.11 a step may name only the types that its job named, unless the job is exclusive. */
static bool takes_typed_steps(const struct parent *parent, const char *name)
{
    struct gres_parts planned;

    return SLURM_AT_LEAST(24, 11) || parent->job->shared == JOB_SHARED_NONE ||
           (read_planned(&planned, parent, name) && planned.count > 0 && !has_type(&planned, ""));
}

static int add_nodes(struct steering *steering, char *job_nodes, const char *step_nodes,
                     sycldev_error *error)
{
    node_info_msg_t *answer = NULL;
    int status = strpbrk(job_nodes, ",[") == NULL
                     ? slurm_load_node_single(&answer, job_nodes, SHOW_ALL)
                     : slurm_load_node(0, &answer, SHOW_ALL);

    if (status != SLURM_SUCCESS)
        return error_set(error, "cannot look up the job's nodes: %s", slurm_strerror(errno));
    /* --nodelist may also name a file. */
    if (step_nodes == NULL || strchr(step_nodes, '/') != NULL)
        step_nodes = job_nodes;
    for (uint32_t index = 0; index < answer->record_count && status == 0; index++) {
        const node_info_t *node = &answer->node_array[index];
        struct shape shape;

        if (node->name == NULL || !hosts_contain(span_of(job_nodes), node->name) ||
            !hosts_contain(span_of(step_nodes), node->name))
            continue;
        status = shape_decode(&shape, node->features, error);
        if (status == 0) {
            steer_add_node(steering, &shape);
            shape_clear(&shape);
        }
    }
    slurm_free_node_info_msg(answer);
    return status;
}

static int choose_types(struct client *client, const struct parent *parent,
                        const struct order *order, struct steering *steering, sycldev_error *error)
{
    char *step_nodes = slurm_option_get(client->options, "nodelist");
    const int status = add_nodes(steering, parent->job->nodes, step_nodes, error);
    const bool splittable = order->per == COUNT_PER_NODE && counts_given(&client->counts) == 1;
    struct gres_parts gres;

    SLURM_FREE(step_nodes);
    if (status != 0 || steering->nodes == 0)
        return status;
    if (steer_choose(steering, order->count, splittable, &gres, error) != 0)
        return -1;
    if (gres.count == 0 && client->values[OPTION_GRES] != NULL) {
        /* Without any GRES it would inherit the job's units. */
        gres = (struct gres_parts){.count = 1};
    } else if (!has_type(&gres, "") &&
               !takes_typed_steps(parent, site_gres_name(client->settings))) {
        /* Take all of the job's units, and let the node hide some. */
        gres.count = 0;
    }
    counts_assign(&client->counts, order->per, &gres);
    client->steered = true;
    return 0;
}

static int steer(struct client *client, struct parent *parent, struct order *order,
                 sycldev_error *error)
{
    const struct settings *settings = client->settings;
    const char *name = site_gres_name(settings);
    struct steering steering = {.unit_is_tile = settings->unit_is_tile};

    if (load_parent(parent, error) != 0)
        return -1;
    if (parent->job == NULL || parent->job->nodes == NULL ||
        !tres_read(&steering.held, parent->job->gres_total, name))
        return 0;
    if (strcmp(order->request, parent->order.request) == 0 &&
        holds_only_its_plan(parent, &steering.held, name))
        return 0;

    struct sycldev_request *request = request_parse(order->request, REQUEST_FOR_JOB, error);
    if (request == NULL)
        return -1;
    client_find_hierarchy(client, order);
    steering.request = request;
    steering.outlook = order_outlook(order, settings);
    const int status = choose_types(client, parent, order, &steering, error);
    sycldev_request_free(request);
    return status;
}

/* These get all that the job has on their nodes, whatever their options say. */
static bool takes_whole_job(const struct client *client)
{
    return slurm_option_isset(client->options, "interactive") ||
           slurm_option_isset(client->options, "external-launcher");
}

/* Turns the step's own order into the one that its tasks are held to. */
static int combine(struct client *client, struct parent *parent, struct order *order,
                   sycldev_error *error)
{
    struct order joined = parent->order;

    /* --gres=none overrides every count, also those that the job hands down in variables. */
    if (client_refuses_gres(client))
        for (enum count_option option = OPTION_GRES + 1; option < OPTION_COUNT; option++)
            SLURM_FREE(client->values[option]);
    if (client_read_settings(client, error) != 0 || client_take_counts(client, order, error) != 0)
        return -1;
    if (!order->has_bind) {
        order->has_bind = joined.has_bind;
        order->bind = joined.bind;
    }

    const bool scheduled = client->settings->gres != GRES_NONE;
    const bool own_gres =
        !takes_whole_job(client) && (counts_given(&client->counts) > 0 || client->names_other_gres);
    if (own_gres)
        counts_lead(&client->counts, order);
    if (scheduled && own_gres && order->count == 0)
        return 0; /* no devices, so not the job's request either */

    if (order_narrow(&joined, order->request, error) != 0)
        return -1;
    TEXT_COPY(order->request, joined.request);
    if (order->count == 0 && strcmp(joined.request, parent->order.request) == 0) {
        order->count = joined.count;
        order->per = joined.per;
    }
    if (!scheduled || !own_gres || order->request[0] == '\0')
        return 0;
    if (counts_type(&client->counts) == NULL)
        return steer(client, parent, order, error);
    /* A job hands down some counts as planned and others as the user typed them. */
    client->steered = counts_spread_type(&client->counts);
    return 0;
}

int filter_step(struct client *client, uint32_t job_id, unsigned offset, sycldev_error *error)
{
    struct parent parent = {.id = job_id, .offset = offset};
    struct order order = {0};
    int status = read_order(&parent, error);

    if (status == 0)
        status = handoff_take_options(&order, error);
    if (status == 0 && (!order_is_empty(&parent.order) || !order_is_empty(&order) ||
                        client_mentions(client, "sycl")))
        status = combine(client, &parent, &order, error);
    if (status == 0 && (client->counts.spelled_sycl || client->steered))
        status = client_put_counts(client, error);
    if (parent.answer != NULL)
        slurm_free_job_info_msg(parent.answer);
    return status == 0 ? client_give_step(client, &order, error) : -1;
}
