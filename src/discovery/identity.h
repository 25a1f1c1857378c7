/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides which sightings are of one card, from whichever facts the drivers could give. */
#ifndef DISCOVERY_IDENTITY_H
#define DISCOVERY_IDENTITY_H

#include "discovery/probe_output.h"

/* A sighting, with its place on the node. */
struct located_device {
    const struct probed_device *probed;
    const struct sycldev_platform *platform;
    size_t card; /* the index of the card's first view */
    int tile;    /* or WHOLE_CARD */
    char pci[PCI_TEXT_MAX];
    char card_uuid[UUID_TEXT_MAX];
};

/*
 * Fills in all that follows platform, for views in their drivers' order. A root device can be a
 * tile only in what an environment shows. Fails if a sub-device has no root device, or too many.
 */
int devices_locate(struct located_device *devices, size_t count,
                   const struct probe_output *topology, bool visible_only, sycldev_error *error);

#endif
