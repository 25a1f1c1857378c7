/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_class.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inventory/models.h"
#include "node/gres_mode.h"

const char *node_class_unknown_reason(const struct node_class *class)
{
    if (class->fault == NULL && class->type_count > 0 && node_class_card_count(class) == 0)
        return "its features describe no SYCL device";
    return class->fault;
}

unsigned node_class_units(const struct node_class *class, unsigned types)
{
    unsigned units = 0;

    for (size_t type = 0; type < class->type_count; type++)
        if (types_have(types, type))
            units += class->types[type].units;
    return units;
}

unsigned node_class_card_units(const struct node_class *class, size_t card,
                               const struct settings *settings)
{
    const struct card *model = &class->configured.inventory->cards[card];

    if (!card_is_schedulable(model))
        return 0;
    return class->configured.classes[card].cards * (settings->unit_is_tile ? model->tiles : 1);
}

/* Returns 0, or -1 if the class has no room for another type. */
static int add_units(struct node_class *class, const char *name, uint32_t id, unsigned units)
{
    struct gres_type *type = class->types;

    if (units == 0)
        return 0;
    while (type < class->types + class->type_count && type->id != id)
        type++;
    if (type == class->types + class->type_count) {
        if (class->type_count == GRES_TYPES_MAX)
            return -1;
        class->type_count++;
        type->id = id;
        TEXT_COPY(type->name, name);
    }
    type->merged = type->merged || strcmp(name, type->name) != 0;
    type->units += units;
    return 0;
}

static int add_types(struct node_class *class, const struct gres_parts *gres,
                     const struct settings *settings)
{
    if (!gres_mode(settings)->is_scheduled) {
        for (size_t card = 0; card < node_class_card_count(class); card++)
            if (add_units(class, class->configured.inventory->cards[card].model, (uint32_t)card,
                          node_class_card_units(class, card, settings)) < 0)
                return -1;
        return 0;
    }
    for (size_t part = 0; part < gres->count; part++)
        if (add_units(class, gres->part[part].type, gres_type_hash(gres->part[part].type),
                      gres->part[part].count) < 0)
            return -1;
    return 0;
}

static unsigned named_type(const struct node_class *class, size_t card,
                           const struct settings *settings)
{
    if (!gres_mode(settings)->is_scheduled)
        return node_class_find_type(class, (uint32_t)card);
    const unsigned type =
        node_class_find_type(class, gres_type_hash(class->configured.classes[card].gres_type));

    return type != 0 ? type : node_class_find_type(class, gres_type_hash(""));
}

/*
 * Where Slurm detects the types itself, tokens name none. Such cards may be of any type that the
 * named ones do not fill.
 */
static void assign_cards(struct node_class *class, const struct settings *settings)
{
    unsigned named[GRES_TYPES_MAX] = {0}, unnamed = 0, unfilled_types = 0, unfilled = 0;

    for (size_t card = 0; card < node_class_card_count(class); card++) {
        const unsigned units = node_class_card_units(class, card, settings);
        const unsigned type = named_type(class, card, settings);

        if (units > 0 && type != 0) {
            class->types_of_card[card] = type;
            named[__builtin_ctz(type)] += units;
        } else if (class->configured.classes[card].gres_type[0] == '\0') {
            unnamed += units;
        }
    }
    for (size_t type = 0; type < class->type_count; type++) {
        if (named[type] < class->types[type].units) {
            unfilled_types |= 1U << type;
            unfilled += class->types[type].units - named[type];
        }
    }
    for (size_t type = 0; type < class->type_count; type++)
        class->types[type].described = !types_have(unfilled_types, type) || unnamed >= unfilled;
    for (size_t card = 0; card < node_class_card_count(class); card++)
        if (node_class_card_units(class, card, settings) > 0 && class->types_of_card[card] == 0 &&
            class->configured.classes[card].gres_type[0] == '\0')
            class->types_of_card[card] = unfilled_types;
}

int node_class_init(struct node_class *class, const char *features, const struct gres_parts *gres,
                    const struct settings *settings, sycldev_error *error)
{
    sycldev_error fault = {""};

    *class = (struct node_class){0};
    errno = 0;
    /* A lack of memory is no fault of the node's, and must not keep jobs off it for good. */
    if (configured_devices_decode(&class->configured, features, &fault) < 0 && errno == ENOMEM)
        return error_no_memory(error);
    if (gres == NULL || add_types(class, gres, settings) < 0) {
        error_write(&fault, "it has more than %d GRES types, or one longer than %d characters",
                    GRES_TYPES_MAX, WORD_MAX - 1);
        class->type_count = 0;
    }
    class->types_of_card = calloc(node_class_card_count(class) + 1, sizeof(*class->types_of_card));
    class->fault = fault.text[0] != '\0' ? strdup(fault.text) : NULL;
    if (class->types_of_card == NULL || (fault.text[0] != '\0' && class->fault == NULL)) {
        node_class_fini(class);
        return error_no_memory(error);
    }
    assign_cards(class, settings);
    return 0;
}

void node_class_fini(struct node_class *class)
{
    configured_devices_fini(&class->configured);
    free(class->types_of_card);
    free(class->fault);
    *class = (struct node_class){0};
}

bool request_is_plain_gres(const struct sycldev_request *request, const struct settings *settings)
{
    if (request_term_count(request) == 0)
        return gres_mode(settings)->is_scheduled;
    return gres_mode(settings)->defines_gres && request_is_gres_type(request);
}

bool gres_type_meets(const struct gres_type *type, const struct sycldev_request *request,
                     const struct settings *settings)
{
    const char *name = request_gres_type(request);

    return request_is_plain_gres(request, settings) &&
           (name == NULL || (!type->merged && span_equals_nocase(span_of(name), type->name)));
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
           a->subgroups == b->subgroups && strcmp(a->name, b->name) == 0 &&
           strcmp(a->driver_version, b->driver_version) == 0;
}
