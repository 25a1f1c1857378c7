/* SPDX-License-Identifier: BSD-3-Clause */
/* Intel's GPUs: ZE_AFFINITY_MASK, the variables that say how it counts, and the indices inside it.
 */
#ifndef BINDING_INTEL_MASK_H
#define BINDING_INTEL_MASK_H

#include "binding/visibility.h"

struct intel_mask {
    struct tile_set tiles; /* that the mask lets through: the step's, or only the task's */
    enum hierarchy hierarchy;
    bool by_tile;        /* the task is to see tiles, and not their cards */
    bool is_needed;      /* the task can open more than those tiles */
    bool share_is_all;   /* it can open no Intel GPU outside its share */
    bool has_old_driver; /* which knows only COMPOSITE, and sorts cards only when told to */
    bool order_is_known; /* Level Zero will list those tiles in PCI order */
};

/* Fills in mask. Returns 0, or -1 if no mask would show just the share. */
int intel_mask_build(struct intel_mask *mask, const struct visibility *visibility,
                     sycldev_error *error);

void intel_mask_write(struct environment *changes, const struct visibility *visibility,
                      const struct intel_mask *mask);

/* Writes a mask that hides every Intel GPU. */
void intel_mask_write_nothing(struct environment *changes);

/* Appends the term for Level Zero to the selector, which must be the variable that was set last. */
void intel_mask_write_selector_term(struct environment *changes,
                                    const struct visibility *visibility,
                                    const struct intel_mask *mask);

#endif
