/* SPDX-License-Identifier: BSD-3-Clause */
/* What DPC++ concludes about a device, beyond what its driver says. */
#ifndef DISCOVERY_ASPECTS_H
#define DISCOVERY_ASPECTS_H

#include "discovery/probe_output.h"

/* DPC++'s name for the architecture without its prefix: "pvc", "sm_90", "x86_64" or "unknown". */
void sighting_architecture(const struct sighting *sighting, sycldev_backend backend,
                           char name[WORD_MAX]);
/* The PCI id of the vendor that SYCL names. */
uint32_t sighting_vendor(const struct sighting *sighting);
/* Every aspect but the two that the hierarchy decides. */
uint64_t sighting_aspects(const struct sighting *sighting, sycldev_backend backend);

#endif
