/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/class_table.h"

#include <stdlib.h>

#include "cli/table.h"
#include "util/json.h"

static const char *const state_keys[UNIT_STATES] = {"free", "busy", "reserved", "drained"};

struct class_table class_table_sum(const struct cluster *cluster, const struct device_need *need)
{
    struct class_table classes = {.cluster = cluster, .granularity = need->granularity};
    sycldev_error error;

    if (class_totals_sum(&classes.list, &cluster->state.table, cluster->statuses, need, &error) < 0)
        exit(cli_fail(STATUS_USAGE, "%s", error.text));
    return classes;
}

/* Start from *cursor = 0. */
static const struct class_total *next_row(const struct class_table *classes, size_t *cursor)
{
    while (*cursor < classes->list.count) {
        const struct class_total *total = &classes->list.totals[(*cursor)++];

        if (classes->shows_all || total->serves)
            return total;
    }
    return NULL;
}

size_t class_table_rows(const struct class_table *classes)
{
    size_t count = 0;

    for (size_t cursor = 0; next_row(classes, &cursor) != NULL;)
        count++;
    return count;
}

const char *class_label(const struct class_total *total)
{
    const struct sycldev_device *device =
        device_class_view(&total->class, (struct device_granularity){0});

    if (total->class.type[0] != '\0')
        return total->class.type;
    return device != NULL ? device->name : "(no type)";
}

static void add_device_cells(struct table *table, const struct sycldev_device *device)
{
    enum {
        DEVICE_COLUMNS = 5
    };
    char memory[WORD_MAX];

    if (device == NULL) {
        for (size_t i = 0; i < DEVICE_COLUMNS; i++)
            table_cell(table, "?");
        return;
    }
    memory_describe(device->memory, memory, sizeof(memory));
    table_cell(table, "%s", type_names[device_card(device)->type]);
    table_cell(table, "%s", backend_names[device->backend]);
    table_cell(table, "%s", device->driver_version);
    if (device->tile == WHOLE_CARD)
        table_cell(table, "%s", memory);
    else
        table_cell(table, "%u x %s", device_card(device)->tiles, memory);
    table_cell(table, "%s", device->aspects & ASPECT(FP64) ? "yes" : "no");
}

void class_table_print(const struct class_table *classes)
{
    const struct class_total *total = NULL;
    char headings[TEXT_MAX] = "";
    bool any_reserved = false;

    for (size_t cursor = 0; (total = next_row(classes, &cursor)) != NULL;)
        any_reserved |= total->units_in[UNIT_RESERVED] > 0;
    text_append(
        headings, sizeof(headings),
        "GRES\tTYPE\tBACKEND\tDRIVER\t>MEMORY\tFP64\t>UNITS\t>FREE\t>BUSY%s\t>DRAINED\tNODES",
        any_reserved ? "\t>RESERVED" : "");
    struct table *table = table_new(headings);

    for (size_t cursor = 0; (total = next_row(classes, &cursor)) != NULL;) {
        char *nodes = cluster_set_text(classes->cluster, total->nodes);

        table_cell(table, "%s", total->class.type[0] != '\0' ? total->class.type : "-");
        add_device_cells(table, device_class_view(&total->class, classes->granularity));
        table_cell(table, "%zu", total->units);
        for (size_t state = 0; state < UNIT_STATES; state++)
            if (state != UNIT_RESERVED || any_reserved)
                table_cell(table, "%zu", total->units_in[state]);
        table_cell(table, "%s", nodes);
        free(nodes);
    }
    table_print(table);
}

void class_put_nodes(const struct cluster *cluster, const struct class_total *total,
                     struct json_object *parent)
{
    char *nodes = cluster_set_text(cluster, total->nodes);

    json_put_text(parent, "nodes", nodes);
    json_put_number(parent, "node_count", (int64_t)cluster_set_count(cluster, total->nodes));
    free(nodes);
}

static void put_device(struct json_object *parent, const struct sycldev_device *device)
{
    const struct card *card = device_card(device);
    struct json_object *object = json_put_object(parent, "device");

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
        if (device->aspects & BIT(i))
            json_put_text(aspects, NULL, aspect_names[i]);
}

void class_table_put(const struct class_table *classes, struct json_object *parent)
{
    struct json_object *array = json_put_array(parent, "classes");
    const struct class_total *total = NULL;

    for (size_t cursor = 0; (total = next_row(classes, &cursor)) != NULL;) {
        struct json_object *object = json_put_object(array, NULL);
        const struct sycldev_device *device =
            device_class_view(&total->class, classes->granularity);

        json_put_text(object, "gres_type", total->class.type);
        json_put_number(object, "units", (int64_t)total->units);
        for (size_t state = 0; state < UNIT_STATES; state++)
            json_put_number(object, state_keys[state], (int64_t)total->units_in[state]);
        class_put_nodes(classes->cluster, total, object);
        if (device != NULL)
            put_device(object, device);
    }
}
