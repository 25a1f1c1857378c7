/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/explanation.h"

#include <stdlib.h>
#include <string.h>

#include "node/gres_mode.h"

static void narrow_to_partitions(struct explanation *explanation)
{
    struct cluster *cluster = explanation->cluster;
    const int32_t *excluded =
        explanation->job != NULL ? explanation->job->info->exc_node_inx : NULL;
    char text[2 * QUOTE_MAX] = "";

    for (size_t node = 0; node < cluster_node_count(cluster); node++)
        if (!cluster_state_in_partitions(&cluster->state, node, explanation->partitions) ||
            node_ranges_have(excluded, node))
            cluster->statuses[node].eligible = false;
    text_append(text, sizeof(text), "partition %.*s%s", QUOTE_MAX, explanation->partitions,
                node_ranges_count(excluded) > 0 ? ", less --exclude" : "");
    stages_add_nodes(&explanation->stages, text);
}

/* A job can take further nodes beside those of --nodelist, if it asks for more. */
static void narrow_to_node_list(struct cluster *cluster, const job_info_t *job)
{
    const size_t listed = node_ranges_count(job->req_node_inx);

    if (listed == 0 || job->num_nodes > listed || job->max_nodes > listed)
        return;
    for (size_t node = 0; node < cluster_node_count(cluster); node++)
        if (!node_ranges_have(job->req_node_inx, node))
            cluster->statuses[node].eligible = false;
}

static void narrow(struct explanation *explanation)
{
    struct cluster *cluster = explanation->cluster;
    struct stages *stages = &explanation->stages;
    sycldev_error error;

    *stages = (struct stages){
        .table = &cluster->state.table, .statuses = cluster->statuses, .need = &explanation->need};
    stages_add_nodes(stages, "the cluster");
    narrow_to_partitions(explanation);
    if (explanation->job != NULL) {
        const job_info_t *job = explanation->job->info;

        narrow_to_node_list(cluster, job);
        if (cluster_state_enter_reservations(&cluster->state, job->resv_name, cluster->statuses,
                                             &error) < 0)
            cli_warn("%s", error.text);
        stages_add_nodes(stages, "its reservation and node list");
        stages_drop_if_idle(stages);
    }
    stages_add_request(stages);
}

static const char *name_if_eligible(size_t node, const void *context)
{
    const struct cluster *cluster = context;

    return cluster->statuses[node].eligible ? cluster_node_name(cluster, node) : NULL;
}

static void sort_nodes(struct explanation *explanation)
{
    const struct cluster *cluster = explanation->cluster;

    for (size_t i = 0; i < COUNT_OF(explanation->nodes); i++)
        explanation->nodes[i] = cluster_new_set(cluster);
    for (size_t node = 0; node < cluster_node_count(cluster); node++) {
        const enum availability availability = node_availability(
            &cluster->state.table, node, &cluster->statuses[node], &explanation->need);

        if (availability != NODE_UNSUITED)
            explanation->nodes[availability][node] = true;
    }
}

/* A limit on a GRES type that the job cannot be given is not the one that holds it up. */
static bool is_on_other_type(const struct explanation *explanation, const struct limit *limit)
{
    const struct class_totals *list = &explanation->classes.list;
    char prefix[WORD_MAX] = "";

    text_append(prefix, sizeof(prefix),
                "gres/%s:", gres_mode(explanation->cluster->state.table.settings)->gres_name);
    if (strncmp(limit->tres, prefix, strlen(prefix)) != 0)
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (list->totals[i].serves &&
            span_equals_nocase(span_of(limit->tres + strlen(prefix)), list->totals[i].class.type))
            return false;
    return true;
}

static void find_limits(struct explanation *explanation)
{
    struct limit_list *list = &explanation->limits;
    const partition_info_msg_t *partitions = explanation->cluster->state.partitions;
    char qos[TEXT_MAX] = "";
    sycldev_error error;
    size_t kept = 0;

    for (size_t i = 0; i < partitions->record_count; i++) {
        const partition_info_t *partition = &partitions->partition_array[i];

        if (partition->qos_char != NULL &&
            list_has_nocase(explanation->partitions, span_of(partition->name)))
            text_append(qos, sizeof(qos), "%s,", partition->qos_char);
    }
    if (job_limits_read(list, explanation->job->info, qos, &error) < 0)
        cli_warn("%s", error.text);
    for (size_t i = 0; i < list->count; i++)
        if (!is_on_other_type(explanation, &list->limits[i]))
            list->limits[kept++] = list->limits[i];
    list->count = kept;
}

void explanation_find(struct explanation *explanation)
{
    const struct cluster *cluster = explanation->cluster;
    struct device_need *need = &explanation->need;
    struct class_match *matches =
        cli_need(node_table_match(&cluster->state.table, need->request, need->granularity));

    need->matches = matches;
    narrow(explanation);
    sort_nodes(explanation);
    explanation->classes = class_table_sum(cluster, need);
    explanation->miss_count =
        class_totals_closest(&explanation->classes.list, need->request, explanation->misses);
    if (explanation_is_of_waiting(explanation))
        refusal_find(&cluster->state.table, need, (struct node_filter){name_if_eligible, cluster},
                     &explanation->refusal);
    if (explanation->job != NULL && explanation->job->pending)
        find_limits(explanation);
    need->matches = NULL;
    free(matches);
}

void explanation_fini(struct explanation *explanation)
{
    class_totals_fini(&explanation->classes.list);
    for (size_t i = 0; i < COUNT_OF(explanation->nodes); i++)
        free(explanation->nodes[i]);
}

bool explanation_find_failed_term(const struct explanation *explanation,
                                  const struct mismatch *mismatch, size_t *term,
                                  char actual[TEXT_MAX])
{
    const struct sycldev_request *request = explanation->need.request;

    for (; *term < request_term_count(request); ++*term) {
        if (!request_term_holds(request, *term, mismatch->closest, mismatch->hierarchy)) {
            term_describe(request, *term, mismatch->closest, mismatch->hierarchy, actual, TEXT_MAX);
            return true;
        }
    }
    return false;
}

void explanation_visit_held(const struct explanation *explanation, held_visitor *visit,
                            void *context)
{
    const struct cluster *cluster = explanation->cluster;
    const struct node_table *table = &cluster->state.table;
    size_t place = 0; /* among the job's nodes */

    if (explanation->job == NULL || !explanation->job->allocated)
        return;
    const job_info_t *job = explanation->job->info;

    for (size_t node = 0; node < table->node_count && place < job->gres_detail_cnt; node++) {
        if (!node_ranges_have(job->node_inx, node))
            continue;
        const struct held_units held = {
            .node_class = node_table_class(table, node),
            .gres_name = gres_mode(table->settings)->gres_name,
            .job_gres = job->gres_detail_str[place++],
            .gres_used = cluster->statuses[node].gres_used,
        };

        for (size_t type = 0; type < held.node_class->type_count; type++)
            if (held_units_find(&held, type, &(unsigned){0}))
                visit(cluster_node_name(cluster, node), &held, type, context);
    }
}
