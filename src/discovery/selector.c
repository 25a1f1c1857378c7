/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/selector.h"

#include <limits.h>

enum {
    ANY_NUMBER = -2,
    FOREIGN_BACKEND = BACKEND_COUNT,
};

/* One of the comma-separated devices of a term. */
struct filter {
    int backend;
    sycldev_type type;
    int index;      /* or ANY_NUMBER */
    int sub_device; /* or ANY_NUMBER, or SELECTOR_ROOT */
};

struct verdict {
    bool any_accept, accepted, any_discard, discarded;
};

static int parse_backend(struct span name)
{
    static const char *const foreign[] = {"native_cpu", "offload"};
    const int backend = span_find(name, backend_names, BACKEND_COUNT);

    if (span_equals_nocase(name, "*"))
        return SYCLDEV_BACKEND_ALL;
    if (span_find(name, foreign, COUNT_OF(foreign)) >= 0)
        return FOREIGN_BACKEND;
    return backend == SYCLDEV_BACKEND_ALL ? -1 : backend;
}

/* Like std::stoi, this ignores what follows the digits. A negative number matches nothing. */
static bool parse_number(struct span text, int *number)
{
    const bool negative = text.length > 0 && text.start[0] == '-';
    struct span digits = {text.start + negative, 0};
    uint64_t value = 0;

    *number = ANY_NUMBER;
    if (span_equals_nocase(text, "*"))
        return true;
    while (negative + digits.length < text.length && ascii_is_digit(digits.start[digits.length]))
        digits.length++;
    if (!span_number(digits, INT_MAX, &value))
        return false;
    *number = negative && value > 0 ? INT_MAX : (int)value;
    return true;
}

static bool parse_device(struct span text, struct filter *filter)
{
    static const char *const types[] = {"gpu", "cpu", "fpga"}; /* in the order of sycldev_type */
    struct span part;
    int slice = 0;

    if (!span_next(&text, '.', &part))
        return false;

    const int type = span_find(part, types, COUNT_OF(types));
    filter->type = type < 0 ? SYCLDEV_TYPE_ALL : (sycldev_type)(SYCLDEV_TYPE_GPU + type);
    filter->index = ANY_NUMBER;
    filter->sub_device = SELECTOR_ROOT;
    if (type < 0 && !parse_number(part, &filter->index))
        return false;
    if (!span_next(&text, '.', &part))
        return true;
    if (type >= 0 || !parse_number(part, &filter->sub_device) ||
        (filter->index == ANY_NUMBER && filter->sub_device != ANY_NUMBER))
        return false;
    /* A slice of a tile is no device of ours, so its tile stands for it. */
    return !span_next(&text, '.', &part) ||
           (parse_number(part, &slice) && !span_next(&text, '.', &part));
}

static bool filter_matches(struct filter filter, struct selector_target target)
{
    return (filter.backend == SYCLDEV_BACKEND_ALL || filter.backend == (int)target.backend) &&
           (filter.type == SYCLDEV_TYPE_ALL || filter.type == target.type) &&
           (filter.index == ANY_NUMBER || (size_t)filter.index == target.index) &&
           (filter.sub_device == ANY_NUMBER ? target.sub_device != SELECTOR_ROOT
                                            : filter.sub_device == target.sub_device);
}

static int apply_term(struct span term, struct selector_target target, struct verdict *verdict,
                      sycldev_error *error)
{
    const bool discards = term.start[0] == '!';
    struct span rest = {term.start + discards, term.length - discards};
    struct span backend;
    struct span devices;
    struct span device;
    struct filter filter;

    if (!span_next(&rest, ':', &backend) || !span_next(&rest, ':', &devices) ||
        devices.length == 0 || span_next(&rest, ':', &device))
        return error_set(error, "\"%.*s\" is not of the form backend:devices", SPAN_ARG(term));
    filter.backend = parse_backend(backend);
    if (filter.backend < 0)
        return error_set(error, "\"%.*s\" is no backend", SPAN_ARG(backend));
    if (verdict->any_discard && !discards)
        return error_set(error, "\"%.*s\" must come before the terms with \"!\"", SPAN_ARG(term));
    *(discards ? &verdict->any_discard : &verdict->any_accept) = true;
    while (span_next(&devices, ',', &device)) {
        if (device.length == 0)
            continue;
        if (!parse_device(device, &filter))
            return error_set(error, "\"%.*s\" is no device", SPAN_ARG(device));
        if (filter_matches(filter, target))
            *(discards ? &verdict->discarded : &verdict->accepted) = true;
    }
    return 0;
}

static int apply(const char *selector, struct selector_target target, struct verdict *verdict,
                 sycldev_error *error)
{
    struct span rest = span_of(selector);
    struct span term;

    *verdict = (struct verdict){0};
    if (!selector)
        return 0;
    while (span_next(&rest, ';', &term))
        if (term.length > 0 && apply_term(term, target, verdict, error) != 0)
            return -1;
    return verdict->any_accept || verdict->any_discard ? 0 : error_set(error, "it is empty");
}

int selector_check(const char *selector, sycldev_error *error)
{
    struct verdict verdict;

    if (apply(selector, (struct selector_target){0}, &verdict, error) == 0)
        return 0;
    error_prefix(error, "a SYCL program would refuse ONEAPI_DEVICE_SELECTOR");
    return -1;
}

bool selector_admits(const char *selector, struct selector_target target)
{
    struct verdict verdict;

    if (apply(selector, target, &verdict, NULL) != 0 || verdict.discarded)
        return false;
    return verdict.any_accept ? verdict.accepted : target.sub_device == SELECTOR_ROOT;
}
