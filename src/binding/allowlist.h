/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SYCL_DEVICE_ALLOWLIST, with which DPC++ drops devices before the selector counts them. A list
 * looks like "BackendName:level_zero,DeviceName:{{.*Max.*}}|DeviceType:cpu".
 */
#ifndef BINDING_ALLOWLIST_H
#define BINDING_ALLOWLIST_H

#include "inventory/inventory.h"

#define ALLOWLIST_VARIABLE "SYCL_DEVICE_ALLOWLIST"

/*
 * Whether DPC++ would keep the device. A NULL or empty list keeps all. It runs the list's regular
 * expressions, so call it only in the user's own process.
 */
bool allowlist_admits(const char *list, const struct sycldev_device *device);

/* Appends to an entry the condition that key is that text, followed by the expression rest. */
void allowlist_append_pattern(char *entry, size_t size, const char *key, struct span text,
                              const char *rest);

#endif
