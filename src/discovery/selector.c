/* SPDX-License-Identifier: BSD-3-Clause */
/* A selector looks like "level_zero:0,1.0;opencl:cpu;!cuda:*". */
#include "discovery/selector.h"

#include <limits.h>

enum {
    ANY_NUMBER = -2,
    OTHER_BACKEND = BACKEND_COUNT, /* one of DPC++'s that has no devices here */
};

static const char *const type_words[TYPE_COUNT] = {"*", "gpu", "cpu", "fpga"};

/* One of the comma-separated devices of a term. */
struct filter {
    int backend;
    sycldev_type type;
    int index;      /* or ANY_NUMBER */
    int sub_device; /* or ANY_NUMBER, or SELECTOR_ROOT */
};

/* What the terms of one sign, with "!" or without, say about a device. */
struct terms {
    bool exist;
    bool match;
    unsigned backends; /* as in struct selector_backends */
};

struct reading {
    struct selector_target target;
    struct terms accepting, discarding;
};

static int find_backend(struct span name)
{
    static const char *const others[] = {"native_cpu", "offload"};
    /* The runtime no longer takes the older spellings that backend_find does. */
    const int backend = span_find(name, backend_names, BACKEND_COUNT);

    if (span_equals_nocase(name, "*"))
        return SYCLDEV_BACKEND_ALL;
    if (span_find(name, others, COUNT_OF(others)) >= 0)
        return OTHER_BACKEND;
    return backend == SYCLDEV_BACKEND_ALL ? -1 : backend;
}

/* Like std::stoi, this ignores what follows the digits. A negative number matches nothing. */
static bool parse_number(struct span text, int *number)
{
    const bool negative = text.length > 0 && text.start[0] == '-';
    const struct span rest = negative ? span_skip(text, 1) : text;
    size_t digits = 0;
    uint64_t value = 0;

    *number = ANY_NUMBER;
    if (span_equals_nocase(text, "*"))
        return true;
    while (digits < rest.length && ascii_is_digit(rest.start[digits]))
        digits++;
    if (!span_number(span_cut(rest, digits), INT_MAX, &value))
        return false;
    *number = negative && value > 0 ? INT_MAX : (int)value;
    return true;
}

static bool parse_device(struct span text, struct filter *filter)
{
    struct span word;
    int slice = 0;

    if (!span_next(&text, '.', &word))
        return false;

    const int type = span_find(word, type_words, TYPE_COUNT);
    filter->type = type < 0 ? SYCLDEV_TYPE_ALL : (sycldev_type)type;
    filter->index = ANY_NUMBER;
    filter->sub_device = SELECTOR_ROOT;
    if (type < 0 && !parse_number(word, &filter->index))
        return false;
    if (!span_next(&text, '.', &word))
        return true;
    if (filter->type != SYCLDEV_TYPE_ALL || !parse_number(word, &filter->sub_device) ||
        (filter->index == ANY_NUMBER && filter->sub_device != ANY_NUMBER))
        return false;
    /* A slice of a tile is no device of ours, so its tile stands for it. */
    return !span_next(&text, '.', &word) ||
           (parse_number(word, &slice) && !span_next(&text, '.', &word));
}

static void apply_filter(struct filter filter, struct selector_target target, bool discards,
                         struct terms *terms)
{
    if (filter.type != SYCLDEV_TYPE_ALL && filter.type != target.type)
        return;
    if (filter.backend != SYCLDEV_BACKEND_ALL && filter.backend != OTHER_BACKEND &&
        (filter.index == ANY_NUMBER || !discards))
        terms->backends |= (unsigned)BIT(filter.backend);
    if ((filter.backend == SYCLDEV_BACKEND_ALL || filter.backend == (int)target.backend) &&
        (filter.index == ANY_NUMBER || (size_t)filter.index == target.index) &&
        (filter.sub_device == ANY_NUMBER ? target.sub_device != SELECTOR_ROOT
                                         : filter.sub_device == target.sub_device))
        terms->match = true;
}

static int report_form(struct span term, sycldev_error *error)
{
    return error_set(error, "\"%.*s\" is not of the form backend:devices", SPAN_ARG(term));
}

static int read_term(struct reading *reading, struct span term, sycldev_error *error)
{
    const bool discards = term.start[0] == '!';
    struct terms *terms = discards ? &reading->discarding : &reading->accepting;
    struct span rest = discards ? span_skip(term, 1) : term;
    struct span backend, devices, device;

    if (!span_next(&rest, ':', &backend) || !span_next(&rest, ':', &devices) || devices.length == 0)
        return report_form(term, error);

    struct filter filter = {.backend = find_backend(backend)};
    if (filter.backend < 0)
        return error_set(error, "\"%.*s\" is no backend", SPAN_ARG(backend));
    if (reading->discarding.exist && !discards)
        return error_set(error, "\"%.*s\" must come before the terms with \"!\"", SPAN_ARG(term));
    terms->exist = true;
    while (span_next(&devices, ',', &device)) {
        if (device.length == 0)
            continue;
        if (!parse_device(device, &filter))
            return error_set(error, "\"%.*s\" is no device", SPAN_ARG(device));
        apply_filter(filter, reading->target, discards, terms);
    }
    return span_next(&rest, ':', &device) ? report_form(term, error) : 0;
}

static int read_selector(struct reading *reading, const char *selector, sycldev_error *error)
{
    struct span rest = span_of(selector);
    struct span term;

    if (selector == NULL)
        return 0;
    while (span_next(&rest, ';', &term)) {
        if (term.length > 0 && read_term(reading, term, error) < 0)
            return -1;
    }
    if (!reading->accepting.exist && !reading->discarding.exist)
        return error_set(error, "it is empty");
    return 0;
}

int selector_check(const char *selector, sycldev_error *error)
{
    struct reading reading = {0};

    if (read_selector(&reading, selector, error) == 0)
        return 0;
    error_prefix(error, "a SYCL program would refuse " SELECTOR_VARIABLE);
    return -1;
}

bool selector_admits(const char *selector, struct selector_target target)
{
    struct reading reading = {.target = target};

    if (read_selector(&reading, selector, NULL) < 0 || reading.discarding.match)
        return false;
    return reading.accepting.exist ? reading.accepting.match : target.sub_device == SELECTOR_ROOT;
}

struct selector_backends selector_backends(const char *selector, sycldev_type type)
{
    struct reading reading = {.target.type = type};

    (void)read_selector(&reading, selector, NULL);
    return (struct selector_backends){reading.accepting.backends, reading.discarding.backends};
}

const char *selector_type_name(sycldev_type type)
{
    return type_words[type];
}
