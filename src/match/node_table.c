/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_table.h"

#include <stdlib.h>
#include <string.h>

#include "node/card_drain.h"
#include "node/gres_mode.h"
#include "node/token.h"

/* From the first token to the last, so that a site's own features do not split a class. */
static struct span find_tokens(const char *features)
{
    const char *first = features != NULL ? strstr(features, TOKEN_PREFIX) : NULL;
    const char *last = first;

    if (first == NULL)
        return span_of("");
    for (const char *next = first; next != NULL; next = strstr(next + 1, TOKEN_PREFIX))
        last = next;
    while (first > features && first[-1] != ',')
        first--;
    return (struct span){first, (size_t)(strchrnul(last, ',') - first)};
}

bool features_have_tokens(const char *features)
{
    return features != NULL && strstr(features, TOKEN_PREFIX) != NULL;
}

/* What the nodes of one entry share, but for their Gres. */
struct entry_key {
    struct span text;
    bool is_report, is_unknown;
    const struct gres_bitmap *drained; /* NULL if no card is */
};

static bool has_key(const struct table_entry *entry, const struct entry_key *key)
{
    if (entry->text == NULL || entry->is_report != key->is_report ||
        entry->class.is_unknown != key->is_unknown || entry->has_drains != (key->drained != NULL))
        return false;
    if (key->drained != NULL && memcmp(&entry->drained, key->drained, sizeof(entry->drained)) != 0)
        return false;
    return strncmp(entry->text, key->text.start, key->text.length) == 0 &&
           entry->text[key->text.length] == '\0';
}

static bool has_gres(const struct table_entry *entry, const struct gres_parts *gres)
{
    if (entry->gres.count != gres->count)
        return false;
    for (size_t part = 0; part < minimum(gres->count, GRES_TYPES_MAX); part++)
        if (entry->gres.part[part].count != gres->part[part].count ||
            strcmp(entry->gres.part[part].type, gres->part[part].type) != 0)
            return false;
    return true;
}

static bool cards_are_same(const struct node_class *a, size_t card, const struct node_class *b,
                           size_t other_card)
{
    size_t count = 0, other_count = 0;
    const struct sycldev_device *devices =
        inventory_card_devices(a->configured.inventory, card, &count);
    const struct sycldev_device *others =
        inventory_card_devices(b->configured.inventory, other_card, &other_count);

    if (count != other_count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!devices_have_same_values(&devices[i], &others[i]) ||
            strcmp(device_platform(&devices[i])->name, device_platform(&others[i])->name) != 0)
            return false;
    return true;
}

static size_t find_card_id(struct node_table *table, const struct node_class *class, size_t card)
{
    for (size_t index = 0; index < table->class_count; index++) {
        const struct table_entry *entry = &table->entries[index];

        if (entry->nodes == 0)
            continue;
        for (size_t other = 0; other < node_class_card_count(&entry->class); other++)
            if (cards_are_same(class, card, &entry->class, other))
                return entry->card_ids[other];
    }
    return table->card_id_count++;
}

static void entry_fini(struct table_entry *entry)
{
    node_class_fini(&entry->class);
    free(entry->card_ids);
    free(entry->text);
    free(entry->gres_text);
    *entry = (struct table_entry){0};
}

static struct table_entry *find_free_entry(struct node_table *table)
{
    for (size_t index = 0; index < table->class_count; index++) {
        if (table->entries[index].nodes == 0) {
            entry_fini(&table->entries[index]);
            return &table->entries[index];
        }
    }
    struct table_entry *entries =
        reallocarray(table->entries, table->class_count + 1, sizeof(*entries));

    if (entries == NULL)
        return NULL;
    table->entries = entries;
    entries[table->class_count] = (struct table_entry){0};
    return &entries[table->class_count++];
}

/* A count of parts above the limit stands for a Gres that cannot be read. */
static int entry_init(struct node_table *table, struct table_entry *entry,
                      const struct entry_key *key, const char *gres_text,
                      const struct gres_parts *gres)
{
    entry->text = strndup(key->text.start, key->text.length);

    const struct class_description description = {
        .text = entry->text,
        .is_report = key->is_report,
        .has_registered = !key->is_unknown,
        .gres = gres->count <= GRES_TYPES_MAX ? gres : NULL,
        .drained = key->drained,
    };

    if (entry->text == NULL ||
        node_class_init(&entry->class, &description, table->settings, NULL) < 0)
        return -1;
    const size_t cards = node_class_card_count(&entry->class);

    entry->is_report = key->is_report;
    entry->has_drains = key->drained != NULL;
    if (key->drained != NULL)
        entry->drained = *key->drained;
    entry->gres = *gres;
    entry->gres_text = strdup(gres_text);
    entry->card_ids = calloc(cards + 1, sizeof(*entry->card_ids));
    if (entry->gres_text == NULL || entry->card_ids == NULL)
        return -1;
    for (size_t card = 0; card < cards; card++)
        entry->card_ids[card] = find_card_id(table, &entry->class, card);
    return 0;
}

