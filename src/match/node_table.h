/* SPDX-License-Identifier: BSD-3-Clause */
/* The class of each node of a cluster, by Slurm's node index. */
#ifndef MATCH_NODE_TABLE_H
#define MATCH_NODE_TABLE_H

#include "match/class_match.h"

/* Start from {.settings = ...}, which must outlive it. */
struct node_table {
    const struct settings *settings;
    bool is_usual;    /* it has each node's last complete report, where there has been one */
    uint64_t changes; /* grows whenever the class of a node changes */
    size_t node_count;
    size_t nodes_with_units_out, incomplete_nodes;
    uint32_t *class_of; /* by node */
    size_t class_count;
    size_t card_id_count;
    struct table_entry {
        struct node_class class;
        size_t nodes; /* an entry without any is free, and may be used for another class */
        size_t
            *card_ids; /* cards of the table have the same one if no request can tell them apart */
        char *text;    /* the report without its addresses, or the tokens */
        bool is_report, has_drains;
        struct gres_bitmap drained;
        char *gres_text; /* of its first node; the others' may differ in other GRES */
        struct gres_parts gres;
    } * entries;
};

/* What Slurm has of one node. Any text may be NULL. */
struct node_facts {
    const char *features, *gres, *comment;
    const char *report; /* it wins over the tokens in the features */
    bool has_registered;
};

/* Whether the features, which may be NULL, have a token. */
bool features_have_tokens(const char *features);

/* Forgets all nodes, and makes room for so many without devices. Returns 0, or -1 without memory.
 */
int node_table_reset(struct node_table *table, size_t node_count, sycldev_error *error);
/* Returns 0, or -1 without memory. */
int node_table_set(struct node_table *table, size_t node, const struct node_facts *facts,
                   sycldev_error *error);
void node_table_fini(struct node_table *table);

static inline const struct node_class *node_table_class(const struct node_table *table, size_t node)
{
    return &table->entries[table->class_of[node]].class;
}

/*
 * What the request matches in each entry, for the caller to free, or NULL without memory. A NULL
 * request matches every unit.
 */
struct class_match *node_table_match(const struct node_table *table,
                                     const struct sycldev_request *request,
                                     struct device_granularity granularity);

#endif
