/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <string.h>

#include "cli/explain.h"
#include "match/stages.h"
#include "node/gres_mode.h"
#include "slurm/job_limits.h"

const char *const availability_keys[NODE_UNSUITED] = {
    [NODE_FREE] = "free",         [NODE_DEVICES_BUSY] = "busy", [NODE_CPUS_BUSY] = "short_of_cpus",
    [NODE_RESERVED] = "reserved", [NODE_DRAINED] = "drained",
};

static struct stage_total count_stage(const struct question *question, struct stage stage)
{
    return stage_count(&question->cluster->table, question->cluster->statuses, &question->need,
                       stage);
}

/* Returns the units that are left. */
static size_t put_stage(struct json_object *stages, const struct question *question,
                        struct span name, struct stage stage)
{
    const struct stage_total total = count_stage(question, stage);
    struct json_object *object = json_put_object(stages, NULL);

    json_put_span(object, "stage", name);
    json_put_flag(object, "is_term", stage.terms > 0);
    json_put_number(object, "units", (int64_t)total.units);
    json_put_number(object, "node_count", (int64_t)total.nodes);
    return total.units;
}

/* Narrows the eligible nodes to the job's, stage by stage. Returns the units that are left. */
static size_t put_node_stages(struct json_object *stages, const struct question *question)
{
    const struct stage all_devices = {0};
    const job_info_t *job = question->job != NULL ? question->job->info : NULL;
    const int32_t *excluded = job != NULL ? job->exc_node_inx : NULL;
    struct cluster_state *cluster = question->cluster;
    char name[2 * QUOTE_MAX] = "";
    sycldev_error error;

    put_stage(stages, question, span_of("the cluster"), all_devices);
    for (size_t node = 0; node < cluster->table.node_count; node++)
        if (!cluster_state_in_partitions(cluster, node, question->partitions) ||
            node_ranges_have(excluded, node))
            cluster->statuses[node].eligible = false;
    text_append(name, sizeof(name), "partition %.*s%s", QUOTE_MAX, question->partitions,
                node_ranges_count(excluded) > 0 ? ", without --exclude" : "");

    const size_t units = put_stage(stages, question, span_of(name), all_devices);

    if (job != NULL && cluster_state_narrow_to_job(cluster, job, &error) < 0)
        cli_warn("%s", error.text);
    if (count_stage(question, all_devices).units == units)
        return units;
    return put_stage(stages, question, span_of("its reservation and node list"), all_devices);
}

static void put_stages(struct json_object *stages, const struct question *question)
{
    const struct device_need *need = &question->need;
    const struct stage with_gres = {.gres = true};
    size_t units = put_node_stages(stages, question);
    char name[WORD_MAX] = "";

    for (size_t term = 0; term < request_term_count(need->request); term++)
        units = put_stage(stages, question, request_term_text(need->request, term),
                          (struct stage){.terms = term + 1});
    if (count_stage(question, with_gres).units != units)
        put_stage(stages, question, span_of("its GRES type"), with_gres);
    if (need->per_node > 1 && !need->only_host_device) {
        text_append(name, sizeof(name), "%u on one node", need->per_node);
        put_stage(stages, question, span_of(name),
                  (struct stage){.gres = true, .per_node = need->per_node});
    }
}

static const char *class_name(const struct device_class *class)
{
    const struct sycldev_device *device =
        device_class_device(class, (struct device_granularity){0});

    if (class->type[0] != '\0')
        return class->type;
    return device != NULL ? device->name : "(no type)";
}

static void put_mismatch(struct json_object *object, const struct question *question,
                         const struct class_total *total)
{
    const struct sycldev_request *request = question->need.request;
    const struct mismatch *mismatch = &total->mismatch;

    json_put_text(object, "class", class_name(&total->class));
    json_put_number(object, "units", (int64_t)total->units);
    json_put_number(object, "node_count",
                    (int64_t)cli_put_nodes(object, "nodes", question->cluster, total->nodes));

    struct json_object *fails = json_put_array(object, "fails");
    for (size_t term = 0; term < request_term_count(request); term++) {
        if (request_term_holds(request, term, mismatch->closest, mismatch->hierarchy))
            continue;
        struct json_object *fail = json_put_object(fails, NULL);
        char actual[TEXT_MAX];

        term_describe(request, term, mismatch->closest, mismatch->hierarchy, actual,
                      sizeof(actual));
        json_put_span(fail, "term", request_term_text(request, term));
        json_put_text(fail, "actual", actual);
    }
}

static void put_availability(struct json_object *answer, const struct question *question)
{
    const struct cluster_state *cluster = question->cluster;
    struct json_object *nodes = json_put_object(answer, "nodes");
    struct json_object *counts = json_put_object(answer, "node_counts");
    bool *set = cli_need(calloc(cluster->table.node_count + 1, sizeof(*set)));

    for (enum availability wanted = 0; wanted < NODE_UNSUITED; wanted++) {
        const char *key = availability_keys[wanted];

        for (size_t node = 0; node < cluster->table.node_count; node++)
            set[node] = node_availability(&cluster->table, node, &cluster->statuses[node],
                                          &question->need) == wanted;
        json_put_number(counts, key, (int64_t)cli_put_nodes(nodes, key, cluster, set));
    }
    free(set);
}

/* A limit on a GRES type that the job cannot get is not the one that it waits for. */
static bool is_on_other_type(const struct limit *limit, const struct class_totals *totals,
                             const char *gres_name)
{
    char prefix[WORD_MAX] = "";

    text_append(prefix, sizeof(prefix), "gres/%s:", gres_name);
    if (strncmp(limit->tres, prefix, strlen(prefix)) != 0)
        return false;
    const struct span type = span_of(limit->tres + strlen(prefix));

    for (size_t i = 0; i < totals->count; i++)
        if (totals->totals[i].serves && span_equals_nocase(type, totals->totals[i].class.type))
            return false;
    return true;
}

