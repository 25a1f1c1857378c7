/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's configuration files, for commands that must also work where there is no Slurm. */
#ifndef CONFIG_SLURM_CONF_H
#define CONFIG_SLURM_CONF_H

#include <limits.h>

#include "util/error.h"

/* Gets one line, without its comment and with continuations joined. Returns 0 to go on. */
typedef int conf_visitor(struct span line, void *context, sycldev_error *error);
/* Visits the lines of a file in slurm.conf's syntax, and of its includes. No file has no lines. */
int conf_visit(const char *path, conf_visitor *visitor, void *context, sycldev_error *error);
/* Finds key=value in a line, and sets *value to it without its quotes. */
bool conf_value(struct span line, const char *key, struct span *value);

#endif
