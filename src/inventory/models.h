/* SPDX-License-Identifier: BSD-3-Clause */
/* Models are the cards' GRES types: short names that a driver upgrade does not change. */
#ifndef INVENTORY_MODELS_H
#define INVENTORY_MODELS_H

#include "inventory/inventory.h"

/* Names each schedulable card that has no model yet. Cards that differ get different names. */
void models_assign(struct sycldev_inventory *inventory);
/* Whether a request with those aspects could tell two cards apart, but for address and driver. */
bool cards_differ(const struct sycldev_inventory *inventory, size_t a, size_t b, uint64_t aspects);
/* Returns what Slurm's gres_build_id does. Two types with the same value are one type to Slurm. */
uint32_t gres_type_hash(const char *type);

#endif
