/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of gres.conf, for sycl-gres. libslurm has no public function that reads that file. */
#ifndef CONFIG_GRES_CONF_FILE_H
#define CONFIG_GRES_CONF_FILE_H

#include "util/error.h"

/* Gets one line, without its comment and with continuations joined. Returns 0, or -1 to stop. */
typedef int conf_visitor(struct span line, void *context, sycldev_error *error);
/* Visits the lines of a file and of its includes. Returns 0, also for a missing file, or -1. */
int conf_visit(const char *path, conf_visitor *visitor, void *context, sycldev_error *error);
/* Whether the line has key=value. If so, *value points to it, without its quotes. */
bool conf_value(struct span line, const char *key, struct span *value);

#endif
