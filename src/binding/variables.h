/* SPDX-License-Identifier: BSD-3-Clause */
/* A list of changes to an environment. */
#ifndef BINDING_VARIABLES_H
#define BINDING_VARIABLES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    VARIABLES_MAX = 24,
    ENVIRONMENT_TEXT_MAX = 48 << 10,
};

/* Other variables stay as they are. The values point into text, so do not copy the struct. */
struct environment {
    size_t count;
    struct variable {
        const char *name;
        const char *value; /* NULL: unset it */
    } variables[VARIABLES_MAX];
    size_t used;     /* of text, up to the NUL of the last value */
    bool overflowed; /* a value did not fit, so the list must not be used */
    char text[ENVIRONMENT_TEXT_MAX];
};

/* Makes the list empty. It holds no memory of its own. */
void environment_init(struct environment *changes);

/* name must outlive the list. value is copied. */
void environment_set(struct environment *changes, const char *name, const char *value);
void environment_unset(struct environment *changes, const char *name);

/* Appends to the value that was set last. */
void environment_append(struct environment *changes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The same after a separator, which is left out if the value is empty or ends in a colon. */
void environment_append_item(struct environment *changes, char separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns the value that the list gives a variable, or NULL if it gives none. */
const char *environment_new_value(const struct environment *changes, const char *name);

#endif
