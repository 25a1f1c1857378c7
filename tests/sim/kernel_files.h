/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SIM_KERNEL_FILES_H
#define SIM_KERNEL_FILES_H

#include "node.h"

/* Writes what the node's kernel drivers would show in /sys, /proc and /dev, below this directory.
 */
void sim_write_kernel_files(const struct sim_node *node);

#endif
