/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/aspects.h"

#include <string.h>

#include "inventory/architectures.h"

void probed_device_architecture(const struct probed_device *probed, sycldev_backend backend,
                                char name[WORD_MAX])
{
    const struct architecture *known = architecture_of_version(probed->type, probed->ip_version);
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
    const struct architecture *known = architecture_of_version(probed->type, probed->ip_version);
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
