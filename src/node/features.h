/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes and reads a node's features: words for people, and tokens, which its report has too. */
#ifndef NODE_FEATURES_H
#define NODE_FEATURES_H

#include "node/gres_devices.h"

/*
 * A node's devices, decoded from its tokens. Each device class is one ordinary card in the
 * inventory, with its model, its tiles and its devices on each backend. Excluded cards are absent.
 */
struct configured_devices {
    struct sycldev_inventory *inventory;
    struct card_class {
        unsigned cards;                /* how many the node has */
        char gres_type[TYPE_NAME_MAX]; /* the model, or under gres=gpu the type in gres.conf */
    } * classes;                       /* indexed as the inventory's cards */
};

/* Under gres=gpu, the type that the site's gres.conf gives each card; empty where it gives none. */
struct site_types {
    char of_card[CARDS_MAX][TYPE_NAME_MAX];
};

/* Returns "sycl_gpu,sycl_fp64,...,TOKEN,..." for the caller to free, or NULL. site_types may be
 * NULL. */
char *features_encode(const struct sycldev_inventory *inventory,
                      const struct gres_devices *gres_devices, const struct site_types *site_types,
                      sycldev_error *error);
/*
 * Appends to a list a token for each device class of the cards that are not omitted, and notes the
 * number of each card's token. Returns 0, or -1 if a class does not fit into a token.
 */
int features_put_tokens(FILE *out, const struct sycldev_inventory *inventory,
                        const bool omitted[CARDS_MAX], const struct site_types *site_types,
                        size_t token_of_card[CARDS_MAX], sycldev_error *error);
/* Returns "sycl:max1550:2,sycl:a770:1" for the caller to free, or NULL without memory. */
char *gres_encode(const struct sycldev_inventory *inventory,
                  const struct gres_devices *gres_devices, sycldev_error *error);

/* Whether one feature is ours, and whether it is a token, of any version. */
bool feature_is_ours(struct span feature);
bool feature_is_token(struct span feature);

/*
 * Reads the tokens among a node's features, which may be NULL. Returns 0, or -1 with nothing to
 * release if one is damaged.
 */
int configured_devices_decode(struct configured_devices *configured, const char *features,
                              sycldev_error *error);
void configured_devices_fini(struct configured_devices *configured);

#endif
