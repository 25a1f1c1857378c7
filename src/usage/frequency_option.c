/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/frequency_option.h"

#include <string.h>

#define MEMORY_KEY "memory="

/* The kernel gives an Intel card's range in steps of this many MHz. */
enum {
    STEP_MHZ = 50
};

static int parse_value(struct frequency *frequency, struct span text, sycldev_error *error)
{
    static const char *const words[] = {"low", "medium", "highm1", "high"};
    const int word = span_find(text, words, COUNT_OF(words));
    uint64_t mhz = 0;

    if (word >= 0)
        *frequency = (struct frequency){.kind = (enum frequency_kind)word};
    else if (span_number(text, UINT32_MAX, &mhz))
        *frequency = (struct frequency){FREQUENCY_NUMBER, (unsigned)mhz};
    else
        return error_set(error, "\"%.*s\" is no frequency: give MHz, low, medium, highm1 or high",
                         SPAN_ARG(span_cut(text, QUOTE_MAX)));
    return 0;
}

int frequency_option_parse(struct frequency_option *option, const char *text, sycldev_error *error)
{
    struct span rest = span_of(text);
    int result = 0;

    *option = (struct frequency_option){{FREQUENCY_UNSET, 0}, {FREQUENCY_UNSET, 0}, false};
    for (struct span item; result == 0 && span_next(&rest, ',', &item);) {
        if (span_equals_nocase(item, "verbose"))
            option->verbose = true;
        else if (span_equals_nocase(span_cut(item, strlen(MEMORY_KEY)), MEMORY_KEY))
            result = parse_value(&option->memory, span_skip(item, strlen(MEMORY_KEY)), error);
        else if (item.length > 0)
            result = parse_value(&option->graphics, item, error);
    }
    return result;
}

unsigned frequency_in_range(struct frequency frequency, unsigned lowest, unsigned highest)
{
    switch (frequency.kind) {
    case FREQUENCY_LOW:
        return lowest;
    case FREQUENCY_MEDIUM:
        return lowest + (highest - lowest) / STEP_MHZ / 2 * STEP_MHZ;
    case FREQUENCY_HIGHM1:
        return highest - (unsigned)minimum(STEP_MHZ, highest - lowest);
    case FREQUENCY_NUMBER:
        return frequency.mhz;
    default:
        return highest;
    }
}
