/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_devices.h"

#include <string.h>

#include "request/request.h"

static struct sycldev_request *parse_exclude(const struct exclude *exclude, sycldev_error *error)
{
    struct sycldev_request *request = request_parse(exclude->request, REQUEST_FOR_EXCLUDE, error);
    if (request == NULL)
        error_prefix(error, "setting \"exclude=%.*s\"", QUOTE_MAX, exclude->request);
    return request;
}

int excludes_check(const struct settings *settings, sycldev_error *error)
{
    for (size_t i = 0; i < settings->exclude_count; i++) {
        struct sycldev_request *request = parse_exclude(&settings->excludes[i], error);
        if (request == NULL)
            return -1;
        sycldev_request_free(request);
    }
    return 0;
}

/* If one of a card's root devices matches, the whole card is excluded on every backend. */
static int apply_exclude(struct gres_devices *gres_devices,
                         const struct sycldev_inventory *inventory, const struct exclude *exclude,
                         enum hierarchy site, sycldev_error *error)
{
    struct sycldev_request *request = parse_exclude(exclude, error);
    if (request == NULL)
        return -1;

    const enum hierarchy hierarchy = request_hierarchy(request, site);
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct sycldev_device *device = &inventory->devices[i];
        if (device_is_root(device, hierarchy) && request_holds(request, device, hierarchy))
            gres_devices->excluded[device->card] = true;
    }
    sycldev_request_free(request);
    return 0;
}

/* Adds the units of a card, and of the later cards of its model. */
static int add_model(struct gres_devices *gres_devices, const struct sycldev_inventory *inventory,
                     size_t first, bool unit_is_tile, sycldev_error *error)
{
    for (size_t i = first; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];
        const unsigned units = unit_is_tile ? card->tiles : 1;

        if (gres_devices->excluded[i] || !card_is_schedulable(card) ||
            strcmp(card->model, inventory->cards[first].model) != 0)
            continue;
        if (gres_devices->unit_count + units > UNITS_MAX)
            return error_set(error, "a node can have at most %d units", UNITS_MAX);
        for (unsigned tile = 0; tile < units; tile++)
            gres_devices->units[gres_devices->unit_count++] =
                (struct unit){i, units > 1 ? (int)tile : WHOLE_CARD};
    }
    return 0;
}

int gres_devices_build(struct gres_devices *gres_devices, const struct sycldev_inventory *inventory,
                       const struct settings *settings, sycldev_error *error)
{
    *gres_devices = (struct gres_devices){0};
    for (size_t i = 0; i < settings->exclude_count; i++)
        if (settings->excludes[i].applies &&
            apply_exclude(gres_devices, inventory, &settings->excludes[i], settings->hierarchy,
                          error) < 0)
            return -1;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (gres_devices->excluded[card] || gres_devices_has_card(gres_devices, card))
            continue;
        if (add_model(gres_devices, inventory, card, settings->unit_is_tile, error) < 0)
            return -1;
    }
    return 0;
}

bool gres_devices_has_card(const struct gres_devices *gres_devices, size_t card)
{
    for (size_t index = 0; index < gres_devices->unit_count; index++)
        if (gres_devices->units[index].card == card)
            return true;
    return false;
}

void gres_devices_mark_unmanaged(struct gres_devices *gres_devices,
                                 const struct sycldev_inventory *inventory)
{
    for (size_t card = 0; card < inventory->card_count; card++)
        gres_devices->unmanaged[card] =
            !gres_devices->excluded[card] && !gres_devices_has_card(gres_devices, card);
}
