/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of CPUs as the kernel writes them: "0-51,104-155". */
#ifndef BINDING_CPUS_H
#define BINDING_CPUS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* Leaves out what is malformed or beyond CPU_SETSIZE, which only costs locality. */
void cpus_parse(const char *list, cpu_set_t *cpus);
/* Appends to the string in buffer; false if it had to cut the list short. */
bool cpus_append(char *buffer, size_t size, const cpu_set_t *cpus);
bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);
bool cpus_within(const cpu_set_t *inner, const cpu_set_t *outer);

#endif
