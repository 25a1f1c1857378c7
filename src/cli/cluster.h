/* SPDX-License-Identifier: BSD-3-Clause */
/* The cluster as nodes and explain see it. */
#ifndef CLI_CLUSTER_H
#define CLI_CLUSTER_H

#include "cli/cli.h"
#include "match/class_totals.h"
#include "slurm/cluster_state.h"

struct cluster {
    struct cluster_state state;
    struct node_status *statuses; /* by node; at first, each that Slurm shows is eligible */
};

/* Asks the controller, after controller_connect. *cluster is always left fit for cluster_clear. */
int cluster_load(struct cluster *cluster, const struct settings *settings, sycldev_error *error);
/* Connects, loads, and warns of nodes whose devices are unknown. Exits if it fails. */
void cluster_open(struct cluster *cluster, const struct settings *settings);
void cluster_fini(struct cluster *cluster);

static inline size_t cluster_node_count(const struct cluster *cluster)
{
    return cluster->state.table.node_count;
}

static inline const char *cluster_node_name(const struct cluster *cluster, size_t node)
{
    return cluster->state.nodes->node_array[node].name;
}

/* A set of nodes has a flag for each. This one is empty, and for the caller to free. */
bool *cluster_new_set(const struct cluster *cluster);
size_t cluster_set_count(const struct cluster *cluster, const bool *set);
/* As a host list, for the caller to free. */
char *cluster_set_text(const struct cluster *cluster, const bool *set);

/* How a job that was submitted from this environment would see a card. */
struct device_granularity granularity_here(const struct sycldev_request *request,
                                           const struct settings *settings);

#endif
