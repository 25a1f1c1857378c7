/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/stages.h"

#include "match/device_class.h"

static bool device_passes(const struct sycldev_device *device, const struct device_need *need,
                          size_t terms)
{
    for (size_t term = 0; term < terms; term++)
        if (!request_term_holds(need->request, term, device, need->granularity.hierarchy))
            return false;
    return granularity_shows(need->granularity, device);
}

static bool class_passes(const struct device_class *class, const struct device_need *need,
                         struct stage stage, const struct settings *settings)
{
    const struct sycldev_inventory *inventory = class->node_class->configured.inventory;
    size_t count = 0;

    if (stage.gres)
        return device_class_serves(class, need, settings);
    if (class->card == NO_CARD)
        return stage.terms == 0 || device_class_meets(class, need, settings);
    if (!request_may_use_card(need->request, inventory, class->card))
        return false;
    const struct sycldev_device *devices = inventory_card_devices(inventory, class->card, &count);

    /* A token gives all tiles of a card the same values, so one device stands for its backend. */
    for (size_t i = 0; i < count; i++)
        if (device_passes(&devices[i], need, stage.terms))
            return true;
    return false;
}

struct stage_total stage_count(const struct node_table *table, const struct node_status *statuses,
                               const struct device_need *need, struct stage stage)
{
    struct stage_total total = {0};

    for (size_t index = 0; index < table->class_count; index++) {
        struct device_class class = {.node_class = &table->entries[index].class};
        unsigned units = 0;

        for (size_t cursor = 0; device_class_next(&class, &cursor, table->settings);)
            if (class_passes(&class, need, stage, table->settings))
                units += class.units;
        if (units == 0 || units < stage.per_node)
            continue;
        for (size_t node = 0; node < table->node_count; node++) {
            if (table->class_of[node] == index && statuses[node].eligible) {
                total.units += units;
                total.nodes++;
            }
        }
    }
    return total;
}
