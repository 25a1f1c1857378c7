/* SPDX-License-Identifier: BSD-3-Clause */
/* How a task is to see its share: through which backends, and behind which mask. */
#ifndef BINDING_VISIBILITY_H
#define BINDING_VISIBILITY_H

#include "binding/environment.h"

/* Cards of one kind are hidden by one variable. */
enum mask_method {
    MASK_BY_NOTHING,     /* a CPU or an emulator */
    MASK_BY_ZE_AFFINITY, /* ZE_AFFINITY_MASK, on both backends */
    MASK_BY_CUDA,
    MASK_BY_ROCR,
    MASK_BY_CGROUP, /* any other OpenCL device: only a cgroup or its type can hide it */
};

struct visibility {
    struct tile_set share;  /* without unmanaged cards */
    struct tile_set masked; /* the Intel tiles that the mask lets through */
    enum hierarchy hierarchy;
    bool by_tile;          /* whether the task is to see tiles, and not their cards */
    bool needs_mask;       /* whether it can open more than those */
    bool sees_all_open;    /* whether the Intel GPUs that it can open are just its share */
    bool has_old_driver;   /* one that knows only COMPOSITE, and sorts only when told to */
    bool order_is_known;   /* whether Level Zero will list the masked tiles in PCI order */
    unsigned opencl_types; /* the set of device types to select on OpenCL */
    unsigned managed;      /* the set of kinds of which the node has a managed card */
    unsigned present;      /* the set of kinds that it has at all */
    unsigned shared;       /* the set of kinds in the share */
    uint8_t methods[CARDS_MAX];
    uint8_t backends[CARDS_MAX]; /* all that show the card */
    uint8_t chosen[CARDS_MAX];   /* those that are to show it to this task */
};

/* Whether the task is to see the card through Mesa's OpenCL driver, which obeys no mask. */
bool visibility_uses_rusticl(const struct visibility *visibility,
                             const struct sycldev_inventory *inventory, size_t card);

int visibility_build(struct visibility *visibility, const struct binding *binding,
                     const struct task *task, sycldev_error *error);

#endif