/* Adds the entry if there is none. NULL without memory. */
static struct table_entry *find_entry(struct node_table *table, const struct entry_key *key,
                                      const char *gres_text)
{
    struct gres_parts gres;

    if (!gres_parts_read(&gres, gres_text, gres_mode(table->settings)->gres_name))
        gres = (struct gres_parts){.count = GRES_TYPES_MAX + 1};
    for (size_t index = 0; index < table->class_count; index++)
        if (has_gres(&table->entries[index], &gres) && has_key(&table->entries[index], key))
            return &table->entries[index];

    struct table_entry added = {0}, *entry = NULL;

    if (entry_init(table, &added, key, gres_text, &gres) == 0)
        entry = find_free_entry(table);
    if (entry == NULL) {
        entry_fini(&added);
        return NULL;
    }
    *entry = added;
    return entry;
}

int node_table_reset(struct node_table *table, size_t node_count, sycldev_error *error)
{
    node_table_fini(table);
    table->class_of = calloc(node_count + 1, sizeof(*table->class_of));
    if (table->class_of == NULL ||
        find_entry(table, &(struct entry_key){.text = span_of("")}, "") == NULL)
        return error_no_memory(error);
    table->node_count = node_count;
    table->entries[0].nodes = node_count;
    return 0;
}

static void count_node(struct node_table *table, struct table_entry *entry, int change)
{
    entry->nodes += (size_t)change;
    if (entry->class.has_units_out)
        table->nodes_with_units_out += (size_t)change;
    if (entry->class.is_incomplete)
        table->incomplete_nodes += (size_t)change;
}

static struct gres_bitmap drained_units(const struct node_facts *facts)
{
    struct node_report report;
    const bool has_units = facts->report != NULL &&
                           node_report_parse_units(&report, facts->report, NULL) == 0 &&
                           report.unit_count > 0;

    return card_drains_units(facts->comment, has_units ? &report : NULL);
}

int node_table_set(struct node_table *table, size_t node, const struct node_facts *facts,
                   sycldev_error *error)
{
    struct entry_key key = {
        .text = facts->report != NULL ? node_report_without_addresses(facts->report)
                                      : find_tokens(facts->features),
        .is_report = facts->report != NULL,
    };
    const char *gres_text = text_or_empty(facts->gres);
    const uint32_t former = table->class_of[node];
    struct gres_bitmap drained;

    key.is_unknown = !facts->has_registered && key.text.length == 0;
    if (card_drains_exist(facts->comment)) {
        drained = drained_units(facts);
        key.drained = &drained;
    }
    if (has_key(&table->entries[former], &key) &&
        strcmp(table->entries[former].gres_text, gres_text) == 0)
        return 0;
    struct table_entry *entry = find_entry(table, &key, gres_text);

    if (entry == NULL)
        return error_no_memory(error);
    count_node(table, entry, 1);
    count_node(table, &table->entries[former], -1);
    table->class_of[node] = (uint32_t)(entry - table->entries);
    if (table->class_of[node] != former)
        table->changes++;
    return 0;
}

void node_table_fini(struct node_table *table)
{
    for (size_t index = 0; index < table->class_count; index++)
        entry_fini(&table->entries[index]);
    free(table->entries);
    free(table->class_of);
    table->entries = NULL;
    table->class_of = NULL;
    table->class_count = table->node_count = table->card_id_count = 0;
    table->nodes_with_units_out = table->incomplete_nodes = 0;
    table->changes++;
}

/* Many classes of node have the same cards, and a long request is costly to test. */
enum card_result {
    CARD_UNTESTED,
    CARD_FAILS,
    CARD_MEETS,
};

static struct class_match match_entry(const struct node_table *table,
                                      const struct table_entry *entry,
                                      const struct sycldev_request *request,
                                      struct device_granularity granularity,
                                      enum card_result *results)
{
    const struct node_class *class = &entry->class;
    bool card_meets[CARDS_MAX];

    if (request == NULL)
        return (struct class_match){.types = node_class_all_types(class),
                                    .discrete_types = node_class_all_types(class)};
    for (size_t card = 0; card < node_class_card_count(class); card++) {
        enum card_result *result = &results[entry->card_ids[card]];

        if (*result == CARD_UNTESTED) {
            const unsigned backends =
                request_card_backends(request, class->configured.inventory, card, granularity);

            *result = backends != 0 ? CARD_MEETS : CARD_FAILS;
        }
        card_meets[card] = *result == CARD_MEETS;
    }
    return node_class_match(class, request, card_meets, table->settings);
}

struct class_match *node_table_match(const struct node_table *table,
                                     const struct sycldev_request *request,
                                     struct device_granularity granularity)
{
    enum card_result *results = calloc(table->card_id_count + 1, sizeof(*results));

    if (results == NULL)
        return NULL;
    struct class_match *matches = calloc(table->class_count + 1, sizeof(*matches));

    if (matches != NULL)
        for (size_t index = 0; index < table->class_count; index++)
            if (table->entries[index].nodes > 0)
                matches[index] =
                    match_entry(table, &table->entries[index], request, granularity, results);
    free(results);
    return matches;
}
