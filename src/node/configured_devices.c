/* SPDX-License-Identifier: BSD-3-Clause */
/* From a node's features back to devices, and whether its real devices have as much. */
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

/* Names are left out: drivers change them, and an upgrade must not count as a fault. */
static int verify_device(const struct sycldev_device *expected, const struct sycldev_device *real,
                         sycldev_error *error)
{
    const char *backend = backend_names[expected->backend];

    if (real == NULL)
        return error_set(error, "is not shown by %s", backend);
    if (natural_compare(span_of(real->driver_version), span_of(expected->driver_version)) < 0)
        return error_set(error, "has %s driver %s, older than the configured %s", backend,
                         real->driver_version, expected->driver_version);
    if (real->memory < expected->memory)
        return error_set(error, "has %llu MiB on %s, less than the configured %llu",
                         (unsigned long long)(real->memory >> 20), backend,
                         (unsigned long long)(expected->memory >> 20));
    if (real->compute_units < expected->compute_units)
        return error_set(error, "has %u compute units on %s, fewer than the configured %u",
                         real->compute_units, backend, expected->compute_units);
    if (expected->aspects & ~real->aspects)
        return error_set(error, "lacks the configured %s on %s",
                         aspect_names[__builtin_ctzll(expected->aspects & ~real->aspects)],
                         backend);
    if (expected->subgroups & ~real->subgroups)
        return error_set(error, "lacks a configured sub-group size on %s", backend);
    return 0;
}

static int verify_card(const struct configured_devices *configured, size_t class_index,
                       const struct sycldev_inventory *inventory, size_t card, sycldev_error *error)
{
    size_t count = 0;
    const struct sycldev_device *devices =
        inventory_card_devices(configured->inventory, class_index, &count);

    for (size_t i = 0; i < count; i++)
        if (verify_device(
                &devices[i],
                inventory_find_device(inventory, card, devices[i].tile, devices[i].backend),
                error) < 0)
            return -1;
    return 0;
}

/* Marks as taken the real cards that make up one class. */
static int verify_class(const struct configured_devices *configured, size_t class_index,
                        const struct sycldev_inventory *inventory, bool taken[CARDS_MAX],
                        sycldev_error *error)
{
    const struct card *expected = &configured->inventory->cards[class_index];
    const char *label = expected->model[0] != '\0' ? expected->model : type_names[expected->type];
    const unsigned wanted = configured->classes[class_index].cards;
    sycldev_error mismatch = {""};
    unsigned found = 0;

    for (size_t i = 0; i < inventory->card_count && found < wanted; i++) {
        const struct card *card = &inventory->cards[i];
        sycldev_error cause;
        if (taken[i] || card->type != expected->type || card->emulator != expected->emulator ||
            strcmp(card->model, expected->model) != 0)
            continue;
        if (verify_card(configured, class_index, inventory, i, &cause) == 0) {
            taken[i] = true;
            found++;
        } else if (mismatch.text[0] == '\0') {
            error_write(&mismatch, "%s%s%s %s", label, card->pci[0] != '\0' ? " at " : "",
                        card->pci, cause.text);
        }
    }
    if (found == wanted)
        return 0;
    if (mismatch.text[0] != '\0')
        return error_set(error, "%s", mismatch.text);
    return error_set(error, "found %u of the configured %u %s", found, wanted, label);
}

int configured_devices_verify(const struct configured_devices *configured,
                              const struct sycldev_inventory *inventory,
                              const struct gres_devices *gres_devices, sycldev_error *error)
{
    bool taken[CARDS_MAX];

    memcpy(taken, gres_devices->excluded, sizeof(taken));
    for (size_t i = 0; i < configured->inventory->card_count; i++)
        if (verify_class(configured, i, inventory, taken, error) < 0)
            return -1;
    return 0;
}
