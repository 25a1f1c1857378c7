/* SPDX-License-Identifier: BSD-3-Clause */
/* From our other plugins to the gres plugins that Slurm has loaded into the same process. */
#ifndef SLURM_GRES_PLUGINS_H
#define SLURM_GRES_PLUGINS_H

#include "binding/step_launch.h"

/* Returns gres_sycl's state, which that plugin owns. NULL if it is missing or of another build. */
struct node_state *gres_plugins_find_state(sycldev_error *error);

/* Keeps the step's cgroup, which must not exist yet, from denying the units that we added. */
void gres_plugins_allow_added(const struct step_launch *launch);

#endif
