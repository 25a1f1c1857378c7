/* SPDX-License-Identifier: BSD-3-Clause */
#include "slurm/tres.h"

#include <slurm/slurm_version.h>

#include "node/gres_list.h"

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
        if (!span_equals_nocase(item.name, name)) {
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
