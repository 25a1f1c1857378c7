/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Frees libslurm's answers. Its own functions forget some strings, which a command never notices,
 * but which add up in a controller that asks several times a second. Each accepts NULL.
 */
#ifndef CLUSTER_ANSWERS_H
#define CLUSTER_ANSWERS_H

#include "slurm/libslurm.h"

void answer_free_jobs(job_info_msg_t *answer);
void answer_free_nodes(node_info_msg_t *answer);
void answer_free_partitions(partition_info_msg_t *answer);
void answer_free_reservations(reserve_info_msg_t *answer);

#endif
