/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of one term. */
#include <string.h>

#include "inventory/architectures.h"
#include "request/terms.h"

enum {
    FRACTION_DIGITS_MAX = 6
};

static size_t count_digits(struct span text)
{
    size_t length = 0;
    while (length < text.length && ascii_is_digit(text.start[length]))
        length++;
    return length;
}

static int parse_count(struct span text, uint64_t *number, sycldev_error *error)
{
    if (span_number(text, UINT32_MAX, number))
        return 0;
    if (text.length && count_digits(text) == text.length)
        return error_set(error, "%.*s is too large", QUOTED(text));
    return error_set(error, "\"%.*s\" is not one whole number", QUOTED(text));
}

/* Returns the bytes in a unit such as B, G, GiB or GB, or 0 if it is not a unit. */
static uint64_t unit_bytes(struct span unit)
{
    static const char prefixes[] = "kmgt";

    if (span_equals_nocase(unit, "b"))
        return 1;

    const char *prefix = unit.length ? strchr(prefixes, ascii_lower(unit.start[0])) : NULL;
    if (!prefix)
        return 0;

    const struct span rest = span_skip(unit, 1);
    const bool decimal = span_equals_nocase(rest, "b");
    uint64_t bytes = 1;

    if (!decimal && rest.length > 0 && !span_equals_nocase(rest, "ib"))
        return 0;
    for (const char *step = prefixes; step <= prefix; step++)
        bytes *= decimal ? 1000 : 1024;
    return bytes;
}

int size_parse(struct span text, uint64_t *bytes, sycldev_error *error)
{
    const struct span whole = span_cut(text, count_digits(text));
    struct span rest = span_skip(text, whole.length);
    struct span fraction = {"0", 1};

    if (rest.length && rest.start[0] == '.') {
        rest = span_skip(rest, 1);
        fraction = span_cut(rest, count_digits(rest));
        rest = span_skip(rest, fraction.length);
    }

    /* A bare number would be bytes to SYCL and megabytes to Slurm, so it is neither. */
    const uint64_t unit = span_equals_nocase(text, "0") ? 1 : unit_bytes(span_trim(rest));
    uint64_t part = 0;
    if (!whole.length || !unit || fraction.length > FRACTION_DIGITS_MAX ||
        !span_number(fraction, UINT64_MAX, &part))
        return error_set(error, "\"%.*s\" is not a number with a unit, such as 48GB, 48GiB or 512M",
                         QUOTED(text));
    part *= unit;
    for (size_t i = 0; i < fraction.length; i++)
        part /= 10;
    if (!span_number(whole, UINT64_MAX, bytes) || __builtin_mul_overflow(*bytes, unit, bytes) ||
        __builtin_add_overflow(*bytes, part, bytes))
        return error_set(error, "%.*s is too large", QUOTED(text));
    return 0;
}

static int parse_subgroup(struct term *term, struct span value, sycldev_error *error)
{
    uint64_t size = 0;
    if (parse_count(value, &size, error) < 0)
        return -1;
    if (!size || (size & (size - 1)))
        return error_set(error, "a sub-group size is a power of two, such as 16");
    term->set |= size;
    return 0;
}

/* One of the comma-separated values of a key that takes a list. */
static int parse_value(struct sycldev_request *request, struct term *term, struct span value,
                       sycldev_error *error)
{
    char address[PCI_TEXT_MAX];
    int index = 0;

    switch (term->key) {
    case KEY_TYPE:
        index = type_find(value);
        if (index < 0)
            return error_unknown(error, "type", value, type_names, TYPE_COUNT);
        term_add_type(request, term, index);
        return 0;
    case KEY_BACKEND:
        index = backend_parse(value, error);
        if (index >= 0)
            term_add_backend(term, index);
        return index;
    case KEY_ASPECT:
        /* sycl-ls prints them with spaces. */
        if (memchr(value.start, ' ', value.length) != NULL)
            return error_set(error, "join aspects with ','");
        index = aspect_parse(value, error);
        if (index >= 0)
            term->aspects |= ASPECT_BIT(index);
        request->names_cpu |= index == SYCLDEV_ASPECT_CPU && term->relation == EQUAL;
        return index;
    case KEY_VENDOR:
        if (span_equals_nocase(value, "all")) {
            term->set = UINT64_MAX;
            return 0;
        }
        index = word_parse(value, "vendor", vendor_names, VENDOR_COUNT, error);
        if (index >= 0)
            term->set |= BIT(index);
        return index;
    case KEY_ARCH:
        term->set |= architecture_set_of(value);
        /* After != a slip would rule out nothing. After = it is refused later, with a hint. */
        if (term->relation == EQUAL
                ? span_is_word(value, "_.-")
                : architecture_is_known(value) || span_equals_nocase(value, "unknown") ||
                      span_equals_nocase(value, "all"))
            return 0;
        return error_set(error, "\"%.*s\" is no architecture, such as pvc", QUOTED(value));
    case KEY_SUBGROUP:
        return parse_subgroup(term, value, error);
    case KEY_PCI:
        if (pci_normalize(value, address))
            return 0;
        return error_set(error, "\"%.*s\" is no PCI address, such as 0000:3a:00.0", QUOTED(value));
    default:
        return 0;
    }
}

