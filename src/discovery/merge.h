/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the probes' output into an inventory. A pure function. */
#ifndef DISCOVERY_MERGE_H
#define DISCOVERY_MERGE_H

#include "discovery/probe_output.h"

/* The output of a probe that failed is empty. */
struct probe_results {
    const struct probe_output *level_zero, *cuda, *opencl, *topology;
    const char *selector; /* ONEAPI_DEVICE_SELECTOR or NULL; only a visible inventory applies it */
};

/*
 * Fills and finishes a new inventory whose visible_only and hierarchy are set. A visible inventory
 * takes the hierarchy that its devices show, where they show one. Returns -1 at a limit, or if
 * the output contradicts itself.
 */
int probe_results_merge(struct sycldev_inventory *inventory, const struct probe_results *results,
                        sycldev_error *error);

#endif
