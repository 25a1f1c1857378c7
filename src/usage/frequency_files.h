/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock limits of one tile of an Intel card, in the files of i915 or xe. All are in MHz. */
#ifndef USAGE_FREQUENCY_FILES_H
#define USAGE_FREQUENCY_FILES_H

#include "util/error.h"

enum {
    MHZ_MAX = 65535,
    FREQUENCY_DIRECTORY_MAX = 128,
};

struct frequency_limits {
    unsigned min, max;
    unsigned boost; /* what i915 gives a client that waits, even above max; 0 on xe */
};

struct frequency_files {
    const struct frequency_names *names;
    char directory[FREQUENCY_DIRECTORY_MAX];
    unsigned lowest, highest; /* the hardware's range */
};

/* Each returns 0 or -1. A write that fails may have changed some of the limits. */
int frequency_files_find(struct frequency_files *files, const char *pci, unsigned tile,
                         sycldev_error *error);
int frequency_files_read(const struct frequency_files *files, struct frequency_limits *limits,
                         sycldev_error *error);
int frequency_files_write(const struct frequency_files *files, struct frequency_limits limits,
                          sycldev_error *error);

#endif