static int parse_list(struct sycldev_request *request, struct term *term, sycldev_error *error)
{
    struct span rest = term->values;

    for (struct span value; span_next(&rest, ',', &value);) {
        if (!value.length)
            return error_set(error, "a value is empty");
        /* Taken as a name, it would make one of the user's conditions vanish without a word. */
        if (memchr(value.start, '=', value.length))
            return error_set(error, "\"%.*s\" looks like a term; join terms with ';'",
                             QUOTED(value));
        if (parse_value(request, term, value, error) < 0)
            return -1;
    }
    return 0;
}

static int parse_hierarchy(struct sycldev_request *request, const struct term *term,
                           sycldev_error *error)
{
    enum hierarchy hierarchy = HIERARCHY_FLAT;

    if (term->relation != EQUAL)
        return error_set(error, "hierarchy takes only =");
    if (hierarchy_parse(term->values, &hierarchy, error) < 0)
        return -1;
    if (request->has_hierarchy && request->hierarchy != hierarchy)
        return error_set(error, "the hierarchy is already %s", hierarchy_name(request->hierarchy));
    request->has_hierarchy = true;
    request->hierarchy = hierarchy;
    return 0;
}

/* Takes the operator that starts *text; 0 if there is none. */
static unsigned take_operator(struct span *text)
{
    static const struct {
        char text[3];
        unsigned relation;
    } operators[] = {
        {"=", EQUAL},         {">=", GREATER | EQUAL}, {"!=", UNEQUAL},
        {"<=", LESS | EQUAL}, {">", GREATER},          {"<", LESS},
    };

    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        const size_t length = operators[i].text[1] ? 2 : 1;
        if (span_equals_nocase(span_cut(*text, length), operators[i].text)) {
            *text = span_trim(span_skip(*text, length));
            return operators[i].relation;
        }
    }
    return 0;
}

static int parse_keyed(struct sycldev_request *request, struct term *term, size_t key_length,
                       enum request_use use, sycldev_error *error)
{
    const struct span name = span_trim(span_cut(term->text, key_length));
    const int key = key_parse(name, error);
    if (key < 0)
        return -1;

    term->key = (enum key)key;
    term->values = span_skip(term->text, key_length);
    term->relation = take_operator(&term->values);
    if (!term->relation || (term->values.length && strchr("=<>!", term->values.start[0])))
        return error_set(error, "the operators are =, !=, >=, <=, > and <");
    if (!term->values.length)
        return error_set(error, "the value is empty");

    if (keys[key].not_for_jobs != NULL && use == REQUEST_FOR_JOB)
        return error_set(error,
                         "a job cannot ask for %s, since Slurm picks its devices; %s is for list, "
                         "exec and exclude=",
                         keys[key].not_for_jobs, keys[key].name);
    if (key == KEY_MEM)
        return size_parse(term->values, &term->quantity, error);
    if (keys[key].quantity != NULL)
        return parse_count(term->values, &term->quantity, error);
    if (key == KEY_HIERARCHY)
        return parse_hierarchy(request, term, error);

    const bool is_ordered = term->relation != EQUAL && term->relation != UNEQUAL;
    if (is_ordered && key != KEY_DRIVER)
        return error_set(error, "%s takes only = and !=", keys[key].name);
    if (is_ordered && memchr(term->values.start, ',', term->values.length) != NULL)
        return error_set(error, "only = and != take a list of versions");
    return parse_list(request, term, error);
}

static int parse_index(struct sycldev_request *request, struct span text, enum request_use use,
                       sycldev_error *error)
{
    uint64_t index = 0;

    if (parse_count(text, &index, error) < 0) {
        error_prefix(error, "a filter string is [backend:][type:]index");
        return -1;
    }
    if (use != REQUEST_FOR_NODE)
        return error_set(error, "the index of a filter string is valid only in list, exec and the "
                                "library");
    if (request->has_index)
        return error_set(error, "a request can have only one index");
    request->has_index = true;
    request->index = (size_t)index;
    return 0;
}

static int parse_filter(struct sycldev_request *request, struct term *term, enum request_use use,
                        sycldev_error *error)
{
    struct span rest = term->text;
    struct span part = {"", 0};
    bool more = span_next(&rest, ':', &part);

    const int backend = backend_find(part);
    if (backend >= 0) {
        term_add_backend(term, backend);
        more = span_next(&rest, ':', &part);
    }

    const int type = more ? type_find(part) : -1;
    if (type >= 0) {
        term_add_type(request, term, type);
        more = span_next(&rest, ':', &part);
    }
    if (!more)
        return 0;
    if (type < 0 && part.length && ascii_is_alnum(part.start[0]) && !count_digits(part)) {
        if (backend >= 0 || span_nearest(part, type_names, TYPE_COUNT))
            return error_unknown(error, "type", part, type_names, TYPE_COUNT);
        return error_unknown(error, "backend", part, backend_names, BACKEND_COUNT);
    }
    if (rest.start)
        return error_set(error, "a filter string is [backend:][type:]index");
    return parse_index(request, part, use, error);
}

int term_parse(struct sycldev_request *request, struct term *term, enum request_use use,
               sycldev_error *error)
{
    /* The term ends the request's text so far, so it is terminated. */
    const char *text = term->text.start;
    const size_t key_length = strcspn(text, "=<>!");
    int result = 0;

    term->key = KEY_WORDS;
    if (key_length < term->text.length)
        result = parse_keyed(request, term, key_length, use, error);
    else if (strchr(text, ':') || ascii_is_digit(text[0]) || text[0] == '-')
        result = parse_filter(request, term, use, error);
    else
        result = words_parse(request, term, error);

    request->names_backend |= term->backends != 0 && term->backends != ~0U;
    return result;
}
