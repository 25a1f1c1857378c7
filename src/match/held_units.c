/* SPDX-License-Identifier: BSD-3-Clause */
#include "match/held_units.h"

#include <string.h>

#include "inventory/models.h"
#include "node/gres_list.h"

/* Sets type only if the list has the index. */
static bool find_index(const char *list, const char *name, unsigned index, char type[WORD_MAX])
{
    struct gres_item entry;

    for (struct span rest = span_of(list); gres_list_next(&rest, &entry);) {
        if (span_equals_nocase(entry.name, name) && gres_item_has_index(&entry, index)) {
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
