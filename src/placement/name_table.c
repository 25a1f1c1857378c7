/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/name_table.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t name_hash(struct span name)
{
    uint64_t hash = 0, word = 0;
    size_t i = 0;

    for (; i + sizeof(word) <= name.length; i += sizeof(word)) {
        memcpy(&word, name.start + i, sizeof(word));
        hash = mix(hash, word);
    }
    for (; i < name.length; i++)
        hash = mix(hash, (unsigned char)name.start[i]);
    return mix(hash, name.length);
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_of(const struct name_table *table, struct span name)
{
    for (size_t i = name_hash(name);; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];

        if (*slot == 0)
            return slot;
        const char *text = name_table_text(table, *slot - 1);

        if (strncmp(text, name.start, name.length) == 0 && text[name.length] == '\0')
            return slot;
    }
}

static bool grow_slots(struct name_table *table)
{
    const size_t slot_count = table->slot_count ? 2 * table->slot_count : 64;
    uint32_t *starts = reallocarray(table->starts, slot_count / 2, sizeof(*starts));

    if (!starts)
        return false;
    table->starts = starts;
    uint32_t *slots = calloc(slot_count, sizeof(*slots));

    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->count; i++)
        *slot_of(table, span_of(name_table_text(table, i))) = i + 1;
    return true;
}

static bool grow_text(struct name_table *table, size_t needed)
{
    const size_t room = needed + needed / 2 + 256;
    char *text = room <= UINT32_MAX ? realloc(table->text, room) : NULL;

    if (!text)
        return false;
    table->text = text;
    table->text_room = room;
    return true;
}

size_t name_table_add(struct name_table *table, struct span name)
{
    if (table->count >= table->slot_count / 2 && !grow_slots(table))
        return NO_NAME;
    uint32_t *slot = slot_of(table, name);

    if (*slot)
        return *slot - 1;
    const size_t needed = table->text_used + name.length + 1;

    if (needed > table->text_room && !grow_text(table, needed))
        return NO_NAME;
    memcpy(table->text + table->text_used, name.start, name.length);
    table->text[needed - 1] = '\0';
    table->starts[table->count] = (uint32_t)table->text_used;
    table->text_used = needed;
    *slot = (uint32_t)++table->count;
    return table->count - 1;
}

size_t name_table_find(const struct name_table *table, struct span name)
{
    const uint32_t slot = table->count ? *slot_of(table, name) : 0;

    return slot ? slot - 1 : NO_NAME;
}

void name_table_clear(struct name_table *table)
{
    free(table->text);
    free(table->starts);
    free(table->slots);
    *table = (struct name_table){0};
}
