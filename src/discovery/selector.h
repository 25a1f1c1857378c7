/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads ONEAPI_DEVICE_SELECTOR as DPC++ does. A NULL selector stands for an unset variable. */
#ifndef DISCOVERY_SELECTOR_H
#define DISCOVERY_SELECTOR_H

#include "inventory/names.h"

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

/* Fails where DPC++ would throw. */
int selector_check(const char *selector, sycldev_error *error);
/* A selector that fails the check admits nothing. */
bool selector_admits(const char *selector, struct selector_target target);

#endif
