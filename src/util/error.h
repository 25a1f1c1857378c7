/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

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

#define NO_MEMORY_TEXT "out of memory"

static inline int error_no_memory(sycldev_error *error)
{
    return error_set(error, NO_MEMORY_TEXT);
}

/* Whether that was the cause, under any prefix. */
bool error_is_no_memory(const sycldev_error *error);

/* Returns -1 after writing 'unknown KIND "WORD"', with the nearest word or else all of them. */
int error_unknown(sycldev_error *error, const char *kind, struct span word,
                  const char *const *words, size_t count);
/* The index of word among words, or else error_unknown. */
int word_parse(struct span word, const char *kind, const char *const *words, size_t count,
               sycldev_error *error);

#endif
