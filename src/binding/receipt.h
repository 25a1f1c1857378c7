/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A task's note of what it was given, from which sycl-gres exec and env start. Unit numbers would
 * not do: inside a cgroup they find only some of the node's cards. Nothing that runs as root trusts
 * a receipt. Running jobs hold them across upgrades, so a change needs a new version:
 *
 *     1/HOST/SELECTOR/BINDING/HIERARCHY[!]/CARD.STEP.SHARE.BACKENDS+CARD...
 *
 * HOST, SELECTOR and CARD are hashes, the rest of a card is sets, and all are hexadecimal. "!"
 * marks a hierarchy that the request named.
 */
#ifndef BINDING_RECEIPT_H
#define BINDING_RECEIPT_H

#include "binding/environment.h"

/* Two names, since MPI launchers copy a batch script's variables over those of remote steps. */
#define JOB_RECEIPT_VARIABLE "SLURM_JOB_SYCL_RECEIPT"
#define STEP_RECEIPT_VARIABLE "SLURM_STEP_SYCL_RECEIPT"

/* For environment_build. selector is the value that it sets, or NULL. */
void receipt_write(struct environment *environment, const struct binding *binding,
                   const struct task *task, const char *selector);

/* Whether selector is what the task with this receipt was given. Either may be NULL. */
bool receipt_gave_selector(const char *receipt, const char *selector);

/*
 * Sets step's grant, binding, barred backends and hierarchy as they were for the task, and *share
 * to its share. step has its inventory, which may lack cards that are not in the share.
 */
int receipt_read(const char *receipt, const char *host, struct step *step, struct silicon *share,
                 sycldev_error *error);

#endif
