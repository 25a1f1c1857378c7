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
    return text ? (struct span){text, strlen(text)} : (struct span){"", 0};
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
    while (span.length && ascii_is_space(span.start[0]))
        span = span_skip(span, 1);
    while (span.length && ascii_is_space(span.start[span.length - 1]))
        span.length--;
    return span;
}

bool span_is_word(struct span span, const char *extra)
{
    for (size_t i = 0; i < span.length; i++)
        if (!ascii_is_alnum(span.start[i]) && (!span.start[i] || !strchr(extra, span.start[i])))
            return false;
    return span.length > 0;
}

bool span_next(struct span *rest, char separator, struct span *piece)
{
    if (!rest->start)
        return false;

    const char *end = memchr(rest->start, separator, rest->length);
    const size_t length = end ? (size_t)(end - rest->start) : rest->length;
    *piece = span_trim(span_cut(*rest, length));
    *rest = length < rest->length ? span_skip(*rest, length + 1) : (struct span){NULL, 0};
    return true;
}

/* Two letters of another case differ in this bit alone. */
enum {
    CASE_BIT = 'a' - 'A'
};

static inline bool starts_text(struct span span, const char *text)
{
    for (size_t i = 0; i < span.length; i++) {
        const int difference = span.start[i] ^ text[i];

        if (!text[i] || (difference && (difference != CASE_BIT ||
                                        ascii_lower(span.start[i]) != ascii_lower(text[i]))))
            return false;
    }
    return true;
}

bool span_equals_nocase(struct span span, const char *word)
{
    return starts_text(span, word) && word[span.length] == '\0';
}

bool span_within_nocase(struct span span, const char *text)
{
    if (!span.length)
        return true;
    for (const int first = span.start[0] | CASE_BIT; *text; text++)
        if ((*text | CASE_BIT) == first && starts_text(span, text))
            return true;
    return false;
}

bool list_has_nocase(const char *list, struct span item)
{
    struct span rest = span_of(list);

    for (struct span piece; span_next(&rest, ',', &piece);)
        if (piece.length == item.length && starts_text(item, piece.start))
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
    if (!span.length || value > limit)
        return false;
    *number = value;
    return true;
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
            if (i && j) {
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

const char *span_nearest(struct span span, const char *const *words, size_t count)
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
    /* People also shorten and lengthen words: "matrix" for ext_intel_matrix, "memory" for mem. */
    for (size_t i = 0; i < count && !nearest && span.length >= 3; i++)
        if (span_within_nocase(span, words[i]) ||
            span_equals_nocase(span_cut(span, strlen(words[i])), words[i]))
            nearest = words[i];
    return nearest;
}

bool span_copy(char *buffer, size_t size, struct span span)
{
    const size_t length = minimum(span.length, size - 1);
    memmove(buffer, span.start, length);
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
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = ascii_is_space(*text) ? ' ' : '?';
}

/* Takes the digits that start *text, without leading zeros. */
static struct span take_digits(struct span *text)
{
    size_t length = 0;

    while (text->length && text->start[0] == '0')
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

    /* Versions mostly begin alike. A run of digits must not be cut, though. */
    while (same < a.length && same < b.length && a.start[same] == b.start[same])
        same++;
    while (same && ascii_is_digit(a.start[same - 1]))
        same--;
    a = span_skip(a, same);
    b = span_skip(b, same);
    while (!order && a.length && b.length) {
        if (ascii_is_digit(a.start[0]) && ascii_is_digit(b.start[0])) {
            const struct span x = take_digits(&a);
            const struct span y = take_digits(&b);
            order = x.length == y.length ? memcmp(x.start, y.start, x.length)
                                         : COMPARE(x.length, y.length);
        } else {
            order = COMPARE(ascii_lower(a.start[0]), ascii_lower(b.start[0]));
            a = span_skip(a, 1);
            b = span_skip(b, 1);
        }
    }
    return order ? order : COMPARE(a.length, b.length);
}
