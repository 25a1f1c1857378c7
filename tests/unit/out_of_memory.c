/* SPDX-License-Identifier: BSD-3-Clause */
#include "out_of_memory.h"

#include <errno.h>
#include <json.h>
#include <stdio.h>

static bool armed, struck;
static unsigned long left;

void scarcity_begin(unsigned long passing)
{
    armed = true;
    struck = false;
    left = passing;
}

bool scarcity_end(void)
{
    armed = false;
    return struck;
}

static bool strikes(void)
{
    if (!armed || left-- > 0)
        return false;
    armed = false;
    struck = true;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp)
 */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return strikes() ? failure : __real_##name arguments;                                      \
    }

typedef struct json_object *node;

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t length), (text, length), NULL)
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size), NULL)
WRAP(struct json_tokener *, json_tokener_new, (void), (), NULL)
WRAP(node, json_object_new_object, (void), (), NULL)
WRAP(node, json_object_new_array, (void), (), NULL)
WRAP(node, json_object_new_string, (const char *text), (text), NULL)
WRAP(node, json_object_new_int64, (int64_t number), (number), NULL)
WRAP(int, json_object_array_add, (node array, node item), (array, item), -1)
WRAP(int, json_object_object_add, (node object, const char *key, node item), (object, key, item),
     -1)
WRAP(const char *, json_object_to_json_string_ext, (node root, int flags), (root, flags), NULL)
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */
