/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's notation for lists of nodes, such as "gpu[01-16,20],login1", without Slurm. */
#ifndef CONFIG_HOSTS_H
#define CONFIG_HOSTS_H

#include "util/text.h"

bool hosts_are_valid(struct span list);
bool hosts_contain(struct span list, const char *name);
typedef bool host_visitor(const char *name, void *context);
/* Visits each name. False if the list is not valid, or as soon as a visit returns false. */
bool hosts_each(struct span list, host_visitor *visit, void *context);
/* Sorts names and returns them folded into ranges, for the caller to free. NULL without memory. */
char *hosts_fold(const char **names, size_t count);

#endif
