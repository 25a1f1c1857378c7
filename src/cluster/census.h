/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks slurmctld for a snapshot of the cluster. Never call it under the controller's locks. */
#ifndef CLUSTER_CENSUS_H
#define CLUSTER_CENSUS_H

#include <time.h>

#include "placement/snapshot.h"

/*
 * Returns 1 with a new *snapshot, or 0 if nothing has changed since *stamp, or -1. A *stamp of 0
 * always reads; after a 1 it holds the controller's time, for the next call.
 */
int census_take(struct snapshot **snapshot, time_t *stamp, const struct site_policy *policy,
                sycldev_error *error);

#endif
