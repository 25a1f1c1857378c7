/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The private /dev/dri: a mount namespace in which a copy that lacks some cards covers that
 * directory. Drivers skip what is not there, so no variable leads to those cards.
 *
 * A namespace is slow to make and to destroy. So a step's first task makes it, the others join it,
 * and slurmstepd keeps it until the step has ended. slurmstepd cannot make it itself, since under
 * job_container only the tasks are in the job's namespace.
 */
#ifndef BINDING_PRIVATE_DRI_H
#define BINDING_PRIVATE_DRI_H

#include "binding/confinement.h"

struct private_dri;

/* Call before the fork. Returns an object for private_dri_free, or NULL without memory. */
struct private_dri *private_dri_new(size_t tasks, sycldev_error *error);
void private_dri_free(struct private_dri *dri);

/*
 * Call once in each forked task, as root. Returns 0, or -1 if the task must not start. *is_private
 * is false if the task keeps the node's /dev/dri, since nothing in it is to be absent or the kernel
 * denies the mount.
 */
int private_dri_enter(struct private_dri *dri, const struct sycldev_inventory *inventory,
                      const struct confinement *confinement, bool *is_private,
                      sycldev_error *error);

#endif
