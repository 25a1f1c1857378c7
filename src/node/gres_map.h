/* SPDX-License-Identifier: BSD-3-Clause */
/* Which hardware each bit of a scheduler's grant stands for. */
#ifndef NODE_GRES_MAP_H
#define NODE_GRES_MAP_H

#include "node/tile_set.h"

/* In place of a card, for a device of another plugin's list. */
enum {
    CARD_UNKNOWN = CARDS_MAX, /* not one that discovery knows */
    CARD_LOST,                /* an Intel GPU on the bus that no driver shows */
};

/* Plain data. */
struct gres_map {
    size_t count;
    struct unit units[UNITS_MAX];
    bool unmanaged[CARDS_MAX]; /* as in struct step */
};

/* A line of the node's record: "max1550:2". An empty type takes any unit. */
struct gres_count {
    char type[WORD_MAX];
    size_t count;
};

/* Some of an allotment's bits. */
struct gres_bitmap {
    bool set[UNITS_MAX];
};

/*
 * Takes the offered units that the quotas call for, but no card that is foreign: handed out as
 * another GRES. If a quota stays unfilled, returns -1 and says so; the rest is still taken.
 * Bits follow the quotas' order, which the controller knows before the node has registered.
 */
int gres_map_fill(struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                  const struct gres_devices *gres_devices, const struct gres_count *gres_counts,
                  size_t type_count, const bool foreign[CARDS_MAX], sycldev_error *error);

/* Marks as unmanaged each card that no bit stands for and that the site does not exclude. */
void gres_map_leave_rest(struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                         const struct gres_devices *gres_devices);

size_t gres_bitmap_count(const struct gres_bitmap *bits);
/* Reads "0,2,3"; NULL gives none. False if it is no such list. */
bool gres_bitmap_parse(struct gres_bitmap *bits, const char *list);
/* Takes each set bit k of *bits as the k-th set bit of among, counting from zero. */
void gres_bitmap_spread(struct gres_bitmap *bits, const struct gres_bitmap *among);

/* The hardware of those bits. Fails if one is beyond the allotment. */
int gres_map_get_tiles(const struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                       const struct gres_bitmap *bits, struct tile_set *tile_set,
                       sycldev_error *error);

#endif
