/* SPDX-License-Identifier: BSD-3-Clause */
#include "config/hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS_MAX = 9,
    NAME_SIZE = 256,
    BRACKETS_MAX = 4, /* in one pattern; it bounds the search in pattern_matches */
};

struct range {
    uint64_t first, last;
    size_t width; /* numbers are padded with zeros to this */
};

static bool range_parse(struct span text, struct range *range)
{
    struct span first = {"", 0};
    (void)span_next(&text, '-', &first);
    range->width = first.length;
    return first.length <= DIGITS_MAX && span_number(first, UINT32_MAX, &range->first) &&
           span_number(text.start ? text : first, UINT32_MAX, &range->last) &&
           range->first <= range->last;
}

static bool range_holds(const struct range *range, struct span digits)
{
    uint64_t number = 0;
    if (!span_number(digits, range->last, &number) || number < range->first)
        return false;
    return digits.length == range->width ||
           (digits.length > range->width && digits.start[0] != '0');
}

/* As span_next with a comma, except that commas in brackets do not count. */
static bool next_pattern(struct span *rest, struct span *pattern)
{
    if (!rest->start)
        return false;

    size_t length = 0;
    for (bool inside = false; length < rest->length; length++) {
        const char c = rest->start[length];
        if (c == ',' && !inside)
            break;
        inside = c == '[' || (inside && c != ']');
    }
    *pattern = span_trim(span_cut(*rest, length));
    *rest = length < rest->length ? span_skip(*rest, length + 1) : (struct span){NULL, 0};
    return true;
}

/* Takes "prefix[ranges]" off a pattern. Without a bracket, ranges has no pieces. */
static bool take_part(struct span *pattern, struct span *prefix, struct span *ranges)
{
    *ranges = (struct span){NULL, 0};
    return span_next(pattern, '[', prefix) &&
           (!pattern->start || (span_next(pattern, ']', ranges) && pattern->start));
}

static bool pattern_is_valid(struct span pattern)
{
    if (!pattern.length)
        return false;
    for (size_t parts = 0; pattern.start; parts++) {
        struct span prefix;
        struct span ranges;
        struct range range;
        if (parts > BRACKETS_MAX || !take_part(&pattern, &prefix, &ranges) ||
            (prefix.length && !span_is_word(prefix, "._-")))
            return false;
        for (struct span piece; span_next(&ranges, ',', &piece);)
            if (!range_parse(piece, &range))
                return false;
    }
    return true;
}

static bool ranges_hold(struct span ranges, struct span digits)
{
    struct range range;
    for (struct span piece; span_next(&ranges, ',', &piece);)
        if (range_parse(piece, &range) && range_holds(&range, digits))
            return true;
    return false;
}

static bool pattern_matches(struct span pattern, const char *name)
{
    struct span prefix;
    struct span ranges;
    if (!take_part(&pattern, &prefix, &ranges) ||
        strncasecmp(name, prefix.start, prefix.length) != 0)
        return false;

    name += prefix.length;
    if (!ranges.start)
        return *name == '\0';
    for (size_t length = 1; length <= DIGITS_MAX && ascii_is_digit(name[length - 1]); length++)
        if (ranges_hold(ranges, (struct span){name, length}) &&
            pattern_matches(pattern, name + length))
            return true;
    return false;
}

bool hosts_are_valid(struct span list)
{
    for (struct span pattern; next_pattern(&list, &pattern);)
        if (!pattern_is_valid(pattern))
            return false;
    return true;
}

bool hosts_contain(struct span list, const char *name)
{
    for (struct span pattern; next_pattern(&list, &pattern);)
        if (pattern_matches(pattern, name))
            return true;
    return false;
}

struct walk {
    host_visitor *visit;
    void *context;
    char name[NAME_SIZE];
};

static bool expand(struct walk *walk, struct span pattern)
{
    struct span prefix;
    struct span ranges;
    if (!take_part(&pattern, &prefix, &ranges) ||
        !text_append(walk->name, NAME_SIZE, "%.*s", SPAN_ARG(prefix)))
        return false;
    if (!ranges.start)
        return walk->visit(walk->name, walk->context);

    const size_t length = strlen(walk->name);
    struct range range;
    for (struct span piece; span_next(&ranges, ',', &piece) && range_parse(piece, &range);) {
        for (uint64_t number = range.first; number <= range.last; number++) {
            walk->name[length] = '\0';
            if (!text_append(walk->name, NAME_SIZE, "%0*u", (int)range.width, (unsigned)number) ||
                !expand(walk, pattern))
                return false;
        }
    }
    return true;
}

bool hosts_each(struct span list, host_visitor *visit, void *context)
{
    struct walk walk = {.visit = visit, .context = context};

    for (struct span pattern; next_pattern(&list, &pattern); walk.name[0] = '\0')
        if (!pattern_is_valid(pattern) || !expand(&walk, pattern))
            return false;
    return true;
}

/* The length of a name without the number that ends it. */
static size_t stem_length(const char *name)
{
    const size_t whole = strlen(name);
    size_t length = whole;
    while (length && whole - length < DIGITS_MAX && ascii_is_digit(name[length - 1]))
        length--;
    return length;
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    const int order = natural_compare(span_of(a), span_of(b));
    return order ? order : strcmp(a, b);
}

/* How many of the names, from the first on, are its stem and a number. */
static size_t count_siblings(const char *const *names, size_t count, size_t stem)
{
    size_t siblings = 1;
    while (names[0][stem] && siblings < count && stem_length(names[siblings]) == stem &&
           names[siblings][stem] && strncmp(names[0], names[siblings], stem) == 0)
        siblings++;
    return siblings;
}

static void write_ranges(FILE *out, const char *const *names, size_t count, size_t stem)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct range next = {0};
        (void)range_parse(span_of(names[first] + stem), &next);
        for (end = first + 1; end < count; end++) {
            next.last = ++next.first;
            if (!range_holds(&next, span_of(names[end] + stem)))
                break;
        }
        (void)fprintf(out, "%c%s", first ? ',' : '[', names[first] + stem);
        if (end > first + 1)
            (void)fprintf(out, "-%s", names[end - 1] + stem);
    }
    (void)fputc(']', out);
}

char *hosts_fold(const char **names, size_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;

    if (count)
        qsort(names, count, sizeof(*names), compare_names);
    for (size_t i = 0, siblings = 0; i < count; i += siblings) {
        const size_t stem = stem_length(names[i]);
        siblings = count_siblings(names + i, count - i, stem);
        (void)fprintf(out, "%s%.*s", i ? "," : "", (int)(siblings > 1 ? stem : strlen(names[i])),
                      names[i]);
        if (siblings > 1)
            write_ranges(out, names + i, siblings, stem);
    }
    return stream_finish(out, &text);
}
