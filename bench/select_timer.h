/* SPDX-License-Identifier: BSD-3-Clause */
/* Two select plugins that time the wrapper from outside: one is before it, and one behind it. */
#ifndef BENCH_SELECT_TIMER_H
#define BENCH_SELECT_TIMER_H

#include <dlfcn.h>
#include <time.h>

#include "slurm/slurmctld.h"

/* The time spent in Slurm's own plugin so far. Calls never overlap. */
extern PLUGIN_EXPORT int64_t stock_nanoseconds;

static inline int64_t thread_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
