/* SPDX-License-Identifier: BSD-3-Clause */
/* AMD's GPUs as HIP shows them, from the files of KFD, the kernel's side of ROCm. */
#ifndef PROBE_KFD_H
#define PROBE_KFD_H

#include "probe/probe.h"

/* Adds a hip device for each GPU or partition, in HIP's order. Returns -1 if there are too many. */
int kfd_find_devices(struct probe_writer *writer, sycldev_error *error);

#endif
