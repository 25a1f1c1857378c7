/* SPDX-License-Identifier: BSD-3-Clause */
/* Distinct strings, numbered in the order that they were added. Start from {0}. */
#ifndef PLACEMENT_NAME_TABLE_H
#define PLACEMENT_NAME_TABLE_H

#include "base/text.h"

#define NO_NAME SIZE_MAX

struct name_table {
    size_t count;
    char *text;
    size_t text_used, text_room;
    uint32_t *starts; /* by number, into text */
    uint32_t *slots;  /* a hash table of numbers, each plus one */
    size_t slot_count;
};

/* The string's number, which is a new one if the table lacked it. NO_NAME without memory. */
size_t name_table_add(struct name_table *table, struct span name);
size_t name_table_find(const struct name_table *table, struct span name);
uint64_t name_hash(struct span name);
void name_table_clear(struct name_table *table);

/* Valid until the next add. */
static inline const char *name_table_text(const struct name_table *table, size_t number)
{
    return table->text + table->starts[number];
}

#endif
