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

int excludes_check(struct settings *settings, sycldev_error *error)
{
    int result = 0;

    for (size_t i = 0; i < settings->exclude_count; i++) {
        sycldev_error mistake;
        struct sycldev_request *request = parse_exclude(&settings->excludes[i], &mistake);

        if (request == NULL) {
            settings->excludes[i].request[0] = '\0';
            result = settings_note_mistake(settings, &mistake, result == 0 ? error : NULL);
        }
        sycldev_request_free(request);
    }
    return result;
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

/* Host devices stay: they are not handed out, and jobs that hold no unit use them. */
static void exclude_all_cards(struct gres_devices *gres_devices,
                              const struct sycldev_inventory *inventory,
                              const struct settings *settings, bool names_node)
{
    for (size_t card = 0; card < inventory->card_count; card++) {
        if (gres_devices->excluded[card] || !card_is_schedulable(&inventory->cards[card]))
            continue;
        gres_devices->excluded[card] = true;
        gres_devices->suspected[card] = !names_node;
        gres_devices->mistake = settings->mistake;
    }
}

static int apply_excludes(struct gres_devices *gres_devices,
                          const struct sycldev_inventory *inventory,
                          const struct settings *settings, sycldev_error *error)
{
    bool has_mistake = settings->doubts.exclude, names_node = false;

    for (size_t i = 0; i < settings->exclude_count; i++) {
        const struct exclude *exclude = &settings->excludes[i];

        if (!exclude->applies)
            continue;
        if (exclude->request[0] == '\0') {
            has_mistake = true;
            names_node = names_node || exclude->nodes[0] != '\0';
        } else if (apply_exclude(gres_devices, inventory, exclude, settings->hierarchy, error) <
                   0) {
            return -1;
        }
    }
    gres_devices->follows_any_mistake = settings_have_mistake(settings);
    if (has_mistake)
        exclude_all_cards(gres_devices, inventory, settings, names_node);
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
    if (apply_excludes(gres_devices, inventory, settings, error) < 0)
        return -1;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (gres_devices->excluded[card] || gres_devices_has_card(gres_devices, card))
            continue;
        if (add_model(gres_devices, inventory, card, settings->unit_is_tile, error) < 0)
            return -1;
    }
    return 0;
}

int gres_devices_check_models(const struct gres_devices *gres_devices,
                              const struct sycldev_inventory *inventory, sycldev_error *error)
{
    const char *models[MODELS_MAX];
    size_t count = 0;

    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        if (gres_devices->units[index].card >= CARDS_MAX)
            continue;
        const char *model = inventory->cards[gres_devices->units[index].card].model;

        if (span_find(span_of(model), models, count) >= 0)
            continue;
        if (count == MODELS_MAX)
            return error_set(error,
                             "a node can have at most %d models, and %s is one more; hide "
                             "some with exclude=",
                             MODELS_MAX, model);
        models[count++] = model;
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
