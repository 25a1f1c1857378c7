/* SPDX-License-Identifier: BSD-3-Clause */
/* Holds a new job's request against the controller's nodes, under Slurm's read locks. */
#ifndef JOB_SUBMIT_NODES_H
#define JOB_SUBMIT_NODES_H

#include "match/refusal.h"
#include "slurm/slurmctld.h"

/* The nodes that a job's own words leave to it. {0} is the whole cluster. */
struct job_nodes {
    size_t partition_count;
    void *partitions[PARTITIONS_MAX];
    bool *excluded, *listed; /* by index; may be NULL */
};

/* What it cannot read, such as an unknown name, it leaves to Slurm, and rules out no node for it.
 */
void job_nodes_init(struct job_nodes *nodes, const job_desc_msg_t *job);
/* Rules out the nodes that the job's --nodelist does not name, if it has one. */
void job_nodes_keep_listed(struct job_nodes *nodes, const job_desc_msg_t *job);
void job_nodes_fini(struct job_nodes *nodes);
struct node_filter job_nodes_filter(const struct job_nodes *nodes);

/* Returns 0 if each node of the job's --nodelist has what it needs there, or -1 with the reason. */
int required_nodes_check(const job_desc_msg_t *job, const struct node_table *table,
                         const struct device_need *need, sycldev_error *error);

#endif
