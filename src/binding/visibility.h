/* SPDX-License-Identifier: BSD-3-Clause */
/* Through which backends a task is to see its share, and what can hide each of the other cards. */
#ifndef BINDING_VISIBILITY_H
#define BINDING_VISIBILITY_H

#include "binding/environment.h"

#define BACKEND(name) ((unsigned)BIT(SYCLDEV_BACKEND_##name))

enum mask_method {
    MASK_BY_NOTHING,     /* a host device */
    MASK_BY_ZE_AFFINITY, /* an Intel GPU, on both backends */
    MASK_BY_CUDA,
    MASK_BY_ROCR,
    MASK_BY_CGROUP, /* any other OpenCL device, which obeys no variable */
};

struct visibility {
    const struct binding *binding;
    const struct task *task;
    const struct sycldev_inventory *inventory;
    struct tile_set share; /* the task's, without unmanaged cards */

    /* By card. The last two are sets of backends. */
    uint8_t methods[CARDS_MAX];
    uint8_t backends[CARDS_MAX]; /* all that have the card */
    uint8_t chosen[CARDS_MAX];   /* those that are to show it to this task */

    unsigned all_chosen;   /* the backends that are chosen for any card */
    unsigned opencl_types; /* the set of device types to select on OpenCL */

    /* Sets of mask methods: of all cards, of the managed ones, and of those in the share. */
    unsigned on_node, managed, in_share;
};

/*
 * Fills in visibility, which borrows binding and task. Returns 0, or -1 if the task cannot open its
 * share or has none that meets the request.
 */
int visibility_build(struct visibility *visibility, const struct binding *binding,
                     const struct task *task, sycldev_error *error);

/* Whether the card has that mask method, and the task can open it. */
bool visibility_can_open(const struct visibility *visibility, size_t card, enum mask_method method);

/* Returns a GPU of that vendor that this process can open but discovery did not find, or NULL. */
const struct unclaimed_card *find_open_unclaimed(const struct sycldev_inventory *inventory,
                                                 uint32_t vendor_id);

/* For messages: returns the card's PCI address, or static words that say it has none. */
const char *card_address(const struct card *card);

#endif
