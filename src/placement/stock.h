/* SPDX-License-Identifier: BSD-3-Clause */
/* A cluster's classes of like devices, and what their units are doing. */
#ifndef PLACEMENT_STOCK_H
#define PLACEMENT_STOCK_H

#include "placement/snapshot.h"

#define NO_CARD SIZE_MAX

/* Like devices on one kind of node. */
struct lot {
    const struct kind *kind;
    size_t card;      /* NO_CARD for units of the node's Gres that no token describes */
    const char *type; /* the GRES type, else the model; empty for a CPU or an emulator */
    unsigned pools;   /* a bit for each that may hold them */
    unsigned units;   /* on each node; a CPU or an emulator counts as one */
};

/* Start from {.kind = kind}, with *cursor 0. Moves to the kind's next lot. */
bool lot_next(struct lot *lot, size_t *cursor, const struct site_policy *policy);
bool lot_is_hosted(const struct lot *lot);
bool lot_meets(const struct lot *lot, const struct demand *demand,
               const struct site_policy *policy);
/* What a task would see of the lot on its best backend, or NULL for NO_CARD. */
const struct sycldev_device *lot_view(const struct lot *lot, struct outlook outlook);

enum use {
    USE_FREE,
    USE_BUSY,
    USE_RESERVED, /* free, on a node that is reserved for other jobs */
    USE_DRAINED,  /* or down, or missing from the node's Gres */
    USES,
};

extern const char *const use_names[USES];

/* Like lots, over all kinds. */
struct stock {
    struct lot sample;
    uint64_t *nodes;
    size_t node_count;
    size_t units;
    size_t by_use[USES];
};

struct stock_list {
    size_t count;
    struct stock *stocks; /* the most units first, and CPUs last; they point into the snapshot */
    uint64_t *sets;
};

/*
 * Each term of the request holds for all of a class or for none of it.
 * Counts the nodes of one set, or all if it is NULL. Those of open are not reserved for others; if
 * it is NULL, every active reservation counts. *list is always left fit for stock_list_clear.
 */
int stock_list_take(struct stock_list *list, const struct snapshot *snapshot,
                    const struct sycldev_request *request, const uint64_t *set,
                    const uint64_t *open, sycldev_error *error);
void stock_list_clear(struct stock_list *list);

#endif
