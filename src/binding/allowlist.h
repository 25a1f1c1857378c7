/* SPDX-License-Identifier: BSD-3-Clause */
/* SYCL_DEVICE_ALLOWLIST, with which DPC++ drops devices before the selector counts them. */
#ifndef BINDING_ALLOWLIST_H
#define BINDING_ALLOWLIST_H

#include "binding/environment.h"

#define ALLOWLIST_VARIABLE "SYCL_DEVICE_ALLOWLIST"

/*
 * Fails if the environment's list hides a device of the task's share. It runs the user's regular
 * expressions, so call it only in the user's own process.
 */
int allowlist_check(char *const *environment, const struct binding *binding,
                    const struct task *task, sycldev_error *error);

/* Whether DPC++ would keep the device. It takes a NULL or empty list for none. */
bool allowlist_admits(const char *list, const struct sycldev_device *device);

#endif
