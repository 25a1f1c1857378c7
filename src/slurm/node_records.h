/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a node table in step with slurmctld's own nodes. The caller holds Slurm's node lock. Slurm
 * tells no plugin when a node's Features or Gres change, so they are compared as text.
 */
#ifndef SLURM_NODE_RECORDS_H
#define SLURM_NODE_RECORDS_H

#include "match/node_table.h"
#include "slurm/slurmctld.h"

/* Start from {.table.settings = ...}, and end with node_table_clear. */
struct node_records {
    struct node_table table;
    size_t next;        /* where the comparison of all nodes goes on; 0 between two of them */
    time_t started;     /* when the latest one began */
    time_t last_update; /* Slurm's last_node_update at that time */
    bool gres_is_checked;
};

/*
 * Each returns 1 if some node's class changed, 0, or -1 without memory or if Slurm's structures are
 * not laid out as we expect.
 */

/* Costs little on any cluster. On a large one, a change may take some calls to show. */
int node_records_read_some(struct node_records *records, sycldev_error *error);
int node_records_read_all(struct node_records *records, sycldev_error *error);
int node_records_read(struct node_records *records, size_t index, sycldev_error *error);

/* A node's state of one GRES, or NULL. */
struct gres_node_state_head *node_record_gres(const struct node_record_head *node,
                                              const char *name);

enum {
    NODE_BATCH_MAX = 32
};

struct node_batch {
    size_t count;
    size_t indices[NODE_BATCH_MAX]; /* of nodes that exist */
    struct gres_node_state_head *gres[NODE_BATCH_MAX];
};

/* Finds each node's state of a job's GRES, or NULL, and brings its counts into the CPU's cache. */
void node_batch_find_gres(struct node_batch *batch, const struct gres_state_head *job_gres);

#endif
