/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes and partitions as a client sees them. It makes RPCs, so it is not for slurmctld. */
#ifndef SLURM_CLUSTER_STATE_H
#define SLURM_CLUSTER_STATE_H

#include "match/node_status.h"
#include "slurm/libslurm.h"

struct cluster_state {
    node_info_msg_t *nodes; /* a node that Slurm hides has no name */
    partition_info_msg_t *partitions;
    struct node_table table; /* indexed as nodes->node_array */
};

/* *cluster is always left fit for cluster_state_clear. The settings must outlive it. */
int cluster_state_load(struct cluster_state *cluster, const struct settings *settings,
                       sycldev_error *error);
void cluster_state_fini(struct cluster_state *cluster);

/* Whether a node is in one of the partitions "a,b", or in the default one if that is NULL. */
bool cluster_state_in_partitions(const struct cluster_state *cluster, size_t node,
                                 const char *partitions);
/* Checks the list, or for NULL finds the default partition. Returns the names, or NULL. */
const char *cluster_state_find_partitions(const struct cluster_state *cluster,
                                          const char *partitions, sycldev_error *error);
/* How many nodes of the partitions Slurm does not show. */
size_t cluster_state_hidden_nodes(const struct cluster_state *cluster);

/* For a job outside any reservation. It points into the cluster. */
struct node_status cluster_state_node_status(const struct cluster_state *cluster, size_t node);
/* Changes all nodes' statuses to those for a job in the reservations "a,b", which may be NULL. */
int cluster_state_enter_reservations(const struct cluster_state *cluster, const char *names,
                                     struct node_status *statuses, sycldev_error *error);

/* Slurm's node_inx holds the first and last index of each range, and ends with -1. NULL is empty.
 */
bool node_ranges_have(const int32_t *ranges, size_t node);
size_t node_ranges_count(const int32_t *ranges);

#endif
