/* SPDX-License-Identifier: BSD-3-Clause */
#include "util/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int refuse_to_write(struct json_object *container, struct printbuf *text, int level,
                           int flags)
{
    (void)container;
    (void)text;
    (void)level;
    (void)flags;
    return -1;
}

/* A container that lacks a member, for want of memory, makes its whole document fail to write. */
static void mark_incomplete(struct json_object *container)
{
    if (container != NULL)
        json_object_set_serializer(container, refuse_to_write, NULL, NULL);
}

static struct json_object *put(struct json_object *parent, const char *key,
                               struct json_object *value)
{
    int result = -1;

    if (parent != NULL && value != NULL)
        result = key != NULL ? json_object_object_add(parent, key, value)
                             : json_object_array_add(parent, value);
    if (result == 0)
        return value;
    mark_incomplete(parent);
    json_object_put(value);
    return NULL;
}

struct json_object *json_put_object(struct json_object *parent, const char *key)
{
    return put(parent, key, json_object_new_object());
}

struct json_object *json_put_array(struct json_object *parent, const char *key)
{
    return put(parent, key, json_object_new_array());
}

void json_put_text(struct json_object *parent, const char *key, const char *text)
{
    json_put_span(parent, key, span_of(text));
}

/* Returns the length of the UTF-8 character that starts the text, or 0 if none does. */
static size_t character_length(struct span text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.start;
    size_t length = 0;

    while (length < COUNT_OF(least) && (bytes[0] & (0x80 >> length)) != 0)
        length++;
    if (length == 0)
        return 1;
    if (length == 1 || length == COUNT_OF(least) || length > text.length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length
                                                                                         : 0;
}

/* JSON is UTF-8, and json-c passes on any bytes. */
void json_put_span(struct json_object *parent, const char *key, struct span text)
{
    char *valid = malloc(text.length + 1);

    if (valid == NULL) {
        put(parent, key, NULL);
        return;
    }
    for (size_t at = 0; at < text.length;) {
        const size_t length = character_length(span_skip(text, at));

        memcpy(valid + at, text.start + at, length);
        at += length;
        if (length == 0)
            valid[at++] = '?';
    }
    put(parent, key, json_object_new_string_len(valid, (int)text.length));
    free(valid);
}

void json_put_number(struct json_object *parent, const char *key, int64_t number)
{
    put(parent, key, json_object_new_int64(number));
}

void json_put_flag(struct json_object *parent, const char *key, bool flag)
{
    put(parent, key, json_object_new_boolean(flag));
}

void json_put_null(struct json_object *object, const char *key)
{
    if (object != NULL && json_object_object_add(object, key, NULL) < 0)
        mark_incomplete(object);
}

static const char *write_text(struct json_object *document, int flags)
{
    return document != NULL ? json_object_to_json_string_ext(document, flags) : NULL;
}

const char *json_write(struct json_object *document)
{
    return write_text(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                    JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *json_write_line(struct json_object *document)
{
    return write_text(document, JSON_C_TO_STRING_PLAIN);
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && text[i] != '\0'; i++)
        if (text[i] == '\n')
            line++;
    return line;
}

struct json_object *json_read(const char *text, sycldev_error *error)
{
    const size_t length = strlen(text);
    struct json_tokener *tokener = json_tokener_new();
    if (tokener == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }

    /* Not strict, since json-c 0.18 then refuses every string that is not ASCII. */
    struct json_object *document = json_tokener_parse_ex(tokener, text, (int)length);
    const enum json_tokener_error cause = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    const size_t line = line_at(text, end);
    json_tokener_free(tokener);

    if (document != NULL && end >= length)
        return document;
    if (document != NULL)
        error_write(error, "the JSON is damaged in line %zu: more text follows its end", line);
    else if (span_trim(span_of(text)).length == 0)
        error_write(error, "empty, where JSON was expected");
    else if (cause == json_tokener_continue)
        error_write(error, "the JSON is truncated: it breaks off in line %zu", line);
    else if (cause == json_tokener_success)
        error_write(error, "the JSON holds nothing");
    else
        error_write(error, "the JSON is damaged in line %zu: %s", line,
                    json_tokener_error_desc(cause));
    json_object_put(document);
    return NULL;
}

struct json_object *json_get(struct json_reader *reader, const char *key, enum json_type type)
{
    struct json_object *value = NULL;

    if (reader->failed)
        return NULL;
    if (!json_object_object_get_ex(reader->object, key, &value))
        error_write(reader->error, "\"%s\" is missing", key);
    else if (!json_object_is_type(value, type))
        error_write(reader->error, "\"%s\" is of type %s, not %s", key,
                    json_type_to_name(json_object_get_type(value)), json_type_to_name(type));
    else
        return value;
    reader->failed = true;
    return NULL;
}

int64_t json_get_number(struct json_reader *reader, const char *key, int64_t low, int64_t high)
{
    struct json_object *value = json_get(reader, key, json_type_int);
    const int64_t number = value != NULL ? json_object_get_int64(value) : low;

    if (number >= low && number <= high)
        return number;
    error_write(reader->error, "\"%s\" is %" PRId64 ", outside %" PRId64 " to %" PRId64, key,
                number, low, high);
    reader->failed = true;
    return low;
}

bool json_get_flag(struct json_reader *reader, const char *key)
{
    return json_object_get_boolean(json_get(reader, key, json_type_boolean));
}

void json_get_text(struct json_reader *reader, const char *key, char *buffer, size_t size)
{
    struct json_object *value = json_get(reader, key, json_type_string);

    if (!span_copy(buffer, size, span_of(json_object_get_string(value)))) {
        error_write(reader->error, "\"%s\" is longer than %zu bytes", key, size - 1);
        reader->failed = true;
    }
}

int json_get_word(struct json_reader *reader, const char *key, const char *const *words,
                  size_t count)
{
    struct json_object *value = json_get(reader, key, json_type_string);
    if (value == NULL)
        return 0;

    const int index = word_parse(span_trim(span_of(json_object_get_string(value))), key, words,
                                 count, reader->error);
    reader->failed = index < 0;
    return index < 0 ? 0 : index;
}
