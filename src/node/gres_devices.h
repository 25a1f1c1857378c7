/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's units by GRES index: the card or the tile that each one stands for. */
#ifndef NODE_GRES_DEVICES_H
#define NODE_GRES_DEVICES_H

#include "config/settings.h"
#include "inventory/inventory.h"

enum {
    UNITS_MAX = 256,
    TYPE_NAME_MAX = 128, /* the size of a type's name, which a site may choose */
    MODELS_MAX = 8,      /* the controller tells no more apart on one node */
};

/* A configured unit may have one of these in place of a card. */
enum {
    CARD_UNKNOWN = CARDS_MAX, /* a GPU of gres.conf that discovery knows nothing of */
    CARD_LOST,                /* no job may have it: it has gone, or it is excluded */
    CARD_NO_DRIVER,           /* a GPU of gres.conf on a node that has no Intel driver */
};

struct unit {
    size_t card;
    int tile; /* WHOLE_CARD unless unit=tile and the card has several */
};

/* Plain data. */
struct gres_devices {
    bool excluded[CARDS_MAX];  /* by exclude=, which can name host devices too */
    bool unmanaged[CARDS_MAX]; /* Slurm allocates them as another GRES, or not at all */
    bool suspected[CARDS_MAX]; /* excluded only since a mistake on all nodes may mean any card */
    bool follows_any_mistake;  /* the settings have one, so an exclusion may not be meant */
    sycldev_error mistake;     /* of the settings, if it has excluded cards here */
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

/* Returns 0, or -1 if the units are of more than MODELS_MAX models. */
int gres_devices_check_models(const struct gres_devices *gres_devices,
                              const struct sycldev_inventory *inventory, sycldev_error *error);

/* Whether some unit lies on that card. */
bool gres_devices_has_card(const struct gres_devices *gres_devices, size_t card);

/* Marks as unmanaged each card that has no unit and that the site does not exclude. */
void gres_devices_mark_unmanaged(struct gres_devices *gres_devices,
                                 const struct sycldev_inventory *inventory);

/*
 * Returns 0, or -1 if the request in an exclude= is malformed, which settings_apply cannot tell. It
 * treats such a mistake as that does.
 */
int excludes_check(struct settings *settings, sycldev_error *error);

#endif
