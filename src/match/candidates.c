/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/candidates.h"

#include <stdlib.h>

static void list_type(struct candidates *candidates, const struct gres_type *type)
{
    for (size_t index = 0; index < candidates->type_count; index++)
        if (candidates->types[index]->id == type->id)
            return;
    candidates->types[candidates->type_count++] = type;
}

/* It has yet to register, or has never sent a complete report. */
static bool may_have_any_device(const struct candidates *candidates, const struct node_class *class)
{
    return candidates->table->is_usual &&
           (class->is_unknown || (class->is_incomplete && class->fault == NULL));
}

int candidates_init(struct candidates *candidates, const struct sycldev_request *terms,
                    struct device_granularity granularity, sycldev_error *error)
{
    const struct node_table *table = candidates->table;

    candidates->type_count = 0;
    candidates->matches = node_table_match(table, terms, granularity);
    candidates->classes = calloc(table->class_count, sizeof(struct class_candidates));
    candidates->types = calloc(table->class_count * CLASS_TYPES_MAX, sizeof(struct gres_type *));
    if (candidates->matches == NULL || candidates->classes == NULL || candidates->types == NULL)
        return error_no_memory(error);
    for (size_t index = 0; index < table->class_count; index++) {
        const struct node_class *class = &table->entries[index].class;
        const unsigned all = node_class_all_types(class);

        if (may_have_any_device(candidates, class))
            candidates->matches[index] =
                (struct class_match){.types = all, .discrete_types = all, .host_device = true};
        for (size_t type = 0; type < class->type_count; type++)
            if (types_have(candidates->matches[index].types, type))
                list_type(candidates, &class->types[type]);
    }
    return 0;
}

/* Discrete cards come first here too, and a tier must cost only one test. */
static void keep_best_kind(struct class_match *matches, size_t count)
{
    unsigned discrete = 0, cards = 0;

    for (size_t index = 0; index < count; index++) {
        discrete |= matches[index].discrete_types;
        cards |= matches[index].types;
    }
    for (size_t index = 0; index < count; index++) {
        if (discrete != 0)
            matches[index].types = matches[index].discrete_types;
        if (cards != 0)
            matches[index].host_device = false;
    }
}

int candidates_prefer(struct candidates *candidates, const struct job_request *request,
                      sycldev_error *error)
{
    const struct node_table *table = candidates->table;

    for (size_t tier = 0; tier < request->preference_count; tier++) {
        char text[TIER_TEXT_MAX];

        job_request_tier(request, tier, text);
        struct sycldev_request *terms = request_parse(text, REQUEST_FOR_JOB, NULL);

        /* job_submit has checked it, unless an admin went round that. The job can do without. */
        if (terms == NULL)
            continue;
        struct class_match *matches = node_table_match(
            table, terms, job_request_granularity(request, terms, table->settings));

        sycldev_request_free(terms);
        if (matches == NULL)
            return error_no_memory(error);
        keep_best_kind(matches, table->class_count);
        for (size_t index = 0; candidates->tier_count > 0 && index < table->class_count; index++) {
            const struct class_match *better =
                &candidates->tiers[candidates->tier_count - 1][index];

            matches[index].types |= better->types;
            matches[index].host_device = matches[index].host_device || better->host_device;
        }
        candidates->tiers[candidates->tier_count++] = matches;
    }
    return 0;
}

void candidates_fini(struct candidates *candidates)
{
    for (size_t tier = 0; tier < candidates->tier_count; tier++)
        free(candidates->tiers[tier]);
    free(candidates->matches);
    free(candidates->classes);
    free(candidates->types);
    *candidates = (struct candidates){.table = candidates->table,
                                      .source = candidates->source,
                                      .is_for_any_time = candidates->is_for_any_time,
                                      .least_units = candidates->least_units};
}

void candidates_bar_type(struct candidates *candidates, uint32_t type_id)
{
    for (size_t index = 0; index < candidates->table->class_count; index++)
        candidates->classes[index].barred_types |=
            node_class_find_type(&candidates->table->entries[index].class, type_id);
}

void candidates_unbar_types(struct candidates *candidates)
{
    for (size_t index = 0; index < candidates->table->class_count; index++)
        candidates->classes[index].barred_types = 0;
}

bool candidates_spare_nodes(struct candidates *candidates, const struct job_request *other)
{
    const struct node_table *table = candidates->table;
    struct sycldev_request *terms = request_parse(other->terms, REQUEST_FOR_JOB, NULL);
    bool found = false;

    if (terms == NULL)
        return false;
    struct class_match *matches =
        node_table_match(table, terms, job_request_granularity(other, terms, table->settings));

    sycldev_request_free(terms);
    if (matches == NULL)
        return false;
    for (size_t index = 0; index < table->class_count; index++) {
        const unsigned units = node_class_units(&table->entries[index].class, matches[index].types);

        if (units > 0 && units >= job_request_least_units(other, 1)) {
            candidates->classes[index].is_spared = true;
            found = true;
        }
    }
    free(matches);
    return found;
}

void candidates_unspare_nodes(struct candidates *candidates)
{
    for (size_t index = 0; index < candidates->table->class_count; index++)
        candidates->classes[index].is_spared = false;
}

/* A preference can change how a card is seen, so a tier may match what the request does not. */
static struct class_match match_of_set(const struct candidates *candidates, size_t index,
                                       enum device_set set)
{
    struct class_match match = candidates->matches[index];

    if (set < DISCRETE_CARDS) {
        match.types &= candidates->tiers[set][index].types;
        match.host_device = match.host_device && candidates->tiers[set][index].host_device;
    } else if (set != ALL_DEVICES) {
        match.types = set == DISCRETE_CARDS ? match.discrete_types : match.types;
        match.host_device = false;
    }
    return match;
}

static struct class_candidates decide(const struct candidates *candidates, size_t index,
                                      enum device_set set)
{
    const struct node_class *class = &candidates->table->entries[index].class;
    const struct class_match match = match_of_set(candidates, index, set);
    struct class_candidates result = candidates->classes[index];
    const unsigned types = match.types & ~result.barred_types;
    const bool has_host_device = match.host_device;

    result.shown_types = node_class_all_types(class);
    switch (candidates->source) {
    case FROM_GRES:
        result.is_shown = types != 0;
        result.shown_types = types;
        break;
    case FROM_WHOLE_NODE:
        result.is_shown = has_host_device ||
                          (types != 0 && node_class_units(class, types) >= candidates->least_units);
        break;
    case FROM_HOST:
        result.is_shown = has_host_device;
        break;
    }
    if (result.is_spared) {
        result.is_shown = false;
        result.shown_types = 0;
    }
    return result;
}

bool candidates_set_is_narrower(const struct candidates *candidates, enum device_set set)
{
    const bool is_last_tier = set + 1 == candidates->tier_count;
    bool has_some = false, differs = false;

    if (set >= candidates->tier_count && set < DISCRETE_CARDS)
        return false;
    for (size_t index = 0; index < candidates->table->class_count; index++) {
        const struct class_candidates own = decide(candidates, index, set);
        const struct class_candidates next =
            decide(candidates, index, is_last_tier ? DISCRETE_CARDS : set + 1);

        has_some = has_some || own.is_shown;
        differs = differs || own.is_shown != next.is_shown || own.shown_types != next.shown_types;
    }
    return has_some && differs;
}

void candidates_show(struct candidates *candidates, enum device_set set)
{
    for (size_t index = 0; index < candidates->table->class_count; index++)
        candidates->classes[index] = decide(candidates, index, set);
}
