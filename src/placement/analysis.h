/* SPDX-License-Identifier: BSD-3-Clause */
/* How a demand narrows a cluster, step by step, for people to read. */
#ifndef PLACEMENT_ANALYSIS_H
#define PLACEMENT_ANALYSIS_H

#include "placement/stock.h"
#include "request/miss.h"

enum {
    STAGES_MAX = REQUEST_TERMS_MAX + 8,
    MISSES_MAX = 5,
};

/* What is left after this stage and all before it. */
struct stage {
    char text[2 * QUOTE_MAX];
    bool is_term;
    size_t units, nodes;
};

/* A class of devices that fails the request, through the backend on which it comes closest. */
struct near_miss {
    const struct stock *stock;
    struct miss miss;
};

/* The state of a node that has enough matching devices. */
enum vacancy {
    VACANT,
    DEVICES_TAKEN,
    CPUS_TAKEN, /* or its memory */
    RESERVED,
    DRAINED,
    VACANCIES,
};

struct analysis {
    const char *partitions; /* defaults applied */
    size_t stage_count;
    struct stage stages[STAGES_MAX];
    struct stock_list classes; /* on the nodes that the job can use, whether they match or not */
    size_t miss_count;
    struct near_miss misses[MISSES_MAX]; /* the closest first */
    uint64_t *nodes[VACANCIES];
};

/* It points into the snapshot and the demand, and is always left fit for analysis_clear. */
enum plan_status analysis_make(struct analysis *analysis, const struct snapshot *snapshot,
                               const struct demand *demand, sycldev_error *error);
void analysis_clear(struct analysis *analysis);
/* Whether the lot meets the request, and is of the user's own GRES type if there is one. */
bool lot_serves(const struct lot *lot, const struct demand *demand,
                const struct site_policy *policy);

#endif
