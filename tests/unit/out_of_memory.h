/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes one allocation fail. The linker's --wrap sends the core's calls here. */
#ifndef TESTS_UNIT_OUT_OF_MEMORY_H
#define TESTS_UNIT_OUT_OF_MEMORY_H

#include <stdbool.h>

/* Lets that many allocations pass, and fails the next. */
void scarcity_begin(unsigned long passing);
/* Returns whether one has failed since. */
bool scarcity_end(void);

#endif
