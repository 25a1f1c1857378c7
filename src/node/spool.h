/* SPDX-License-Identifier: BSD-3-Clause */
/* What slurmd keeps in its spool directory: from 23.11 it executes itself again at a reconfigure.
 */
#ifndef NODE_SPOOL_H
#define NODE_SPOOL_H

#include "node/unit_cards.h"

/* Whether a step runs on the node. */
bool spool_has_steps(const char *directory, const char *node);

/* Returns the inventory for sycldev_inventory_free, or NULL unless it was saved since the boot. */
struct sycldev_inventory *spool_read_inventory(const char *directory);
/* Fills *cards, with no units if none were saved. */
void spool_read_unit_cards(const char *directory, struct unit_cards *cards);

/* Both return 0, or -1 if nothing is saved now. */
int spool_write_inventory(const char *directory, const struct sycldev_inventory *inventory,
                          sycldev_error *error);
int spool_write_unit_cards(const char *directory, const struct unit_cards *cards,
                           sycldev_error *error);

#endif
