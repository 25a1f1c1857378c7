/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "base/hosts.h"
#include "node/gres_list.h"

/* GCC 12 loses track of what the snapshot's arrays own. test_scarcity checks those paths. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-malloc-leak"
#endif

enum {
    SPARE_NAMES = 1024
};

struct site_policy site_policy_of(const struct settings *settings)
{
    return (struct site_policy){.gres = settings->gres,
                                .unit_is_tile = settings->unit_is_tile,
                                .always_typed = settings->always_typed};
}

struct snapshot *snapshot_new(const struct site_policy *policy, sycldev_error *error)
{
    struct snapshot *snapshot = calloc(1, sizeof(*snapshot));

    if (!snapshot) {
        error_no_memory(error);
        return NULL;
    }
    snapshot->policy = *policy;
    return snapshot;
}

/* Makes room for one more element in an array that doubles at each power of two. */
static void *with_room(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

static char *append_item(char *end, struct span item)
{
    end = mempcpy(end, item.start, item.length);
    *end = ',';
    return end + 1;
}

/*
 * Sets the node's kind and its list of features. A kind's key is its tokens and its GRES, each
 * followed by a comma, with a newline between the two lists.
 */
static int classify(struct snapshot *snapshot, struct node *node, const struct node_report *report,
                    bool hidden, char *scratch, sycldev_error *error)
{
    struct span rest = span_of(report->features), feature;
    char *const key = scratch + rest.length + 1;
    char *plain_end = scratch, *key_end = key;
    struct gres_item entry;

    while (span_next(&rest, ',', &feature)) {
        if (feature_is_token(feature))
            key_end = append_item(key_end, feature);
        else
            plain_end = append_item(plain_end, feature);
    }
    char *const divide = key_end++;

    *divide = hidden ? '?' : '\n';
    for (rest = span_of(report->gres); gres_list_next(&rest, &entry);)
        if (span_is(entry.name, gres_mode_name(snapshot->policy.gres)))
            key_end = append_item(key_end, entry.text);

    struct kind *kinds = with_room(snapshot->kinds, snapshot->kind_count, sizeof(*kinds));

    if (!kinds)
        return error_no_memory(error);
    snapshot->kinds = kinds;
    const size_t list = name_table_add(&snapshot->feature_lists,
                                       (struct span){scratch, (size_t)(plain_end - scratch)});
    const size_t kind =
        name_table_add(&snapshot->kind_keys, (struct span){key, (size_t)(key_end - key)});

    if (list == NO_NAME || kind == NO_NAME)
        return error_no_memory(error);
    node->features = (uint32_t)list;
    node->kind = (uint32_t)kind;
    if (kind < snapshot->kind_count)
        return 0;
    *divide = *key_end = '\0';
    if (kind_init(&kinds[kind], key, hidden ? NULL : divide + 1, &snapshot->policy, error) < 0)
        return -1;
    snapshot->kind_count++;
    return 0;
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static void count_free_units(struct node *node, const struct kind *kind,
                             const struct node_report *report, enum gres_mode mode)
{
    struct span rest = span_of(report->gres_used);
    struct gres_item entry;

    if (mode == GRES_NONE && report->used_cpus)
        return;
    for (size_t pool = 0; pool < kind->pool_count; pool++)
        node->free[pool] = (uint16_t)kind->pools[pool].units;
    while (mode != GRES_NONE && gres_list_next(&rest, &entry)) {
        if (!entry.count || !span_is(entry.name, gres_mode_name(mode)))
            continue;
        const size_t named = kind_pool(kind, pool_hash(entry.type));

        /* Use under a type that the node's Gres lacks may be of any pool. */
        for (size_t pool = 0; pool < kind->pool_count; pool++)
            if (named == pool || named == NO_POOL)
                node->free[pool] = (uint16_t)less(node->free[pool], entry.count);
    }
}

static int add_node(struct snapshot *snapshot, const struct node_report *report, bool hidden,
                    sycldev_error *error)
{
    struct node *nodes = with_room(snapshot->nodes, snapshot->node_count, sizeof(*nodes));

    if (!nodes)
        return error_no_memory(error);
    snapshot->nodes = nodes;
    const size_t number = name_table_add(&snapshot->names, span_of(report->name));

    if (number == NO_NAME)
        return error_no_memory(error);
    if (number < snapshot->node_count)
        return 0;
    struct node node = {
        .weight = (uint64_t)report->asleep << 32 | report->weight,
        .memory = report->memory,
        .free_memory = less(report->memory, report->used_memory),
        .number = (uint32_t)number,
        .cpus = report->cpus,
        .free_cpus = (uint16_t)less(report->cpus, report->used_cpus),
        .unavailable = report->unavailable,
    };
    char *scratch = malloc(2 * span_of(report->features).length + span_of(report->gres).length + 8);

    if (!scratch)
        return error_no_memory(error);
    const int result = classify(snapshot, &node, report, hidden, scratch, error);

    free(scratch);
    if (result < 0)
        return -1;
    count_free_units(&node, &snapshot->kinds[node.kind], report, snapshot->policy.gres);
    nodes[snapshot->node_count++] = node;
    return 0;
}

int snapshot_add_node(struct snapshot *snapshot, const struct node_report *report,
                      sycldev_error *error)
{
    return add_node(snapshot, report, false, error);
}

int snapshot_add_group(struct snapshot *snapshot, const struct group_report *report,
                       sycldev_error *error)
{
    struct node_group *groups = with_room(snapshot->groups, snapshot->group_count, sizeof(*groups));

    if (!groups)
        return error_no_memory(error);
    snapshot->groups = groups;
    struct node_group *group = &groups[snapshot->group_count++];

    *group = (struct node_group){
        .name = strdup(report->name),
        .nodes_text = strdup(report->nodes ? report->nodes : ""),
        .partition = strdup(report->partition ? report->partition : ""),
        .is_reservation = report->is_reservation,
        .is_default = report->is_default,
        .exclusive = report->exclusive,
        .flexible = report->flexible,
        .active = report->active,
    };
    return group->name && group->nodes_text && group->partition ? 0 : error_no_memory(error);
}

struct hidden_search {
    struct snapshot *snapshot;
    sycldev_error *error;
};

static bool add_if_hidden(const char *name, void *context)
{
    const struct hidden_search *search = context;
    const struct node_report report = {.name = name, .unavailable = true};

    return add_node(search->snapshot, &report, true, search->error) == 0;
}

static int add_hidden_nodes(struct snapshot *snapshot, sycldev_error *error)
{
    struct hidden_search search = {snapshot, error};

    for (size_t i = 0; i < snapshot->group_count; i++) {
        const struct node_group *group = &snapshot->groups[i];

        if (group->is_reservation || !group->nodes_text[0])
            continue;
        if (!hosts_are_valid(span_of(group->nodes_text)))
            return error_set(error, "cannot read the nodes of partition %s", group->name);
        if (!hosts_each(span_of(group->nodes_text), add_if_hidden, &search))
            return -1;
    }
    return 0;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static void index_node(struct snapshot *snapshot, size_t place)
{
    const struct node *node = &snapshot->nodes[place];
    struct kind *kind = &snapshot->kinds[node->kind];
    unsigned free_units = 0;

    snapshot->places[node->number] = (uint32_t)place;
    if (kind->end == 0)
        kind->first = place;
    kind->end = place + 1;
    if (node->cpus > kind->most_cpus)
        kind->most_cpus = node->cpus;
    if (node->cpus < snapshot->least_cpus && !kind->opaque)
        snapshot->least_cpus = node->cpus;
    if (node->memory < snapshot->least_memory && !kind->opaque)
        snapshot->least_memory = node->memory;
    if (node->unavailable)
        return;
    set_add(snapshot->live, place);
    kind->live_nodes++;
    for (size_t pool = 0; pool < kind->pool_count; pool++) {
        free_units += node->free[pool];
        if (node->free[pool] > kind->pools[pool].most_free)
            kind->pools[pool].most_free = node->free[pool];
    }
    if (free_units > kind->most_free)
        kind->most_free = free_units;
}

static int index_group(struct snapshot *snapshot, struct node_group *group, sycldev_error *error)
{
    const size_t words = set_words(snapshot->node_count);

    group->nodes = calloc(words, sizeof(uint64_t));
    if (!group->nodes)
        return error_no_memory(error);
    /* A reservation may name a node that is in no partition and hidden: no job can use it. */
    snapshot_select(snapshot, group->nodes_text, group->nodes);
    free(group->nodes_text);
    group->nodes_text = NULL;
    for (size_t word = 0; group->active && word < words; word++)
        snapshot->reserved[word] |= group->nodes[word];
    return 0;
}

int snapshot_finish(struct snapshot *snapshot, sycldev_error *error)
{
    if (add_hidden_nodes(snapshot, error) < 0)
        return -1;
    name_table_clear(&snapshot->kind_keys);
    snapshot->places = calloc(snapshot->node_count + 1, sizeof(*snapshot->places));
    snapshot->live = calloc(set_words(snapshot->node_count), sizeof(uint64_t));
    snapshot->reserved = calloc(set_words(snapshot->node_count), sizeof(uint64_t));
    if (!snapshot->places || !snapshot->live || !snapshot->reserved)
        return error_no_memory(error);
    if (snapshot->node_count)
        qsort(snapshot->nodes, snapshot->node_count, sizeof(struct node), compare_nodes);
    snapshot->least_cpus = UINT16_MAX;
    snapshot->least_memory = UINT64_MAX;
    for (size_t place = 0; place < snapshot->node_count; place++)
        index_node(snapshot, place);
    for (size_t i = 0; i < snapshot->group_count; i++)
        if (index_group(snapshot, &snapshot->groups[i], error) < 0)
            return -1;
    return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->kind_count; i++)
        kind_clear(&snapshot->kinds[i]);
    for (size_t i = 0; i < snapshot->group_count; i++) {
        free(snapshot->groups[i].name);
        free(snapshot->groups[i].nodes_text);
        free(snapshot->groups[i].partition);
        free(snapshot->groups[i].nodes);
    }
    name_table_clear(&snapshot->names);
    name_table_clear(&snapshot->feature_lists);
    name_table_clear(&snapshot->kind_keys);
    free(snapshot->nodes);
    free(snapshot->kinds);
    free(snapshot->groups);
    free(snapshot->places);
    free(snapshot->live);
    free(snapshot->reserved);
    free(snapshot);
}

const struct node_group *snapshot_group(const struct snapshot *snapshot, struct span name,
                                        bool is_reservation)
{
    for (size_t i = 0; i < snapshot->group_count; i++) {
        const struct node_group *group = &snapshot->groups[i];
        const bool named = name.length && strlen(group->name) == name.length &&
                           memcmp(group->name, name.start, name.length) == 0;

        if (group->is_reservation == is_reservation && (name.length ? named : group->is_default))
            return group;
    }
    return NULL;
}

struct selecting {
    const struct snapshot *snapshot;
    uint64_t *set;
    size_t names_left; /* a user's "n[0-999999999]" must not hold up the controller */
    bool all_known;
};

static bool select_node(const char *name, void *context)
{
    struct selecting *selecting = context;
    const size_t number = name_table_find(&selecting->snapshot->names, span_of(name));

    if (number == NO_NAME)
        selecting->all_known = false;
    else
        set_add(selecting->set, selecting->snapshot->places[number]);
    return --selecting->names_left > 0;
}

bool snapshot_select(const struct snapshot *snapshot, const char *hosts, uint64_t *set)
{
    struct selecting selecting = {snapshot, set, 2 * snapshot->node_count + SPARE_NAMES, true};

    return !hosts[0] ||
           (hosts_each(span_of(hosts), select_node, &selecting) && selecting.all_known);
}

char *snapshot_fold(const struct snapshot *snapshot, const uint64_t *set)
{
    const char **names = calloc(snapshot->node_count + 1, sizeof(*names));
    size_t count = 0;

    if (!names)
        return NULL;
    for (size_t number = 0; number < snapshot->node_count; number++)
        if (set_has(set, snapshot->places[number]))
            names[count++] = name_table_text(&snapshot->names, number);
    char *hosts = hosts_fold(names, count);

    free(names);
    return hosts;
}
