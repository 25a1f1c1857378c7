/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's counts of a card's fatal errors. None is one that a user's program can raise. */
#ifndef NODE_FATAL_ERRORS_H
#define NODE_FATAL_ERRORS_H

#include "util/text.h"

#define PCI_DIRECTORY "/sys/bus/pci/devices"

enum error_counter {
    COUNTER_AER, /* PCIe's */
    COUNTER_RAS, /* those of all tiles of an Intel Max */
    COUNTER_COUNT,
};

struct fatal_errors {
    uint64_t counts[COUNTER_COUNT]; /* 0 where the kernel has no such counter */
};

/* Takes a PCI address as cards hold it. */
struct fatal_errors fatal_errors_read(const char *pci);
/* Returns the static name of a counter that has risen, or NULL if there is none. */
const char *fatal_errors_risen(const struct fatal_errors *before, const struct fatal_errors *now);

#endif
