/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/node_class.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inventory/models.h"
#include "node/gres_mode.h"

const char *node_class_unknown_reason(const struct node_class *class)
{
    if (class->fault != NULL || class->type_count == 0)
        return class->fault;
    for (size_t card = 0; card < node_class_card_count(class); card++)
        if (card_is_schedulable(&class->configured.inventory->cards[card]))
            return NULL;
    return class->is_unknown ? "it has not registered, and its features have no token"
                             : "it has reported no SYCL device";
}

unsigned node_class_units(const struct node_class *class, unsigned types)
{
    unsigned units = 0;

    for (size_t type = 0; type < class->type_count; type++)
        if (types_have(types, type))
            units += class->types[type].units;
    return units;
}

unsigned node_class_units_in_service(const struct node_class *class, unsigned types)
{
    unsigned units = node_class_units(class, types);

    for (size_t index = 0; index < class->unit_count; index++)
        if (class->units_out.set[index] && types_have(types, class->type_of_unit[index]))
            units--;
    return units;
}

unsigned node_class_card_units(const struct node_class *class, size_t card,
                               const struct settings *settings)
{
    const struct card *model = &class->configured.inventory->cards[card];

    if (!card_is_schedulable(model))
        return 0;
    if (class->is_reported)
        return node_class_units(class, class->types_of_card[card]);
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

static void number_units_by_type(struct node_class *class)
{
    for (size_t type = 0; type < class->type_count; type++)
        for (unsigned unit = 0; unit < class->types[type].units; unit++)
            if (class->unit_count < UNITS_MAX)
                class->type_of_unit[class->unit_count++] = (uint8_t)type;
}

/* Gives each unit the type that its token names, and the other units what is left. */
static void number_units_by_report(struct node_class *class, const struct node_report *report,
                                   const struct settings *settings)
{
    unsigned left[CLASS_TYPES_MAX] = {0};
    bool is_named[UNITS_MAX] = {0};

    for (size_t type = 0; type < class->type_count; type++)
        left[type] = class->types[type].units;
    class->unit_count = report->unit_count;
    for (size_t index = 0; index < report->unit_count; index++) {
        const struct report_unit *unit = &report->units[index];
        const unsigned type =
            unit->state == UNIT_WORKING ? named_type(class, unit->card, settings) : 0;

        if (type == 0 || left[__builtin_ctz(type)] == 0)
            continue;
        is_named[index] = true;
        class->type_of_unit[index] = (uint8_t)__builtin_ctz(type);
        left[__builtin_ctz(type)]--;
    }
    for (size_t index = 0, type = 0; index < report->unit_count; index++) {
        if (is_named[index])
            continue;
        while (left[type] == 0 && type + 1 < class->type_count)
            type++;
        class->type_of_unit[index] = (uint8_t)type;
        left[type]--;
        /* Among several types this is a guess, so the unit must be hidden by its index. */
        class->is_split = class->is_split || class->type_count > 1;
    }
}

/* Makes an entry for each device class of each type. Returns 0, or -1 if they are too many. */
static int split_types(struct node_class *class, const struct node_report *report)
{
    struct gres_type whole[CLASS_TYPES_MAX];
    size_t card_of_type[CLASS_TYPES_MAX] = {0};
    const size_t whole_count = class->type_count;

    memcpy(whole, class->types, sizeof(whole));
    class->type_count = 0;
    for (size_t index = 0; index < report->unit_count; index++) {
        const struct gres_type *own = &whole[class->type_of_unit[index]];
        const bool is_working = report->units[index].state == UNIT_WORKING;
        const size_t card = is_working ? report->units[index].card : CARDS_MAX;
        size_t type = 0;

        while (type < class->type_count &&
               (class->types[type].id != own->id || card_of_type[type] != card))
            type++;
        if (type == CLASS_TYPES_MAX)
            return -1;
        if (type == class->type_count) {
            class->types[class->type_count++] = *own;
            class->types[type].units = 0;
            class->types[type].described = is_working;
            card_of_type[type] = card;
        }
        class->types[type].units++;
        class->type_of_unit[index] = (uint8_t)type;
        if (is_working)
            class->types_of_card[card] |= 1U << type;
    }
    class->is_split = class->is_split || class->type_count > whole_count;
    return 0;
}

/* A report of another number of units than the Gres has tells nothing by its indices. */
static int assign_units(struct node_class *class, const struct node_report *report,
                        const struct settings *settings)
{
    const bool is_scheduled = gres_mode(settings)->is_scheduled;

    if (is_scheduled && report->unit_count > 0 &&
        report->unit_count == node_class_units(class, node_class_all_types(class))) {
        number_units_by_report(class, report, settings);
        class->is_reported = true;
        return split_types(class, report);
    }
    assign_cards(class, settings);
    if (is_scheduled)
        number_units_by_type(class);
    return 0;
}

static void note_units_out(struct node_class *class, const struct node_report *report,
                           const struct gres_bitmap *drained)
{
    for (size_t index = 0; index < class->unit_count; index++) {
        class->units_out.set[index] =
            (drained != NULL && drained->set[index]) ||
            (index < report->unit_count && report->units[index].state == UNIT_LOST);
        class->has_units_out = class->has_units_out || class->units_out.set[index];
    }
}

static int decode(struct node_class *class, struct node_report *report,
                  const struct class_description *description, sycldev_error *fault)
{
    report->unit_count = 0;
    if (!description->is_report)
        return configured_devices_decode(&class->configured, description->text, fault);
    const int result = node_report_parse(report, &class->configured, description->text, fault);

    if (result < 0)
        report->unit_count = 0;
    class->is_incomplete = result < 0 || report->is_incomplete;
    return result;
}

int node_class_init(struct node_class *class, const struct class_description *description,
                    const struct settings *settings, sycldev_error *error)
{
    sycldev_error fault = {""};
    struct node_report report;

    *class = (struct node_class){
        .is_unknown = !description->has_registered && description->text[0] == '\0',
    };
    errno = 0;
    /* A lack of memory is no fault of the node's, and must not keep jobs off it for good. */
    if (decode(class, &report, description, &fault) < 0 && errno == ENOMEM)
        return error_no_memory(error);
    class->types_of_card = calloc(node_class_card_count(class) + 1, sizeof(*class->types_of_card));
    if (class->types_of_card == NULL)
        goto fail;
    if (description->gres == NULL || add_types(class, description->gres, settings) < 0)
        error_write(&fault, "it has more than %d GRES types, or one longer than %d characters",
                    GRES_TYPES_MAX, TYPE_NAME_MAX - 1);
    else if (assign_units(class, &report, settings) < 0)
        error_write(&fault, "it has more than %d device classes", CLASS_TYPES_MAX);
    else
        note_units_out(class, &report, description->drained);
    if (fault.text[0] == '\0')
        return 0;
    if (class->configured.inventory != NULL || description->gres == NULL) {
        class->type_count = class->unit_count = 0;
        memset(class->types_of_card, 0, node_class_card_count(class) * sizeof(unsigned));
    }
    class->fault = strdup(fault.text);
    if (class->fault != NULL)
        return 0;
fail:
    node_class_fini(class);
    return error_no_memory(error);
}

void node_class_fini(struct node_class *class)
{
    configured_devices_fini(&class->configured);
    free(class->types_of_card);
    free(class->fault);
    *class = (struct node_class){0};
}
