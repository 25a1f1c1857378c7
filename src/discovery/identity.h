/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides which devices belong to the same card, from the facts that their drivers give. */
#ifndef DISCOVERY_IDENTITY_H
#define DISCOVERY_IDENTITY_H

#include "discovery/probe_output.h"

/* A probed device, with its card and tile. */
struct located_device {
    const struct probed_device *probed;
    const struct sycldev_platform *platform;
    size_t card; /* the index of the card's first device */
    int tile;    /* or WHOLE_CARD */
    char pci[PCI_TEXT_MAX];
    char card_uuid[UUID_TEXT_MAX];
};

/*
 * The caller sets probed and platform, in the drivers' order, and this fills in the rest. A root
 * device can be a tile only under visible_only, since a whole node is probed under COMPOSITE.
 * Returns -1 if a sub-device has no root device, or a root device has too many.
 */
int devices_locate(struct located_device *devices, size_t count, bool visible_only,
                   sycldev_error *error);

#endif
