/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads what DPC++ has recorded of each kernel image in a program. It never runs in a daemon. */
#ifndef CLI_KERNEL_IMAGES_H
#define CLI_KERNEL_IMAGES_H

#include "inventory/aspect_names.h"

enum {
    IMAGE_ARCHITECTURES_MAX = 256,
};

/* The spans point into the file, and may hold any bytes but NUL. */
struct kernel_image {
    struct span target; /* such as spir64 */
    struct span first_kernel;
    size_t kernel_count;
    aspect_set aspects;
    bool has_unknown_aspect; /* one of a later DPC++ */
    uint32_t subgroup;       /* 0 for any size */
    /* Those that it was compiled for ahead of time, as far as it says, joined by commas. */
    char architectures[IMAGE_ARCHITECTURES_MAX];
    bool needs_architecture; /* it runs on those alone */
};

/*
 * Calls found for each image of the file's bytes. Returns 0, or -1 with a reason that starts with
 * "it" if the file has none or cannot be read; found may have been called by then.
 */
int kernel_images_read(char *bytes, size_t size,
                       void (*found)(void *context, const struct kernel_image *image),
                       void *context, sycldev_error *error);

#endif
