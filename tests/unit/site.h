/* SPDX-License-Identifier: BSD-3-Clause */
/* Clusters made in memory, for tests of the planner. */
#ifndef TESTS_UNIT_SITE_H
#define TESTS_UNIT_SITE_H

#include "placement/snapshot.h"

/* Nodes of 16 CPUs and 16000 MiB, unless said otherwise. */
struct site_nodes {
    const char *names;    /* a host list */
    const char *models;   /* as for fixture_inventory; NULL for no token */
    const char *types;    /* under gres=gpu, the site's type of each card, with "-" for none */
    const char *gres;     /* in place of the one that the cards give */
    const char *used;     /* GresUsed */
    const char *features; /* the site's own */
    uint32_t weight;
    uint16_t cpus, used_cpus;
    bool drained, asleep;
};

/* Both lists end with an empty element. Without groups, all nodes are in the default "all". */
struct snapshot *site_snapshot(struct site_policy policy, const struct site_nodes *nodes,
                               const struct group_report *groups);

#define NODES(...) ((const struct site_nodes[]){__VA_ARGS__, {0}})
#define GROUPS(...) ((const struct group_report[]){__VA_ARGS__, {0}})

#endif
