/* SPDX-License-Identifier: BSD-3-Clause */
/* The one table of aspects, and sets of them. */
#ifndef INVENTORY_ASPECT_NAMES_H
#define INVENTORY_ASPECT_NAMES_H

#include "inventory/names.h"

/* The enumerators come in three runs, which end at these numbers. */
enum {
    FIRST_ASPECT_COUNT = SYCLDEV_ASPECT_BFLOAT16 + 1, /* all that release 1.0 knew */
    /* A driver decides these on some backend, so a device stores them. */
    STORED_ASPECT_COUNT = SYCLDEV_ASPECT_EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT + 1,
    ASPECT_COUNT = SYCLDEV_ASPECT_HOST + 1, /* the rest follow from other facts */
};

/* One bit for each enumerator. A set of stored aspects alone also fits a uint64_t. */
typedef unsigned __int128 aspect_set;

#define ASPECT_BIT(n) ((aspect_set)1 << (n))
#define ASPECT(name) ASPECT_BIT(SYCLDEV_ASPECT_##name)
#define FIRST_ASPECTS (BIT(FIRST_ASPECT_COUNT) - 1)
#define STORED_ASPECTS (BIT(STORED_ASPECT_COUNT) - 1)

extern const char *const aspect_names[ASPECT_COUNT];

/* Returns the enumerator for a name or its alias in any letter case, or -1. */
int aspect_find(struct span name);
/* The same, with a message that offers the aspect that was meant. */
int aspect_parse(struct span name, sycldev_error *error);
/* Returns the static name of the aspect that was most likely meant, or NULL if none is close. */
const char *aspect_nearest(struct span word);

#endif
