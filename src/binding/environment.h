/* SPDX-License-Identifier: BSD-3-Clause */
/* The one place that decides a task's variables, for the plugins and for sycl-gres. */
#ifndef BINDING_ENVIRONMENT_H
#define BINDING_ENVIRONMENT_H

#include "binding/binding.h"
#include "binding/variables.h"
#include "discovery/selector.h"

#define MASK_VARIABLE "ZE_AFFINITY_MASK"

enum scope {
    SCOPE_COMMAND, /* sycl-gres exec and env */
    SCOPE_JOB,     /* a batch script or an interactive shell: SLURM_JOB_SYCL */
    SCOPE_STEP,    /* SLURM_STEP_SYCL */
};

struct origin;

struct task {
    enum scope scope;
    const struct tile_set *usable_gres; /* as given to binding_divide */
    struct tile_set share;              /* from binding_divide */
    bool denied[CARDS_MAX];             /* cards whose device file this task cannot open */
    const struct origin *origin;        /* for task_allocation_write, or NULL to leave that out */
    /*
     * The task's variables before the changes. They name files to read and regular expressions to
     * run, so a process that is not the user's own must pass NULL.
     */
    char *const *user_environment;
};

/*
 * Fills in the changes. Returns 0, or -1 if no values would show the task all of its share and no
 * other device that the plugins manage.
 */
int environment_build(struct environment *changes, const struct binding *binding,
                      const struct task *task, sycldev_error *error);

/* Fills in the changes that hide every Intel GPU, for when nothing is known about the node. */
void environment_build_without_inventory(struct environment *changes);

#endif
