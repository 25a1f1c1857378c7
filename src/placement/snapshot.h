/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A cluster at one moment. Nodes lie in order of kind, then weight, so that a kind is one range of
 * every set of nodes, and a plan costs about the same for any number of them.
 */
#ifndef PLACEMENT_SNAPSHOT_H
#define PLACEMENT_SNAPSHOT_H

#include "placement/kind.h"
#include "placement/name_table.h"
#include "placement/node_set.h"

/* A node as the controller describes it. Strings but the name may be NULL. */
struct node_report {
    const char *name;
    const char *features;
    const char *gres;
    const char *gres_used;
    uint32_t weight;
    uint16_t cpus, used_cpus;
    uint64_t memory, used_memory; /* MiB */
    bool unavailable;             /* down, drained or otherwise closed to new jobs */
    bool asleep;                  /* powered down, to be started for a job */
};

/* A partition or a reservation. */
struct group_report {
    const char *name;
    const char *nodes;
    const char *partition; /* a reservation's */
    bool is_reservation;
    bool is_default; /* a partition */
    bool exclusive;  /* a partition that gives jobs whole nodes */
    bool flexible;   /* a reservation whose jobs may use other nodes too */
    bool active;     /* a reservation that keeps other jobs off its nodes now */
};

struct node {
    uint64_t weight; /* a node that is asleep outweighs all that are awake, as in Slurm */
    uint64_t memory, free_memory;
    uint32_t number;   /* in the controller's order, and of its name */
    uint32_t features; /* number in feature_lists */
    uint32_t kind;
    uint16_t cpus, free_cpus;
    uint16_t free[POOLS_MAX];
    bool unavailable;
};

struct node_group {
    char *name, *nodes_text, *partition;
    bool is_reservation, is_default, exclusive, flexible, active;
    uint64_t *nodes;
};

struct snapshot {
    struct site_policy policy;
    size_t node_count, kind_count, group_count;
    struct node *nodes;
    struct kind *kinds;
    struct node_group *groups;
    struct name_table names;
    struct name_table feature_lists; /* without their tokens */
    struct name_table kind_keys;     /* only while it is being built */
    uint32_t *places;                /* by number */
    uint64_t *live;                  /* the nodes that are available */
    uint64_t *reserved;              /* by an active reservation */
    unsigned least_cpus;             /* on any node, as is the next */
    uint64_t least_memory;
};

/* Building: new, add, finish. A partition's nodes that were never added count as hidden. */
struct snapshot *snapshot_new(const struct site_policy *policy, sycldev_error *error);
int snapshot_add_node(struct snapshot *snapshot, const struct node_report *report,
                      sycldev_error *error);
int snapshot_add_group(struct snapshot *snapshot, const struct group_report *report,
                       sycldev_error *error);
int snapshot_finish(struct snapshot *snapshot, sycldev_error *error);
void snapshot_free(struct snapshot *snapshot);

struct site_policy site_policy_of(const struct settings *settings);

/* An empty name finds the default partition. */
const struct node_group *snapshot_group(const struct snapshot *snapshot, struct span name,
                                        bool is_reservation);
/* Adds the nodes of a host list to a set. False if the list is bad or names one that is unknown. */
bool snapshot_select(const struct snapshot *snapshot, const char *hosts, uint64_t *set);
/* The set as a host list, for the caller to free. NULL without memory. */
char *snapshot_fold(const struct snapshot *snapshot, const uint64_t *set);

static inline const char *snapshot_node_name(const struct snapshot *snapshot, size_t place)
{
    return name_table_text(&snapshot->names, snapshot->nodes[place].number);
}

#endif
