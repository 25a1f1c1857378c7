/* SPDX-License-Identifier: BSD-3-Clause */
/* Which nodes, and which of their GRES types, Slurm may consider for a job. */
#ifndef MATCH_CANDIDATES_H
#define MATCH_CANDIDATES_H

#include "match/node_class.h"

/* Each admits more than the one before. A job that can start with an earlier one does. */
enum device_rank {
    RANK_DISCRETE,
    RANK_INTEGRATED,
    RANK_HOST,
};

enum device_source {
    FROM_GRES,       /* the job asks Slurm for units */
    FROM_WHOLE_NODE, /* gres=none: it gets all that its nodes have */
    FROM_HOST,       /* it has no GRES at a site that schedules them */
};

struct class_candidates {
    bool usable;
    unsigned hidden_types; /* the set that Slurm must not see */
};

/* limited_types are hidden even if they match. Only a whole node needs least_units. */
struct class_candidates class_candidates(const struct node_class *class,
                                         const struct class_match *match, unsigned limited_types,
                                         enum device_source source, unsigned least_units,
                                         enum device_rank rank);

#endif
