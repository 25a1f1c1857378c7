/* SPDX-License-Identifier: BSD-3-Clause */
/* The value of --gpu-freq and of GpuFreqDef, in Slurm's syntax. */
#ifndef USAGE_FREQUENCY_OPTION_H
#define USAGE_FREQUENCY_OPTION_H

#include "util/error.h"

enum frequency_kind {
    FREQUENCY_LOW,
    FREQUENCY_MEDIUM,
    FREQUENCY_HIGHM1,
    FREQUENCY_HIGH,
    FREQUENCY_NUMBER,
    FREQUENCY_UNSET,
};

struct frequency {
    enum frequency_kind kind;
    unsigned mhz; /* for FREQUENCY_NUMBER */
};

struct frequency_option {
    struct frequency graphics, memory;
    bool verbose;
};

/* Reads "900,memory=high,verbose". NULL sets nothing. Returns 0 or -1. */
int frequency_option_parse(struct frequency_option *option, const char *text, sycldev_error *error);

/* Returns the MHz that a frequency means for a tile. A number may lie outside the tile's range. */
unsigned frequency_in_range(struct frequency frequency, unsigned lowest, unsigned highest);

#endif
