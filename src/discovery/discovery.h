/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the probes and merges their answers. */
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
 * A probe that fails costs only its backend: the inventory is marked incomplete and has a warning
 * that names it. Safe inside a threaded daemon: it changes no environment variable and no signal.
 */
struct sycldev_inventory *discover(const struct discovery_options *options, sycldev_error *error);

#endif
