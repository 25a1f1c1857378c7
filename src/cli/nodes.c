/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/nodes.h"

#include <stdlib.h>

#include "base/json.h"
#include "binding/environment.h"
#include "cli/table.h"
#include "cluster/census.h"
#include "placement/analysis.h"
#include "slurm/controller.h"

char *nodes_text(const struct snapshot *snapshot, const uint64_t *set)
{
    return cli_need(snapshot_fold(snapshot, set));
}

static void warn_of_blind_spot(const struct snapshot *snapshot, const struct kind *kind)
{
    if (!kind->fault && !kind->opaque)
        return;
    uint64_t *set = cli_need(calloc(set_words(snapshot->node_count), sizeof(*set)));

    for (size_t place = kind->first; place < kind->end; place++)
        set_add(set, place);
    char *nodes = nodes_text(snapshot, set);

    cli_warn("passing over %.*s: %s", QUOTE_MAX, nodes, kind_blind_spot(kind));
    free(nodes);
    free(set);
}

struct snapshot *cluster_read(const struct settings *settings)
{
    const struct site_policy policy = site_policy_of(settings);
    struct snapshot *snapshot = NULL;
    sycldev_error error;
    time_t stamp = 0;

    if (controller_connect(&error) < 0 || census_take(&snapshot, &stamp, &policy, &error) <= 0)
        exit(cli_fail(STATUS_USAGE, "%s", error.text));
    for (size_t i = 0; i < snapshot->kind_count; i++)
        warn_of_blind_spot(snapshot, &snapshot->kinds[i]);
    return snapshot;
}

struct outlook outlook_here(const struct settings *settings)
{
    struct outlook outlook = {settings->hierarchy, settings->bind.grain == BIND_TILE};
    enum hierarchy own = HIERARCHY_FLAT;

    if (hierarchy_parse(span_of(getenv(HIERARCHY_VARIABLE)), &own, NULL) == 0)
        outlook.hierarchy = own;
    return outlook;
}

const char *stock_label(const struct stock *stock)
{
    const struct sycldev_device *device = lot_view(&stock->sample, (struct outlook){0});

    return stock->sample.type[0] ? stock->sample.type : device ? device->name : "(no type)";
}

/* Start from *cursor = 0. */
static const struct stock *next_class(const struct class_listing *listing, size_t *cursor)
{
    while (*cursor < listing->list->count) {
        const struct stock *stock = &listing->list->stocks[(*cursor)++];

        if (listing->everything ||
            lot_serves(&stock->sample, listing->demand, &listing->snapshot->policy))
            return stock;
    }
    return NULL;
}

size_t classes_count(const struct class_listing *listing)
{
    size_t count = 0;

    for (size_t cursor = 0; next_class(listing, &cursor);)
        count++;
    return count;
}

static const struct sycldev_device *view_of(const struct class_listing *listing,
                                            const struct stock *stock)
{
    return lot_view(&stock->sample, demand_outlook(listing->demand, &listing->snapshot->policy));
}

