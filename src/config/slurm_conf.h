/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's configuration files, for commands that must also work where there is no Slurm. */
#ifndef CONFIG_SLURM_CONF_H
#define CONFIG_SLURM_CONF_H

#include <limits.h>

#include "util/error.h"

/*
 * The slurm.conf that Slurm's clients read here: SLURM_CONF, else the packaged place, else the copy
 * that a configless slurmd keeps. It may not exist.
 */
const char *slurm_conf_path(void);
/* Where Slurm looks for a file such as gres.conf: beside slurm.conf, unless name is absolute. */
int slurm_conf_sibling(const char *name, char path[PATH_MAX], sycldev_error *error);
/* The plugstack.conf that slurm.conf names, or the default one. */
int slurm_conf_plugstack(char path[PATH_MAX], sycldev_error *error);

/* Gets one line, without its comment and with continuations joined. Returns 0 to go on. */
typedef int conf_visitor(struct span line, void *context, sycldev_error *error);
/* Visits the lines of a file in slurm.conf's syntax, and of its includes. No file has no lines. */
int conf_visit(const char *path, conf_visitor *visitor, void *context, sycldev_error *error);
/* Finds key=value in a line, and sets *value to it without its quotes. */
bool conf_value(struct span line, const char *key, struct span *value);

#endif
