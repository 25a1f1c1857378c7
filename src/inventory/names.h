/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of backends, types, hierarchies and vendors, for all that reads or prints. */
#ifndef INVENTORY_NAMES_H
#define INVENTORY_NAMES_H

#include "util/error.h"
#include "util/text.h"

enum {
    BACKEND_COUNT = SYCLDEV_BACKEND_HIP + 1,
    TYPE_COUNT = SYCLDEV_TYPE_ACCELERATOR + 1,
    VENDOR_COUNT = 5,
};

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_INTEL = 0x8086,
};

/* Sets of backends and types have one bit for each enumerator. */
#define BIT(n) (UINT64_C(1) << (n))
#define EVERY_BACKEND ((unsigned)BIT(BACKEND_COUNT) - 2U)

extern const char *const backend_names[BACKEND_COUNT];
extern const char *const type_names[TYPE_COUNT];

/* Each returns the enumerator for a name or its alias in any letter case, or -1. */
int backend_find(struct span name);
int type_find(struct span name);
/* As backend_find, but with a message. */
int backend_parse(struct span name, sycldev_error *error);

/* The values of ZE_FLAT_DEVICE_HIERARCHY. */
enum hierarchy {
    HIERARCHY_FLAT,
    HIERARCHY_COMPOSITE,
    HIERARCHY_COMBINED,
};

extern const char *const hierarchy_names[HIERARCHY_COMBINED + 1];

/* Returns a static name in lower case. */
const char *hierarchy_name(enum hierarchy hierarchy);
/* Takes any letter case. Returns -1 for an unknown name. */
int hierarchy_parse(struct span name, enum hierarchy *hierarchy, sycldev_error *error);

#define HIERARCHY_VARIABLE "ZE_FLAT_DEVICE_HIERARCHY"

/* Returns the static value of that variable for a hierarchy. */
const char *hierarchy_variable_value(enum hierarchy hierarchy);
/* Whether a value of that variable names a hierarchy. If not, *hierarchy stays as it is. */
bool hierarchy_from_variable(struct span value, enum hierarchy *hierarchy);

extern const char *const vendor_names[VENDOR_COUNT];

/* Returns one of vendor_names for a PCI or OpenCL vendor id; "other" if it is unknown. */
const char *vendor_word(uint32_t vendor_id);
/* Returns the index of that name. */
size_t vendor_index(uint32_t vendor_id);
/* Returns the PCI vendor id for a name, or 0. */
uint32_t vendor_id_of(struct span word);

#endif
