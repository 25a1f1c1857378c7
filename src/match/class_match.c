/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/class_match.h"

#include <string.h>

#include "node/gres_mode.h"

bool gres_type_meets(const struct gres_type *type, const struct sycldev_request *request,
                     const struct settings *settings)
{
    const char *names = request_card_words(request);

    if (request_term_count(request) == 0)
        return gres_mode(settings)->is_scheduled;
    return gres_mode(settings)->defines_gres && names != NULL && !type->merged &&
           list_has_nocase(names, span_of(type->name));
}

struct class_match node_class_match(const struct node_class *class,
                                    const struct sycldev_request *request, const bool *card_meets,
                                    const struct settings *settings)
{
    struct class_match match = {0};
    unsigned failing = 0, integrated = 0;

    for (size_t card = 0; card < node_class_card_count(class); card++) {
        const struct card *model = &class->configured.inventory->cards[card];

        if (!card_meets[card]) {
            failing |= class->types_of_card[card];
            continue;
        }
        match.host_device = match.host_device || !card_is_schedulable(model);
        match.matching_units += node_class_card_units(class, card, settings);
        if (model->integrated)
            integrated |= class->types_of_card[card];
    }
    for (size_t type = 0; type < class->type_count; type++)
        if (class->types[type].described ? !types_have(failing, type)
                                         : gres_type_meets(&class->types[type], request, settings))
            match.types |= 1U << type;
    match.discrete_types = match.types & ~integrated;
    return match;
}

bool devices_have_same_values(const struct sycldev_device *a, const struct sycldev_device *b)
{
    const struct card *card = device_card(a), *other = device_card(b);

    if (card->type != other->type || card->vendor_id != other->vendor_id ||
        card->tiles != other->tiles || card->emulator != other->emulator ||
        card->integrated != other->integrated || strcmp(card->arch, other->arch) != 0 ||
        strcmp(card->model, other->model) != 0)
        return false;
    return a->backend == b->backend && a->tile == b->tile && a->memory == b->memory &&
           a->compute_units == b->compute_units && a->aspects == b->aspects &&
           a->has_first_aspects_only == b->has_first_aspects_only && a->subgroups == b->subgroups &&
           strcmp(a->name, b->name) == 0 && strcmp(a->driver_version, b->driver_version) == 0;
}
