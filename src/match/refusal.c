/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/refusal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "inventory/models.h"
#include "node/gres_mode.h"
#include "request/mismatch.h"

struct search {
    const struct node_table *table;
    const struct device_need *need;
    const char **first_node; /* by class: NULL if the job may use none of its nodes */
    size_t nodes;            /* that serve, and their matching units */
    uint64_t units;
};

unsigned need_types(const struct device_need *need, const struct node_table *table, size_t index)
{
    const unsigned types = need->only_host_device ? 0 : need->matches[index].types;

    if (need->type == NULL)
        return types;
    return types & node_class_find_type(&table->entries[index].class, gres_type_hash(need->type));
}

const char *need_type_named(const struct node_table *table, const struct sycldev_request *request)
{
    if (!request_may_be_gres_type(request) || request_is_gres_type(request) ||
        !gres_mode(table->settings)->defines_gres)
        return NULL;
    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;

        for (size_t type = 0; type < class->type_count; type++)
            if (span_equals_nocase(span_of(request_text(request)), class->types[type].name))
                return class->types[type].name;
    }
    return NULL;
}

static unsigned usable_units(const struct search *search, size_t index)
{
    return node_class_units(&search->table->entries[index].class,
                            need_types(search->need, search->table, index));
}

static bool serves(const struct search *search, size_t index)
{
    return need_takes_host_device(search->need, index) ||
           usable_units(search, index) >= need_least_units(search->need);
}

static bool has_match(const struct search *search, size_t index)
{
    const struct class_match *match = &search->need->matches[index];

    return need_takes_host_device(search->need, index) ||
           (!search->need->only_host_device && (match->types != 0 || match->matching_units > 0));
}

/* Stops at the first nodes that will do, since the filter is the costly part on a large cluster. */
static bool has_enough(struct search *search, struct node_filter filter)
{
    const struct device_need *need = search->need;

    for (size_t node = 0; node < search->table->node_count; node++) {
        const size_t index = search->table->class_of[node];

        if (!serves(search, index) || filter.name(node, filter.context) == NULL)
            continue;
        search->nodes++;
        search->units += usable_units(search, index);
        if (search->nodes >= need->nodes && (need->host_device || search->units >= need->total))
            return true;
    }
    return false;
}

/* type narrows the choice of cards, unless it is NULL. */
static void consider_class(struct mismatch *mismatch, const struct search *search, size_t index,
                           const char *type)
{
    const struct node_class *class = &search->table->entries[index].class;
    const struct device_need *need = search->need;

    for (size_t card = 0; card < node_class_card_count(class); card++)
        if ((type == NULL || strcmp(class->configured.classes[card].gres_type, type) == 0) &&
            request_card_backends(need->request, class->configured.inventory, card,
                                  need->granularity) == 0)
            mismatch_consider_card(mismatch, need->request, class->configured.inventory, card,
                                   need->granularity);
}

static int report_failed_term(const struct search *search, sycldev_error *error)
{
    const struct node_table *table = search->table;
    struct mismatch mismatch = {0};
    size_t unknown = table->class_count;
    bool elsewhere = false;

    for (size_t index = 0; index < table->class_count; index++) {
        elsewhere = elsewhere || has_match(search, index);
        if (search->first_node[index] == NULL)
            continue;
        consider_class(&mismatch, search, index, NULL);
        if (node_class_unknown_reason(&table->entries[index].class) != NULL)
            unknown = index;
    }
    mismatch_report(&mismatch, search->need->request, error);
    if (elsewhere)
        text_append(error->text, sizeof(error->text),
                    " (one that does is outside the job's partition or nodes)");
    /* Nodes that we know nothing of may be the very ones that the user had in mind. */
    if (unknown < table->class_count)
        text_append(error->text, sizeof(error->text), " (node %s was skipped: %s)",
                    search->first_node[unknown],
                    node_class_unknown_reason(&table->entries[unknown].class));
    return -1;
}

