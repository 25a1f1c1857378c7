/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the kernel's driver still serves a task's cards. */
#ifndef BINDING_KERNEL_DRIVER_H
#define BINDING_KERNEL_DRIVER_H

#include <stdatomic.h>

#include "binding/environment.h"

/*
 * Call in the task. Returns 0, or -1 if a card of its step has failed. Another job's failed Intel
 * card is marked in task->denied, since the driver's mask no longer counts it.
 *
 * Opening a card is slow, so the tasks of a step share known_to_work, a flag for each card. It may
 * be NULL.
 */
int kernel_driver_check(const struct binding *binding, struct task *task,
                        atomic_bool *known_to_work, sycldev_error *error);

#endif
