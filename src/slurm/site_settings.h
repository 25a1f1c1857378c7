/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SLURM_SITE_SETTINGS_H
#define SLURM_SITE_SETTINGS_H

#include "config/settings.h"

/*
 * Reads the settings, over the defaults, from the plugstack.conf that this Slurm process uses:
 * PlugStackConfig, else the copy that a configless controller sent, else the one beside slurm.conf.
 */
int site_settings_read(struct settings *settings, sycldev_error *error);

#endif
