/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the kernel's driver still serves a task's cards. */
#ifndef BINDING_KERNEL_DRIVER_H
#define BINDING_KERNEL_DRIVER_H

#include "binding/environment.h"

/*
 * Call in the task. Returns 0, or -1 if a card of its step has failed. Another job's failed Intel
 * card is marked in task->denied, since the driver's mask no longer counts it.
 */
int kernel_driver_check(const struct binding *binding, struct task *task, sycldev_error *error);

#endif
