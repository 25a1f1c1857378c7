/* SPDX-License-Identifier: BSD-3-Clause */
/* NVIDIA's and AMD's GPUs: CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and their like. */
#ifndef BINDING_NVIDIA_AMD_H
#define BINDING_NVIDIA_AMD_H

#include "binding/visibility.h"

/* Returns 0, or -1 if a card of the share cannot be named for certain, or ROCm would not start. */
int nvidia_amd_write(struct environment *changes, const struct visibility *visibility,
                     sycldev_error *error);

#endif