static void put_limits(struct json_object *limits, const struct question *question,
                       const struct class_totals *totals)
{
    const partition_info_msg_t *partitions = question->cluster->partitions;
    const char *gres_name = gres_mode(question->cluster->table.settings)->gres_name;
    struct limit_list list = {0};
    char qos[TEXT_MAX] = "";
    sycldev_error error;

    for (size_t i = 0; i < partitions->record_count; i++) {
        const partition_info_t *partition = &partitions->partition_array[i];

        if (partition->qos_char != NULL &&
            list_has_nocase(question->partitions, span_of(partition->name)))
            text_append(qos, sizeof(qos), "%s,", partition->qos_char);
    }
    if (job_limits_read(&list, question->job->info, qos, &error) < 0)
        cli_warn("%s", error.text);
    for (const struct limit *limit = list.limits; limit < list.limits + list.count; limit++) {
        if (is_on_other_type(limit, totals, gres_name))
            continue;
        struct json_object *object = json_put_object(limits, NULL);

        json_put_text(object, "owner", limit->owner);
        json_put_text(object, "limit", limit->name);
        json_put_text(object, "tres", limit->tres);
        json_put_number(object, "value", (int64_t)limit->value);
        if (limit->has_use)
            json_put_number(object, "in_use", (int64_t)limit->in_use);
    }
}

/* Adds an entry for each GRES type of which the job holds units on the node. */
static void put_held_on(struct json_object *holds, const struct cluster_state *cluster, size_t node,
                        const char *job_gres)
{
    const struct node_class *class = node_table_class(&cluster->table, node);
    const unsigned units = node_class_units(class, node_class_all_types(class));

    for (const struct gres_type *type = class->types; type < class->types + class->type_count;
         type++) {
        struct json_object *indices = NULL;

        for (unsigned index = 0; index < units; index++) {
            if (node_held_type(class, &cluster->statuses[node], job_gres, index,
                               cluster->table.settings) != type)
                continue;
            if (indices == NULL) {
                struct json_object *object = json_put_object(holds, NULL);

                json_put_text(object, "node", cluster->nodes->node_array[node].name);
                json_put_text(object, "gres_type", type->name);
                indices = json_put_array(object, "indices");
            }
            json_put_number(indices, NULL, index);
        }
    }
}

static void put_job(struct json_object *object, const struct question *question,
                    const struct class_totals *totals)
{
    const struct job *job = question->job;
    const job_info_t *info = job->info;

    json_put_text(object, "id", job->label);
    json_put_text(object, "state", job->state);
    json_put_flag(object, "pending", job->pending);
    json_put_text(object, "reason", job->reason);
    json_put_text(object, "nodes", text_or_empty(info->nodes));
    json_put_number(object, "node_count", (int64_t)question->need.nodes);
    if (job->pending && info->start_time != 0) {
        json_put_number(object, "expected_start", info->start_time);
        json_put_text(object, "expected_nodes", text_or_empty(info->sched_nodes));
    }

    struct json_object *limits = json_put_array(object, "limits");
    struct json_object *holds = json_put_array(object, "holds");
    size_t position = 0; /* among the job's nodes, by which gres_detail_str goes */

    if (job->pending)
        put_limits(limits, question, totals);
    if (!job->allocated)
        return;
    for (size_t node = 0; node < question->cluster->table.node_count; node++)
        if (node_ranges_have(info->node_inx, node) && position < info->gres_detail_cnt)
            put_held_on(holds, question->cluster, node, info->gres_detail_str[position++]);
}

static const char *name_if_eligible(size_t node, const void *context)
{
    const struct cluster_state *cluster = context;

    return cluster->statuses[node].eligible ? cluster->nodes->node_array[node].name : NULL;
}

struct json_object *explain_answer(struct question *question)
{
    const struct cluster_state *cluster = question->cluster;
    struct device_need *need = &question->need;
    struct class_match *matches =
        cli_need(node_table_match(&cluster->table, need->request, need->granularity));
    struct json_object *answer = json_object_new_object();
    const struct class_total *closest[CLOSEST_MAX];
    struct class_totals totals;
    sycldev_error refusal;

    need->matches = matches;
    json_put_text(answer, "request", request_text(need->request));
    json_put_number(answer, "count", question->count);
    json_put_text(answer, "per", scope_names[question->per]);
    json_put_number(answer, "min_nodes", need->nodes > 0 ? (int64_t)need->nodes : 1);
    json_put_text(answer, "partitions", question->partitions);
    put_stages(json_put_array(answer, "stages"), question);
    classes_sum(&totals, cluster, need);

    struct json_object *misses = json_put_array(answer, "misses");
    const size_t closest_count = class_totals_closest(&totals, need->request, closest);

    for (size_t i = 0; i < closest_count; i++)
        put_mismatch(json_put_object(misses, NULL), question, closest[i]);
    classes_put(answer, cluster, &totals, need->granularity, false);
    put_availability(answer, question);
    if (question->job != NULL)
        put_job(json_put_object(answer, "job"), question, &totals);
    if ((question->job == NULL || question->job->pending) &&
        refusal_find(&cluster->table, need, (struct node_filter){name_if_eligible, cluster},
                     &refusal) < 0)
        json_put_text(answer, "refusal", refusal.text);

    class_totals_fini(&totals);
    need->matches = NULL;
    free(matches);
    return answer;
}
