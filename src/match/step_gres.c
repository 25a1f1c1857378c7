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

static void count_type(struct step_gres *step_gres, const char *name, unsigned units, bool meets)
{
    size_t index = 0;

    while (index < step_gres->type_count && strcmp(step_gres->types[index].name, name) != 0)
        index++;
    if (name[0] == '\0' || index == STEP_GRES_TYPES_MAX)
        return;

    struct step_gres_type *type = &step_gres->types[index];
    if (index == step_gres->type_count) {
        step_gres->type_count++;
        TEXT_COPY(type->name, name);
    }
    if (type->nodes++ == 0 || units < type->least_units)
        type->least_units = units;
    type->fails = type->fails || !meets;
}

void step_gres_add_node(struct step_gres *step_gres, const struct configured_devices *configured)
{
    const struct sycldev_inventory *inventory = configured->inventory;
    struct mismatch mismatch = {0};
    bool has_host_device = false;

    step_gres->nodes++;
    if (inventory == NULL)
        return;
    for (size_t card = 0; card < inventory->card_count; card++) {
        const struct card_class *class = &configured->classes[card];
        const bool meets =
            request_card_backends(step_gres->request, inventory, card, step_gres->granularity) != 0;
        const unsigned held = held_units(&step_gres->held, class->gres_type);
        const unsigned units =
            class->cards * (step_gres->unit_is_tile ? inventory->cards[card].tiles : 1);

        if (!card_is_schedulable(&inventory->cards[card])) {
            has_host_device = has_host_device || meets;
        } else if (held > 0) {
            count_type(step_gres, class->gres_type, minimum(units, held), meets);
            step_gres->any_meets = step_gres->any_meets || meets;
            step_gres->any_fails = step_gres->any_fails || !meets;
            if (!meets)
                mismatch_consider_card(&mismatch, step_gres->request, inventory, card,
                                       step_gres->granularity);
        }
    }
    if (has_host_device)
        step_gres->nodes_with_host_device++;
    if (mismatch.closest != NULL)
        mismatch_report(&mismatch, step_gres->request, &step_gres->mismatch);
}

/* Of the types that serve on every node and that gres lacks, the one with most units. */
static const struct step_gres_type *next_type(const struct step_gres *step_gres,
                                              const struct gres_parts *gres)
{
    const struct step_gres_type *best = NULL;

    for (size_t index = 0; index < step_gres->type_count; index++) {
        const struct step_gres_type *type = &step_gres->types[index];

        if (!type->fails && type->nodes >= step_gres->nodes && held_units(gres, type->name) == 0 &&
            (best == NULL || type->least_units > best->least_units))
            best = type;
    }
    return best;
}

int step_gres_choose(const struct step_gres *step_gres, unsigned count, bool splittable,
                     struct gres_parts *gres, sycldev_error *error)
{
    unsigned left = count;

    gres->count = 0;
    if (!step_gres->any_meets) {
        if (step_gres->nodes > 0 && step_gres->nodes_with_host_device == step_gres->nodes)
            return 0;
        if (step_gres->mismatch.text[0] != '\0')
            return error_set(error, "in this job, %s", step_gres->mismatch.text);
        return error_set(error, "this job holds no device that meets \"%s\"",
                         request_text(step_gres->request));
    }
    while (step_gres->any_fails && left > 0 && gres->count < GRES_TYPES_MAX) {
        const struct step_gres_type *type = next_type(step_gres, gres);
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
                         count, count - left, request_text(step_gres->request));
    return 0;
}
