/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes and partitions as a client sees them. It makes RPCs, so it is not for slurmctld. */
#ifndef SLURM_CLUSTER_STATE_H
#define SLURM_CLUSTER_STATE_H

#include "match/node_status.h"
#include "slurm/libslurm.h"

struct cluster_state {
    node_info_msg_t *nodes; /* a node that Slurm hides has no name */
    partition_info_msg_t *partitions;
    struct node_table table;      /* indexed as nodes->node_array */
    struct node_status *statuses; /* likewise; at first, each node that Slurm shows is eligible */
};

/* The result points into the node. */
struct node_facts node_info_facts(const node_info_t *node);

/* Returns 0 or -1, and needs cluster_state_fini either way. The settings must outlive it. */
int cluster_state_load(struct cluster_state *cluster, const struct settings *settings,
                       sycldev_error *error);
void cluster_state_fini(struct cluster_state *cluster);

/* Whether a node is in one of the partitions "a,b", or in the default one if that is NULL. */
bool cluster_state_in_partitions(const struct cluster_state *cluster, size_t node,
                                 const char *partitions);
/* Returns partitions if they all exist, or for NULL the default one's name. Otherwise NULL. */
const char *cluster_state_find_partitions(const struct cluster_state *cluster,
                                          const char *partitions, sycldev_error *error);
/* Returns how many nodes of the partitions Slurm does not show. */
size_t cluster_state_hidden_nodes(const struct cluster_state *cluster);
bool cluster_state_has_cloud_nodes(const struct cluster_state *cluster);

/* Adapts the statuses to a job's --nodelist and reservations. Returns 0 or -1. */
int cluster_state_narrow_to_job(struct cluster_state *cluster, const job_info_t *job,
                                sycldev_error *error);
/* Returns the nodes whose flag is set as a host list, for the caller to free, or NULL. */
char *cluster_state_fold_names(const struct cluster_state *cluster, const bool *set);

/* Slurm's node_inx has the first and last index of each range, and then -1. NULL is empty. */
bool node_ranges_have(const int32_t *ranges, size_t node);
size_t node_ranges_count(const int32_t *ranges);

#endif
