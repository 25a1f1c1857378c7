/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The aspects that DPC++ 2025.3 concludes from a device's backend, type and other aspects. They are
 * stored nowhere, so they hold for tokens and inventories of every release.
 */
#ifndef INVENTORY_DERIVED_ASPECTS_H
#define INVENTORY_DERIVED_ASPECTS_H

#include "inventory/inventory.h"

aspect_set derived_aspects(const struct sycldev_device *device);
/* The set of aspects that are stored for a device of the backend. */
uint64_t backend_stored_aspects(sycldev_backend backend);

#endif
