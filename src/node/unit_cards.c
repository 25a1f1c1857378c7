/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/unit_cards.h"

#include <stdlib.h>
#include <string.h>

#define VERSION_LINE "sycl_units_v1"

enum field {
    FIELD_KEY,
    FIELD_TILE,
    FIELD_MODEL,
    FIELD_VENDOR,
    FIELD_DEVICE,
    FIELD_PCI,
    FIELD_FILE,
    FIELD_COUNT,
};

static const char *name_of(const struct card *card)
{
    return card->pci[0] != '\0' ? card->pci : card->uuid;
}

/* Cards of one name, such as partitions, go by their order, which holds while none is missing. */
static void write_key(const struct sycldev_inventory *inventory, size_t card, char key[WORD_MAX])
{
    const char *name = name_of(&inventory->cards[card]);
    size_t earlier = 0, count = 0;

    for (size_t other = 0; other < inventory->card_count; other++) {
        if (!card_is_schedulable(&inventory->cards[other]) ||
            strcmp(name_of(&inventory->cards[other]), name) != 0)
            continue;
        if (other < card)
            earlier++;
        count++;
    }
    (void)span_copy(key, WORD_MAX, span_of(name));
    if (count > 1 || name[0] == '\0')
        (void)text_append(key, WORD_MAX, "#%zu/%zu", earlier, count);
}

static struct unclaimed_card on_bus(const struct card *card)
{
    struct unclaimed_card found = {.vendor_id = card->vendor_id, .device_id = card->device_id};

    TEXT_COPY(found.pci, card->pci);
    TEXT_COPY(found.file, card->file);
    return found;
}

struct unit_card unit_card_of(const struct sycldev_inventory *inventory, struct unit unit)
{
    struct unit_card described = {.tile = unit.tile,
                                  .on_bus = on_bus(&inventory->cards[unit.card])};

    write_key(inventory, unit.card, described.key);
    TEXT_COPY(described.model, inventory->cards[unit.card].model);
    return described;
}

bool unit_card_is(const struct unit_card *described, const struct sycldev_inventory *inventory,
                  struct unit unit)
{
    const char *name = name_of(&inventory->cards[unit.card]);
    char key[WORD_MAX];

    if (described->tile != unit.tile || strncmp(described->key, name, strlen(name)) != 0)
        return false;
    write_key(inventory, unit.card, key);
    return strcmp(described->key, key) == 0;
}

struct unclaimed_card unit_card_find_on_bus(const struct sycldev_inventory *inventory,
                                            const char *pci)
{
    if (pci[0] == '\0')
        return (struct unclaimed_card){0};
    for (size_t card = 0; card < inventory->card_count; card++)
        if (strcmp(inventory->cards[card].pci, pci) == 0)
            return on_bus(&inventory->cards[card]);
    for (size_t card = 0; card < inventory->unclaimed_count; card++)
        if (strcmp(inventory->unclaimed[card].pci, pci) == 0)
            return inventory->unclaimed[card];
    return (struct unclaimed_card){0};
}

static bool read_text(struct span field, char *buffer, size_t size)
{
    return span_copy(buffer, size, span_equals_nocase(field, "-") ? span_of("") : field);
}

static bool read_unit(struct unit_card *unit, struct span line)
{
    struct span fields[FIELD_COUNT];
    uint64_t tile = 0, vendor = 0, device = 0;

    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!span_next(&line, ' ', &fields[i]))
            return false;
    const bool is_whole = span_equals_nocase(fields[FIELD_TILE], "-1");

    if ((!is_whole && !span_number(fields[FIELD_TILE], TILES_MAX - 1, &tile)) ||
        !span_number(fields[FIELD_VENDOR], UINT32_MAX, &vendor) ||
        !span_number(fields[FIELD_DEVICE], UINT32_MAX, &device))
        return false;
    *unit = (struct unit_card){
        .tile = is_whole ? WHOLE_CARD : (int)tile,
        .on_bus = {.vendor_id = (uint32_t)vendor, .device_id = (uint32_t)device},
    };
    return read_text(fields[FIELD_KEY], unit->key, sizeof(unit->key)) &&
           read_text(fields[FIELD_MODEL], unit->model, sizeof(unit->model)) &&
           read_text(fields[FIELD_FILE], unit->on_bus.file, sizeof(unit->on_bus.file)) &&
           (span_equals_nocase(fields[FIELD_PCI], "-") ||
            pci_normalize(fields[FIELD_PCI], unit->on_bus.pci));
}

void unit_cards_parse(struct unit_cards *cards, const char *text)
{
    struct span rest = span_trim(span_of(text)), line;

    cards->count = 0;
    if (!span_next(&rest, '\n', &line) || !span_equals_nocase(line, VERSION_LINE))
        return;
    while (span_next(&rest, '\n', &line)) {
        if (cards->count == UNITS_MAX || !read_unit(&cards->units[cards->count++], line)) {
            cards->count = 0;
            return;
        }
    }
}

static const char *or_dash(const char *text)
{
    return text[0] != '\0' ? text : "-";
}

char *unit_cards_format(const struct unit_cards *cards)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    if (out == NULL)
        return NULL;
    (void)fputs(VERSION_LINE "\n", out);
    for (size_t index = 0; index < cards->count; index++) {
        const struct unit_card *unit = &cards->units[index];

        (void)fprintf(out, "%s %d %s %u %u %s %s\n", or_dash(unit->key), unit->tile,
                      or_dash(unit->model), unit->on_bus.vendor_id, unit->on_bus.device_id,
                      or_dash(unit->on_bus.pci), or_dash(unit->on_bus.file));
    }
    return stream_finish(out, &text);
}
