/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranked lists of devices. */
#ifndef REQUEST_SELECTION_H
#define REQUEST_SELECTION_H

#include "request/request.h"

struct sycldev_selection {
    size_t count;
    const struct sycldev_device *devices[];
};

/* Returns an empty list with space for all devices, for sycldev_selection_free; or NULL. */
struct sycldev_selection *selection_new(const struct sycldev_inventory *inventory,
                                        sycldev_error *error);
/* Sorts by DPC++'s default selector, then discrete before integrated, then by address and tile. */
void selection_rank(struct sycldev_selection *selection);
/* Whether sycldev_inventory_select looks at the device: the request may name another hierarchy. */
bool selection_considers(const struct sycldev_request *request,
                         const struct sycldev_device *device);

#endif
