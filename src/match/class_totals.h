/* SPDX-License-Identifier: BSD-3-Clause */
/* Each class of devices, summed over a cluster's nodes. */
#ifndef MATCH_CLASS_TOTALS_H
#define MATCH_CLASS_TOTALS_H

#include "match/device_class.h"
#include "match/node_status.h"
#include "request/mismatch.h"

enum unit_use {
    UNIT_FREE,
    UNIT_BUSY,
    UNIT_RESERVED, /* free, on a node that is reserved for other jobs */
    UNIT_DRAINED,  /* or down, or missing from the node's Gres */
};

enum {
    UNIT_USES = UNIT_DRAINED + 1,
    CLOSEST_MAX = 5,
};

struct class_total {
    struct device_class class; /* of the first node class that has it */
    bool serves;               /* as device_class_serves says */
    struct mismatch mismatch;  /* without a closest device, unless it fails a term */
    size_t units;
    size_t units_in[UNIT_USES];
    bool *nodes; /* by node: whether it has such devices */
};

struct class_totals {
    size_t count;
    struct class_total *totals; /* the most units first, and CPU devices last */
    bool *node_sets;            /* owns their nodes */
};

/*
 * Sums over the eligible nodes; statuses has one for each node. The result points into the table,
 * and needs class_totals_fini whether this returns 0 or -1.
 */
int class_totals_init(struct class_totals *totals, const struct node_table *table,
                      const struct node_status *statuses, const struct device_need *need,
                      sycldev_error *error);
void class_totals_fini(struct class_totals *totals);

/* Finds the classes that fail the request most narrowly, the closest first. Returns how many. */
size_t class_totals_closest(const struct class_totals *totals,
                            const struct sycldev_request *request,
                            const struct class_total *closest[CLOSEST_MAX]);

#endif
