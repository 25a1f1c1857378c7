/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which OpenCL drivers may show the CPU to a task. In the inventory each of them has a card of its
 * own. Jobs often bring Intel's driver with their compiler, in a release that slurmd has not seen.
 */
#ifndef BINDING_CPU_DRIVERS_H
#define BINDING_CPU_DRIVERS_H

#include "binding/visibility.h"

struct cpu_drivers {
    bool need_allowlist;    /* without one, DPC++ might show a wrong driver or none */
    bool any_intel_release; /* meets the request, known or not */
    bool other_vendors;     /* those that meet it are shown too */
};

void cpu_drivers_choose(struct cpu_drivers *drivers, const struct visibility *visibility);

/* Appends their entries to SYCL_DEVICE_ALLOWLIST, which must be the variable that was set last. */
void cpu_drivers_allow(struct environment *changes, const struct cpu_drivers *drivers,
                       const struct visibility *visibility);

#endif
