/* SPDX-License-Identifier: BSD-3-Clause */
/* Slurm's configuration, for a command that must also work where there is none. Not for plugins. */
#ifndef SLURM_CLIENT_CONFIG_H
#define SLURM_CLIENT_CONFIG_H

#include <limits.h>

#include "config/settings.h"

enum config_state {
    CONFIG_READ,    /* libslurm accepts it, so slurm_init will not end the process */
    CONFIG_EMPTY,   /* as with SLURM_CONF=/dev/null, by which a user says that there is no Slurm */
    CONFIG_MISSING, /* there is no file, and no controller sent one */
    CONFIG_INVALID,
};

struct client_config {
    enum config_state state;
    bool is_fetched;           /* from a configless controller, which sends clients no gres.conf */
    sycldev_error problem;     /* in each state but CONFIG_READ */
    char slurm_conf[PATH_MAX]; /* where libslurm looks for it */
};

/*
 * Fills both structs. Without a configuration that libslurm accepts, the settings come from the
 * plugstack.conf beside slurm_conf, if there is one. may_fetch lets libslurm ask a configless
 * controller, which it finds by SLURM_CONF_SERVER or DNS. Returns 0, also if the settings have a
 * mistake, or -1.
 */
int client_config_read(struct client_config *config, struct settings *settings, bool may_fetch,
                       sycldev_error *error);

#endif
