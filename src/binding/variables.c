/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/variables.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void environment_init(struct environment *changes)
{
    changes->count = 0;
    changes->used = 0;
    changes->overflowed = false;
    changes->text[0] = '\0';
}

void environment_unset(struct environment *changes, const char *name)
{
    assert(changes->count < VARIABLES_MAX);
    changes->variables[changes->count++] = (struct variable){name, NULL};
}

void environment_set(struct environment *changes, const char *name, const char *value)
{
    if (changes->used + 1 < sizeof(changes->text))
        changes->used++;
    changes->text[changes->used] = '\0';
    environment_unset(changes, name);
    changes->variables[changes->count - 1].value = &changes->text[changes->used];
    environment_append(changes, "%s", value);
}

__attribute__((format(printf, 2, 0))) static void append(struct environment *changes,
                                                         const char *format, va_list arguments)
{
    /* One byte stays free for the NUL of the next value. */
    const size_t room = sizeof(changes->text) - changes->used - 1;
    const int length = vsnprintf(&changes->text[changes->used], room, format, arguments);

    if (length < 0 || (size_t)length >= room)
        changes->overflowed = true;
    else
        changes->used += (size_t)length;
}

void environment_append(struct environment *changes, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(changes, format, arguments);
    va_end(arguments);
}

void environment_append_item(struct environment *changes, char separator, const char *format, ...)
{
    const char last = changes->text[changes->used - 1];
    va_list arguments;

    if (last != '\0' && last != ':')
        environment_append(changes, "%c", separator);
    va_start(arguments, format);
    append(changes, format, arguments);
    va_end(arguments);
}

const char *environment_new_value(const struct environment *changes, const char *name)
{
    for (size_t index = 0; index < changes->count; index++) {
        if (strcmp(changes->variables[index].name, name) == 0)
            return changes->variables[index].value;
    }
    return NULL;
}
