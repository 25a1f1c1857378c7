/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/derived_aspects.h"

#include <stdlib.h>
#include <string.h>

enum {
    CAPABILITY_AMPERE = 80
};

#define GPU_LAYOUT                                                                                 \
    (ASPECT(EXT_INTEL_GPU_EU_COUNT) | ASPECT(EXT_INTEL_GPU_SLICES) |                               \
     ASPECT(EXT_INTEL_GPU_SUBSLICES_PER_SLICE) | ASPECT(EXT_INTEL_GPU_EU_COUNT_PER_SUBSLICE) |     \
     ASPECT(EXT_INTEL_GPU_HW_THREADS_PER_EU))
#define GROUPS                                                                                     \
    (ASPECT(EXT_ONEAPI_BALLOT_GROUP) | ASPECT(EXT_ONEAPI_FIXED_SIZE_GROUP) |                       \
     ASPECT(EXT_ONEAPI_OPPORTUNISTIC_GROUP))
#define INT64_ATOMICS (ASPECT(INT64_BASE_ATOMICS) | ASPECT(INT64_EXTENDED_ATOMICS))
#define BINDLESS_USM                                                                               \
    (ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_1D_USM) | ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_2D_USM))
#define IMAGE_FETCHES                                                                              \
    (ASPECT(EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM) |                                      \
     ASPECT(EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM) |                                      \
     ASPECT(EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D) |                                          \
     ASPECT(EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_3D) | ASPECT(EXT_ONEAPI_IMAGE_ARRAY))

/* What the adapters of Level Zero, CUDA and HIP all answer. */
#define WITH_ADAPTER                                                                               \
    (ASPECT(EXT_INTEL_DEVICE_ID) | ASPECT(EXT_INTEL_DEVICE_INFO_UUID) |                            \
     ASPECT(EXT_INTEL_MEMORY_CLOCK_RATE) | ASPECT(EXT_INTEL_MEMORY_BUS_WIDTH) |                    \
     ASPECT(EXT_ONEAPI_QUEUE_PROFILING_TAG))

static const aspect_set always[BACKEND_COUNT] = {
    [SYCLDEV_BACKEND_LEVEL_ZERO] =
        WITH_ADAPTER | GPU_LAYOUT | GROUPS | IMAGE_FETCHES | ASPECT(EXT_INTEL_GPU_EU_SIMD_WIDTH) |
        ASPECT(EXT_INTEL_CURRENT_CLOCK_THROTTLE_REASONS) | ASPECT(EXT_ONEAPI_TANGLE_GROUP) |
        ASPECT(EXT_ONEAPI_PRIVATE_ALLOCA) | ASPECT(EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D) |
        ASPECT(EXT_ONEAPI_EXTERNAL_MEMORY_IMPORT) | ASPECT(EXT_ONEAPI_ASYNC_MEMORY_ALLOC) |
        ASPECT(EXT_ONEAPI_EXPORTABLE_DEVICE_MEM),
    [SYCLDEV_BACKEND_OPENCL] = GROUPS | ASPECT(EXT_ONEAPI_SRGB) | ASPECT(EXT_ONEAPI_TANGLE_GROUP) |
                               ASPECT(EXT_ONEAPI_PRIVATE_ALLOCA),
    [SYCLDEV_BACKEND_CUDA] =
        WITH_ADAPTER | GROUPS | IMAGE_FETCHES | BINDLESS_USM | ASPECT(EXT_INTEL_PCI_ADDRESS) |
        ASPECT(EXT_INTEL_FREE_MEMORY) | ASPECT(EXT_INTEL_CURRENT_CLOCK_THROTTLE_REASONS) |
        ASPECT(EXT_INTEL_POWER_LIMITS) | ASPECT(EXT_ONEAPI_NATIVE_ASSERT) |
        ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_SHARED_USM) |
        ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_2D_USM) |
        ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_GATHER) | ASPECT(EXT_ONEAPI_MIPMAP) |
        ASPECT(EXT_ONEAPI_MIPMAP_ANISOTROPY) | ASPECT(EXT_ONEAPI_MIPMAP_LEVEL_REFERENCE) |
        ASPECT(EXT_ONEAPI_CUBEMAP) | ASPECT(EXT_ONEAPI_CUBEMAP_SEAMLESS_FILTERING) |
        ASPECT(EXT_ONEAPI_UNIQUE_ADDRESSING_PER_DIM) | ASPECT(EXT_ONEAPI_EXTERNAL_MEMORY_IMPORT) |
        ASPECT(EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT) | ASPECT(EXT_ONEAPI_ASYNC_MEMORY_ALLOC),
    [SYCLDEV_BACKEND_HIP] = WITH_ADAPTER | ASPECT(EXT_INTEL_PCI_ADDRESS) |
                            ASPECT(EXT_INTEL_FREE_MEMORY) | ASPECT(EXT_ONEAPI_NATIVE_ASSERT),
};

