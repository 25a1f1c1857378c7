/* SPDX-License-Identifier: BSD-3-Clause */
/* DPC++'s names for architectures, without their prefixes: "pvc" for intel_gpu_pvc. */
#ifndef INVENTORY_ARCHITECTURES_H
#define INVENTORY_ARCHITECTURES_H

#include "inventory/names.h"

enum {
    ALIASES_MAX = 4
};

struct architecture {
    const char *name;
    sycldev_type type;
    unsigned major, minor; /* of Intel's version; its CPU driver gives only a revision */
    uint64_t revisions;    /* a set; DPC++ calls any other revision unknown */
    bool has_matrix;
    const char *aliases[ALIASES_MAX + 1]; /* NULL ends them */
};

/* Returns the static entry for the version that Intel's driver gives a device, or NULL. */
const struct architecture *architecture_of_version(sycldev_type type, uint32_t ip_version);

/* Returns the word without a prefix such as "intel_gpu_". */
struct span architecture_without_prefix(struct span word);
/* Whether DPC++ has the word, with or without its prefix, or it has NVIDIA's or AMD's form. */
bool architecture_is_known(struct span word);
/* Returns the set of that name or alias. It is empty for most of NVIDIA's and AMD's, which have
 * none. */
uint64_t architecture_set_of(struct span word);
bool architecture_set_has(uint64_t set, const char *name);

#endif
