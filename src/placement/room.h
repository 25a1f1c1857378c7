/* SPDX-License-Identifier: BSD-3-Clause */
/* Looks for free nodes for the GRES that a search tried last. Inside the planner. */
#ifndef PLACEMENT_ROOM_H
#define PLACEMENT_ROOM_H

#include "placement/search.h"

/*
 * Whether the job could start now, on the lightest nodes; if so, sets *weight to the heaviest's.
 * Given the snapshot's nodes as taken, it also takes the job's share of each node as it goes.
 */
bool room_find(struct search *search, const struct trial *trial, struct snapshot *taken,
               uint64_t *weight);
/* Whether the node has the job's CPUs and memory free. */
bool room_beside_devices(const struct search *search, const struct node *node);
/* The units that the job can use of those that a node offers. */
unsigned room_capacity(const struct search *search, unsigned units);

#endif
