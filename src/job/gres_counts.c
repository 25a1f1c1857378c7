/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/gres_counts.h"

#include "node/gres_list.h"

const char *const scope_names[SCOPE_COUNT] = {
    [COUNT_PER_NODE] = "node",
    [COUNT_PER_JOB] = "job",
    [COUNT_PER_TASK] = "task",
    [COUNT_PER_SOCKET] = "socket",
};

bool gres_parts_read(struct gres_parts *gres, const char *list, const char *name)
{
    struct gres_item item;

    gres->count = 0;
    for (struct span rest = span_of(list); gres_list_next(&rest, &item);) {
        if (!span_equals_nocase(item.name, name))
            continue;
        if (gres->count == GRES_TYPES_MAX ||
            !span_copy(gres->part[gres->count].type, WORD_MAX, item.type))
            return false;
        gres->part[gres->count++].count = item.count;
    }
    return true;
}
