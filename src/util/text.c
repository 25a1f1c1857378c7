/* SPDX-License-Identifier: BSD-3-Clause */
#include "util/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    TYPO_LENGTH_MAX = 40
};

struct span span_of(const char *text)
{
    return text != NULL ? (struct span){text, strlen(text)} : (struct span){"", 0};
}

struct span span_cut(struct span span, size_t length)
{
    return (struct span){span.start, span.length < length ? span.length : length};
}

struct span span_skip(struct span span, size_t length)
{
    return (struct span){span.start + length, span.length - length};
}

struct span span_trim(struct span span)
{
    while (span.length > 0 && ascii_is_space(span.start[0]))
        span = span_skip(span, 1);
    while (span.length > 0 && ascii_is_space(span.start[span.length - 1]))
        span.length--;
    return span;
}

bool span_is_word(struct span span, const char *extra)
{
    for (size_t i = 0; i < span.length; i++)
        if (!ascii_is_alnum(span.start[i]) &&
            (span.start[i] == '\0' || strchr(extra, span.start[i]) == NULL))
            return false;
    return span.length > 0;
}

bool span_next(struct span *rest, char separator, struct span *piece)
{
    if (rest->start == NULL)
        return false;

    const char *end = memchr(rest->start, separator, rest->length);
    const size_t length = end != NULL ? (size_t)(end - rest->start) : rest->length;
    *piece = span_trim(span_cut(*rest, length));
    *rest = length < rest->length ? span_skip(*rest, length + 1) : (struct span){NULL, 0};
    return true;
}

static bool spans_equal_nocase(struct span a, struct span b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (ascii_lower(a.start[i]) != ascii_lower(b.start[i]))
            return false;
    return true;
}

bool span_equals_nocase(struct span span, const char *word)
{
    /* Without strlen, since most words of a table differ in their first letter. */
    if (word == NULL)
        return span.length == 0;
    for (size_t i = 0; i < span.length; i++)
        if (word[i] == '\0' ||
            (span.start[i] != word[i] && ascii_lower(span.start[i]) != ascii_lower(word[i])))
            return false;
    return word[span.length] == '\0';
}

/* Tries only the places that hold first, since memchr finds them much faster than a loop does. */
static bool contains_at(struct span haystack, struct span needle, char first)
{
    while (haystack.length >= needle.length) {
        const char *place = memchr(haystack.start, first, haystack.length - needle.length + 1);

        if (place == NULL)
            return false;
        if (spans_equal_nocase((struct span){place, needle.length}, needle))
            return true;
        haystack = span_skip(haystack, (size_t)(place - haystack.start) + 1);
    }
    return false;
}

bool span_contains_nocase(struct span haystack, struct span needle)
{
    if (needle.length == 0)
        return true;
    const char lower = ascii_lower(needle.start[0]);

    return contains_at(haystack, needle, lower) ||
           (lower >= 'a' && lower <= 'z' &&
            contains_at(haystack, needle, (char)(lower - 'a' + 'A')));
}

bool list_has_nocase(const char *list, struct span item)
{
    struct span rest = span_of(list);

    for (struct span piece; span_next(&rest, ',', &piece);)
        if (spans_equal_nocase(piece, item))
            return true;
    return false;
}

bool span_number(struct span span, uint64_t limit, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < span.length; i++)
        if (!ascii_is_digit(span.start[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, span.start[i] - '0', &value))
            return false;
    if (span.length == 0 || value > limit)
        return false;
    *number = value;
    return true;
}

uint32_t span_hash(struct span span)
{
    uint32_t hash = UINT32_C(2166136261);

    for (size_t i = 0; i < span.length; i++)
        hash = (hash ^ (unsigned char)span.start[i]) * UINT32_C(16777619);
    return hash;
}

int span_find(struct span span, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_equals_nocase(span, words[i]))
            return (int)i;
    return -1;
}

