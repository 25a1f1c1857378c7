/* SPDX-License-Identifier: BSD-3-Clause */
/* What a node offers to Slurm: its inventory, less the site's exclusions, cut into GRES units. */
#ifndef NODE_GRES_DEVICES_H
#define NODE_GRES_DEVICES_H

#include "config/settings.h"
#include "inventory/inventory.h"

enum {
    UNITS_MAX = 256
};

struct unit {
    size_t card;
    int tile; /* WHOLE_CARD unless unit=tile and the card has several */
};

/* Plain data. A unit's number is its index: units are in the order of cards, then tiles. */
struct gres_devices {
    bool excluded[CARDS_MAX]; /* by card; CPUs and emulators can be excluded too */
    size_t unit_count;
    struct unit units[UNITS_MAX];
};

/* Call site_settings_select_node first, if an exclusion may name nodes. */
int gres_devices_build(struct gres_devices *gres_devices, const struct sycldev_inventory *inventory,
                       const struct settings *settings, sycldev_error *error);
/* Checks the requests in the exclude= settings, which settings_apply cannot parse. */
int excludes_check(const struct settings *settings, sycldev_error *error);

#endif
