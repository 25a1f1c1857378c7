/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/reach.h"

#include <stdlib.h>
#include <string.h>

#include "placement/constraint.h"

static bool is_said(const char *text)
{
    return text && text[0];
}

static enum plan_status unknown_name(const char *kind, struct span name, sycldev_error *error)
{
    error_write(error, "there is no %s \"%.*s\"", kind, SPAN_ARG(span_cut(name, QUOTE_MAX)));
    return PLAN_UNKNOWN_NAME;
}

static enum plan_status unknown_node(const char *hosts, sycldev_error *error)
{
    error_write(error, "\"%.*s\" names a node that does not exist", QUOTE_MAX, hosts);
    return PLAN_UNKNOWN_NAME;
}

/* Leaves the reservations' nodes in placed, and the nodes that others' keep from it out of open. */
static enum plan_status add_reservations(struct reach *reach, const struct snapshot *snapshot,
                                         const struct demand *demand, sycldev_error *error)
{
    const size_t words = set_words(snapshot->node_count);
    struct span rest = span_of(demand->reservation), name;
    bool anywhere = !is_said(demand->reservation);

    while (is_said(demand->reservation) && span_next(&rest, ',', &name)) {
        const struct node_group *reservation = snapshot_group(snapshot, name, true);

        if (!reservation)
            return unknown_name("reservation", name, error);
        if (!is_said(reach->partitions))
            reach->partitions = reservation->partition;
        /* One of licences alone has no nodes, and limits none. */
        anywhere |= reservation->flexible ||
                    set_next(reservation->nodes, 0, snapshot->node_count) == snapshot->node_count;
        for (size_t word = 0; word < words; word++)
            reach->placed[word] |= reservation->nodes[word];
    }
    for (size_t word = 0; word < words; word++) {
        reach->open[word] =
            snapshot->live[word] & (~snapshot->reserved[word] | reach->placed[word]);
        reach->placed[word] |= anywhere ? UINT64_MAX : 0;
    }
    return PLAN_MADE;
}

static enum plan_status add_partitions(struct reach *reach, const struct snapshot *snapshot,
                                       sycldev_error *error)
{
    if (!is_said(reach->partitions)) {
        const struct node_group *partition = snapshot_group(snapshot, span_of(""), false);

        if (!partition) {
            error_write(error, "the job names no partition, and there is no default one");
            return PLAN_UNKNOWN_NAME;
        }
        reach->partitions = partition->name;
    }
    struct span rest = span_of(reach->partitions), name;
    bool all_exclusive = true;

    while (span_next(&rest, ',', &name)) {
        const struct node_group *partition = snapshot_group(snapshot, name, false);

        if (name.length == 0)
            continue;
        if (!partition)
            return unknown_name("partition", name, error);
        all_exclusive &= partition->exclusive;
        for (size_t word = 0; word < set_words(snapshot->node_count); word++)
            reach->scope[word] |= partition->nodes[word];
    }
    reach->exclusive |= all_exclusive;
    return PLAN_MADE;
}

/* A list of more nodes than the job may take is a choice among them. */
static void apply_node_list(struct reach *reach, const struct snapshot *snapshot,
                            const struct demand *demand)
{
    const size_t words = set_words(snapshot->node_count);
    const size_t listed = set_count(reach->required, 0, snapshot->node_count);
    const bool is_choice = demand->max_nodes && listed > demand->max_nodes;

    for (size_t word = 0; listed >= demand->min_nodes && word < words; word++)
        reach->placed[word] &= reach->required[word];
    reach->required_count = is_choice ? 0 : listed;
    if (is_choice)
        memset(reach->required, 0, words * sizeof(uint64_t));
}

/* The one pass over single nodes, which most jobs do not need. */
static bool drop_unfit_nodes(struct reach *reach, const struct snapshot *snapshot,
                             const struct demand *demand)
{
    enum {
        UNTESTED,
        ALLOWED,
        BARRED
    };
    const size_t end = snapshot->node_count;

    if (!is_said(demand->features) && demand->cpus <= snapshot->least_cpus &&
        demand->memory <= snapshot->least_memory)
        return true;
    unsigned char *verdicts = calloc(snapshot->feature_lists.count + 1, 1);

    if (!verdicts)
        return false;
    for (size_t place = set_next(reach->usable, 0, end); place < end;
         place = set_next(reach->usable, place + 1, end)) {
        const struct node *node = &snapshot->nodes[place];
        unsigned char *verdict = &verdicts[node->features];

        if (*verdict == UNTESTED && is_said(demand->features))
            *verdict = constraint_allows(demand->features,
                                         name_table_text(&snapshot->feature_lists, node->features))
                           ? ALLOWED
                           : BARRED;
        if ((*verdict == BARRED || node->cpus < demand->cpus || node->memory < demand->memory) &&
            !snapshot->kinds[node->kind].opaque)
            set_remove(reach->usable, place);
    }
    free(verdicts);
    return true;
}

enum plan_status reach_find(struct reach *reach, const struct snapshot *snapshot,
                            const struct demand *demand, sycldev_error *error)
{
    const size_t words = set_words(snapshot->node_count);
    uint64_t *sets = calloc(5 * words, sizeof(uint64_t));

    *reach = (struct reach){.partitions = demand->partitions, .exclusive = demand->exclusive};
    if (!sets) {
        error_no_memory(error);
        return PLAN_RETRY;
    }
    reach->scope = sets;
    reach->placed = sets + words;
    reach->usable = sets + 2 * words;
    reach->open = sets + 3 * words;
    reach->required = sets + 4 * words;
    enum plan_status status = add_reservations(reach, snapshot, demand, error);

    if (status == PLAN_MADE)
        status = add_partitions(reach, snapshot, error);
    if (status != PLAN_MADE)
        return status;
    /* An excluded node that the snapshot lacks is in no plan anyway. */
    uint64_t *const excluded = reach->usable;

    if (is_said(demand->excluded))
        snapshot_select(snapshot, demand->excluded, excluded);
    if (is_said(demand->node_list)) {
        if (!snapshot_select(snapshot, demand->node_list, reach->required))
            return unknown_node(demand->node_list, error);
        apply_node_list(reach, snapshot, demand);
    }
    for (size_t word = 0; word < words; word++) {
        reach->scope[word] &= ~excluded[word];
        reach->placed[word] &= reach->scope[word];
        reach->usable[word] = reach->placed[word];
    }
    if (!drop_unfit_nodes(reach, snapshot, demand)) {
        error_no_memory(error);
        return PLAN_RETRY;
    }
    for (size_t word = 0; word < words; word++)
        reach->open[word] &= reach->usable[word];
    return PLAN_MADE;
}

void reach_clear(struct reach *reach)
{
    free(reach->scope);
    *reach = (struct reach){0};
}
