/* SPDX-License-Identifier: BSD-3-Clause */
/* The one place that writes a task's variables, for the gres plugin, SPANK and sycl-gres. */
#ifndef BINDING_ENVIRONMENT_H
#define BINDING_ENVIRONMENT_H

#include "binding/binding.h"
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
    const struct origin *origin;        /* for the receipt (receipt.h); NULL writes none */
};

enum {
    VARIABLES_MAX = 24,
    ENVIRONMENT_TEXT_MAX = 48 << 10,
};

/* Changes to make; other variables stay as they are. Values point into text, so do not copy it. */
struct environment {
    size_t count;
    struct variable {
        const char *name;
        const char *value; /* NULL: unset it */
    } variables[VARIABLES_MAX];
    size_t used; /* up to the terminator of the last value */
    bool overflowed;
    char text[ENVIRONMENT_TEXT_MAX];
};

/* Fails if no values would show the task all of its share and no other managed device. */
int environment_build(struct environment *environment, const struct binding *binding,
                      const struct task *task, sycldev_error *error);

/* The changes that hide every Intel GPU, for when nothing is known about the node. */
void environment_build_without_inventory(struct environment *environment);

/* For the writers of single variables: begin one, then append to its value. */
void environment_unset(struct environment *environment, const char *name);
void environment_begin(struct environment *environment, const char *name);
void environment_append(struct environment *environment, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Appends to a list: a comma, unless the value is empty or ends in a colon, then the number. */
void environment_append_index(struct environment *environment, size_t index);

#endif
