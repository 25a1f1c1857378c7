/* SPDX-License-Identifier: BSD-3-Clause */
/* What one node is doing, and so whether its devices are free. */
#ifndef MATCH_NODE_STATUS_H
#define MATCH_NODE_STATUS_H

#include "match/refusal.h"

struct node_status {
    bool eligible; /* the job may use the node: no other is counted */
    bool drained;  /* or down */
    bool reserved; /* for other jobs */
    bool has_jobs;
    bool cpus_busy;        /* all of them */
    const char *gres_used; /* may be NULL */
};

/* Returns how many units in a set of the node's types are in service, and held by no job. */
unsigned node_free_units(const struct node_class *class, const struct node_status *status,
                         unsigned types, const struct settings *settings);

/*
 * Returns the class's type of the unit at a GRES index if a job holds it, or else NULL. job_gres is
 * the job's on this node, such as "sycl:2(IDX:0,2)".
 */
const struct gres_type *node_held_type(const struct node_class *class,
                                       const struct node_status *status, const char *job_gres,
                                       unsigned index, const struct settings *settings);

enum availability {
    NODE_FREE,
    NODE_DEVICES_BUSY,
    NODE_CPUS_BUSY,
    NODE_RESERVED,
    NODE_DRAINED,
    NODE_UNSUITED, /* it is not eligible, or lacks the devices */
};

enum availability node_availability(const struct node_table *table, size_t node,
                                    const struct node_status *status,
                                    const struct device_need *need);

#endif
