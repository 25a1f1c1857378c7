/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the probes' answers into an inventory. A pure function. */
#ifndef DISCOVERY_MERGE_H
#define DISCOVERY_MERGE_H

#include "discovery/probe_output.h"

/* A failed probe's answer is empty. */
struct probe_results {
    const struct probe_output *level_zero, *opencl, *topology;
    const char *selector; /* ONEAPI_DEVICE_SELECTOR or NULL; only a visible inventory heeds it */
};

/*
 * Fills and finishes a new inventory whose visible_only and hierarchy are set. A visible inventory
 * takes the hierarchy that its devices show, where they show one.
 */
int probe_results_merge(struct sycldev_inventory *inventory, const struct probe_results *results,
                        sycldev_error *error);

#endif
