/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints an explanation as JSON. sycl-gres(1) lists the fields. */
#include <stdlib.h>

#include "cli/explanation.h"
#include "util/json.h"

static const char *const availability_keys[NODE_UNSUITED] = {
    [NODE_FREE] = "free",         [NODE_DEVICES_BUSY] = "busy", [NODE_CPUS_BUSY] = "short_of_cpus",
    [NODE_RESERVED] = "reserved", [NODE_DRAINED] = "drained",
};

static void put_limits(struct json_object *job, const struct limit_list *list, bool *failed)
{
    struct json_object *limits = json_put(job, "limits", json_object_new_array(), failed);

    for (size_t i = 0; i < list->count; i++) {
        const struct limit *limit = &list->limits[i];
        struct json_object *object = json_put(limits, NULL, json_object_new_object(), failed);

        json_put_text(object, "owner", limit->owner, failed);
        json_put_text(object, "limit", limit->name, failed);
        json_put_text(object, "tres", limit->tres, failed);
        json_put_number(object, "value", (int64_t)limit->value, failed);
        if (limit->has_use)
            json_put_number(object, "in_use", (int64_t)limit->in_use, failed);
    }
}

struct json_array {
    struct json_object *array;
    bool *failed;
};

static void put_held(const char *node, const struct held_units *held, size_t type, void *context)
{
    const struct json_array *holds = context;
    bool *failed = holds->failed;
    struct json_object *object = json_put(holds->array, NULL, json_object_new_object(), failed);

    json_put_text(object, "node", node, failed);
    json_put_text(object, "gres_type", held->node_class->types[type].name, failed);
    struct json_object *indices = json_put(object, "indices", json_object_new_array(), failed);

    for (unsigned index = 0; held_units_find(held, type, &index); index++)
        json_put_number(indices, NULL, index, failed);
}

static void put_job(struct json_object *root, const struct explanation *explanation, bool *failed)
{
    const struct job *job = explanation->job;
    struct json_object *object = json_put(root, "job", json_object_new_object(), failed);

    json_put_text(object, "id", job->label, failed);
    json_put_text(object, "state", job->state, failed);
    json_put_text(object, "reason", job->reason, failed);
    json_put_text(object, "nodes", job->info->nodes != NULL ? job->info->nodes : "", failed);
    if (job->pending && job->info->start_time != 0)
        json_put_number(object, "expected_start", job->info->start_time, failed);
    put_limits(object, &explanation->limits, failed);
    struct json_array holds = {json_put(object, "holds", json_object_new_array(), failed), failed};

    explanation_visit_held(explanation, put_held, &holds);
}

static void put_stages(struct json_object *root, const struct stages *stages, bool *failed)
{
    struct json_object *array = json_put(root, "stages", json_object_new_array(), failed);

    for (size_t i = 0; i < stages->count; i++) {
        const struct stage *stage = &stages->stage[i];
        struct json_object *object = json_put(array, NULL, json_object_new_object(), failed);

        json_put_text(object, "stage", stage->text, failed);
        json_put_flag(object, "is_term", stage->is_term, failed);
        json_put_number(object, "units", (int64_t)stage->units, failed);
        json_put_number(object, "node_count", (int64_t)stage->nodes, failed);
    }
}

static void put_miss(struct json_object *misses, const struct explanation *explanation,
                     const struct class_total *total, bool *failed)
{
    struct json_object *object = json_put(misses, NULL, json_object_new_object(), failed);
    char actual[TEXT_MAX];

    json_put_text(object, "class", class_label(total), failed);
    json_put_number(object, "units", (int64_t)total->units, failed);
    class_put_nodes(explanation->cluster, total, object, failed);
    struct json_object *fails = json_put(object, "fails", json_object_new_array(), failed);

    for (size_t term = 0;
         explanation_find_failed_term(explanation, &total->mismatch, &term, actual); term++) {
        struct json_object *fail = json_put(fails, NULL, json_object_new_object(), failed);
        const struct span words = request_term_text(explanation->need.request, term);

        json_put(fail, "term", json_object_new_string_len(words.start, (int)words.length), failed);
        json_put_text(fail, "actual", actual, failed);
    }
}

static void put_nodes(struct json_object *root, const struct explanation *explanation, bool *failed)
{
    struct json_object *nodes = json_put(root, "nodes", json_object_new_object(), failed);

    for (size_t i = 0; i < COUNT_OF(explanation->nodes); i++) {
        char *text = cluster_set_text(explanation->cluster, explanation->nodes[i]);

        json_put_text(nodes, availability_keys[i], text, failed);
        free(text);
    }
}

enum status explanation_print_json(const struct explanation *explanation)
{
    struct json_object *root = cli_need(json_object_new_object());
    bool failed = false;

    if (explanation->job != NULL)
        put_job(root, explanation, &failed);
    json_put_text(root, "request", request_text(explanation->need.request), &failed);
    json_put_number(root, "count", explanation->count, &failed);
    json_put_text(root, "per", scope_names[explanation->per], &failed);
    json_put_text(root, "partitions", explanation->partitions, &failed);
    put_stages(root, &explanation->stages, &failed);
    struct json_object *misses = json_put(root, "misses", json_object_new_array(), &failed);

    for (size_t i = 0; i < explanation->miss_count; i++)
        put_miss(misses, explanation, explanation->misses[i], &failed);
    class_table_put(&explanation->classes, root, &failed);
    put_nodes(root, explanation, &failed);
    if (explanation->refusal.text[0] != '\0')
        json_put_text(root, "refusal", explanation->refusal.text, &failed);
    return cli_print_json(cli_need(failed ? NULL : root));
}
