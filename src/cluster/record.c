/* SPDX-License-Identifier: BSD-3-Clause */
#include "cluster/record.h"

#include <stdlib.h>
#include <string.h>

static const char opening[] = "sycl{";

struct span record_find(const char *comment)
{
    const char *start = comment ? strstr(comment, opening) : NULL;
    const char *end = start ? strchr(start, '}') : NULL;

    return end ? (struct span){start, (size_t)(end + 1 - start)} : span_of("");
}

/* Escapes what would end the field or the record, or upset sacct's columns, JSON or SQL. */
static void write_field(FILE *stream, const char *lead, const char *text)
{
    fputs(lead, stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at <= ' ' || *at >= 0x7f || strchr("%{}|\"'\\", *at))
            fprintf(stream, "%%%02X", *at);
        else
            fputc(*at, stream);
    }
}

char *record_write(const char *comment, const struct demand *demand, const struct plan *plan)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const struct span old = record_find(comment);

    if (!stream)
        return NULL;
    if (old.length)
        fprintf(stream, "%.*s", (int)(old.start - comment), comment);
    else if (comment && comment[0])
        fprintf(stream, "%s ", comment);
    fputs(opening, stream);
    write_field(stream, "request=", request_text(demand->request));
    fprintf(stream, " count=%u per=%s view=%s", demand->count ? demand->count : 1,
            scope_names[demand->scope], hierarchy_name(demand->outlook.hierarchy));
    if (demand->outlook.by_tile)
        fputs(" grain=tile", stream);
    if (demand->type && demand->type[0])
        write_field(stream, " gres_type=", demand->type);
    if (demand->excluded && demand->excluded[0])
        write_field(stream, " exclude=", demand->excluded);
    if (plan->excluded_count)
        fprintf(stream, " added=%zu", plan->excluded_count);
    fprintf(stream, "}%s", old.length ? old.start + old.length : "");
    return stream_finish(stream, &text);
}

static int hex_digit(char c)
{
    const char *digits = "0123456789abcdef";
    const char *digit = c ? strchr(digits, ascii_lower(c)) : NULL;

    return digit ? (int)(digit - digits) : -1;
}

static bool unescape(char *buffer, size_t size, struct span value)
{
    size_t length = 0;

    for (size_t i = 0; i < value.length; i++) {
        int c = (unsigned char)value.start[i];

        if (c == '%') {
            if (value.length - i < 3)
                return false;
            const int high = hex_digit(value.start[++i]), low = hex_digit(value.start[++i]);

            c = high < 0 || low < 0 ? 0 : high * 16 + low;
        }
        if (c == 0 || length + 1 == size)
            return false;
        buffer[length++] = (char)c;
    }
    buffer[length] = '\0';
    return true;
}

static bool read_field(struct record *record, struct span key, struct span value)
{
    uint64_t number = 0;

    if (span_is(key, "request"))
        return unescape(record->request, sizeof(record->request), value);
    if (span_is(key, "gres_type"))
        return unescape(record->type, sizeof(record->type), value);
    if (span_is(key, "view"))
        return hierarchy_parse(value, &record->outlook.hierarchy, NULL) == 0;
    if (span_is(key, "exclude")) {
        free(record->excluded);
        record->excluded = malloc(value.length + 1);
        return record->excluded && unescape(record->excluded, value.length + 1, value);
    }
    if (span_is(key, "per")) {
        const int scope = span_find(value, scope_names, COUNT_OF(scope_names));

        record->scope = scope < 0 ? COUNT_PER_NODE : (enum count_scope)scope;
        return scope >= 0;
    }
    if (span_is(key, "count") || span_is(key, "added")) {
        if (!span_number(value, UINT32_MAX, &number))
            return false;
        *(span_is(key, "count") ? &record->count : &record->added) = (unsigned)number;
    }
    if (span_is(key, "grain"))
        record->outlook.by_tile = span_is(value, "tile");
    return true;
}

int record_read(struct record *record, const char *comment, sycldev_error *error)
{
    const struct span whole = record_find(comment);
    bool has_request = false;
    struct span field;

    *record = (struct record){.count = 1};
    if (whole.length == 0)
        return 0;
    for (struct span rest = span_skip(span_cut(whole, whole.length - 1), strlen(opening));
         span_next(&rest, ' ', &field);) {
        const char *equals = memchr(field.start, '=', field.length);

        if (!equals)
            continue;
        const struct span key = span_cut(field, (size_t)(equals - field.start));

        has_request |= span_is(key, "request");
        if (!read_field(record, key, span_skip(field, key.length + 1))) {
            if (span_is(key, "exclude") && !record->excluded)
                return error_no_memory(error);
            record_clear(record);
            return error_set(error, "cannot read \"%.*s\" in the job's AdminComment",
                             SPAN_ARG(span_cut(field, QUOTE_MAX)));
        }
    }
    if (has_request)
        return 1;
    record_clear(record);
    return error_set(error, "the record in the job's AdminComment has no request");
}

void record_clear(struct record *record)
{
    free(record->excluded);
    record->excluded = NULL;
}
