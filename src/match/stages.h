/* SPDX-License-Identifier: BSD-3-Clause */
/* How many of a cluster's units are left after the first parts of a job's request. */
#ifndef MATCH_STAGES_H
#define MATCH_STAGES_H

#include "match/node_status.h"

/* What a device must pass. {0} admits every device that the request may use at all. */
struct stage {
    size_t terms;      /* this many of the request's terms, from the first on */
    bool gres;         /* or instead all terms, and the GRES type that the job names */
    unsigned per_node; /* a node with fewer such units does not count */
};

struct stage_total {
    size_t units, nodes;
};

/* Counts over the eligible nodes. statuses has one for each node. */
struct stage_total stage_count(const struct node_table *table, const struct node_status *statuses,
                               const struct device_need *need, struct stage stage);

#endif
