/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/cpus.h"

#include "util/text.h"

void cpus_parse(const char *list, cpu_set_t *cpus)
{
    struct span rest = span_of(list);
    struct span range;

    CPU_ZERO(cpus);
    while (span_next(&rest, ',', &range)) {
        struct span end;
        uint64_t first = 0;

        if (!span_next(&range, '-', &end) || !span_number(end, UINT32_MAX, &first))
            continue;
        uint64_t last = first;
        if (span_next(&range, '-', &end) && !span_number(end, UINT32_MAX, &last))
            continue;
        for (uint64_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
    }
}

bool cpus_append(char *buffer, size_t size, const cpu_set_t *cpus)
{
    const char *comma = "";
    bool whole = true;

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        const size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        whole &= text_append(buffer, size, "%s%zu", comma, first);
        if (cpu > first)
            whole &= text_append(buffer, size, "-%zu", cpu);
        comma = ",";
    }
    return whole;
}

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    static const cpu_set_t none;
    cpu_set_t both;

    CPU_AND(&both, a, b);
    return !CPU_EQUAL(&both, &none);
}

bool cpus_within(const cpu_set_t *inner, const cpu_set_t *outer)
{
    cpu_set_t both;

    CPU_AND(&both, inner, outer);
    return CPU_EQUAL(&both, inner);
}
