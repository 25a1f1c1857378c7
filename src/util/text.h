/* SPDX-License-Identifier: BSD-3-Clause */
/* Small tools for text. None allocates, and none depends on the locale. */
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

static inline const char *text_or_empty(const char *text)
{
    return text != NULL ? text : "";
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
/*
 * Moves the next piece of *rest, trimmed, to *piece, and returns whether there was one. n
 * separators give n + 1 pieces. After the last, rest->start is NULL.
 */
bool span_next(struct span *rest, char separator, struct span *piece);
bool span_equals_nocase(struct span span, const char *word);
bool span_contains_nocase(struct span haystack, struct span needle);
/* Whether a comma-separated list has the item. */
bool list_has_nocase(const char *list, struct span item);
/* Whether it is a decimal number of at most limit. If so, sets *number. */
bool span_number(struct span span, uint64_t limit, uint64_t *number);
/* FNV-1a. Stored formats hold it, so it must not change. */
uint32_t span_hash(struct span span);
/* Returns the index of span among words, ignoring case, or -1. */
int span_find(struct span span, const char *const *words, size_t count);
/* Returns the word that span misspells, or NULL if none is close. */
const char *span_nearest_spelling(struct span span, const char *const *words, size_t count);
/* The same, or else a word that it shortens or lengthens. */
const char *span_nearest(struct span span, const char *const *words, size_t count);
/* Copies as much as fits, with a NUL, and returns whether that was all. */
bool span_copy(char *buffer, size_t size, struct span span);
bool span_copy_lower(char *buffer, size_t size, struct span span);
#define TEXT_COPY(array, text) span_copy(array, sizeof(array), span_of(text))

/* Appends as much as fits to the string in buffer, and returns whether that was all. */
bool text_append(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Closes an open_memstream. Returns its text, for the caller to free, or NULL if a write failed. */
char *stream_finish(FILE *stream, char **text);
/* The text after its UTF-8 byte order mark, if it has one. */
const char *text_without_bom(const char *text);
/* Replaces control characters, so that the text stays one harmless line. */
void text_make_printable(char *text);
/* As strcasecmp, but orders runs of digits by their value: 1.9 < 1.10 < 1.10+2. */
int natural_compare(struct span a, struct span b);

#endif