static const uint64_t stored[BACKEND_COUNT] = {
    [SYCLDEV_BACKEND_LEVEL_ZERO] = FIRST_ASPECTS | ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS) |
                                   ASPECT(EXT_INTEL_PCI_ADDRESS) | ASPECT(EXT_INTEL_FREE_MEMORY) |
                                   ASPECT(EXT_INTEL_FAN_SPEED) | ASPECT(EXT_INTEL_POWER_LIMITS) |
                                   ASPECT(EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT),
    [SYCLDEV_BACKEND_OPENCL] =
        FIRST_ASPECTS | GPU_LAYOUT | INT64_ATOMICS | ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS) |
        ASPECT(EXT_INTEL_PCI_ADDRESS) | ASPECT(EXT_INTEL_DEVICE_INFO_UUID) |
        ASPECT(EXT_INTEL_DEVICE_ID) | ASPECT(EXT_INTEL_DEVICE_INFO_NODE_MASK) |
        ASPECT(EXT_INTEL_MEM_CHANNEL) | ASPECT(EXT_ONEAPI_NATIVE_ASSERT) |
        ASPECT(EXT_ONEAPI_ATOMIC16),
    [SYCLDEV_BACKEND_CUDA] = FIRST_ASPECTS,
    [SYCLDEV_BACKEND_HIP] = FIRST_ASPECTS,
};

uint64_t backend_stored_aspects(sycldev_backend backend)
{
    return stored[backend] & ~(ASPECT(IS_COMPONENT) | ASPECT(IS_COMPOSITE));
}

/* Level Zero and OpenCL run SPIR-V. */
static aspect_set spirv_aspects(const struct sycldev_device *device)
{
    const sycldev_type type = device_card(device)->type;
    const uint64_t images = ASPECT(EXT_ONEAPI_BINDLESS_IMAGES) | ASPECT(EXT_INTEL_LEGACY_IMAGE);
    aspect_set aspects = type == SYCLDEV_TYPE_ACCELERATOR ? ASPECT(EXT_INTEL_FPGA_TASK_SEQUENCE)
                                                          : ASPECT(EXT_ONEAPI_VIRTUAL_FUNCTIONS);

    if (device->aspects & ASPECT(ATOMIC64))
        aspects |= INT64_ATOMICS;
    if (device->backend != SYCLDEV_BACKEND_LEVEL_ZERO)
        return aspects;
    if (type == SYCLDEV_TYPE_GPU)
        aspects |= ASPECT(EXT_INTEL_SPILL_MEMORY_SIZE);
    if ((device->aspects & images) == images)
        aspects |= BINDLESS_USM;
    return aspects;
}

static aspect_set cuda_and_hip_aspects(const struct sycldev_device *device)
{
    const char *arch = device_card(device)->arch;
    aspect_set aspects = 0;

    /* DPC++ takes it for restricted if devices cannot share it, even if there is none at all. */
    if (!(device->aspects & ASPECT(USM_SHARED_ALLOCATIONS)))
        aspects |= ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS);
    if (strncmp(arch, "sm_", 3) == 0 && strtoul(arch + 3, NULL, 10) >= CAPABILITY_AMPERE)
        aspects |= ASPECT(EXT_ONEAPI_CUDA_ASYNC_BARRIER);
    if (device->backend == SYCLDEV_BACKEND_HIP &&
        device->aspects & ASPECT(EXT_ONEAPI_BINDLESS_IMAGES))
        aspects |= BINDLESS_USM | ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_SHARED_USM) |
                   ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_1D_USM) |
                   ASPECT(EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_2D_USM);
    return aspects;
}

aspect_set derived_aspects(const struct sycldev_device *device)
{
    if (device->backend == SYCLDEV_BACKEND_CUDA || device->backend == SYCLDEV_BACKEND_HIP)
        return always[device->backend] | cuda_and_hip_aspects(device);
    return always[device->backend] | spirv_aspects(device);
}
