/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_PROPERTY_ORACLE_H
#define TESTS_PROPERTY_ORACLE_H

#include "scenario.h"

struct outcome {
    const char *broken; /* how the promise was broken, or NULL */
    bool refused;       /* with good reason, unless broken is set too */
    size_t rank;        /* the last task looked at; this process is left with its variables */
    sycldev_error reason;
};

/* Launches every task of the scenario, and checks what each would see. */
struct outcome oracle_check(const struct scenario *scenario);

void outcome_print(const struct outcome *outcome, const struct scenario *scenario, FILE *stream);

#endif
