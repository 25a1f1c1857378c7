/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A selector names OpenCL devices only by their type, and so takes them from every driver. These
 * variables keep just the drivers that serve the share: RUSTICL_ENABLE and SYCL_DEVICE_ALLOWLIST.
 */
#ifndef BINDING_OPENCL_DRIVERS_H
#define BINDING_OPENCL_DRIVERS_H

#include "binding/visibility.h"

/*
 * Returns 0, or -1 if OpenCL would still show a device outside the share, or if the user's own
 * SYCL_DEVICE_ALLOWLIST hides a device of the share.
 */
int opencl_drivers_write(struct environment *changes, const struct visibility *visibility,
                         sycldev_error *error);

#endif
