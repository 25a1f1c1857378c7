/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of nodes, as one bit for each place in a snapshot. */
#ifndef PLACEMENT_NODE_SET_H
#define PLACEMENT_NODE_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Never 0, so that allocating an empty set cannot look like a failure. */
static inline size_t set_words(size_t nodes)
{
    return nodes / 64 + 1;
}

static inline bool set_has(const uint64_t *set, size_t node)
{
    return set[node / 64] >> node % 64 & 1;
}

static inline void set_add(uint64_t *set, size_t node)
{
    set[node / 64] |= UINT64_C(1) << node % 64;
}

static inline void set_remove(uint64_t *set, size_t node)
{
    set[node / 64] &= ~(UINT64_C(1) << node % 64);
}

/* The first member from first on, or end if there is none before end. */
static inline size_t set_next(const uint64_t *set, size_t first, size_t end)
{
    for (; first < end; first = (first | 63) + 1) {
        const uint64_t word = set[first / 64] >> first % 64;

        if (word) {
            first += (size_t)__builtin_ctzll(word);
            break;
        }
    }
    return first < end ? first : end;
}

/* How many members lie from first up to, and without, end. */
static inline size_t set_count(const uint64_t *set, size_t first, size_t end)
{
    size_t count = 0;

    for (; first < end; first = (first | 63) + 1) {
        uint64_t word = set[first / 64] >> first % 64;

        if (end - first < 64)
            word &= (UINT64_C(1) << (end - first)) - 1;
        count += word == UINT64_MAX ? 64 : word ? (size_t)__builtin_popcountll(word) : 0;
    }
    return count;
}

#endif
