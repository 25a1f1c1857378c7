/* SPDX-License-Identifier: BSD-3-Clause */
/* What sycl-gres explain has found, and its two ways to print that. */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include "cli/nodes.h"
#include "placement/analysis.h"
#include "slurm/jobs.h"

struct explanation {
    const struct snapshot *snapshot;
    const struct demand *demand;
    const struct job *job; /* NULL for a request alone */
    struct analysis analysis;
    struct class_listing matches;
    struct plan plan;      /* of a job, the one that it has */
    sycldev_error refusal; /* empty unless no plan can serve */
    bool has_better;       /* whether another plan would start a pending job sooner */
    bool can_move;         /* and whether the controller will give it that one */
    struct plan better;
};

void explanation_print(const struct explanation *explanation);
enum status explanation_print_json(const struct explanation *explanation);

#endif
