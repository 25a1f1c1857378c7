/* SPDX-License-Identifier: BSD-3-Clause */
/* GRES types: readable names for cards, which outlast a driver upgrade. */
#ifndef INVENTORY_MODELS_H
#define INVENTORY_MODELS_H

#include "inventory/inventory.h"

/* Names each schedulable card that has no model yet. Cards that differ get different names. */
void models_assign(struct sycldev_inventory *inventory);
/* Whether a request could tell two cards apart, other than by address or driver version. */
bool cards_differ(const struct sycldev_inventory *inventory, size_t a, size_t b);
/* Slurm tells GRES types apart by this sum alone, so two types with one sum are one type to it. */
uint32_t gres_type_hash(const char *type);

#endif
