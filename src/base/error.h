/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "sycldev.h"

/* Both write one line, with control characters replaced, and accept a NULL error. */
void error_write(sycldev_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Puts context before the message that is there: "context: message". */
void error_prefix(sycldev_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For "return error_set(...)". A macro, so that static analysis sees the -1. */
#define error_set(...) (error_write(__VA_ARGS__), -1)

static inline int error_no_memory(sycldev_error *error)
{
    return error_set(error, "out of memory");
}

#endif
