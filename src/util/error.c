/* SPDX-License-Identifier: BSD-3-Clause */
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/text.h"

void error_write(sycldev_error *error, const char *format, ...)
{
    if (error == NULL)
        return;

    /* An argument may point into the message that this one replaces. */
    sycldev_error fresh;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
    va_end(arguments);
    text_make_printable(fresh.text);
    TEXT_COPY(error->text, fresh.text);
}

void error_prefix(sycldev_error *error, const char *format, ...)
{
    if (error == NULL)
        return;

    char context[sizeof(error->text)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
    error_write(error, "%s: %s", context, error->text);
}

int error_unknown(sycldev_error *error, const char *kind, struct span word,
                  const char *const *words, size_t count)
{
    const char *nearest = span_nearest(word, words, count);
    const struct span shown = span_cut(word, QUOTE_MAX);
    if (nearest != NULL)
        return error_set(error, "unknown %s \"%.*s\"; did you mean \"%s\"?", kind, SPAN_ARG(shown),
                         nearest);

    char choices[sizeof(error->text) / 2] = "";
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++)
        fits = text_append(choices, sizeof(choices), "%s%s", i > 0 ? ", " : "", words[i]);
    return error_set(error, "unknown %s \"%.*s\"; the choices are %s%s", kind, SPAN_ARG(shown),
                     choices, fits ? "" : "...");
}

int word_parse(struct span word, const char *kind, const char *const *words, size_t count,
               sycldev_error *error)
{
    const int index = span_find(word, words, count);
    if (index < 0)
        (void)error_unknown(error, kind, word, words, count);
    return index;
}
