/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/fdinfo.h"

#include <string.h>

/* Sums of sizes this large cannot overflow. */
#define SIZE_MAX_BYTES (UINT64_C(1) << 48)

struct memory {
    uint64_t device, system;
    uint64_t legacy; /* amdgpu's name for the same bytes, which older kernels have alone */
};

static bool take_prefix(struct span *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    if (text->length < length || memcmp(text->start, prefix, length) != 0)
        return false;
    *text = span_skip(*text, length);
    return true;
}

static uint64_t parse_number(struct span value, const char *unit)
{
    struct span digits;
    uint64_t number = 0;

    if (!span_next(&value, ' ', &digits) || !span_equals_nocase(value, unit) ||
        !span_number(digits, ABSENT - 1, &number))
        return ABSENT;
    return number;
}

/* The kernel takes the largest unit that divides the size, so it changes between readings. */
static uint64_t parse_size(struct span value)
{
    static const char *const units[] = {"", "KiB", "MiB"};

    for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
        const uint64_t number = parse_number(value, units[unit]);

        if (number <= SIZE_MAX_BYTES >> (10 * unit))
            return number << (10 * unit);
    }
    return ABSENT;
}

static void add_size(uint64_t *sum, struct span value)
{
    const uint64_t size = parse_size(value);

    if (size != ABSENT)
        *sum = *sum == ABSENT ? size : minimum(*sum + size, SIZE_MAX_BYTES);
}

static void keep_larger(uint64_t *kept, uint64_t number)
{
    if (number != ABSENT && (*kept == ABSENT || number > *kept))
        *kept = number;
}

static void add_region(struct memory *memory, struct span region, struct span value)
{
    if (take_prefix(&region, "local") || take_prefix(&region, "vram"))
        add_size(&memory->device, value);
    else if (take_prefix(&region, "system") || take_prefix(&region, "gtt"))
        add_size(&memory->system, value);
}

bool fdinfo_parse(struct client *client, struct span text)
{
    struct memory memory = {ABSENT, ABSENT, ABSENT};
    uint64_t cycles = ABSENT;
    struct span key, value;

    client->id = client->busy = client->clock = ABSENT;
    while (span_next(&text, '\n', &value)) {
        if (!span_next(&value, ':', &key) || !take_prefix(&key, "drm-"))
            continue;
        value = span_trim(value);
        if (span_equals_nocase(key, "client-id"))
            client->id = parse_number(value, "");
        else if (take_prefix(&key, "engine-"))
            keep_larger(&client->busy, parse_number(value, "ns"));
        else if (take_prefix(&key, "cycles-"))
            keep_larger(&cycles, parse_number(value, ""));
        else if (take_prefix(&key, "total-cycles-"))
            client->clock = parse_number(value, "");
        else if (take_prefix(&key, "total-"))
            add_region(&memory, key, value);
        else if (span_equals_nocase(key, "memory-vram"))
            add_size(&memory.legacy, value);
    }
    if (client->clock != ABSENT)
        client->busy = cycles;
    if (memory.device == ABSENT)
        memory.device = memory.legacy;
    /* An integrated GPU has no memory of its own. */
    client->memory = memory.device != ABSENT ? memory.device : memory.system;
    return client->id != ABSENT;
}
