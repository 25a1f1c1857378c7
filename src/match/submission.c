/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/submission.h"

#include <stdlib.h>

#include "node/gres_mode.h"

bool submission_needs_gres(const struct job_request *request, const struct settings *settings,
                           const struct node_table *(*load_nodes)(void *context), void *context,
                           struct node_filter job_nodes)
{
    if (!gres_mode(settings)->is_scheduled)
        return false;
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, NULL);
    const enum host_device_use use =
        terms != NULL ? request_host_device_use(terms) : HOST_DEVICE_NEVER;
    const struct node_table *table = use == HOST_DEVICE_POSSIBLE ? load_nodes(context) : NULL;
    bool needs_gres = use != HOST_DEVICE_ONLY;

    if (table != NULL)
        needs_gres = !refusal_leaves_host_devices(
            table, terms, job_request_granularity(request, terms, settings), job_nodes);
    sycldev_request_free(terms);
    return needs_gres;
}

int submission_init(struct submission *submission, const struct job_request *request,
                    const struct counts *counts, struct submission_nodes nodes,
                    sycldev_error *error)
{
    const struct settings *settings = nodes.table->settings;
    const struct gres_parts *per_job = &counts->in[COUNT_PER_JOB];
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, error);

    *submission = (struct submission){.nodes = nodes, .terms = terms};
    if (terms == NULL)
        return -1;
    const struct device_granularity granularity = job_request_granularity(request, terms, settings);

    submission->matches = node_table_match(nodes.table, terms, granularity);
    submission->need = (struct device_need){
        .request = terms,
        .granularity = granularity,
        .matches = submission->matches,
        .type = counts->in[request->per].count == 1 ? counts_type(counts) : NULL,
        .host_device = !counts_ask_for_gres(counts),
        .only_host_device = !counts_ask_for_gres(counts) && gres_mode(settings)->is_scheduled,
        .per_node = job_request_least_units(request, 1),
        .total = per_job->count == 1 ? per_job->part[0].count : 0,
        .nodes = nodes.least,
    };
    return submission->matches != NULL ? 0 : error_no_memory(error);
}

void submission_fini(struct submission *submission)
{
    sycldev_request_free(submission->terms);
    free(submission->matches);
}

static int check_for_one_node(const struct submission *submission, struct node_filter filter,
                              sycldev_error *error)
{
    struct device_need need = submission->need;

    need.total = 0;
    need.nodes = 0;
    return refusal_find(submission->nodes.table, &need, filter, error);
}

struct named_node {
    size_t index;
    const char *name;
};

static const char *name_of_that_node(size_t index, const void *context)
{
    const struct named_node *node = context;

    return index == node->index ? node->name : NULL;
}

static int check_required_nodes(const struct submission *submission, sycldev_error *error)
{
    const struct submission_nodes *nodes = &submission->nodes;

    for (size_t index = 0; index < nodes->table->node_count; index++) {
        if (!nodes->required[index] || refusal_node_serves(nodes->table, &submission->need, index))
            continue;
        const struct named_node node = {index, nodes->cluster.name(index, nodes->cluster.context)};

        check_for_one_node(submission, (struct node_filter){name_of_that_node, &node}, error);
        error_prefix(error, "on node %s", node.name);
        return -1;
    }
    return 0;
}

int submission_check_nodes(const struct submission *submission, sycldev_error *error)
{
    const struct submission_nodes *nodes = &submission->nodes;

    if (nodes->required != NULL && check_required_nodes(submission, error) < 0)
        return -1;
    return refusal_find(nodes->table, &submission->need, nodes->eligible, error);
}

static int check_tier(const struct submission *submission, const char *text, sycldev_error *error)
{
    struct submission tier = *submission;

    tier.terms = request_parse(text, REQUEST_FOR_JOB, error);
    if (tier.terms == NULL)
        return -1;
    tier.matches = node_table_match(tier.nodes.table, tier.terms, tier.need.granularity);
    tier.need.request = tier.terms;
    tier.need.matches = tier.matches;
    const int status =
        tier.matches != NULL ? submission_check_nodes(&tier, error) : error_no_memory(error);

    submission_fini(&tier);
    return status;
}

int submission_check_preferences(const struct submission *submission,
                                 const struct job_request *request, sycldev_error *error)
{
    char text[TIER_TEXT_MAX];

    for (size_t tier = 0; tier < request->preference_count; tier++) {
        job_request_tier(request, tier, text);
        if (check_tier(submission, text, error) < 0) {
            error_prefix(error, "--sycl-prefer=%.*s has no effect", QUOTE_MAX,
                         request->preferences[tier]);
            return -1;
        }
    }
    return 0;
}

bool submission_fits_cluster(const struct submission *submission)
{
    return check_for_one_node(submission, submission->nodes.cluster, NULL) == 0;
}

bool submission_needs_wrapper(const struct submission *submission)
{
    const struct submission_nodes *nodes = &submission->nodes;

    return refusal_needs_wrapper(nodes->table, &submission->need,
                                 submission->need.host_device ? nodes->eligible : nodes->cluster);
}

struct denials {
    denial_finder *find;
    void *context;
    char allowed[TEXT_MAX], denied[TEXT_MAX]; /* lists of types, so that each is asked for once */
    const char *reason;
};

static bool is_denied(struct denials *denials, const char *type)
{
    if (type[0] == '\0' || list_has_nocase(denials->allowed, span_of(type)))
        return false;
    if (list_has_nocase(denials->denied, span_of(type)))
        return true;
    const char *reason = denials->find(type, denials->context);
    char *list = reason != NULL ? denials->denied : denials->allowed;

    text_append(list, TEXT_MAX, "%s%s", list[0] != '\0' ? ", " : "", type);
    if (reason != NULL)
        denials->reason = reason;
    return reason != NULL;
}

int submission_check_limits(struct submission *submission, denial_finder *find_denial,
                            void *context, sycldev_error *error)
{
    const struct node_table *table = submission->nodes.table;
    const bool nodes_would_do = submission_check_nodes(submission, NULL) == 0;
    struct denials denials = {.find = find_denial, .context = context};
    bool any_type_left = false;

    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;
        unsigned *types = &submission->matches[index].types;

        for (size_t type = 0; type < class->type_count; type++)
            if ((*types & 1U << type) != 0 && is_denied(&denials, class->types[type].name))
                *types &= ~(1U << type);
        any_type_left = any_type_left || *types != 0;
    }
    if (denials.reason == NULL)
        return 0;
    /* Slurm tests limits before nodes, so with no type left it refuses whatever the nodes are. */
    if (any_type_left && (!nodes_would_do || submission_check_nodes(submission, NULL) == 0))
        return 0;
    return error_set(error,
                     "%s: the job is over a limit of its QOS or association on each GRES type that "
                     "could serve it: %s",
                     denials.reason, denials.denied);
}
