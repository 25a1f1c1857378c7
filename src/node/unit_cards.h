/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which card each GRES index stands for. slurmd keeps this in a file, so that the other cards keep
 * their indices when one has gone. Running jobs outlast an upgrade, so the format is a stored one:
 *
 *     sycl_units_v1
 *     0000:3a:00.0 -1 max1550 32902 3029 0000:3a:00.0 /dev/dri/renderD128
 *
 * The fields are those of struct unit_card, with "-" for empty text.
 */
#ifndef NODE_UNIT_CARDS_H
#define NODE_UNIT_CARDS_H

#include "node/gres_devices.h"

/* Plain data. A card of which nothing is known is all zero. */
struct unit_card {
    char key[WORD_MAX]; /* tells it from the node's other cards */
    int tile;
    char model[WORD_MAX];
    struct unclaimed_card on_bus;
};

struct unit_cards {
    bool is_in_force; /* it is from this boot, so jobs may hold these indices */
    size_t count;
    struct unit_card units[UNITS_MAX];
};

/* Describes a unit that has a card. */
struct unit_card unit_card_of(const struct sycldev_inventory *inventory, struct unit unit);
/* Whether that unit of the inventory is the one described. */
bool unit_card_is(const struct unit_card *described, const struct sycldev_inventory *inventory,
                  struct unit unit);
/* Returns what the inventory has at a PCI address, shown by a driver or not; else all zero. */
struct unclaimed_card unit_card_find_on_bus(const struct sycldev_inventory *inventory,
                                            const char *pci);

/* Fills all but is_in_force. A text that is NULL or damaged gives no units. */
void unit_cards_parse(struct unit_cards *cards, const char *text);
/* Returns the text for the caller to free, or NULL without memory. */
char *unit_cards_format(const struct unit_cards *cards);

#endif
