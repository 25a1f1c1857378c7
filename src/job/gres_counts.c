/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/gres_counts.h"

#include <string.h>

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
            !span_copy(gres->part[gres->count].type, TYPE_NAME_MAX, item.type))
            return false;
        gres->part[gres->count++].count = item.count;
    }
    return true;
}

uint64_t gres_parts_units(const struct gres_parts *gres)
{
    uint64_t units = 0;

    for (size_t part = 0; part < gres->count; part++)
        units += gres->part[part].count;
    return units;
}

bool gres_parts_have_type(const struct gres_parts *gres, const char *type)
{
    for (size_t part = 0; part < gres->count; part++)
        if (strcmp(gres->part[part].type, type) == 0)
            return true;
    return false;
}

void gres_parts_format(const struct gres_parts *gres, const char *label, char text[GRES_TEXT_MAX])
{
    text[0] = '\0';
    for (size_t index = 0; index < gres->count; index++) {
        const struct gres_part *part = &gres->part[index];

        text_append(text, GRES_TEXT_MAX, "%s%s%s%s%u", index > 0 ? "," : "", label, part->type,
                    part->type[0] != '\0' ? ":" : "", part->count);
    }
}

char *gres_parts_replace(const char *list, const char *prefix, const char *name,
                         const struct gres_parts *gres)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    char label[WORD_MAX] = "", entries[GRES_TEXT_MAX];
    const char *separator = "";
    struct gres_item item;

    if (stream == NULL)
        return NULL;
    for (struct span rest = span_of(list); gres_list_next(&rest, &item);) {
        if (!span_equals_nocase(item.name, name)) {
            fprintf(stream, "%s%.*s", separator, SPAN_ARG(item.text));
            separator = ",";
        }
    }
    text_append(label, sizeof(label), "%s%s:", prefix, name);
    gres_parts_format(gres, label, entries);
    if (gres->count > 0)
        fprintf(stream, "%s%s", separator, entries);
    return stream_finish(stream, &text);
}