static void add_device_cells(struct table *table, const struct sycldev_device *device)
{
    enum {
        DEVICE_COLUMNS = 5
    };
    char memory[WORD_MAX];

    if (!device) {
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

void classes_print(const struct class_listing *listing)
{
    const struct stock *stock = NULL;
    char headings[TEXT_MAX] = "";
    bool any_reserved = false;

    for (size_t cursor = 0; (stock = next_class(listing, &cursor));)
        any_reserved |= stock->by_use[USE_RESERVED] > 0;
    text_append(
        headings, sizeof(headings),
        "GRES\tTYPE\tBACKEND\tDRIVER\t>MEMORY\tFP64\t>UNITS\t>FREE\t>BUSY%s\t>DRAINED\tNODES",
        any_reserved ? "\t>RESERVED" : "");
    struct table *table = table_new(headings);

    for (size_t cursor = 0; (stock = next_class(listing, &cursor));) {
        char *nodes = nodes_text(listing->snapshot, stock->nodes);

        table_cell(table, "%s", stock->sample.type[0] ? stock->sample.type : "-");
        add_device_cells(table, view_of(listing, stock));
        table_cell(table, "%zu", stock->units);
        for (size_t use = 0; use < USES; use++)
            if (use != USE_RESERVED || any_reserved)
                table_cell(table, "%zu", stock->by_use[use]);
        table_cell(table, "%s", nodes);
        free(nodes);
    }
    table_print(table);
}

void nodes_put(struct json_object *parent, const struct snapshot *snapshot, const uint64_t *set,
               bool *failed)
{
    char *nodes = nodes_text(snapshot, set);

    json_put_text(parent, "nodes", nodes, failed);
    json_put_number(parent, "node_count", (int64_t)set_count(set, 0, snapshot->node_count), failed);
    free(nodes);
}

static void put_device(struct json_object *parent, const struct sycldev_device *device,
                       bool *failed)
{
    const struct card *card = device_card(device);
    struct json_object *object = json_put(parent, "device", json_object_new_object(), failed);

    json_put_text(object, "name", device->name, failed);
    json_put_text(object, "type", type_names[card->type], failed);
    json_put_text(object, "vendor", vendor_word(card->vendor_id), failed);
    json_put_text(object, "arch", card->arch, failed);
    json_put_text(object, "backend", backend_names[device->backend], failed);
    json_put_text(object, "driver", device->driver_version, failed);
    json_put_number(object, "tiles", card->tiles, failed);
    json_put_flag(object, "is_tile", device->tile != WHOLE_CARD, failed);
    json_put_number(object, "memory", (int64_t)device->memory, failed);
    json_put_number(object, "compute_units", device->compute_units, failed);
    struct json_object *aspects = json_put(object, "aspects", json_object_new_array(), failed);

    for (size_t i = 0; i < ASPECT_COUNT; i++)
        if (device->aspects & BIT(i))
            json_put_text(aspects, NULL, aspect_names[i], failed);
}

void classes_put(struct json_object *parent, const struct class_listing *listing, bool *failed)
{
    struct json_object *classes = json_put(parent, "classes", json_object_new_array(), failed);
    const struct stock *stock = NULL;

    for (size_t cursor = 0; (stock = next_class(listing, &cursor));) {
        struct json_object *object = json_put(classes, NULL, json_object_new_object(), failed);
        const struct sycldev_device *device = view_of(listing, stock);

        json_put_text(object, "gres_type", stock->sample.type, failed);
        json_put_number(object, "units", (int64_t)stock->units, failed);
        for (size_t use = 0; use < USES; use++)
            json_put_number(object, use_names[use], (int64_t)stock->by_use[use], failed);
        nodes_put(object, listing->snapshot, stock->nodes, failed);
        if (device)
            put_device(object, device, failed);
    }
}

static enum status explain_no_match(const struct class_listing *listing)
{
    const struct demand *demand = listing->demand;
    struct miss miss = {0};
    sycldev_error error;

    for (size_t i = 0; i < listing->list->count; i++) {
        const struct lot *lot = &listing->list->stocks[i].sample;

        if (lot->card != NO_CARD)
            miss_consider_card(&miss, demand->request, lot->kind->shape.inventory, lot->card,
                               demand_outlook(demand, &listing->snapshot->policy));
    }
    miss_report(&miss, demand->request, &error);
    return cli_fail(STATUS_UNMET, "%s", error.text);
}

static enum status report(const struct class_listing *listing, bool json)
{
    const size_t count = classes_count(listing);

    if (json) {
        struct json_object *root = cli_need(json_object_new_object());
        bool failed = false;

        classes_put(root, listing, &failed);
        if (cli_print_json(cli_need(failed ? NULL : root)) != STATUS_GOOD)
            return STATUS_USAGE;
    } else if (count) {
        classes_print(listing);
    }
    return count ? STATUS_GOOD : explain_no_match(listing);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct stock_list list;
    sycldev_error error;

    cli_next_option(invocation, "", options);
    if (invocation->argc - optind > 1)
        return cli_fail(STATUS_USAGE,
                        "nodes takes one request: join terms with ';' and quote them");
    struct sycldev_request *request =
        request_parse(invocation->argv[optind], REQUEST_FOR_JOB, &error);

    if (!request)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    struct snapshot *snapshot = cluster_read(&invocation->settings);
    const struct demand demand = {.request = request,
                                  .outlook = outlook_here(&invocation->settings)};
    const struct class_listing listing = {snapshot, &list, &demand, optind == invocation->argc};
    const enum status status = stock_list_take(&list, snapshot, request, NULL, NULL, &error) == 0
                                   ? report(&listing, invocation->json)
                                   : cli_fail(STATUS_USAGE, "%s", error.text);

    stock_list_clear(&list);
    snapshot_free(snapshot);
    sycldev_request_free(request);
    return status;
}

const struct command nodes_command = {
    .name = "nodes",
    .synopsis = "[REQUEST] [--json]",
    .summary = "show the cluster's classes of devices, and how many are free",
    .run = run,
};
