/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A task's allocation and share as text in a variable, from which sycl-gres exec, env and verify
 * start. It names cards by a hash, since a task finds only some of the node's cards and so cannot
 * count GRES indices. Users can change it, so nothing that runs as root grants a device by it.
 * Running jobs hold it across upgrades, so a change of its form needs a new version:
 *
 *     2/ORIGIN/WRITTEN/BINDING/HIERARCHY[!]/CARD+CARD.../KINDS/USER_HIERARCHY/USER_SELECTOR
 *     1/HOST/SELECTOR/BINDING/HIERARCHY[!]/CARD+CARD...
 *
 *     ORIGIN   HOST.JOB.STEP.STEPD.PID_NAMESPACE
 *     WRITTEN  SELECTOR.HIERARCHY.MASK.ALLOWLIST: hashes of the values written with it, or 0
 *     CARD     KEY.STEP.SHARE.BACKENDS[@ADDRESS]: a hash, two sets of tiles and a set of backends;
 *              the sets are empty for an unmanaged card that the task may see
 *     KINDS    HOST_DEVICE.NVIDIA.AMD: a device type, and 1 for a vendor that has a managed card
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
/* The share that exec or env took from those. */
#define COMMAND_RECEIPT_VARIABLE "SLURM_SYCL_EXEC_RECEIPT"

/* Where it was written, and so where it is valid. Names are hashes, and 0 is unknown. */
struct origin {
    uint32_t host, job, step;
    uint32_t stepd; /* its process id, which no copying of variables can change */
    uint32_t pid_namespace;
};

/* Fills it in for this process. environment has the job's and the step's id, or is NULL. */
void origin_find(struct origin *origin, char *const *environment, pid_t stepd);

/* Returns a number for a card that is the same for each user, whichever other cards they see. */
uint32_t card_key(const struct sycldev_inventory *inventory, size_t card);

/* The variables that we write and that a user may set too. */
enum written {
    WRITTEN_SELECTOR,
    WRITTEN_HIERARCHY,
    WRITTEN_MASK,
    WRITTEN_ALLOWLIST,
    WRITTEN_COUNT,
};

extern const char *const written_names[WRITTEN_COUNT];

/* Its spans point into the text that was parsed. */
struct task_allocation {
    bool has_user_values; /* version 1 has none */
    struct origin origin;
    uint32_t written[WRITTEN_COUNT];
    struct span user[WRITTEN_COUNT]; /* the selector and the hierarchy that they replaced */
    struct bind_option bind;
    enum hierarchy hierarchy;
    bool hierarchy_is_named;
    sycldev_type host_device;
    bool manages_nvidia, manages_amd; /* false in version 1 */
    struct span cards;
};

/* For environment_build, after the other variables. */
void task_allocation_write(struct environment *changes, const struct binding *binding,
                           const struct task *task);

/* Returns 0, or -1 if text is NULL, damaged or of a newer version. */
int task_allocation_parse(struct task_allocation *task_allocation, const char *text,
                          sycldev_error *error);

/*
 * Sets the allocation, binding, hierarchy, denied backends and unmanaged cards of step as they were
 * for the task, and *share to its share. step must have its inventory. Returns 0, or -1 if that
 * lacks a card of the share.
 */
int task_allocation_read(const struct task_allocation *task_allocation, struct step *step,
                         struct tile_set *share, sycldev_error *error);

/* Whether selector is the one that was written with this text. Either may be NULL. */
bool task_allocation_gave_selector(const char *text, const char *selector);

/*
 * Returns the user's own value of a variable, or NULL if the user left it unset. If the present
 * value is one that we wrote, that is the value which it replaced, copied into buffer.
 */
const char *task_allocation_user_value(char *const *environment, enum written variable,
                                       char buffer[TEXT_MAX]);
/* The same, with a function that looks a variable up in context. */
const char *
task_allocation_user_value_in(const char *(*find)(const void *context, const char *name),
                              const void *context, enum written variable, char buffer[TEXT_MAX]);

#endif
