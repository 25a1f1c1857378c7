/* SPDX-License-Identifier: BSD-3-Clause */
/* What DPC++ concludes about a device, beyond what its driver says. */
#ifndef DISCOVERY_ASPECTS_H
#define DISCOVERY_ASPECTS_H

#include "discovery/probe_output.h"

/* Writes DPC++'s name for the architecture without its prefix: "pvc", "sm_90", "x86_64" or
 * "unknown". */
void probed_device_architecture(const struct probed_device *probed, sycldev_backend backend,
                                char name[WORD_MAX]);
/* Returns the PCI id of the vendor that SYCL names. */
uint32_t probed_device_vendor(const struct probed_device *probed);
/* Returns the set of aspects, but not is_component and is_composite: the hierarchy decides those.
 */
uint64_t probed_device_aspects(const struct probed_device *probed, sycldev_backend backend);

#endif
