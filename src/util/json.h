/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds and reads json-c documents without a check after every call. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <json.h>

#include "util/error.h"

/*
 * Add value to an object, or with a NULL key to an array, and return it. A NULL parent or value, or
 * a failure to add, releases the value, sets *failed and returns NULL: test *failed once at the
 * end.
 */
struct json_object *json_put(struct json_object *parent, const char *key, struct json_object *value,
                             bool *failed);
void json_put_text(struct json_object *parent, const char *key, const char *text, bool *failed);
void json_put_number(struct json_object *parent, const char *key, int64_t number, bool *failed);
void json_put_flag(struct json_object *parent, const char *key, bool flag, bool *failed);

/* The document, indented. The text belongs to it. NULL without memory. */
const char *json_write(struct json_object *document);
/* Parses a whole document. The error says whether it is cut short or damaged, and where. */
struct json_object *json_read(const char *text, sycldev_error *error);

/* Reads the fields of one object. The first fault is kept, and later calls return nothing. */
struct json_reader {
    struct json_object *object;
    sycldev_error *error;
    bool failed;
};

struct json_object *json_get(struct json_reader *reader, const char *key, enum json_type type);
int64_t json_get_number(struct json_reader *reader, const char *key, int64_t low, int64_t high);
bool json_get_flag(struct json_reader *reader, const char *key);
void json_get_text(struct json_reader *reader, const char *key, char *buffer, size_t size);
/* The index of the field's value among words. */
int json_get_word(struct json_reader *reader, const char *key, const char *const *words,
                  size_t count);

#endif
