/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/stages.h"

#include "match/device_class.h"

/* What devices must have passed by some stage. */
struct tests {
    size_t terms; /* from the first on */
    bool gres;
    unsigned per_node;
};

static bool device_passes(const struct sycldev_device *device, const struct device_need *need,
                          size_t terms)
{
    for (size_t term = 0; term < terms; term++)
        if (!request_term_holds(need->request, term, device, need->granularity.hierarchy))
            return false;
    return granularity_shows(need->granularity, device);
}

static bool passes(const struct device_class *class, const struct stages *stages,
                   struct tests tests)
{
    const struct sycldev_inventory *inventory = class->node_class->configured.inventory;
    size_t count = 0;

    if (tests.gres)
        return device_class_serves(class, stages->need, stages->table->settings);
    if (class->card == NO_CARD)
        return tests.terms == 0 || device_class_meets(class, stages->need, stages->table->settings);
    if (!request_may_use_card(stages->need->request, inventory, class->card))
        return false;
    const struct sycldev_device *devices = inventory_card_devices(inventory, class->card, &count);

    /* A token gives all tiles of a card the same values, so one device speaks for its backend. */
    for (size_t i = 0; i < count; i++)
        if (device_passes(&devices[i], stages->need, tests.terms))
            return true;
    return false;
}

static unsigned units_left(const struct stages *stages, size_t index, struct tests tests)
{
    struct device_class class = {.node_class = &stages->table->entries[index].class};
    unsigned units = 0;

    for (size_t cursor = 0; device_class_next(&class, &cursor, stages->table->settings);)
        if (passes(&class, stages, tests))
            units += class.units;
    return units >= tests.per_node ? units : 0;
}

static struct stage *add_stage(struct stages *stages, struct span text, struct tests tests)
{
    const struct node_table *table = stages->table;
    struct stage *stage = &stages->stage[stages->count++];

    *stage = (struct stage){0};
    span_copy(stage->text, sizeof(stage->text), text);
    for (size_t index = 0; index < table->class_count; index++) {
        const unsigned units = units_left(stages, index, tests);

        for (size_t node = 0; units > 0 && node < table->node_count; node++) {
            if (table->class_of[node] == index && stages->statuses[node].eligible) {
                stage->units += units;
                stage->nodes++;
            }
        }
    }
    return stage;
}

void stages_add_nodes(struct stages *stages, const char *text)
{
    add_stage(stages, span_of(text), (struct tests){0});
}

void stages_drop_if_idle(struct stages *stages)
{
    if (stages->count > 1 &&
        stages->stage[stages->count - 1].units == stages->stage[stages->count - 2].units)
        stages->count--;
}

void stages_add_request(struct stages *stages)
{
    const struct device_need *need = stages->need;
    char text[WORD_MAX] = "";

    for (size_t term = 0; term < request_term_count(need->request); term++)
        add_stage(stages, request_term_text(need->request, term), (struct tests){.terms = term + 1})
            ->is_term = true;
    add_stage(stages, span_of("its GRES type"), (struct tests){.gres = true});
    stages_drop_if_idle(stages);
    if (need->per_node > 1 && !need->only_host_device) {
        text_append(text, sizeof(text), "%u on one node", need->per_node);
        add_stage(stages, span_of(text), (struct tests){.gres = true, .per_node = need->per_node});
    }
}
