/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/class_totals.h"

#include <stdlib.h>
#include <string.h>

static struct class_total *find_total(struct class_totals *totals, const struct node_table *table,
                                      const struct device_class *class,
                                      const struct device_need *need)
{
    for (size_t i = 0; i < totals->count; i++)
        if (device_classes_are_alike(&totals->totals[i].class, class, need->request))
            return &totals->totals[i];

    struct class_total *total = &totals->totals[totals->count];

    *total = (struct class_total){
        .class = *class,
        .serves = device_class_serves(class, need, table->settings),
        .nodes = totals->node_sets + totals->count * table->node_count,
    };
    totals->count++;
    if (class->card != NO_CARD && !device_class_meets(class, need, table->settings))
        mismatch_consider_card(&total->mismatch, need->request,
                               class->node_class->configured.inventory, class->card,
                               need->granularity);
    return total;
}

/* The units of the node's earlier classes that share a GRES type with this one. */
static unsigned earlier_units(const struct device_class *class, size_t end,
                              const struct settings *settings)
{
    struct device_class other = {.node_class = class->node_class};
    unsigned units = 0;

    for (size_t cursor = 0; device_class_next(&other, &cursor, settings);)
        if (cursor < end && (other.types & class->types) != 0)
            units += other.units;
    return units;
}

/* Slurm counts units by type. Where classes share a type, its free units go to the earlier ones. */
static void add_node(struct class_total *total, const struct device_class *class, unsigned earlier,
                     const struct node_status *status, const struct settings *settings)
{
    unsigned usable = 1, idle = status->cpus_busy ? 0 : 1;

    if (!device_class_is_host(class)) {
        usable = node_class_units_in_service(class->node_class, class->types);
        idle = node_free_units(class->node_class, status, class->types, settings);
    }
    usable = status->drained ? 0 : minimum(usable - minimum(usable, earlier), class->units);
    idle = minimum(idle - minimum(idle, earlier), usable);
    total->units += class->units;
    total->units_in[status->reserved ? UNIT_RESERVED : UNIT_FREE] += idle;
    total->units_in[UNIT_BUSY] += usable - idle;
    total->units_in[UNIT_DRAINED] += class->units - usable;
}

static void add_node_class(struct class_totals *totals, const struct node_table *table,
                           size_t index, const struct node_status *statuses,
                           const struct device_need *need)
{
    struct device_class class = {.node_class = &table->entries[index].class};

    for (size_t cursor = 0; device_class_next(&class, &cursor, table->settings);) {
        const unsigned earlier = earlier_units(&class, cursor, table->settings);
        struct class_total *total = NULL;

        for (size_t node = 0; node < table->node_count; node++) {
            if (table->class_of[node] != index || !statuses[node].eligible)
                continue;
            if (total == NULL)
                total = find_total(totals, table, &class, need);
            total->nodes[node] = true;
            add_node(total, &class, earlier, &statuses[node], table->settings);
        }
    }
}

static int compare_totals(const void *left, const void *right)
{
    const struct class_total *a = left, *b = right;
    int order = COMPARE(device_class_is_host(&a->class), device_class_is_host(&b->class));

    if (order == 0)
        order = COMPARE(b->units, a->units);
    if (order == 0)
        order = strcmp(a->class.type, b->class.type);
    return order != 0 ? order : COMPARE(a->class.node_class, b->class.node_class);
}

int class_totals_init(struct class_totals *totals, const struct node_table *table,
                      const struct node_status *statuses, const struct device_need *need,
                      sycldev_error *error)
{
    size_t most = 1;

    for (size_t index = 0; index < table->class_count; index++)
        most += node_class_card_count(&table->entries[index].class) +
                table->entries[index].class.type_count;
    *totals =
        (struct class_totals){.totals = calloc(most, sizeof(struct class_total)),
                              .node_sets = calloc(most, (table->node_count + 1) * sizeof(bool))};
    if (totals->totals == NULL || totals->node_sets == NULL)
        return error_no_memory(error);
    for (size_t index = 0; index < table->class_count; index++)
        add_node_class(totals, table, index, statuses, need);
    qsort(totals->totals, totals->count, sizeof(*totals->totals), compare_totals);
    return 0;
}

void class_totals_fini(struct class_totals *totals)
{
    free(totals->node_sets);
    free(totals->totals);
    *totals = (struct class_totals){0};
}

static bool is_closer(const struct mismatch *mismatch, struct mismatch other,
                      const struct sycldev_request *request)
{
    mismatch_consider(&other, request, mismatch->closest, mismatch->hierarchy);
    return other.closest == mismatch->closest;
}

size_t class_totals_closest(const struct class_totals *totals,
                            const struct sycldev_request *request,
                            const struct class_total *closest[CLOSEST_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < totals->count; i++) {
        const struct class_total *total = &totals->totals[i];
        size_t place = 0;

        if (total->mismatch.closest == NULL)
            continue;
        while (place < count && !is_closer(&total->mismatch, closest[place]->mismatch, request))
            place++;
        if (place == CLOSEST_MAX)
            continue;
        count = minimum(count + 1, CLOSEST_MAX);
        for (size_t later = count - 1; later > place; later--)
            closest[later] = closest[later - 1];
        closest[place] = total;
    }
    return count;
}
