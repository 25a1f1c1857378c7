/* SPDX-License-Identifier: BSD-3-Clause */
/* From a node's features back to devices. */
#include <stdlib.h>
#include <string.h>

#include "node/features.h"
#include "node/token.h"

static int add_backend(struct sycldev_inventory *inventory, const struct token_backend *entry,
                       unsigned tiles, sycldev_error *error)
{
    struct sycldev_platform platform = {.backend = entry->backend};
    struct sycldev_device device = {
        .card = inventory->card_count - 1,
        .aspects = entry->aspects,
        .has_first_aspects_only = entry->has_first_aspects_only,
        .subgroups = entry->subgroups,
    };

    TEXT_COPY(platform.name, entry->platform);
    while (device.platform < inventory->platform_count &&
           (inventory->platforms[device.platform].backend != platform.backend ||
            strcmp(inventory->platforms[device.platform].name, platform.name) != 0))
        device.platform++;
    if (device.platform == inventory->platform_count &&
        inventory_add_platform(inventory, &platform, error) < 0)
        return -1;

    TEXT_COPY(device.name, entry->name);
    TEXT_COPY(device.driver_version, entry->driver_version);
    for (device.tile = WHOLE_CARD; device.tile < (entry->has_tiles ? (int)tiles : 0);
         device.tile++) {
        const bool whole = device.tile == WHOLE_CARD;
        device.memory = (whole ? entry->card_mebibytes : entry->tile_mebibytes) << 20;
        device.compute_units =
            (uint32_t)(whole ? entry->card_compute_units : entry->tile_compute_units);
        if (inventory_add_device(inventory, &device, error) < 0)
            return -1;
    }
    return 0;
}

static int add_class(struct configured_devices *configured, struct span text, sycldev_error *error)
{
    struct token token;
    if (token_read(&token, text, error) < 0)
        return -1;

    /* Cards without an address keep their order, so this index outlasts inventory_finish. */
    const int index = inventory_add_card(configured->inventory, &token.card, error);
    if (index < 0)
        return -1;

    struct card_class *classes =
        reallocarray(configured->classes, (size_t)index + 1, sizeof(*classes));
    if (classes == NULL)
        return error_no_memory(error);
    configured->classes = classes;
    classes[index].cards = token.cards;
    TEXT_COPY(classes[index].gres_type, token.gres_type);
    for (size_t i = 0; i < token.backend_count; i++)
        if (add_backend(configured->inventory, &token.backends[i], token.card.tiles, error) < 0)
            return -1;
    return 0;
}

int configured_devices_decode(struct configured_devices *configured, const char *features,
                              sycldev_error *error)
{
    struct span rest = span_of(features);

    *configured = (struct configured_devices){.inventory = inventory_new(error)};
    if (configured->inventory == NULL)
        return -1;
    for (struct span feature; span_next(&rest, ',', &feature);) {
        if (feature_is_token(feature) && add_class(configured, feature, error) < 0) {
            error_prefix(error, "token \"%.*s...\"", SPAN_ARG(span_cut(feature, QUOTE_MAX / 2)));
            goto fail;
        }
    }
    if (inventory_finish(configured->inventory, error) < 0) {
        error_prefix(error, "damaged tokens");
        goto fail;
    }
    inventory_set_hierarchy(configured->inventory, HIERARCHY_FLAT);
    return 0;

fail:
    configured_devices_fini(configured);
    return -1;
}

void configured_devices_fini(struct configured_devices *configured)
{
    sycldev_inventory_free(configured->inventory);
    free(configured->classes);
    *configured = (struct configured_devices){0};
}
