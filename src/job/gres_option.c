/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/gres_option.h"

#include <string.h>

enum {
    PREFIX_LENGTH = 5,
    ENTRY_MAX = REQUEST_LENGTH_MAX + 32, /* a request, its separators and its count */
};

static struct span skip(struct span span, size_t length)
{
    return span_trim(span_skip(span, length));
}

/* The piece that starts at text, without the prefixes of Slurm and of its user. */
static struct span piece_at(const char *text)
{
    struct span piece = span_trim((struct span){text, strcspn(text, ",")});

    while (span_equals_nocase(span_cut(piece, PREFIX_LENGTH), "gres:") ||
           span_equals_nocase(span_cut(piece, PREFIX_LENGTH), "gres/"))
        piece = skip(piece, PREFIX_LENGTH);
    return piece;
}

/* The start of the next piece, or the end of the list. */
static char *after_piece(char *text)
{
    text += strcspn(text, ",");
    return *text == ',' ? text + 1 : text;
}

static bool starts_entry(struct span piece, const char *gres_name)
{
    if (!span_equals_nocase(span_cut(piece, strlen(gres_name)), gres_name))
        return false;
    const struct span rest = skip(piece, strlen(gres_name));
    return rest.length == 0 || rest.start[0] == ':' || rest.start[0] == '=';
}

static bool is_request(const char *text)
{
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_NODE, NULL);
    const bool valid = request != NULL;

    sycldev_request_free(request);
    return valid;
}

/* In what follows the GRES name, the ':' or '=' before a closing count; NULL without a count. */
static char *find_count(char *body)
{
    char *const end = body + strlen(body);
    char *mark = end;

    while (mark > body && ascii_is_digit(mark[-1]))
        mark--;
    if (mark == end)
        return NULL;
    while (mark > body && ascii_is_space(mark[-1]))
        mark--;
    if (mark == body)
        return NULL;
    mark--;
    if (*mark == ':' || mark == body)
        return mark;
    if (*mark != '=' || is_request(body + 1))
        return NULL;

    /* "max1550=2" is a type and a count, as --tres-per-task writes them; "cu=448" is a term. */
    *mark = '\0';
    const bool counted = is_request(body + 1);
    *mark = '=';
    return counted ? mark : NULL;
}

/* Such as "1k", "-1" or "1.5", which would be taken for a part of the request. */
static bool ends_in_bad_count(const char *body)
{
    const char *colon = strrchr(body, ':');

    if (colon == NULL || strpbrk(colon, ";=<>+,") != NULL)
        return false;
    const char *number = colon[1] == '-' ? colon + 2 : colon + 1;
    const char *after = number + strspn(number, "0123456789.");

    return after > number &&
           (*after == '\0' || strcasecmp(after, "k") == 0 || !is_request(body + 1));
}

/* Whether a piece that could go on with a term's list is another GRES, as in "name=Max,nic:2". */
static bool is_other_gres(struct span piece, const char *body, const char *gres_types)
{
    const struct span name = span_trim(span_cut(piece, strcspn(piece.start, ":=")));
    const char *semicolon = strrchr(body, ';');
    const struct span term = span_trim(span_of((semicolon != NULL ? semicolon : body) + 1));

    /* gpu is a device type too. */
    if (span_equals_nocase(name, "gpu") &&
        span_equals_nocase(span_cut(term, strlen("type")), "type"))
        return false;
    return list_has_nocase(gres_types, name);
}

/* Reads the entry at start, and returns what follows it, or NULL. */
static char *read_entry(struct gres_entry *entry, char *start, const char *gres_name,
                        const char *gres_types, sycldev_error *error)
{
    char body[ENTRY_MAX];
    char *next = after_piece(start);
    bool fits = span_copy(body, sizeof(body), skip(piece_at(start), strlen(gres_name)));
    char *mark = NULL;
    uint64_t count = 1;

    while (fits && body[0] != '\0' && (mark = find_count(body)) == NULL && *next != '\0' &&
           !starts_entry(piece_at(next), gres_name) &&
           !is_other_gres(piece_at(next), body, gres_types)) {
        const struct span piece = piece_at(next);
        fits = text_append(body, sizeof(body), ",%.*s", SPAN_ARG(piece));
        next = after_piece(next);
    }
    if (mark != NULL) {
        if (!span_number(span_trim(span_of(mark + 1)), GRES_COUNT_MAX, &count)) {
            error_write(error, "the count %s is more than %d", mark + 1, GRES_COUNT_MAX);
            return NULL;
        }
        *mark = '\0';
    } else if (fits && ends_in_bad_count(body)) {
        error_write(error, "the count \"%.*s\" is not a whole number from 0 to %d", QUOTE_MAX,
                    strrchr(body, ':') + 1, GRES_COUNT_MAX);
        return NULL;
    }
    if (!fits || !TEXT_COPY(entry->request, body[0] != '\0' ? body + 1 : "")) {
        error_write(error, "the request is longer than %d characters", REQUEST_LENGTH_MAX);
        return NULL;
    }
    entry->count = (unsigned)count;
    return next;
}

bool gres_option_may_have(const char *list, const char *name)
{
    return list != NULL && strcasestr(list, name) != NULL;
}

int gres_option_take(struct gres_entry *entry, char *list, const char *gres_types,
                     sycldev_error *error)
{
    return gres_option_take_named(entry, list, "sycl", gres_types, error);
}

int gres_option_take_named(struct gres_entry *entry, char *list, const char *gres_name,
                           const char *gres_types, sycldev_error *error)
{
    char *start = list;

    while (*start != '\0' && !starts_entry(piece_at(start), gres_name))
        start = after_piece(start);
    if (*start == '\0')
        return 0;

    const char *next = read_entry(entry, start, gres_name, gres_types, error);
    if (next == NULL)
        return -1;
    if (*next == '\0' && start > list)
        start--; /* the comma before a last entry */
    memmove(start, next, strlen(next) + 1);
    return 1;
}
