/* SPDX-License-Identifier: BSD-3-Clause */
#include "usage/report.h"

#include <stdlib.h>

enum {
    IDLE_PERCENT = 5,  /* a job that is less busy is idle */
    GAP_PERCENT = 5,   /* of a job's unit time, the most that may lack a figure */
    FULL_PERCENT = 80, /* advice fills a unit's time and memory no further */
    SMALLER_BUSY_PERCENT = 50,
};

/* One figure of a job. */
struct sum {
    uint64_t value;
    uint64_t gap; /* the unit seconds of the steps that lack it */
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void note(struct sum *sum, const struct step_figures *step, uint64_t value, bool is_peak)
{
    if (value == NOT_MEASURED)
        sum->gap += step->units != NOT_MEASURED ? step->units * step->seconds : 0;
    else if (sum->value == NOT_MEASURED)
        sum->value = value;
    else
        sum->value = is_peak ? larger(sum->value, value) : sum->value + value;
}

/* A step whose slurmstepd died has no figures, and its job must not pass for idle. */
static uint64_t unless_partial(struct sum sum, const struct job_figures *job)
{
    const uint64_t units = job->units != NOT_MEASURED ? job->units : 1;

    return 100 * sum.gap > GAP_PERCENT * units * job->seconds ? NOT_MEASURED : sum.value;
}

struct change {
    int64_t time, bytes;
};

static int by_time(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->bytes, b->bytes);
}

static int find_memory_peak(struct job_figures *job, const struct step_figures *steps, size_t count,
                            sycldev_error *error)
{
    struct change *changes = calloc(2 * count + 1, sizeof(*changes));
    size_t used = 0;
    uint64_t held = 0;

    if (changes == NULL)
        return error_no_memory(error);
    for (const struct step_figures *step = steps; step < steps + count; step++) {
        if (step->memory > INT64_MAX)
            continue;
        changes[used++] = (struct change){step->start, (int64_t)step->memory};
        changes[used++] = (struct change){step->start + (int64_t)larger(step->seconds, 1),
                                          -(int64_t)step->memory};
    }
    qsort(changes, used, sizeof(*changes), by_time);
    job->memory = used > 0 ? 0 : NOT_MEASURED;
    for (size_t i = 0; i < used; i++) {
        held += (uint64_t)changes[i].bytes;
        job->memory = larger(job->memory, held);
    }
    free(changes);
    return 0;
}

int job_figures_sum(struct job_figures *job, const struct step_figures *steps, size_t count,
                    sycldev_error *error)
{
    struct sum busy = {NOT_MEASURED, 0}, memory = busy, energy = busy;

    for (const struct step_figures *step = steps; step < steps + count; step++) {
        note(&busy, step, step->busy_ms, false);
        note(&memory, step, step->card_memory, true);
        note(&energy, step, step->joules, false);
    }
    job->busy_ms = unless_partial(busy, job);
    job->card_memory = unless_partial(memory, job);
    job->joules = unless_partial(energy, job);
    return find_memory_peak(job, steps, count, error);
}

uint64_t job_busy_percent(const struct job_figures *job)
{
    if (job->busy_ms == NOT_MEASURED || job->units == NOT_MEASURED || job->units == 0 ||
        job->seconds == 0)
        return NOT_MEASURED;
    return minimum((job->busy_ms / (job->units * job->seconds) + 5) / 10, 100);
}

bool job_is_idle(const struct job_figures *job)
{
    return job_busy_percent(job) < IDLE_PERCENT;
}

static uint64_t divide_up(uint64_t amount, uint64_t size)
{
    return amount == 0 ? 0 : (amount - 1) / size + 1;
}

uint64_t job_units_needed(const struct job_figures *job, uint64_t unit_memory)
{
    if (job_busy_percent(job) == NOT_MEASURED || job->card_memory == NOT_MEASURED ||
        job->memory == NOT_MEASURED)
        return job->units;
    const uint64_t known_to_fit =
        unit_memory > 0 ? minimum(job->card_memory, unit_memory) : job->card_memory;
    const uint64_t room = larger(unit_memory / 100 * FULL_PERCENT, larger(known_to_fit, 1));
    const uint64_t for_work = divide_up(job->busy_ms, job->seconds * 10 * FULL_PERCENT);

    return minimum(larger(larger(for_work, divide_up(job->memory, room)), 1), job->units);
}

bool job_fits_smaller_card(const struct job_figures *job, uint64_t memory)
{
    return job_busy_percent(job) < SMALLER_BUSY_PERCENT &&
           job->card_memory <= memory / 100 * FULL_PERCENT;
}
