/* SPDX-License-Identifier: BSD-3-Clause */
/* How a job narrows a cluster's devices: first by its nodes, then term by term. */
#ifndef MATCH_STAGES_H
#define MATCH_STAGES_H

#include "match/node_status.h"

enum {
    STAGES_MAX = REQUEST_TERMS_MAX + 8,
};

/* What is left after this stage and all before it. */
struct stage {
    char text[2 * QUOTE_MAX];
    bool is_term;
    size_t units, nodes;
};

/* Start from {.table = ..., .statuses = ..., .need = ...}. Each stage counts the eligible nodes. */
struct stages {
    const struct node_table *table;
    const struct node_status *statuses;
    const struct device_need *need;
    size_t count;
    struct stage stage[STAGES_MAX];
};

/* Adds a stage for the nodes that are still eligible, with all their devices. */
void stages_add_nodes(struct stages *stages, const char *text);
/* Takes the last stage back if it ruled nothing out. */
void stages_drop_if_idle(struct stages *stages);
/* Adds a stage for each term, then for the job's GRES and its count on each node. */
void stages_add_request(struct stages *stages);

#endif
