/* SPDX-License-Identifier: BSD-3-Clause */
/* All nodes with the same devices, GRES types and drains. */
#ifndef MATCH_NODE_CLASS_H
#define MATCH_NODE_CLASS_H

#include "job/gres_counts.h"
#include "node/gres_bitmap.h"
#include "node/node_report.h"

enum {
    CLASS_TYPES_MAX = 2 * GRES_TYPES_MAX
};

/*
 * Units of one node whose GRES types have the same id. If the node's report tells some of them
 * apart, that id has an entry for each device class.
 */
struct gres_type {
    char name[TYPE_NAME_MAX]; /* empty if Slurm has no type for them */
    uint32_t id;              /* as gres_build_id makes it, which is a weak hash */
    unsigned units;
    bool described; /* whether the tokens account for every one */
    bool merged;    /* whether they have several names */
};

/* A set of a class's types has a bit for each index. */
static inline bool types_have(unsigned types, size_t type)
{
    return (types >> type & 1) != 0;
}

/* Under gres=none each model stands as a type. */
struct node_class {
    size_t type_count;
    bool is_split;      /* a type's id does not tell which entry a unit is of, but its index does */
    bool has_units_out; /* some unit is drained or lost */
    bool is_reported;   /* the node has said which card each GRES index is */
    bool is_incomplete; /* as its report is */
    bool is_unknown;    /* it has not registered yet, and has no tokens */
    struct gres_type types[CLASS_TYPES_MAX];
    struct configured_devices configured;
    char *fault;             /* why the report, the tokens or the GRES cannot be read, or NULL */
    unsigned *types_of_card; /* the set that may hold it: empty if it is no unit */

    /* By GRES index. Without a report, the types are taken to be in the order of the Gres. */
    size_t unit_count;
    uint8_t type_of_unit[UNITS_MAX];
    struct gres_bitmap units_out;
};

/* All that makes a class. */
struct class_description {
    const char *text; /* a report, or else features */
    bool is_report;
    bool has_registered;
    const struct gres_parts *gres;     /* NULL if the node has more types than can be read */
    const struct gres_bitmap *drained; /* may be NULL */
};

/* Returns 0, or -1 without memory. */
int node_class_init(struct node_class *class, const struct class_description *description,
                    const struct settings *settings, sycldev_error *error);
void node_class_fini(struct node_class *class);

static inline size_t node_class_card_count(const struct node_class *class)
{
    return class->configured.inventory != NULL ? class->configured.inventory->card_count : 0;
}

static inline unsigned node_class_all_types(const struct node_class *class)
{
    return (1U << class->type_count) - 1;
}

/* The set of the entries with that id, which may be empty. */
static inline unsigned node_class_find_type(const struct node_class *class, uint32_t id)
{
    unsigned types = 0;

    for (size_t type = 0; type < class->type_count; type++)
        if (class->types[type].id == id)
            types |= 1U << type;
    return types;
}

/* Why the devices of such nodes are unknown, or NULL. The class owns the text. */
const char *node_class_unknown_reason(const struct node_class *class);
/* How many units one node has in a set of types. */
unsigned node_class_units(const struct node_class *class, unsigned types);
/* How many of those are neither drained nor lost. */
unsigned node_class_units_in_service(const struct node_class *class, unsigned types);
/* How many units one node has of a class of cards: 0 for a host device. */
unsigned node_class_card_units(const struct node_class *class, size_t card,
                               const struct settings *settings);

#endif
