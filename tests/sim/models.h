/* SPDX-License-Identifier: BSD-3-Clause */
/* What the simulated drivers know about each kind of card. */
#ifndef SIM_MODELS_H
#define SIM_MODELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SIM_MIB(count) ((uint64_t)(count) << 20)
#define SIM_IP(architecture, release, revision)                                                    \
    ((architecture) << 22 | (release) << 14 | (revision))

/* The real driver that a model belongs to. */
enum sim_stack {
    STACK_INTEL_GPU,
    STACK_NVIDIA,
    STACK_AMD,
    STACK_FPGA_EMULATOR,
};

/* Intel's product families. Only their order matters: the driver lists higher ones first. */
enum sim_family {
    FAMILY_NONE,
    FAMILY_TIGER_LAKE,
    FAMILY_ALDER_LAKE,
    FAMILY_DG2,
    FAMILY_PVC,
    FAMILY_BATTLEMAGE,
};

enum sim_trait {
    TRAIT_INTEGRATED = 1 << 0,
    TRAIT_FP64 = 1 << 1,
    TRAIT_IMAGES = 1 << 2,
    TRAIT_BINDLESS_IMAGES = 1 << 3,
    TRAIT_BFLOAT16 = 1 << 4,
    TRAIT_MUTABLE_COMMANDS = 1 << 5,
};

struct sim_model {
    const char *word; /* its name in a description */
    const char *name;
    const char *board;  /* AMD's second name for a device */
    const char *driver; /* the Level Zero version, or NULL without that backend */
    const char *opencl_driver;
    uint64_t memory; /* bytes for each tile */
    enum sim_stack stack;
    enum sim_family family;
    uint32_t vendor_id, device_id, ip_version;
    unsigned gfx; /* KFD's gfx_target_version */
    unsigned tiles;
    unsigned slices, subslices, units; /* their product is a tile's compute units */
    unsigned subgroups;                /* the sizes, ORed together */
    unsigned traits;
};

/* NULL for an unknown word. */
const struct sim_model *sim_model_find(const char *word);

#endif
