/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A task's note of what it was given, from which sycl-gres exec, env and verify start. Unit numbers
 * would not do: a task finds only some of the node's cards. Nothing that runs as root takes a
 * receipt for a grant. Running jobs hold them across upgrades, so a change needs a new version:
 *
 *     2/ORIGIN/WRITTEN/BINDING/HIERARCHY[!]/CARD+CARD.../STAND_IN/USER_HIERARCHY/USER_SELECTOR
 *     1/HOST/SELECTOR/BINDING/HIERARCHY[!]/CARD+CARD...
 *
 *     ORIGIN   HOST.JOB.STEP.STEPD.PID_NAMESPACE
 *     WRITTEN  SELECTOR.HIERARCHY.MASK: hashes of the values that came with it, or 0
 *     CARD     KEY.STEP.SHARE.BACKENDS[@ADDRESS]: a hash and three sets, which are empty for a card
 *              that is not ours to hide
 *
 * Numbers are hexadecimal. "!" marks a hierarchy that the request named.
 */
#ifndef BINDING_TASK_ALLOCATION_H
#define BINDING_TASK_ALLOCATION_H

#include <sys/types.h>

#include "binding/environment.h"

/* Two names, since MPI launchers copy a batch script's variables over those of remote steps. */
#define JOB_RECEIPT_VARIABLE "SLURM_JOB_SYCL_RECEIPT"
#define STEP_RECEIPT_VARIABLE "SLURM_STEP_SYCL_RECEIPT"
/* What exec or env made of those. */
#define COMMAND_RECEIPT_VARIABLE "SLURM_SYCL_EXEC_RECEIPT"

/* Where a receipt holds. Names are hashes, and 0 is unknown. */
struct origin {
    uint32_t host, job, step;
    uint32_t stepd; /* its process id, which no copying of variables can change */
    uint32_t pid_namespace;
};

/* For this process. environment has the job's and the step's id, or is NULL. */
void origin_find(struct origin *origin, char *const *environment, pid_t stepd);

/* The variables that we write and that a user may set too. */
enum written {
    WRITTEN_SELECTOR,
    WRITTEN_HIERARCHY,
    WRITTEN_MASK,
    WRITTEN_ALLOWLIST,
    WRITTEN_COUNT,
};

extern const char *const written_names[WRITTEN_COUNT];

/* It points into the text. */
struct task_allocation {
    bool knows_user; /* version 1 does not */
    struct origin origin;
    uint32_t written[WRITTEN_COUNT];
    struct span user[WRITTEN_COUNT]; /* what they replaced; a user's mask is never kept */
    struct bind_option bind;
    enum hierarchy hierarchy;
    bool hierarchy_is_named;
    sycldev_type host_device;
    struct span cards;
};

/* For environment_build, after the other variables. */
void task_allocation_write(struct environment *environment, const struct binding *binding,
                           const struct task *task);

/* text may be NULL, which fails. */
int task_allocation_parse(struct task_allocation *task_allocation, const char *text,
                          sycldev_error *error);

/*
 * Sets step's grant, binding, barred backends, unmanaged cards and hierarchy as they were for the
 * task, and *share to its share. step has its inventory, which may lack cards that are not in the
 * share.
 */
int task_allocation_read(const struct task_allocation *task_allocation, struct step *step,
                         struct tile_set *share, sycldev_error *error);

/* Whether selector is what the task with this receipt was given. Either may be NULL. */
bool task_allocation_gave_selector(const char *text, const char *selector);

/*
 * What the user wants of a variable: its value, unless a receipt beside it shows that we wrote
 * that, and then the value that we replaced. NULL stands for unset. The result may lie in buffer.
 */
const char *task_allocation_user_value(char *const *environment, enum written variable,
                                       char buffer[TEXT_MAX]);
/* The same, for an environment that is no such list. */
const char *
task_allocation_user_value_in(const char *(*find)(const void *context, const char *name),
                              const void *context, enum written variable, char buffer[TEXT_MAX]);

#endif
