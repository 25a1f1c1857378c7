/* SPDX-License-Identifier: BSD-3-Clause */
/* Small tools for text. Comparisons ignore ASCII case, whatever the locale. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A piece of somebody else's string. Print it with "%.*s" and SPAN_ARG. */
struct span {
    const char *start;
    size_t length;
};

#define SPAN_ARG(span) (int)(span).length, (span).start

static inline uint64_t minimum(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_alnum(char c)
{
    return ascii_is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* NULL gives the empty span. */
struct span span_of(const char *text);
struct span span_trim(struct span span);
/* At most the first length bytes. */
struct span span_cut(struct span span, size_t length);
/* All but the first length bytes, which it must have. */
struct span span_skip(struct span span, size_t length);
/* Whether it is not empty and holds only letters, digits and the extra characters. */
bool span_is_word(struct span span, const char *extra);
/* Moves the next trimmed piece of *rest to *piece. n separators give n + 1 pieces. */
bool span_next(struct span *rest, char separator, struct span *piece);
bool span_equals_nocase(struct span span, const char *word);
/* Whether text contains the span. */
bool span_within_nocase(struct span span, const char *text);
/* Whether a comma-separated list has the item. */
bool list_has_nocase(const char *list, struct span item);
/* Decimal digits and nothing else, at most limit. */
bool span_number(struct span span, uint64_t limit, uint64_t *number);
/* The index of the word that span is, or -1. */
int span_find(struct span span, const char *const *words, size_t count);
/* The word that a typist most likely meant, or NULL if none is close. */
const char *span_nearest(struct span span, const char *const *words, size_t count);
/* Copies and terminates; false if it had to cut the text short. */
bool span_copy(char *buffer, size_t size, struct span span);
#define TEXT_COPY(array, text) span_copy(array, sizeof(array), span_of(text))

/* Appends to the string in buffer; false if it had to cut the text short. */
bool text_append(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Closes an open_memstream and returns its text, or frees it and returns NULL if a write failed. */
char *stream_finish(FILE *stream, char **text);
/* The text after its UTF-8 byte order mark, if it has one. */
const char *text_without_bom(const char *text);
/* Replaces control characters, so that the text stays one harmless line. */
void text_make_printable(char *text);
/* Orders runs of digits by value and the rest by letter: 1.9 < 1.10 < 1.10+2. */
int natural_compare(struct span a, struct span b);

#endif
