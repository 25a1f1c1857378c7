/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/step_gres.h"

#include <string.h>

#include "request/mismatch.h"

/* The most units of a type that the job can have on one node. */
static unsigned held_units(const struct gres_parts *held, const char *type)
{
    unsigned units = 0;

    for (size_t part = 0; part < held->count; part++)
        if (held->part[part].type[0] == '\0' || strcmp(held->part[part].type, type) == 0)
            units += held->part[part].count;
    return units;
}

static void count_type(struct steering *steering, const char *name, unsigned units, bool meets)
{
    size_t index = 0;

    while (index < steering->type_count && strcmp(steering->types[index].name, name) != 0)
        index++;
    if (name[0] == '\0' || index == STEER_TYPES_MAX)
        return;

    struct steer_type *type = &steering->types[index];
    if (index == steering->type_count) {
        steering->type_count++;
        TEXT_COPY(type->name, name);
    }
    if (type->nodes++ == 0 || units < type->least_units)
        type->least_units = units;
    type->misses = type->misses || !meets;
}

void steer_add_node(struct steering *steering, const struct shape *shape)
{
    const struct sycldev_inventory *inventory = shape->inventory;
    struct miss miss = {0};
    bool has_cpu = false;

    steering->nodes++;
    for (size_t card = 0; inventory != NULL && card < inventory->card_count; card++) {
        const struct card_class *class = &shape->classes[card];
        const bool meets =
            request_card_backends(steering->request, inventory, card, steering->outlook) != 0;
        const unsigned held = held_units(&steering->held, class->gres_type);
        const unsigned units =
            class->cards * (steering->unit_is_tile ? inventory->cards[card].tiles : 1);

        if (!card_is_schedulable(&inventory->cards[card])) {
            has_cpu = has_cpu || meets;
        } else if (held > 0) {
            count_type(steering, class->gres_type, units < held ? units : held, meets);
            steering->any_meets = steering->any_meets || meets;
            steering->any_misses = steering->any_misses || !meets;
            if (!meets)
                miss_consider_card(&miss, steering->request, inventory, card, steering->outlook);
        }
    }
    steering->nodes_with_cpu += has_cpu;
    if (miss.closest != NULL)
        miss_report(&miss, steering->request, &steering->miss);
}

/* Of the types that serve on every node and that gres lacks, the one with most units. */
static const struct steer_type *next_type(const struct steering *steering,
                                          const struct gres_parts *gres)
{
    const struct steer_type *best = NULL;

    for (size_t index = 0; index < steering->type_count; index++) {
        const struct steer_type *type = &steering->types[index];

        if (!type->misses && type->nodes >= steering->nodes && held_units(gres, type->name) == 0 &&
            (best == NULL || type->least_units > best->least_units))
            best = type;
    }
    return best;
}

int steer_choose(const struct steering *steering, unsigned count, bool splittable,
                 struct gres_parts *gres, sycldev_error *error)
{
    unsigned left = count;

    gres->count = 0;
    if (!steering->any_meets) {
        if (steering->nodes > 0 && steering->nodes_with_cpu == steering->nodes)
            return 0;
        if (steering->miss.text[0] != '\0')
            return error_set(error, "in this job, %s", steering->miss.text);
        return error_set(error, "this job holds no device that meets \"%s\"",
                         request_text(steering->request));
    }
    while (steering->any_misses && left > 0 && gres->count < GRES_TYPES_MAX) {
        const struct steer_type *type = next_type(steering, gres);
        if (type == NULL)
            break;

        struct gres_part *part = &gres->part[gres->count++];
        TEXT_COPY(part->type, type->name);
        part->count = splittable && type->least_units < left ? type->least_units : left;
        left -= part->count;
    }
    if (gres->count == 0)
        *gres = (struct gres_parts){.count = 1, .part = {{.count = count}}};
    else if (left > 0)
        return error_set(error, "the step asks for %u, but this job holds only %u that meet \"%s\"",
                         count, count - left, request_text(steering->request));
    return 0;
}
