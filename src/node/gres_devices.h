/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's units by GRES index: the card or the tile that each one stands for. */
#ifndef NODE_GRES_DEVICES_H
#define NODE_GRES_DEVICES_H

#include "config/settings.h"
#include "inventory/inventory.h"

enum {
    UNITS_MAX = 256
};

/* Under gres=gpu, a GPU of gres.conf may have one of these in place of a card. */
enum {
    CARD_UNKNOWN = CARDS_MAX, /* discovery knows nothing of it */
    CARD_LOST,                /* an Intel GPU on the bus that no driver shows */
};

struct unit {
    size_t card;
    int tile; /* WHOLE_CARD unless unit=tile and the card has several */
};

/* Plain data. */
struct gres_devices {
    bool excluded[CARDS_MAX];  /* by exclude=, which can name host devices too */
    bool unmanaged[CARDS_MAX]; /* Slurm allocates them as another GRES, or not at all */
    size_t unit_count;
    struct unit units[UNITS_MAX];
};

/*
 * Lists the units of all cards that the settings do not exclude; call site_settings_select_node
 * first if an exclusion may name nodes. The units are numbered as Slurm numbers the Gres that
 * sycl-gres conf prints: by type, then in PCI order. Returns 0, or -1 if an exclusion is malformed
 * or the units are too many.
 */
int gres_devices_build(struct gres_devices *gres_devices, const struct sycldev_inventory *inventory,
                       const struct settings *settings, sycldev_error *error);

/* Whether some unit lies on that card. */
bool gres_devices_has_card(const struct gres_devices *gres_devices, size_t card);

/* Marks as unmanaged each card that has no unit and that the site does not exclude. */
void gres_devices_mark_unmanaged(struct gres_devices *gres_devices,
                                 const struct sycldev_inventory *inventory);

/* Returns 0, or -1 if the request in an exclude= is malformed, which settings_apply cannot tell. */
int excludes_check(const struct settings *settings, sycldev_error *error);

#endif
