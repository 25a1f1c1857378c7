/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/held_units.h"

#include <string.h>

#include "inventory/models.h"
#include "node/gres_list.h"

static bool range_has(struct span range, unsigned index)
{
    struct span first, last;
    uint64_t low = 0, high = 0;

    if (!span_next(&range, '-', &first))
        return false;
    if (!span_next(&range, '-', &last))
        last = first;
    return span_number(first, UINT32_MAX, &low) && span_number(last, UINT32_MAX, &high) &&
           low <= index && index <= high;
}

static bool entry_has(struct span entry, unsigned index)
{
    static const char mark[] = "(IDX:";
    const char *start = memmem(entry.start, entry.length, mark, strlen(mark));
    struct span range;

    if (start == NULL)
        return false;
    struct span ranges = span_skip(entry, (size_t)(start - entry.start) + strlen(mark));

    if (ranges.length > 0)
        ranges.length--; /* the closing parenthesis */
    while (span_next(&ranges, ',', &range))
        if (range_has(range, index))
            return true;
    return false;
}

/* Sets type only if the list has the index. */
static bool find_index(const char *list, const char *name, unsigned index, char type[WORD_MAX])
{
    struct gres_item entry;

    for (struct span rest = span_of(list); gres_list_next(&rest, &entry);) {
        if (span_is(entry.name, name) && entry_has(entry.text, index)) {
            span_copy(type, WORD_MAX, entry.type);
            return true;
        }
    }
    return false;
}

bool held_units_find(const struct held_units *held, size_t type, unsigned *index)
{
    const struct node_class *class = held->node_class;
    char name[WORD_MAX];

    for (; *index < node_class_units(class, node_class_all_types(class)); ++*index) {
        if (!find_index(held->job_gres, held->gres_name, *index, name))
            continue;
        find_index(held->gres_used, held->gres_name, *index, name);
        if (class->type_count == 1 || gres_type_hash(name) == class->types[type].id)
            return true;
    }
    return false;
}
