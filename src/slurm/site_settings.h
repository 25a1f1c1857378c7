/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of reading the site's settings that need libslurm. */
#ifndef SLURM_SITE_SETTINGS_H
#define SLURM_SITE_SETTINGS_H

#include "config/settings.h"

/*
 * Fills *settings from the plugstack.conf that this Slurm process uses: PlugStackConfig, else the
 * copy that a configless controller sent, else the one beside slurm.conf. Returns as
 * site_settings_check_counting, so the settings may have a mistake though it returns 0.
 */
int site_settings_read(struct settings *settings, sycldev_error *error);
/*
 * Checks what settings_apply cannot, the lists of nodes and each exclusion's request, and treats
 * mistakes as that does. Returns 0, or -1 if the settings have any mistake.
 */
int site_settings_check(struct settings *settings, sycldev_error *error);
/* Returns 0, or -1 if a mistake leaves it unknown what a job's count of devices means. */
int site_settings_check_counting(const struct settings *settings, sycldev_error *error);
/*
 * Decides whether the node is in the pilot, and which exclusions apply to it. Until then, those
 * that name nodes apply to none.
 */
void site_settings_select_node(struct settings *settings, const char *node);

#endif
