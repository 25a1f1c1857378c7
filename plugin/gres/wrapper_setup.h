/* SPDX-License-Identifier: BSD-3-Clause */
/* What slurmd can tell of the controller's select wrapper. It must make no RPC while it loads. */
#ifndef PLUGIN_GRES_WRAPPER_SETUP_H
#define PLUGIN_GRES_WRAPPER_SETUP_H

#include <stdbool.h>

/* Whether slurm.conf has the controller load the wrapper and job_submit, by this node's files. */
bool wrapper_is_set_up(void);

#endif
