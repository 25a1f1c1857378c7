/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_devices.h"

#include <string.h>

#include "request/request.h"

static struct sycldev_request *parse_exclude(const struct exclude *exclude, sycldev_error *error)
{
    struct sycldev_request *request = request_parse(exclude->request, REQUEST_FOR_EXCLUDE, error);
    if (!request)
        error_prefix(error, "setting \"exclude=%.*s\"", QUOTE_MAX, exclude->request);
    return request;
}

int excludes_check(const struct settings *settings, sycldev_error *error)
{
    for (size_t i = 0; i < settings->exclude_count; i++) {
        struct sycldev_request *request = parse_exclude(&settings->excludes[i], error);
        if (!request)
            return -1;
        sycldev_request_free(request);
    }
    return 0;
}

/* A card goes as a whole, on every backend, if any device that it lists matches. */
static int apply_exclude(struct gres_devices *gres_devices,
                         const struct sycldev_inventory *inventory, const struct exclude *exclude,
                         enum hierarchy site, sycldev_error *error)
{
    struct sycldev_request *request = parse_exclude(exclude, error);
    if (!request)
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

int gres_devices_build(struct gres_devices *gres_devices, const struct sycldev_inventory *inventory,
                       const struct settings *settings, sycldev_error *error)
{
    memset(gres_devices->excluded, 0, sizeof(gres_devices->excluded));
    gres_devices->unit_count = 0;
    for (size_t i = 0; i < settings->exclude_count; i++)
        if (settings->excludes[i].applies &&
            apply_exclude(gres_devices, inventory, &settings->excludes[i], settings->hierarchy,
                          error) < 0)
            return -1;

    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];
        const unsigned units = settings->unit_is_tile ? card->tiles : 1;
        if (gres_devices->excluded[i] || !card_is_schedulable(card))
            continue;
        if (gres_devices->unit_count + units > UNITS_MAX)
            return error_set(error, "a node can have at most %d units", UNITS_MAX);
        for (unsigned tile = 0; tile < units; tile++)
            gres_devices->units[gres_devices->unit_count++] =
                (struct unit){i, units > 1 ? (int)tile : WHOLE_CARD};
    }
    return 0;
}
