/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/aspects.h"

#include <string.h>

struct architecture {
    const char *name;
    unsigned major, minor;
    uint64_t revisions; /* a set; DPC++ calls any other revision unknown */
    bool has_matrix;
};

static const struct architecture intel_gpus[] = {
    {"bdw", 8, 0, BIT(0), false},
    {"skl", 9, 0, BIT(9), false},
    {"kbl", 9, 1, BIT(9), false},
    {"cfl", 9, 2, BIT(9), false},
    {"apl", 9, 3, BIT(0), false},
    {"glk", 9, 4, BIT(0), false},
    {"whl", 9, 5, BIT(0), false},
    {"aml", 9, 6, BIT(0), false},
    {"cml", 9, 7, BIT(0), false},
    {"icllp", 11, 0, BIT(0), false},
    {"ehl", 11, 2, BIT(0), false},
    {"tgllp", 12, 0, BIT(0), false},
    {"rkl", 12, 1, BIT(0), false},
    {"adl_s", 12, 2, BIT(0), false},
    {"adl_p", 12, 3, BIT(0), false},
    {"adl_n", 12, 4, BIT(0), false},
    {"dg1", 12, 10, BIT(0), false},
    {"acm_g10", 12, 55, BIT(0) | BIT(1) | BIT(4) | BIT(8), true},
    {"acm_g11", 12, 56, BIT(0) | BIT(4) | BIT(5), true},
    {"acm_g12", 12, 57, BIT(0), true},
    {"pvc", 12, 60, BIT(0) | BIT(1) | BIT(3) | BIT(5) | BIT(6) | BIT(7), true},
    {"pvc_vg", 12, 61, BIT(7), false},
    {"mtl_u", 12, 70, BIT(0) | BIT(4), false},
    {"mtl_h", 12, 71, BIT(0) | BIT(4), false},
    {"arl_h", 12, 74, BIT(0) | BIT(4), true},
    {"bmg_g21", 20, 1, BIT(0) | BIT(1) | BIT(4), true},
    {"bmg_g31", 20, 2, BIT(0), false},
    {"lnl_m", 20, 4, BIT(0) | BIT(1) | BIT(4), true},
    {"ptl_h", 30, 0, BIT(0) | BIT(4), true},
    {"ptl_u", 30, 1, BIT(0) | BIT(1), true},
    {"wcl", 30, 3, BIT(0), false},
};

/* Intel's CPU driver gives a small number in place of a version. */
static const struct architecture intel_cpus[] = {
    {"spr", 0, 0, BIT(8), true},
    {"gnr", 0, 0, BIT(9), true},
    {"dmr", 0, 0, BIT(10), true},
};

static const struct architecture *find_architecture(const struct probed_device *probed)
{
    const bool is_cpu = probed->type == SYCLDEV_TYPE_CPU;
    const struct architecture *table = is_cpu ? intel_cpus : intel_gpus;
    const size_t count = is_cpu ? COUNT_OF(intel_cpus) : COUNT_OF(intel_gpus);
    const uint32_t revision = probed->ip_version & 0x3f;

    if (probed->type == SYCLDEV_TYPE_ACCELERATOR)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (probed->ip_version == (table[i].major << 22 | table[i].minor << 14 | revision) &&
            table[i].revisions & BIT(revision))
            return &table[i];
    return NULL;
}

void probed_device_architecture(const struct probed_device *probed, sycldev_backend backend,
                                char name[WORD_MAX])
{
    const struct architecture *known = find_architecture(probed);
    const size_t gfx_length = strspn(probed->version, "gfx0123456789abcdef");

    name[0] = '\0';
    if (backend == SYCLDEV_BACKEND_CUDA && probed->capability != 0)
        text_append(name, WORD_MAX, "sm_%u", probed->capability);
    else if (backend == SYCLDEV_BACKEND_HIP && strncmp(probed->version, "gfx", 3) == 0)
        span_copy(name, WORD_MAX, (struct span){probed->version, gfx_length});
    else if (known != NULL)
        text_append(name, WORD_MAX, "%s", known->name);
    else
        text_append(name, WORD_MAX, "%s", probed->type == SYCLDEV_TYPE_CPU ? "x86_64" : "unknown");
}

