/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds up readings for each task of a step. It reads no file and no clock. */
#ifndef USAGE_TOTALS_H
#define USAGE_TOTALS_H

#include "usage/energy_file.h"

/* What doc/usage.md describes. Each is ABSENT if it is not known. */
struct task_usage {
    uint64_t busy_percent;
    uint64_t busy_milliseconds;
    uint64_t peak_memory;
    uint64_t card_peak_memory;
    uint64_t joules;
};

#define TASK_USAGE_ABSENT ((struct task_usage){ABSENT, ABSENT, ABSENT, ABSENT, ABSENT})

enum figure {
    FIGURE_BUSY,
    FIGURE_MEMORY,
    FIGURE_ENERGY,
    FIGURE_COUNT,
};

struct task_totals {
    pid_t pid;
    bool is_alive;      /* the caller sets these two */
    uint64_t last_seen; /* alive, or 0 */
    double busy;        /* nanoseconds of one unit */
    double microjoules;
    uint64_t peak_memory;

    /* Within one reading. */
    uint64_t memory;
    double new_busy;
    bool has_card_open;
};

struct card_totals {
    double busy;     /* nanoseconds of one tile */
    double room;     /* how much more it can have been busy by now */
    uint64_t memory; /* at the last reading */
    double clock_cycles, clock_nanoseconds;
    double microjoules; /* that no task has been given yet */
    bool was_read[FIGURE_COUNT];
    uint64_t missed[FIGURE_COUNT]; /* nanoseconds */
};

/* The caller fills in the first six members, and owns the arrays. The rest starts as zero. */
struct totals {
    uint64_t start;
    const struct usage_card *cards;
    struct card_totals *card_totals;
    size_t card_count;
    struct task_totals *tasks;
    size_t task_count;

    uint64_t time;                /* of the last reading, or 0 */
    bool starts_at_first_reading; /* what the clients did before it does not count */
    uint64_t card_peak_memory;
    size_t known_count;
    struct known_client {
        struct client last;
        uint64_t time; /* of last */
        size_t task;
        double cycles; /* that wait until the clock's rate is known */
    } known[CLIENTS_MAX];
};

/*
 * Adds a reading. shares has one for each card, or is NULL. find_task returns the index of the
 * living task that a process belongs to; if it is NULL, all belong to the first.
 */
void totals_add(struct totals *totals, const struct reading *reading,
                const struct energy_share *shares,
                size_t (*find_task)(const struct totals *totals, pid_t pid));

/* Whether a figure was read for nearly all the time, on that card. */
bool totals_know(const struct totals *totals, size_t card, enum figure figure);
/* Whether that long a gap in the readings of that long a time is too long for a true figure. */
bool totals_gap_is_too_long(uint64_t gap, uint64_t elapsed);

struct task_usage totals_task_usage(const struct totals *totals, size_t task);

#endif
