/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the probes and merges their output into an inventory. */
#ifndef DISCOVERY_DISCOVERY_H
#define DISCOVERY_DISCOVERY_H

#include "inventory/inventory.h"

struct discovery_options {
    bool visible_only;        /* what this process's environment shows, not the whole node */
    enum hierarchy hierarchy; /* of a whole-node inventory */
    unsigned timeout;         /* seconds */
    const char *node;         /* NULL: SLURMD_NODENAME, else the short host name */
};

/*
 * Returns an inventory for sycldev_inventory_free, or NULL. If a probe fails, only its backend is
 * missing: the inventory is marked incomplete and has a warning that names the probe. It is safe in
 * a threaded daemon, since it changes no environment variable and no signal handler.
 */
struct sycldev_inventory *discover(const struct discovery_options *options, sycldev_error *error);

#endif
