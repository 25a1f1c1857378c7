/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/classes.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "job/job_request.h"
#include "slurm/controller.h"

static const char *const state_keys[UNIT_USES] = {"free", "busy", "reserved", "drained"};

static void warn_if_unknown(const struct cluster_state *cluster, size_t class_index)
{
    const struct node_table *table = &cluster->table;
    const char *reason = node_class_unknown_reason(&table->entries[class_index].class);

    if (reason == NULL || table->entries[class_index].nodes == 0)
        return;
    bool *set = cli_need(calloc(table->node_count, sizeof(*set)));

    for (size_t node = 0; node < table->node_count; node++)
        set[node] = table->class_of[node] == class_index;
    char *nodes = cli_need(cluster_state_fold_names(cluster, set));

    cli_warn("skipping %.*s: %s", QUOTE_MAX, nodes, reason);
    free(nodes);
    free(set);
}

void cli_load_cluster(struct cluster_state *cluster, const struct invocation *invocation)
{
    sycldev_error error;

    if (controller_connect(&invocation->config, &error) < 0 ||
        cluster_state_load(cluster, &invocation->settings, &error) < 0)
        cli_exit("%s", error.text);
    for (size_t i = 0; i < cluster->table.class_count; i++)
        warn_if_unknown(cluster, i);

    const size_t hidden = cluster_state_hidden_nodes(cluster);

    if (hidden > 0)
        cli_warn("Slurm hides %zu node%s, which jobs can still get; before 23.02 it shows "
                 "powered-down cloud nodes only with PrivateData=cloud",
                 hidden, hidden == 1 ? "" : "s");
}

struct device_granularity cli_job_granularity(const struct sycldev_request *request,
                                              const struct settings *settings)
{
    struct job_request job = {0};
    char buffer[TEXT_MAX];
    const char *hierarchy = task_allocation_user_value(environ, WRITTEN_HIERARCHY, buffer);

    job.has_hierarchy = hierarchy_from_variable(span_of(hierarchy), &job.hierarchy);
    return job_request_granularity(&job, request, settings);
}

size_t cli_put_nodes(struct json_object *parent, const char *key,
                     const struct cluster_state *cluster, const bool *set)
{
    char *nodes = cli_need(cluster_state_fold_names(cluster, set));
    size_t count = 0;

    json_put_text(parent, key, nodes);
    free(nodes);
    for (size_t node = 0; node < cluster->table.node_count; node++)
        if (set[node])
            count++;
    return count;
}

void cli_put_user(struct json_object *parent, uint32_t uid)
{
    const struct passwd *user = getpwuid(uid);
    char number[WORD_MAX] = "";

    text_append(number, sizeof(number), "%u", uid);
    json_put_text(parent, "user", user != NULL ? user->pw_name : number);
}

void classes_sum(struct class_totals *totals, const struct cluster_state *cluster,
                 const struct device_need *need)
{
    sycldev_error error;

    if (class_totals_init(totals, &cluster->table, cluster->statuses, need, &error) < 0)
        cli_exit("%s", error.text);
}

static void put_device(struct json_object *object, const struct sycldev_device *device)
{
    const struct card *card = device_card(device);

    json_put_text(object, "name", device->name);
    json_put_text(object, "type", type_names[card->type]);
    json_put_text(object, "vendor", vendor_word(card->vendor_id));
    json_put_text(object, "arch", card->arch);
    json_put_text(object, "backend", backend_names[device->backend]);
    json_put_text(object, "driver", device->driver_version);
    json_put_number(object, "tiles", card->tiles);
    json_put_flag(object, "is_tile", device->tile != WHOLE_CARD);
    json_put_number(object, "memory", (int64_t)device->memory);
    json_put_number(object, "compute_units", device->compute_units);

    struct json_object *aspects = json_put_array(object, "aspects");
    for (size_t i = 0; i < ASPECT_COUNT; i++)
        if (device_aspects(device, HIERARCHY_FLAT) & ASPECT_BIT(i))
            json_put_text(aspects, NULL, aspect_names[i]);
}

size_t classes_put(struct json_object *parent, const struct cluster_state *cluster,
                   const struct class_totals *totals, struct device_granularity granularity,
                   bool all)
{
    struct json_object *classes = cli_need(json_put_array(parent, "classes"));

    for (size_t i = 0; i < totals->count; i++) {
        const struct class_total *total = &totals->totals[i];
        const struct sycldev_device *device = device_class_device(&total->class, granularity);

        if (!all && !total->serves)
            continue;
        struct json_object *class = json_put_object(classes, NULL);

        json_put_text(class, "gres_type", total->class.type);
        json_put_number(class, "units", (int64_t)total->units);
        for (size_t state = 0; state < UNIT_USES; state++)
            json_put_number(class, state_keys[state], (int64_t)total->units_in[state]);
        json_put_number(class, "node_count",
                        (int64_t)cli_put_nodes(class, "nodes", cluster, total->nodes));
        if (device != NULL)
            put_device(json_put_object(class, "device"), device);
    }
    return json_object_array_length(classes);
}

static void add_device_cells(struct table *table, struct json_object *device)
{
    char memory[WORD_MAX];
    bool has_fp64 = false;

    table_cell(table, "%s", json_text(device, "type"));
    table_cell(table, "%s", json_text(device, "backend"));
    table_cell(table, "%s", json_text(device, "driver"));
    memory_describe((uint64_t)json_number(device, "memory"), memory, sizeof(memory));
    if (json_flag(device, "is_tile"))
        table_cell(table, "%s x %s", json_text(device, "tiles"), memory);
    else
        table_cell(table, "%s", memory);
    JSON_FOR_EACH (aspect, device, "aspects")
        has_fp64 = has_fp64 || strcmp(json_object_get_string(aspect), "fp64") == 0;
    table_cell(table, "%s", has_fp64 ? "yes" : "no");
}

struct table *classes_table_new(struct json_object *parent)
{
    enum {
        DEVICE_COLUMNS = 5
    };
    char headings[TEXT_MAX] = "";
    bool any_reserved = false;

    JSON_FOR_EACH (class, parent, "classes")
        any_reserved = any_reserved || json_number(class, "reserved") > 0;
    text_append(
        headings, sizeof(headings),
        "GRES\tTYPE\tBACKEND\tDRIVER\t>MEMORY\tFP64\t>UNITS\t>FREE\t>BUSY%s\t>DRAINED\tNODES",
        any_reserved ? "\t>RESERVED" : "");
    struct table *table = table_new(headings);

    JSON_FOR_EACH (class, parent, "classes") {
        struct json_object *device = json_object_object_get(class, "device");

        table_cell(table, "%s", text_or_dash(json_text(class, "gres_type")));
        if (device != NULL) {
            add_device_cells(table, device);
        } else {
            for (size_t column = 0; column < DEVICE_COLUMNS; column++)
                table_cell(table, "?");
        }
        table_cell(table, "%s", json_text(class, "units"));
        for (size_t state = 0; state < UNIT_USES; state++)
            if (state != UNIT_RESERVED || any_reserved)
                table_cell(table, "%s", json_text(class, state_keys[state]));
        table_cell(table, "%s", json_text(class, "nodes"));
    }
    return table;
}
