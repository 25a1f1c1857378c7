/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/device_class.h"

#include <string.h>

static unsigned undescribed_units(const struct node_class *node, size_t type,
                                  const struct settings *settings)
{
    unsigned units = node->types[type].described ? 0 : node->types[type].units;

    for (size_t card = 0; card < node_class_card_count(node); card++)
        if (types_have(node->types_of_card[card], type))
            units -= minimum(units, node_class_card_units(node, card, settings));
    return units;
}

bool device_class_next(struct device_class *class, size_t *cursor, const struct settings *settings)
{
    const struct node_class *node = class->node_class;
    const size_t cards = node_class_card_count(node);

    if (*cursor < cards) {
        const size_t card = (*cursor)++;
        const char *type = node->configured.classes[card].gres_type;

        class->card = card;
        class->type = type[0] != '\0' ? type : node->configured.inventory->cards[card].model;
        class->types = node->types_of_card[card];
        class->units =
            device_class_is_host(class) ? 1 : node_class_card_units(node, card, settings);
        return true;
    }
    while (*cursor < cards + node->type_count) {
        const size_t type = (*cursor)++ - cards;

        class->card = NO_CARD;
        class->type = node->types[type].name;
        class->types = 1U << type;
        class->units = undescribed_units(node, type, settings);
        if (class->units > 0)
            return true;
    }
    return false;
}

static const struct sycldev_inventory *inventory_of(const struct device_class *class)
{
    return class->node_class->configured.inventory;
}

bool device_class_is_host(const struct device_class *class)
{
    return class->card != NO_CARD && !card_is_schedulable(&inventory_of(class)->cards[class->card]);
}

bool device_class_meets(const struct device_class *class, const struct device_need *need,
                        const struct settings *settings)
{
    if (class->card != NO_CARD)
        return request_card_backends(need->request, inventory_of(class), class->card,
                                     need->granularity) != 0;
    return gres_type_meets(&class->node_class->types[__builtin_ctz(class->types)], need->request,
                           settings);
}

bool device_class_serves(const struct device_class *class, const struct device_need *need,
                         const struct settings *settings)
{
    if (!device_class_meets(class, need, settings))
        return false;
    if (device_class_is_host(class))
        return need->host_device;
    return !need->only_host_device && (need->type == NULL || strcmp(class->type, need->type) == 0);
}

const struct sycldev_device *device_class_device(const struct device_class *class,
                                                 struct device_granularity granularity)
{
    size_t count = 0;
    unsigned backends = 0;

    if (class->card == NO_CARD)
        return NULL;
    const struct sycldev_device *devices =
        inventory_card_devices(inventory_of(class), class->card, &count);

    for (size_t i = 0; i < count; i++)
        if (granularity_shows(granularity, &devices[i]))
            backends |= 1U << devices[i].backend;
    for (size_t i = 0; i < count; i++)
        if (granularity_shows(granularity, &devices[i]) &&
            devices[i].backend == best_backend(backends))
            return &devices[i];
    return devices;
}

/* A platform's name changes with a card's neighbours, so it counts only if a term tests it. */
static bool devices_are_alike(const struct sycldev_device *a, const struct sycldev_device *b,
                              const struct sycldev_request *request)
{
    for (size_t term = 0; term < request_term_count(request); term++)
        if (request_term_holds(request, term, a, HIERARCHY_FLAT) !=
            request_term_holds(request, term, b, HIERARCHY_FLAT))
            return false;
    return devices_have_same_values(a, b);
}

bool device_classes_are_alike(const struct device_class *a, const struct device_class *b,
                              const struct sycldev_request *request)
{
    size_t count = 0, other_count = 0;

    if (strcmp(a->type, b->type) != 0)
        return false;
    if (a->card == NO_CARD || b->card == NO_CARD)
        return a->card == b->card;
    const struct sycldev_device *devices = inventory_card_devices(inventory_of(a), a->card, &count);
    const struct sycldev_device *others =
        inventory_card_devices(inventory_of(b), b->card, &other_count);

    if (count != other_count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!devices_are_alike(&devices[i], &others[i], request))
            return false;
    return true;
}
