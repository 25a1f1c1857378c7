/* SPDX-License-Identifier: BSD-3-Clause */
/* --gpu-freq and GpuFreqDef for one step, in the order of the SPANK hooks. */
#ifndef SLURM_STEP_FREQUENCY_H
#define SLURM_STEP_FREQUENCY_H

#include "binding/step_launch.h"
#include "usage/frequency_step.h"

/* Slurm gives it to each task of a step that has the option. A user's own must go before that. */
#define STEP_FREQUENCY_VARIABLE "SLURMD_TRES_FREQ"

struct step_frequency {
    struct frequency_step *clocks; /* NULL if the step may set none */
    sycldev_error refusal;         /* why the option cannot be served, if it cannot */
    const char *node;
    bool is_job;
    bool lacks_cards; /* on a node that has some for it to set */
};

void step_frequency_init(struct step_frequency *frequency, const struct step_launch *launch,
                         char *const *environment);
/* In each task; only the first prints. Returns 0, or -1 if the task must not start. */
int step_frequency_apply(const struct step_frequency *frequency, char *const *environment,
                         bool is_first_task, sycldev_error *error);
/* Restores the clocks. It may be called again. */
void step_frequency_fini(struct step_frequency *frequency);

#endif
