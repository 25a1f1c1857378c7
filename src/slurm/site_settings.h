/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of reading the site's settings that need libslurm. */
#ifndef SLURM_SITE_SETTINGS_H
#define SLURM_SITE_SETTINGS_H

#include "config/settings.h"

/*
 * Fills *settings from the plugstack.conf that this Slurm process uses: PlugStackConfig, else the
 * copy that a configless controller sent, else the one beside slurm.conf. Returns 0 or -1.
 */
int site_settings_read(struct settings *settings, sycldev_error *error);
/* Checks what settings_apply cannot: the nodes and the request of each exclude=. Returns 0 or -1.
 */
int site_settings_check(const struct settings *settings, sycldev_error *error);
/* Decides which exclusions apply to the node. Until then, those that name nodes apply to none. */
void site_settings_select_node(struct settings *settings, const char *node);

#endif
