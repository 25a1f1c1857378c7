/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_PROPERTY_ORACLE_H
#define TESTS_PROPERTY_ORACLE_H

#include "scenario.h"

struct verdict {
    const char *broken; /* how the promise was broken, or NULL */
    bool refused;       /* rightly, unless it is broken too */
    size_t rank;        /* the last task looked at; this process is left with its variables */
    sycldev_error reason;
};

/* Launches every task of the scenario, and judges what each would see. */
struct verdict verdict_on(const struct scenario *scenario);

void verdict_print(const struct verdict *verdict, const struct scenario *scenario, FILE *stream);

#endif
