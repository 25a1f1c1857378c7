/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <errno.h>

#include "sycldev.h"
#include "util/text.h"

/* The most of a user's text that a message quotes, so that the cause after it always fits. */
enum {
    QUOTE_MAX = 80
};

/* Both write one line, with control characters replaced, and accept a NULL error. */
void error_write(sycldev_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Puts context before the message that is there: "context: message". */
void error_prefix(sycldev_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For "return error_set(...)". A macro, so that static analysis sees the -1. */
#define error_set(...) (error_write(__VA_ARGS__), -1)

/* Returns -1, and sets errno to ENOMEM for the callers that must tell this cause from others. */
static inline int error_no_memory(sycldev_error *error)
{
    error_write(error, "out of memory");
    errno = ENOMEM;
    return -1;
}

/* Writes 'unknown KIND "WORD"', with the nearest of the words or else all of them. Returns -1. */
int error_unknown(sycldev_error *error, const char *kind, struct span word,
                  const char *const *words, size_t count);
/* Returns the index of word among words, or -1 with the message of error_unknown. */
int word_parse(struct span word, const char *kind, const char *const *words, size_t count,
               sycldev_error *error);

#endif
