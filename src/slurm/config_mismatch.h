/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SLURM_CONFIG_MISMATCH_H
#define SLURM_CONFIG_MISMATCH_H

#include "node/node_state.h"

/*
 * Call after an allocation has failed its request. If the node has less than its features in
 * slurm.conf say, this drains it, and requeues the batch job unless that is 0. Returns 0, or -1 if
 * an RPC failed.
 */
int config_mismatch_drain(const struct node_state *state, uint32_t batch_job, sycldev_error *error);

#endif
