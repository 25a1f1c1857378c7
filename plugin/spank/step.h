/* SPDX-License-Identifier: BSD-3-Clause */
/* What spank_sycl does in slurmstepd, in the order of the hooks. Only a task may fail. */
#ifndef PLUGIN_SPANK_STEP_H
#define PLUGIN_SPANK_STEP_H

#include "slurm/compat.h"

/* words are those of the plugin's line in plugstack.conf. */
void step_init(spank_t spank, int word_count, char **words);
void step_task_init_privileged(void);
void step_task_post_fork(spank_t spank);
/* Returns 0, or -1 if the task must not start. */
int step_task_init(spank_t spank, sycldev_error *error);
/* Restores the clocks after the last task. After a failed one, drains dead cards and requeues. */
void step_task_exit(spank_t spank);
void step_fini(void);

#endif
