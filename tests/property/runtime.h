/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program would see with this process's variables: the simulated drivers, then DPC++. */
#ifndef TESTS_PROPERTY_RUNTIME_H
#define TESTS_PROPERTY_RUNTIME_H

#include "scenario.h"

enum {
    SEEN_MAX = 64,
};

struct seen_device {
    sycldev_backend backend;
    sycldev_type type;
    size_t card;     /* of a GPU: its index in the scenario */
    size_t position; /* of a GPU: its card's place among those that the mask leaves */
    unsigned tiles;
    unsigned sub_devices; /* the tiles that a selector can pick out of it */
    bool is_sub_device;
};

struct device_list {
    struct seen_device items[SEEN_MAX];
    size_t count;
};

/* What plain Level Zero, OpenCL, CUDA and HIP programs see between them. */
void runtime_list_devices(struct device_list *list, const struct scenario *scenario);

/* What a SYCL program sees of those. Returns NULL, or why the selector is unfit for a task. */
const char *runtime_select(struct device_list *selected, const struct device_list *listed);

#endif
