/* SPDX-License-Identifier: BSD-3-Clause */
/* What one job did with its units, from the figures of its steps: see doc/usage.md. */
#ifndef USAGE_REPORT_H
#define USAGE_REPORT_H

#include "util/error.h"

#define NOT_MEASURED UINT64_MAX

/* Each figure may be NOT_MEASURED. */
struct step_figures {
    int64_t start; /* in seconds since 1970 */
    uint64_t seconds;
    uint64_t units;
    uint64_t busy_ms;     /* of one unit */
    uint64_t card_memory; /* the most on any one card, in bytes */
    uint64_t memory;      /* on all its cards */
    uint64_t joules;
};

/* Each figure but the seconds may be NOT_MEASURED. */
struct job_figures {
    uint64_t seconds;
    uint64_t units;
    uint64_t busy_ms;
    uint64_t card_memory;
    uint64_t memory; /* the most that steps which ran at the same time held together */
    uint64_t joules;
};

/* Fills the rest of a job that has its seconds and units. Returns 0, or -1 without memory. */
int job_figures_sum(struct job_figures *job, const struct step_figures *steps, size_t count,
                    sycldev_error *error);

/* Returns the job's busy share, rounded, from 0 to 100, or NOT_MEASURED. */
uint64_t job_busy_percent(const struct job_figures *job);
bool job_is_idle(const struct job_figures *job);
/* Returns how many units would have held its work and memory. unit_memory is 0 if unknown. */
uint64_t job_units_needed(const struct job_figures *job, uint64_t unit_memory);
/* Whether a card with that much memory, which may well be slower, would have done. */
bool job_fits_smaller_card(const struct job_figures *job, uint64_t memory);

#endif
