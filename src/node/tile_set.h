/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of tiles: hardware, whichever backend or hierarchy shows it. */
#ifndef NODE_TILE_SET_H
#define NODE_TILE_SET_H

#include <string.h>

#include "node/gres_devices.h"

/* Bit t of tiles[c] stands for tile t of card c. A card of one tile has bit 0 alone. */
struct tile_set {
    uint16_t tiles[CARDS_MAX];
};

static inline uint16_t card_tiles(const struct card *card)
{
    return (uint16_t)(BIT(card->tiles) - 1);
}

static inline unsigned tile_count(unsigned tiles)
{
    return (unsigned)__builtin_popcount(tiles);
}

static inline uint16_t unit_tiles(const struct sycldev_inventory *inventory, struct unit unit)
{
    return unit.tile == WHOLE_CARD ? card_tiles(&inventory->cards[unit.card])
                                   : (uint16_t)BIT(unit.tile);
}

static inline bool tile_set_is_empty(const struct tile_set *tile_set)
{
    static const struct tile_set empty;

    return memcmp(tile_set, &empty, sizeof(empty)) == 0;
}

static inline void tile_set_add(struct tile_set *tile_set,
                                const struct sycldev_inventory *inventory, struct unit unit)
{
    tile_set->tiles[unit.card] |= unit_tiles(inventory, unit);
}

static inline bool tile_set_touches(const struct tile_set *tile_set,
                                    const struct sycldev_inventory *inventory, struct unit unit)
{
    return unit.card < CARDS_MAX && (tile_set->tiles[unit.card] & unit_tiles(inventory, unit)) != 0;
}

#endif