/* Adds why another card of that class of node does not count. */
static int mention_mismatch(const struct search *search, size_t index, sycldev_error *error)
{
    struct mismatch mismatch = {0};
    char actual[TEXT_MAX];

    consider_class(&mismatch, search, index, search->need->type);
    if (mismatch.closest != NULL) {
        term_describe(search->need->request, mismatch.first_failed_term, mismatch.closest,
                      mismatch.hierarchy, actual, sizeof(actual));
        text_append(error->text, sizeof(error->text), " (the %s %s)",
                    device_card(mismatch.closest)->model, actual);
    }
    return -1;
}

static int report_cause(const struct search *search, sycldev_error *error)
{
    const struct device_need *need = search->need;
    const size_t none = search->table->class_count;
    size_t largest = none, untyped = none;

    for (size_t index = 0; index < search->table->class_count; index++) {
        const struct class_match *match = &need->matches[index];

        if (search->first_node[index] == NULL || !has_match(search, index))
            continue;
        if (largest == none || usable_units(search, index) > usable_units(search, largest))
            largest = index;
        if (match->matching_units >= need_least_units(need) &&
            match->matching_units >
                node_class_units(&search->table->entries[index].class, match->types))
            untyped = index;
    }
    if (largest == none)
        return report_failed_term(search, error);
    if (untyped != none && !need->only_host_device)
        return error_set(error,
                         "node %s has matching devices, but no type in its Gres selects them alone",
                         search->first_node[untyped]);
    if (search->nodes >= need->nodes && search->nodes > 0)
        return error_set(error,
                         "the job needs %" PRIu64 " matching units, and there are only %" PRIu64,
                         need->total, search->units);
    if (search->nodes > 0)
        return error_set(error, "the job needs %zu nodes, and only %zu can meet its request",
                         need->nodes, search->nodes);
    if (need->type != NULL && usable_units(search, largest) == 0)
        error_write(error, "too few units of GRES type \"%.*s\" meet the request", QUOTE_MAX,
                    need->type);
    else
        error_write(error, "no node has %u matching units: the most is %u, on %s",
                    need_least_units(need), usable_units(search, largest),
                    search->first_node[largest]);
    return mention_mismatch(search, largest, error);
}

bool refusal_node_serves(const struct node_table *table, const struct device_need *need,
                         size_t node)
{
    return serves(&(struct search){.table = table, .need = need}, table->class_of[node]);
}

int refusal_find(const struct node_table *table, const struct device_need *need,
                 struct node_filter filter, sycldev_error *error)
{
    struct search search = {.table = table, .need = need};

    if (has_enough(&search, filter))
        return 0;
    if (error == NULL)
        return -1;
    search.first_node = calloc(table->class_count + 1, sizeof(*search.first_node));
    if (search.first_node == NULL)
        return error_no_memory(error);
    for (size_t node = 0; node < table->node_count; node++)
        if (search.first_node[table->class_of[node]] == NULL)
            search.first_node[table->class_of[node]] = filter.name(node, filter.context);
    report_cause(&search, error);
    free(search.first_node);
    return -1;
}

bool refusal_leaves_host_devices(const struct node_table *table,
                                 const struct sycldev_request *request,
                                 struct device_granularity granularity, struct node_filter filter)
{
    struct class_match *matches = node_table_match(table, request, granularity);
    const struct device_need unit = {.matches = matches};
    const struct device_need any = {.matches = matches, .host_device = true};
    const bool only = matches != NULL && refusal_find(table, &unit, filter, NULL) < 0 &&
                      refusal_find(table, &any, filter, NULL) == 0;

    free(matches);
    return only;
}

static bool could_fail(const struct search *search, size_t index)
{
    const struct node_class *class = &search->table->entries[index].class;
    const struct device_need *need = search->need;

    if (need->host_device)
        return !serves(search, index);
    const unsigned types = need->type != NULL
                               ? node_class_find_type(class, gres_type_hash(need->type))
                               : node_class_all_types(class);

    return (types & ~need->matches[index].types) != 0 ||
           (class->fault != NULL && class->type_count == 0);
}

bool refusal_needs_wrapper(const struct node_table *table, const struct device_need *need,
                           struct node_filter filter)
{
    const struct search search = {.table = table, .need = need};

    for (size_t node = 0; node < table->node_count; node++)
        if (could_fail(&search, table->class_of[node]) && filter.name(node, filter.context) != NULL)
            return true;
    return false;
}
