/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives slurmd the node's report, to send with each registration. */
#ifndef PLUGIN_GRES_SLURM_OS_H
#define PLUGIN_GRES_SLURM_OS_H

#include "node/node_state.h"

/* Returns 0, or -1 if the node could report no devices. */
int slurm_os_set_report(const struct node_state *state, const struct gres_conf *gres_conf,
                        sycldev_error *error);

#endif
