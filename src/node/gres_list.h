/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads Slurm's lists of GRES: a node's Gres and GresUsed, and a job's tres_per_node. */
#ifndef NODE_GRES_LIST_H
#define NODE_GRES_LIST_H

#include "util/text.h"

enum {
    GRES_ITEM_COUNT_MAX = UINT16_MAX
};

struct gres_item {
    struct span text; /* all of it: "gres/gpu:pvc:2", "gpu:pvc:1(IDX:0,2)" */
    struct span name;
    struct span type; /* empty if it has none */
    unsigned count;   /* larger ones read as GRES_ITEM_COUNT_MAX */
};

/* Moves the next entry of *rest to *entry, and returns whether there was one. */
bool gres_list_next(struct span *rest, struct gres_item *entry);
/* Whether the list, which may be NULL, has an entry for that GRES. */
bool gres_list_has_name(const char *list, const char *name);
/* Whether the entry's "(IDX:0,2-3)" holds the index. */
bool gres_item_has_index(const struct gres_item *item, unsigned index);

/* Whether the list has that index of the GRES, or shards of it. list may be NULL. */
bool gres_list_has_index(const char *list, const char *name, unsigned index);

/* Whether a GRES stands for parts of the units of GRES gpu. */
static inline bool gres_name_is_shared(struct span name)
{
    return span_equals_nocase(name, "shard") || span_equals_nocase(name, "mps");
}

#endif
