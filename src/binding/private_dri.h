/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef BINDING_PRIVATE_DRI_H
#define BINDING_PRIVATE_DRI_H

#include <sys/types.h>

#include "binding/confinement.h"

/* What tells this process's mount namespace from another. */
ino_t dri_mount_namespace(void);
/*
 * Call in a forked task, as root; node_namespace is slurmstepd's. Returns 1, or 0 if the task keeps
 * the node's /dev/dri, since nothing in it is to be absent or the kernel denies the mount.
 */
int dri_make_private(const struct sycldev_inventory *inventory,
                     const struct confinement *confinement, ino_t node_namespace,
                     sycldev_error *error);

#endif
