/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program would see with this process's variables: the simulated drivers, then DPC++. */
#ifndef TESTS_PROPERTY_RUNTIME_H
#define TESTS_PROPERTY_RUNTIME_H

#include "scenario.h"

enum {
    SIGHTS_MAX = 64,
};

struct sight {
    sycldev_backend backend;
    sycldev_type type;
    size_t card;     /* of a GPU: its index in the scenario */
    size_t position; /* of a GPU: its card's place among those that the mask leaves */
    unsigned tiles;
    unsigned sub_devices; /* the tiles that a selector can pick out of it */
    bool is_sub_device;
};

struct sights {
    struct sight items[SIGHTS_MAX];
    size_t count;
};

/* What plain Level Zero, OpenCL, CUDA and HIP programs see between them. */
void runtime_look_below(struct sights *sights, const struct scenario *scenario);

/* What a SYCL program sees of those. Returns NULL, or why the selector is unfit for a task. */
const char *runtime_select(struct sights *selected, const struct sights *below);

#endif
