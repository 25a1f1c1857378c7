/* SPDX-License-Identifier: BSD-3-Clause */
/* The inventory as bytes, for slurmd to hand to slurmstepd: far cheaper to read than JSON. */
#ifndef INVENTORY_PACK_H
#define INVENTORY_PACK_H

#include "inventory/inventory.h"

/* Returns a block for the caller to free, and sets *size. */
void *inventory_pack(const struct sycldev_inventory *inventory, size_t *size, sycldev_error *error);
/* Refuses bytes packed by a build with another layout. Only for bytes from inventory_pack. */
struct sycldev_inventory *inventory_unpack(const void *bytes, size_t size, sycldev_error *error);

#endif
