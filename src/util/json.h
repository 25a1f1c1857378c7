/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds and reads json-c documents without a check after every call. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <json.h>

#include "util/error.h"

/*
 * Each adds a member to an object, or with a NULL key to an array. The parent owns it, and may be
 * NULL. A lack of memory is remembered in the document, and json_write reports it.
 */
struct json_object *json_put_object(struct json_object *parent, const char *key);
struct json_object *json_put_array(struct json_object *parent, const char *key);
void json_put_text(struct json_object *parent, const char *key, const char *text);
void json_put_span(struct json_object *parent, const char *key, struct span text);
void json_put_number(struct json_object *parent, const char *key, int64_t number);
void json_put_flag(struct json_object *parent, const char *key, bool flag);
void json_put_null(struct json_object *object, const char *key);

/*
 * Return the document as text, indented or on one line. The document owns the text. They return
 * NULL if memory is lacking now, or was at any time while the document was built.
 */
const char *json_write(struct json_object *document);
const char *json_write_line(struct json_object *document);
/* Returns a document for the caller to json_object_put, or NULL with the line of the damage. */
struct json_object *json_read(const char *text, sycldev_error *error);

/*
 * For a document that this program built, whose members need no check. A member that is missing,
 * or a NULL object, reads as "", 0, false or an empty array. json_text also spells out numbers.
 */
static inline const char *json_text(struct json_object *object, const char *key)
{
    return text_or_empty(json_object_get_string(json_object_object_get(object, key)));
}

static inline int64_t json_number(struct json_object *object, const char *key)
{
    return json_object_get_int64(json_object_object_get(object, key));
}

static inline bool json_flag(struct json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

/* Returns an element of the array that is the object's member key, or NULL past its end. */
static inline struct json_object *json_element(struct json_object *object, const char *key,
                                               size_t index)
{
    struct json_object *array = json_object_object_get(object, key);

    return array != NULL ? json_object_array_get_idx(array, index) : NULL;
}

/* Runs the next statement with a variable named element for each one of that array. */
#define JSON_FOR_EACH(element, object, key)                                                        \
    for (size_t element##_index = 0; json_element(object, key, element##_index) != NULL;           \
         element##_index++)                                                                        \
        for (struct json_object * (element) = json_element(object, key, element##_index);          \
             (element) != NULL; (element) = NULL)

/*
 * Reads the members of one object. The first one that is missing or wrong sets failed and *error.
 * From then on each call returns NULL, zero, low or empty text, so test failed once, at the end.
 */
struct json_reader {
    struct json_object *object;
    sycldev_error *error;
    bool failed;
};

/* The reader's object owns the result. */
struct json_object *json_get(struct json_reader *reader, const char *key, enum json_type type);
int64_t json_get_number(struct json_reader *reader, const char *key, int64_t low, int64_t high);
bool json_get_flag(struct json_reader *reader, const char *key);
void json_get_text(struct json_reader *reader, const char *key, char *buffer, size_t size);
/* Returns the index of the member's value among words. */
int json_get_word(struct json_reader *reader, const char *key, const char *const *words,
                  size_t count);

#endif
