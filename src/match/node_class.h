/* SPDX-License-Identifier: BSD-3-Clause */
/* All nodes with the same tokens and the same GRES types, and what a request matches on them. */
#ifndef MATCH_NODE_CLASS_H
#define MATCH_NODE_CLASS_H

#include "job/gres_counts.h"
#include "node/features.h"
#include "request/request.h"

/* Units of one node that Slurm cannot tell apart, since their types have the same id. */
struct gres_type {
    char name[WORD_MAX]; /* empty if Slurm has no type for them */
    uint32_t id;         /* as gres_build_id makes it, which is a weak hash */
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
    struct configured_devices configured;
    char *fault; /* why the tokens or the GRES cannot be read, or NULL */
    size_t type_count;
    struct gres_type types[GRES_TYPES_MAX];
    unsigned *types_of_card; /* the set that may hold it: empty if it is no unit */
};

/* gres is NULL if the node has more types than can be read. Returns 0, or -1 without memory. */
int node_class_init(struct node_class *class, const char *features, const struct gres_parts *gres,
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

/* The set that holds the type with that id, or the empty set. */
static inline unsigned node_class_find_type(const struct node_class *class, uint32_t id)
{
    for (size_t type = 0; type < class->type_count; type++)
        if (class->types[type].id == id)
            return 1U << type;
    return 0;
}

/* Why the devices of such nodes are unknown, or NULL. The class owns the text. */
const char *node_class_unknown_reason(const struct node_class *class);
/* How many units one node has in a set of types. */
unsigned node_class_units(const struct node_class *class, unsigned types);
/* How many units one node has of a class of cards: 0 for a host device. */
unsigned node_class_card_units(const struct node_class *class, size_t card,
                               const struct settings *settings);

struct class_match {
    unsigned types;          /* the set whose every unit meets the request */
    unsigned discrete_types; /* those of them that hold no integrated card */
    unsigned matching_units; /* also where no type selects them alone */
    bool host_device;        /* a host device meets it, which needs no GRES */
};

/* card_meets says for each card of the class whether it meets the request. */
struct class_match node_class_match(const struct node_class *class,
                                    const struct sycldev_request *request, const bool *card_meets,
                                    const struct settings *settings);
/* Whether units that no token describes meet a request, judged by their GRES type alone. */
bool gres_type_meets(const struct gres_type *type, const struct sycldev_request *request,
                     const struct settings *settings);
/* Whether the request says no more than a GRES does, so that no token is needed to match it. */
bool request_is_plain_gres(const struct sycldev_request *request, const struct settings *settings);
/* Whether two devices from tokens agree in all that a term can test, but for their platforms. */
bool devices_have_same_values(const struct sycldev_device *a, const struct sycldev_device *b);

#endif
