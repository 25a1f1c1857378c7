/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of changes to an environment. */
#include "binding/environment.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void environment_unset(struct environment *environment, const char *name)
{
    assert(environment->count < VARIABLES_MAX);
    environment->variables[environment->count++] = (struct variable){name, NULL};
}

void environment_begin(struct environment *environment, const char *name)
{
    if (environment->used + 1 < sizeof(environment->text))
        environment->used++;
    environment->text[environment->used] = '\0';
    environment_unset(environment, name);
    environment->variables[environment->count - 1].value = &environment->text[environment->used];
}

void environment_append(struct environment *environment, const char *format, ...)
{
    /* One byte stays free for the next value's terminator. */
    const size_t room = sizeof(environment->text) - environment->used - 1;
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(&environment->text[environment->used], room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        environment->overflowed = true;
    else
        environment->used += (size_t)length;
}

void environment_append_index(struct environment *environment, size_t index)
{
    const char last = environment->text[environment->used - 1];

    environment_append(environment, "%s%zu", last == '\0' || last == ':' ? "" : ",", index);
}
