/* SPDX-License-Identifier: BSD-3-Clause */
/* Which units of a node a job holds. */
#ifndef MATCH_HELD_UNITS_H
#define MATCH_HELD_UNITS_H

#include "match/node_class.h"

/* An untyped job's GRES names only indices, so their types come from the node's GresUsed. */
struct held_units {
    const struct node_class *node_class;
    const char *gres_name;
    const char *job_gres;  /* on this node: "sycl:2(IDX:0,2)" */
    const char *gres_used; /* "sycl:a770:1(IDX:0),sycl:b580:2(IDX:1-2)" */
};

/* Moves *index to the first from there on that the job holds in one of the class's types. */
bool held_units_find(const struct held_units *held, size_t type, unsigned *index);

#endif
