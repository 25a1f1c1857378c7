/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the kernel's driver still serves a task's cards. */
#ifndef BINDING_KERNEL_DRIVER_H
#define BINDING_KERNEL_DRIVER_H

#include "binding/binding.h"

/* Call in the task. Returns 0, or -1 if the kernel has dropped a card of the share. */
int driver_check_share(const struct step *step, const struct tile_set *share, sycldev_error *error);

#endif
