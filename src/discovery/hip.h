/* SPDX-License-Identifier: BSD-3-Clause */
/* The hip backend's devices: those of KFD, with what only AMD's OpenCL driver can add. */
#ifndef DISCOVERY_HIP_H
#define DISCOVERY_HIP_H

#include "discovery/probe_output.h"

/* Fills hip, for probe_output_fini. Returns -1 without memory. */
int hip_devices_init(struct probe_output *hip, const struct probe_output *topology,
                     const struct probe_output *opencl, sycldev_error *error);

/* Writes the address of the card that one of topology's devices is, or is a partition of. */
void hip_card_address(char address[PCI_TEXT_MAX], const struct probed_device *node,
                      const struct probe_output *topology);

#endif