/* An edit costs 2, but swapping neighbours 1: "fp46" is nearer to fp64 than to fp16. */
static size_t edit_distance(struct span a, struct span b)
{
    unsigned char cost[TYPO_LENGTH_MAX + 1][TYPO_LENGTH_MAX + 1] = {{0}};

    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            size_t best = 2 * (i + j);
            if (i > 0 && j > 0) {
                const char x = ascii_lower(a.start[i - 1]);
                const char y = ascii_lower(b.start[j - 1]);
                best = minimum(minimum(cost[i - 1][j], cost[i][j - 1]) + 2,
                               cost[i - 1][j - 1] + (x == y ? 0U : 2U));
                if (i > 1 && j > 1 && x == ascii_lower(b.start[j - 2]) &&
                    y == ascii_lower(a.start[i - 2]))
                    best = minimum(best, cost[i - 2][j - 2] + 1U);
            }
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a.length][b.length];
}

const char *span_nearest_spelling(struct span span, const char *const *words, size_t count)
{
    const char *nearest = NULL;
    size_t bound = 2 * (span.length / 3) + 1;

    if (span.length > TYPO_LENGTH_MAX)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const size_t distance = edit_distance(span, span_cut(span_of(words[i]), TYPO_LENGTH_MAX));
        if (distance < bound) {
            bound = distance;
            nearest = words[i];
        }
    }
    return nearest;
}

const char *span_nearest(struct span span, const char *const *words, size_t count)
{
    const char *nearest = span_nearest_spelling(span, words, count);

    if (nearest != NULL || span.length < 3 || span.length > TYPO_LENGTH_MAX)
        return nearest;
    /* People also shorten and lengthen words: "zero" for level_zero, "memory" for mem. */
    for (size_t i = 0; i < count; i++)
        if (span_contains_nocase(span_of(words[i]), span) ||
            (strlen(words[i]) >= 3 &&
             span_equals_nocase(span_cut(span, strlen(words[i])), words[i])))
            return words[i];
    return NULL;
}

bool span_copy(char *buffer, size_t size, struct span span)
{
    const size_t length = minimum(span.length, size - 1);

    if (length > 0) /* an empty span may start at NULL */
        memmove(buffer, span.start, length);
    buffer[length] = '\0';
    return length == span.length;
}

bool span_copy_lower(char *buffer, size_t size, struct span span)
{
    const size_t length = minimum(span.length, size - 1);

    for (size_t i = 0; i < length; i++)
        buffer[i] = ascii_lower(span.start[i]);
    buffer[length] = '\0';
    return length == span.length;
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size - used;
}

char *stream_finish(FILE *stream, char **text)
{
    const bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed) {
        free(*text);
        *text = NULL;
    }
    return *text;
}

const char *text_without_bom(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

void text_make_printable(char *text)
{
    for (; *text != '\0'; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = ascii_is_space(*text) ? ' ' : '?';
}

/* Removes the digits at the start of *text, and returns them without leading zeros. */
static struct span next_digits(struct span *text)
{
    size_t length = 0;

    while (text->length > 0 && text->start[0] == '0')
        *text = span_skip(*text, 1);
    while (length < text->length && ascii_is_digit(text->start[length]))
        length++;

    const struct span digits = span_cut(*text, length);
    *text = span_skip(*text, length);
    return digits;
}

int natural_compare(struct span a, struct span b)
{
    size_t same = 0;
    int order = 0;

    /* For speed, skip the start that both share, but not into the middle of a number. */
    while (same < a.length && same < b.length && a.start[same] == b.start[same])
        same++;
    while (same > 0 && ascii_is_digit(a.start[same - 1]))
        same--;
    a = span_skip(a, same);
    b = span_skip(b, same);
    while (order == 0 && a.length > 0 && b.length > 0) {
        if (ascii_is_digit(a.start[0]) && ascii_is_digit(b.start[0])) {
            const struct span x = next_digits(&a);
            const struct span y = next_digits(&b);
            order = x.length == y.length ? memcmp(x.start, y.start, x.length)
                                         : COMPARE(x.length, y.length);
        } else {
            order = COMPARE(ascii_lower(a.start[0]), ascii_lower(b.start[0]));
            a = span_skip(a, 1);
            b = span_skip(b, 1);
        }
    }
    return order != 0 ? order : COMPARE(a.length, b.length);
}
