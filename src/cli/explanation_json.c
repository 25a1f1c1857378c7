/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints an explanation as JSON. sycl-gres(1) lists the fields. */
#include <stdlib.h>

#include "cli/explanation.h"
#include "util/json.h"

static const char *const availability_keys[NODE_UNSUITED] = {
    [NODE_FREE] = "free",         [NODE_DEVICES_BUSY] = "busy", [NODE_CPUS_BUSY] = "short_of_cpus",
    [NODE_RESERVED] = "reserved", [NODE_DRAINED] = "drained",
};

static void put_limits(struct json_object *job, const struct limit_list *list)
{
    struct json_object *limits = json_put_array(job, "limits");

    for (size_t i = 0; i < list->count; i++) {
        const struct limit *limit = &list->limits[i];
        struct json_object *object = json_put_object(limits, NULL);

        json_put_text(object, "owner", limit->owner);
        json_put_text(object, "limit", limit->name);
        json_put_text(object, "tres", limit->tres);
        json_put_number(object, "value", (int64_t)limit->value);
        if (limit->has_use)
            json_put_number(object, "in_use", (int64_t)limit->in_use);
    }
}

static void put_held(const char *node, const struct held_units *held, size_t type, void *context)
{
    struct json_object *object = json_put_object(context, NULL);

    json_put_text(object, "node", node);
    json_put_text(object, "gres_type", held->node_class->types[type].name);
    struct json_object *indices = json_put_array(object, "indices");

    for (unsigned index = 0; held_units_find(held, type, &index); index++)
        json_put_number(indices, NULL, index);
}

static void put_job(struct json_object *root, const struct explanation *explanation)
{
    const struct job *job = explanation->job;
    struct json_object *object = json_put_object(root, "job");

    json_put_text(object, "id", job->label);
    json_put_text(object, "state", job->state);
    json_put_text(object, "reason", job->reason);
    json_put_text(object, "nodes", job->info->nodes != NULL ? job->info->nodes : "");
    if (job->pending && job->info->start_time != 0)
        json_put_number(object, "expected_start", job->info->start_time);
    put_limits(object, &explanation->limits);
    explanation_visit_held(explanation, put_held, json_put_array(object, "holds"));
}

static void put_stages(struct json_object *root, const struct stages *stages)
{
    struct json_object *array = json_put_array(root, "stages");

    for (size_t i = 0; i < stages->count; i++) {
        const struct stage *stage = &stages->stage[i];
        struct json_object *object = json_put_object(array, NULL);

        json_put_text(object, "stage", stage->text);
        json_put_flag(object, "is_term", stage->is_term);
        json_put_number(object, "units", (int64_t)stage->units);
        json_put_number(object, "node_count", (int64_t)stage->nodes);
    }
}

static void put_miss(struct json_object *misses, const struct explanation *explanation,
                     const struct class_total *total)
{
    struct json_object *object = json_put_object(misses, NULL);
    char actual[TEXT_MAX];

    json_put_text(object, "class", class_label(total));
    json_put_number(object, "units", (int64_t)total->units);
    class_put_nodes(explanation->cluster, total, object);
    struct json_object *fails = json_put_array(object, "fails");

    for (size_t term = 0;
         explanation_find_failed_term(explanation, &total->mismatch, &term, actual); term++) {
        struct json_object *fail = json_put_object(fails, NULL);
        const struct span words = request_term_text(explanation->need.request, term);

        json_put_span(fail, "term", words);
        json_put_text(fail, "actual", actual);
    }
}

static void put_nodes(struct json_object *root, const struct explanation *explanation)
{
    struct json_object *nodes = json_put_object(root, "nodes");

    for (size_t i = 0; i < COUNT_OF(explanation->nodes); i++) {
        char *text = cluster_set_text(explanation->cluster, explanation->nodes[i]);

        json_put_text(nodes, availability_keys[i], text);
        free(text);
    }
}

enum status explanation_print_json(const struct explanation *explanation)
{
    struct json_object *root = cli_need(json_object_new_object());

    if (explanation->job != NULL)
        put_job(root, explanation);
    json_put_text(root, "request", request_text(explanation->need.request));
    json_put_number(root, "count", explanation->count);
    json_put_text(root, "per", scope_names[explanation->per]);
    json_put_text(root, "partitions", explanation->partitions);
    put_stages(root, &explanation->stages);
    struct json_object *misses = json_put_array(root, "misses");

    for (size_t i = 0; i < explanation->miss_count; i++)
        put_miss(misses, explanation, explanation->misses[i]);
    class_table_put(&explanation->classes, root);
    put_nodes(root, explanation);
    if (explanation->refusal.text[0] != '\0')
        json_put_text(root, "refusal", explanation->refusal.text);
    return cli_print_json(root);
}
