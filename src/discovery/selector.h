/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads ONEAPI_DEVICE_SELECTOR as DPC++ does. A NULL selector stands for an unset variable. */
#ifndef DISCOVERY_SELECTOR_H
#define DISCOVERY_SELECTOR_H

#include "inventory/names.h"

#define SELECTOR_VARIABLE "ONEAPI_DEVICE_SELECTOR"

enum {
    SELECTOR_ROOT = -1
};

/* A device as a selector names it. */
struct selector_target {
    sycldev_backend backend;
    sycldev_type type;
    size_t index;   /* of the root device, among its backend's */
    int sub_device; /* its place in the root device, or SELECTOR_ROOT */
};

/* Returns 0, or -1 where DPC++ would throw. */
int selector_check(const char *selector, sycldev_error *error);

/* Whether a SYCL program sees the device. A selector that fails the check admits nothing. */
bool selector_admits(const char *selector, struct selector_target target);

/* Sets of backends that a selector names. "*" names none. */
struct selector_backends {
    unsigned accepted;  /* for devices of the type, or by an index */
    unsigned discarded; /* for all devices of the type */
};

/* Returns the backends that it names for a type of device, as far as it can be read. */
struct selector_backends selector_backends(const char *selector, sycldev_type type);

/* Returns the static word by which a selector names a type. */
const char *selector_type_name(sycldev_type type);

#endif
