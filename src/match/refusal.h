/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Whether some nodes have the devices for a job at all, and if not, why. It looks at nothing but
 * devices: CPUs, memory, limits and time are Slurm's to judge.
 */
#ifndef MATCH_REFUSAL_H
#define MATCH_REFUSAL_H

#include "match/node_table.h"

/* The least that a job needs. A 0 asks for no more than one matching unit on one node. */
struct device_need {
    const struct sycldev_request *request;
    struct device_granularity granularity;
    const struct class_match *matches; /* of node_table_match */
    const char *type;                  /* a GRES type that the job names, or NULL */
    bool host_device;                  /* the job has no GRES, so a host device will do */
    bool only_host_device;             /* and nothing else, since the site's units need a GRES */
    unsigned per_node;
    uint64_t total;
    size_t nodes;
};

/* The fewest units that will do on one node. */
static inline unsigned need_least_units(const struct device_need *need)
{
    return need->per_node > 0 ? need->per_node : 1;
}

/* Whether a host device serves the job on the nodes of the table's entry with that index. */
static inline bool need_takes_host_device(const struct device_need *need, size_t index)
{
    return need->host_device && need->matches[index].host_device;
}

/* The set of that entry's types from which the job may have units. */
unsigned need_types(const struct device_need *need, const struct node_table *table, size_t index);

/*
 * For a request of one word that is an architecture or a vendor, and also a GRES type of the
 * cluster, which keeps its meaning: returns that type, which the table owns. Otherwise NULL.
 */
const char *need_type_named(const struct node_table *table, const struct sycldev_request *request);

/* The nodes that a job may use. name returns NULL for any other. */
struct node_filter {
    const char *(*name)(size_t node, const void *context);
    const void *context;
};

/* Whether the node has the devices that the job needs on each of its nodes. */
bool refusal_node_serves(const struct node_table *table, const struct device_need *need,
                         size_t node);
/* Returns 0 if the nodes have what is needed, or -1 with the term or the count at fault. */
int refusal_find(const struct node_table *table, const struct device_need *need,
                 struct node_filter filter, sycldev_error *error);

/* Whether no unit of those nodes meets the request, but a host device does. */
bool refusal_leaves_host_devices(const struct node_table *table,
                                 const struct sycldev_request *request,
                                 struct device_granularity granularity, struct node_filter filter);
/* Whether Slurm could give the job something that fails its need, if it were left to choose. */
bool refusal_needs_wrapper(const struct node_table *table, const struct device_need *need,
                           struct node_filter filter);

#endif