uint32_t probed_device_vendor(const struct probed_device *probed)
{
    /* PoCL gives Intel's id for AMD's processors too. */
    return strcmp(probed->vendor, "AuthenticAMD") == 0 ? VENDOR_AMD : probed->vendor_id;
}

/* What the adapters of Level Zero, CUDA and HIP grant without asking. */
#define ALWAYS_WITH_ADAPTER                                                                        \
    (ASPECT(ONLINE_COMPILER) | ASPECT(ONLINE_LINKER) | ASPECT(QUEUE_PROFILING) |                   \
     ASPECT(EXT_ONEAPI_LIMITED_GRAPH))

static uint64_t cuda_aspects(const struct probed_device *probed)
{
    return probed->aspects | ALWAYS_WITH_ADAPTER | ASPECT(USM_DEVICE_ALLOCATIONS) | ASPECT(FP64) |
           ASPECT(EXT_ONEAPI_GRAPH) | ASPECT(EXT_ONEAPI_VIRTUAL_MEM) |
           ASPECT(EXT_ONEAPI_BINDLESS_IMAGES) | (probed->capability >= 53 ? ASPECT(FP16) : 0) |
           (probed->capability >= 60 ? ASPECT(ATOMIC64) : 0);
}

/* Each job decides with HSA_XNACK whether HIP may use pageable memory, so none gets system USM. */
static uint64_t hip_aspects(const struct probed_device *probed)
{
    return probed->aspects | ALWAYS_WITH_ADAPTER | ASPECT(USM_DEVICE_ALLOCATIONS) |
           ASPECT(USM_HOST_ALLOCATIONS) | ASPECT(USM_ATOMIC_HOST_ALLOCATIONS) | ASPECT(FP16) |
           ASPECT(FP64) | ASPECT(ATOMIC64) | ASPECT(EXT_ONEAPI_GRAPH);
}

static uint64_t level_zero_aspects(const struct probed_device *probed)
{
    /* Drivers from before the bfloat16 extension are known by these device ids. */
    const bool converts_bfloat16 =
        (probed->device_id & 0xff0) == 0xbd0 || (probed->device_id & 0xfff) == 0x201;

    return probed->aspects | ALWAYS_WITH_ADAPTER | ASPECT(EXT_ONEAPI_VIRTUAL_MEM) |
           ASPECT(EXT_ONEAPI_IPC_MEMORY) | (converts_bfloat16 ? ASPECT(BFLOAT16) : 0);
}

uint64_t probed_device_aspects(const struct probed_device *probed, sycldev_backend backend)
{
    const struct architecture *known = find_architecture(probed);
    uint64_t aspects = backend == SYCLDEV_BACKEND_LEVEL_ZERO ? level_zero_aspects(probed)
                       : backend == SYCLDEV_BACKEND_CUDA     ? cuda_aspects(probed)
                       : backend == SYCLDEV_BACKEND_HIP      ? hip_aspects(probed)
                                                             : probed->aspects;

    aspects |= probed->type == SYCLDEV_TYPE_GPU   ? ASPECT(GPU)
               : probed->type == SYCLDEV_TYPE_CPU ? ASPECT(CPU)
                                                  : ASPECT(ACCELERATOR);
    if (known != NULL && known->has_matrix)
        aspects |= ASPECT(EXT_INTEL_MATRIX);
    if (probed->type == SYCLDEV_TYPE_GPU && probed->vendor_id == VENDOR_INTEL)
        aspects |= ASPECT(EXT_INTEL_ESIMD);
    return aspects & ~(ASPECT(IS_COMPONENT) | ASPECT(IS_COMPOSITE));
}
