/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of GRES indices, like Slurm's gres_bit_alloc. */
#ifndef NODE_GRES_BITMAP_H
#define NODE_GRES_BITMAP_H

#include "node/tile_set.h"

struct gres_bitmap {
    bool set[UNITS_MAX];
};

/* Returns the set of all the node's units that are not lost. */
struct gres_bitmap gres_bitmap_of_node(const struct gres_devices *gres_devices);

/* Reads a list such as "0,2,3"; NULL is the empty list. Returns false if it is no such list. */
bool gres_bitmap_parse(struct gres_bitmap *bitmap, const char *list);

size_t gres_bitmap_count(const struct gres_bitmap *bitmap);

/* Turns local indices into the node's: local index k is the k-th set bit of the allocation. */
void gres_bitmap_to_global(struct gres_bitmap *bitmap, const struct gres_bitmap *allocation);

/*
 * Converts GRES indices to the tiles that they stand for. Returns 0, or -1 if the node has no such
 * unit, or if it is lost or has no driver.
 */
int gres_bitmap_get_tiles(const struct gres_bitmap *bitmap, const struct gres_devices *gres_devices,
                          const struct sycldev_inventory *inventory, struct tile_set *tiles,
                          sycldev_error *error);

#endif
