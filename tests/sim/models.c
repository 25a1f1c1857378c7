/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Values are from vendors' tables and published device listings. Where none was found (the Flex
 * 170's units and memory, the Iris Xe's, AMD's compute units), the value is only plausible.
 */
#include "models.h"

#include <string.h>

#define INTEL_GPU .stack = STACK_INTEL_GPU, .vendor_id = 0x8086

#define PVC                                                                                        \
    INTEL_GPU, .family = FAMILY_PVC, .ip_version = SIM_IP(12, 60, 7), .subgroups = 16 | 32,        \
               .driver = "1.6.33578+42", .opencl_driver = "24.48.31907.7",                         \
               .traits = TRAIT_FP64 | TRAIT_BFLOAT16 | TRAIT_MUTABLE_COMMANDS

#define DG2                                                                                        \
    INTEL_GPU, .family = FAMILY_DG2, .ip_version = SIM_IP(12, 55, 8), .subgroups = 8 | 16 | 32,    \
               .driver = "1.3.28454", .opencl_driver = "24.05.28454.6", .tiles = 1, .slices = 8,   \
               .subslices = 4, .units = 16,                                                        \
               .traits = TRAIT_IMAGES | TRAIT_BINDLESS_IMAGES | TRAIT_BFLOAT16

#define BATTLEMAGE                                                                                 \
    INTEL_GPU, .family = FAMILY_BATTLEMAGE, .ip_version = SIM_IP(20, 1, 0), .subgroups = 16 | 32,  \
               .driver = "1.15.38308+1", .opencl_driver = "26.22.38646.4", .tiles = 1,             \
               .slices = 5, .subslices = 4, .units = 8,                                            \
               .traits = TRAIT_FP64 | TRAIT_IMAGES | TRAIT_BINDLESS_IMAGES | TRAIT_BFLOAT16 |      \
                         TRAIT_MUTABLE_COMMANDS

#define XE_LP                                                                                      \
    INTEL_GPU, .subgroups = 8 | 16 | 32, .driver = "1.3.28454", .opencl_driver = "24.05.28454.6",  \
               .tiles = 1, .slices = 1, .units = 16, .traits = TRAIT_INTEGRATED | TRAIT_IMAGES

#define ONE_BLOCK .tiles = 1, .slices = 1, .subslices = 1

#define INSTINCT                                                                                   \
    ONE_BLOCK, .stack = STACK_AMD, .vendor_id = 0x1002, .subgroups = 64,                           \
               .opencl_driver = "3452.0 (HSA1.1,LC)", .traits = TRAIT_FP64

static const struct sim_model models[] = {
    {"max1550", "Intel(R) Data Center GPU Max 1550", PVC, .device_id = 0x0bd5, .tiles = 2,
     .slices = 8, .subslices = 8, .units = 8, .memory = SIM_MIB(65520)},
    {"max1550_aurora", "Intel(R) Data Center GPU Max 1550", PVC, .device_id = 0x0bd6, .tiles = 2,
     .slices = 7, .subslices = 8, .units = 8, .memory = SIM_MIB(65520)},
    {"max1100", "Intel(R) Data Center GPU Max 1100", PVC, .device_id = 0x0bda, .tiles = 1,
     .slices = 7, .subslices = 8, .units = 8, .memory = SIM_MIB(49136)},
    {"flex170", "Intel(R) Data Center GPU Flex 170", DG2, .device_id = 0x56c0,
     .memory = SIM_MIB(14248)},
    {"a770", "Intel(R) Arc(TM) A770 Graphics", DG2, .device_id = 0x56a0, .memory = 16225243136},
    {"b580", "Intel(R) Arc(TM) B580 Graphics", BATTLEMAGE, .device_id = 0xe20b,
     .memory = SIM_MIB(12216)},
    {"b60", "Intel(R) Arc(TM) Pro B60 Graphics", BATTLEMAGE, .device_id = 0xe211,
     .memory = SIM_MIB(24480)},
    {"uhd770", "Intel(R) UHD Graphics 770", XE_LP, .family = FAMILY_ALDER_LAKE, .device_id = 0x4680,
     .ip_version = SIM_IP(12, 2, 0), .subslices = 2, .memory = 53651849216},
    {"irisxe", "Intel(R) Iris(R) Xe Graphics", XE_LP, .family = FAMILY_TIGER_LAKE,
     .device_id = 0x9a49, .ip_version = SIM_IP(12, 0, 0), .subslices = 6, .memory = SIM_MIB(14336)},
    {"fpga", "Intel(R) FPGA Emulation Device", ONE_BLOCK, .stack = STACK_FPGA_EMULATOR,
     .vendor_id = 0x1172, .units = 8, .subgroups = 4 | 8 | 16 | 32 | 64, .memory = SIM_MIB(16384),
     .opencl_driver = "2024.18.6.0.02_160000", .traits = TRAIT_FP64},
    {"h200", "NVIDIA H200", ONE_BLOCK, .stack = STACK_NVIDIA, .vendor_id = 0x10de,
     .device_id = 0x2335, .units = 132, .subgroups = 32, .memory = 150109880320,
     .opencl_driver = "580.178.04", .traits = TRAIT_FP64 | TRAIT_IMAGES},
    {"mi250x", "gfx90a:sramecc+:xnack-", "AMD Instinct MI250X", INSTINCT, .device_id = 0x7408,
     .gfx = 90010, .units = 110, .memory = SIM_MIB(65520)},
    {"mi300a", "gfx942:sramecc+:xnack-", "AMD Instinct MI300A", INSTINCT, .device_id = 0x74a0,
     .gfx = 90402, .units = 228, .memory = SIM_MIB(131072)},
    {"rx7900", "gfx1100", "AMD Radeon RX 7900 XTX", ONE_BLOCK, .stack = STACK_AMD,
     .vendor_id = 0x1002, .device_id = 0x744c, .gfx = 110000, .units = 48, .subgroups = 32,
     .memory = SIM_MIB(24560), .opencl_driver = "3452.0 (HSA1.1,LC)",
     .traits = TRAIT_FP64 | TRAIT_IMAGES},
};

const struct sim_model *sim_model_find(const char *word)
{
    for (size_t i = 0; i < SIM_COUNT(models); i++) {
        if (strcmp(models[i].word, word) == 0)
            return &models[i];
    }
    return NULL;
}
