/* SPDX-License-Identifier: BSD-3-Clause */
/* The words for aspects, backends, types and vendors. Everything that prints or reads one comes
 * here. */
#ifndef INVENTORY_NAMES_H
#define INVENTORY_NAMES_H

#include "util/error.h"
#include "util/text.h"

enum {
    ASPECT_COUNT = SYCLDEV_ASPECT_BFLOAT16 + 1,
    BACKEND_COUNT = SYCLDEV_BACKEND_HIP + 1,
    TYPE_COUNT = SYCLDEV_TYPE_ACCELERATOR + 1,
    VENDOR_COUNT = 5,
};

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_INTEL = 0x8086,
};

/* Sets of aspects, backends and types have one bit for each enumerator. */
#define BIT(n) (UINT64_C(1) << (n))
#define ASPECT(name) BIT(SYCLDEV_ASPECT_##name)
#define EVERY_BACKEND ((unsigned)BIT(BACKEND_COUNT) - 2U)

extern const char *const aspect_names[ASPECT_COUNT];
extern const char *const backend_names[BACKEND_COUNT];
extern const char *const type_names[TYPE_COUNT];

/* The enumerator for a name or its alias, or -1. */
int aspect_find(struct span name);
int backend_find(struct span name);
int type_find(struct span name);

/* The values of ZE_FLAT_DEVICE_HIERARCHY. */
enum hierarchy {
    HIERARCHY_FLAT,
    HIERARCHY_COMPOSITE,
    HIERARCHY_COMBINED,
};

extern const char *const hierarchy_names[HIERARCHY_COMBINED + 1];

/* In lower case. */
const char *hierarchy_name(enum hierarchy hierarchy);
int hierarchy_parse(struct span name, enum hierarchy *hierarchy, sycldev_error *error);

extern const char *const vendor_names[VENDOR_COUNT];

/* "intel", "nvidia", "amd", "arm" or "other", from a PCI or OpenCL vendor id. */
const char *vendor_word(uint32_t vendor_id);
/* Its place in vendor_names. */
size_t vendor_index(uint32_t vendor_id);
/* A vendor id that has that word. */
uint32_t vendor_id_of(struct span word);

#endif
