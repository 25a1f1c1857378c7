/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of CPUs as the kernel writes them: "0-51,104-155". */
#ifndef BINDING_CPUS_H
#define BINDING_CPUS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* Leaves out what is malformed, and CPUs above 1023. A task may then get a card that is far away.
 */
void cpus_parse(const char *list, cpu_set_t *cpus);
/* Appends as much of the list as fits to the string in buffer, and returns whether that was all. */
bool cpus_append(char *buffer, size_t size, const cpu_set_t *cpus);
/* Whether they have a CPU in common. */
bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);
/* Whether outer has every CPU of inner. */
bool cpus_within(const cpu_set_t *inner, const cpu_set_t *outer);

#endif
