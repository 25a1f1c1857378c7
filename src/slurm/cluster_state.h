/* SPDX-License-Identifier: BSD-3-Clause */
/* The nodes and partitions as a client sees them. It makes RPCs, so it is not for slurmctld. */
#ifndef SLURM_CLUSTER_STATE_H
#define SLURM_CLUSTER_STATE_H

#include "match/node_table.h"
#include "slurm/libslurm.h"

struct cluster_state {
    node_info_msg_t *nodes; /* a node that Slurm hides has no name */
    partition_info_msg_t *partitions;
    struct node_table table; /* indexed as nodes->node_array */
};

/* *cluster is always left fit for cluster_state_clear. The settings must outlive it. */
int cluster_state_load(struct cluster_state *cluster, const struct settings *settings,
                       sycldev_error *error);
void cluster_state_clear(struct cluster_state *cluster);

/* Whether a node is in one of the partitions "a,b", or in the default one if that is NULL. */
bool cluster_state_in_partitions(const struct cluster_state *cluster, size_t node,
                                 const char *partitions);

#endif
