/* SPDX-License-Identifier: BSD-3-Clause */
#include "cluster/tres.h"

#include <slurm/slurm_version.h>

#include "placement/gres_list.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
static const char prefix[] = "gres/";
#else
static const char prefix[] = "gres:";
#endif

char *tres_replace(const char *list, const char *name, const struct gres_parts *gres)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const char *separator = "";
    struct gres_item item;

    if (!stream)
        return NULL;
    for (struct span rest = span_of(list); gres_list_next(&rest, &item);) {
        if (!span_is(item.name, name)) {
            fprintf(stream, "%s%.*s", separator, SPAN_ARG(item.text));
            separator = ",";
        }
    }
    for (size_t i = 0; i < gres->count; i++) {
        const struct gres_part *part = &gres->part[i];

        fprintf(stream, "%s%s%s:%s%s%u", separator, prefix, name, part->type,
                part->type[0] ? ":" : "", part->count);
        separator = ",";
    }
    return stream_finish(stream, &text);
}

bool tres_read(struct gres_parts *gres, const char *list, const char *name)
{
    struct gres_item item;

    gres->count = 0;
    for (struct span rest = span_of(list); gres_list_next(&rest, &item);) {
        if (!span_is(item.name, name))
            continue;
        if (gres->count == PLAN_PARTS_MAX ||
            !span_copy(gres->part[gres->count].type, WORD_MAX, item.type))
            return false;
        gres->part[gres->count++].count = item.count;
    }
    return true;
}
