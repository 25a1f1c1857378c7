/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_table.h"

#include <stdlib.h>
#include <string.h>

#include "node/gres_mode.h"
#include "node/token.h"

/* From the first token to the last, so that a site's own features do not part like nodes. */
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

static bool entry_is(const struct table_entry *entry, struct span tokens,
                     const struct gres_parts *gres)
{
    bool same = entry->tokens != NULL && entry->gres.count == gres->count;

    for (size_t part = 0; same && part < minimum(gres->count, GRES_TYPES_MAX); part++)
        same = entry->gres.part[part].count == gres->part[part].count &&
               strcmp(entry->gres.part[part].type, gres->part[part].type) == 0;
    return same && strncmp(entry->tokens, tokens.start, tokens.length) == 0 &&
           entry->tokens[tokens.length] == '\0';
}

static void entry_fini(struct table_entry *entry)
{
    node_class_fini(&entry->class);
    free(entry->tokens);
    *entry = (struct table_entry){0};
}

static struct table_entry *take_free_entry(struct node_table *table)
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
static int entry_init(struct table_entry *entry, struct span tokens, const struct gres_parts *gres,
                      const struct settings *settings, sycldev_error *error)
{
    entry->gres = *gres;
    if (asprintf(&entry->tokens, "%.*s", SPAN_ARG(tokens)) < 0) {
        entry->tokens = NULL;
        return error_no_memory(error);
    }
    if (node_class_init(&entry->class, entry->tokens, gres->count <= GRES_TYPES_MAX ? gres : NULL,
                        settings, error) == 0)
        return 0;
    entry_fini(entry);
    return -1;
}

static struct table_entry *find_entry(struct node_table *table, struct span tokens,
                                      const struct gres_parts *gres, sycldev_error *error)
{
    for (size_t index = 0; index < table->class_count; index++)
        if (entry_is(&table->entries[index], tokens, gres))
            return &table->entries[index];

    struct table_entry *entry = take_free_entry(table);

    if (entry == NULL)
        (void)error_no_memory(error);
    return entry != NULL && entry_init(entry, tokens, gres, table->settings, error) == 0 ? entry
                                                                                         : NULL;
}

int node_table_reset(struct node_table *table, size_t node_count, sycldev_error *error)
{
    static const struct gres_parts none;

    node_table_fini(table);
    table->class_of = calloc(node_count + 1, sizeof(*table->class_of));
    if (table->class_of == NULL || find_entry(table, span_of(""), &none, error) == NULL)
        return error_no_memory(error);
    table->node_count = node_count;
    table->entries[0].nodes = node_count;
    return 0;
}

int node_table_set(struct node_table *table, size_t node, const char *features, const char *gres,
                   sycldev_error *error)
{
    const struct span tokens = find_tokens(features);
    struct gres_parts parts;

    if (!gres_parts_read(&parts, gres, gres_mode(table->settings)->gres_name))
        parts = (struct gres_parts){.count = GRES_TYPES_MAX + 1};
    if (entry_is(&table->entries[table->class_of[node]], tokens, &parts))
        return 0;
    struct table_entry *entry = find_entry(table, tokens, &parts, error);

    if (entry == NULL)
        return -1;
    entry->nodes++;
    table->entries[table->class_of[node]].nodes--;
    table->class_of[node] = (uint32_t)(entry - table->entries);
    return 1;
}

void node_table_fini(struct node_table *table)
{
    for (size_t index = 0; index < table->class_count; index++)
        entry_fini(&table->entries[index]);
    free(table->entries);
    free(table->class_of);
    *table = (struct node_table){.settings = table->settings};
}

struct class_match *node_table_match(const struct node_table *table,
                                     const struct sycldev_request *request,
                                     struct device_granularity granularity)
{
    struct class_match *matches = calloc(table->class_count + 1, sizeof(*matches));

    for (size_t index = 0; matches != NULL && index < table->class_count; index++)
        if (table->entries[index].nodes > 0)
            matches[index] = node_class_match(&table->entries[index].class, request, granularity,
                                              table->settings);
    return matches;
}
