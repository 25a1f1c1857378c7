/* SPDX-License-Identifier: BSD-3-Clause */
/* The partitions and nodes that a new job names, inside slurmctld and under its read locks. */
#ifndef SLURM_JOB_NODES_H
#define SLURM_JOB_NODES_H

#include "match/submission.h"
#include "slurm/slurmctld.h"

/* What cannot be read, such as an unknown name, is left to Slurm and rules out no node. */
struct job_nodes {
    const job_desc_msg_t *job;
    size_t partition_count;
    void *partitions[PARTITIONS_MAX];
    char last_partition[TEXT_MAX];
    bool *excluded, *listed; /* --exclude and --nodelist by node index, or NULL */
    size_t listed_count;
};

void job_nodes_init(struct job_nodes *nodes, const job_desc_msg_t *job);
void job_nodes_fini(struct job_nodes *nodes);

/* Both point into *nodes. The filter passes only the nodes of --nodelist, if the job has one. */
struct submission_nodes job_nodes_for_submission(const struct job_nodes *nodes,
                                                 const struct node_table *table);
struct node_filter job_nodes_listed(const struct job_nodes *nodes);

#endif
