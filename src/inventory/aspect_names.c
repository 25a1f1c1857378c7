/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/aspect_names.h"

#include <string.h>

enum {
    NAME_SIZE = 64
};

const char *const aspect_names[ASPECT_COUNT] = {
    [SYCLDEV_ASPECT_CPU] = "cpu",
    [SYCLDEV_ASPECT_GPU] = "gpu",
    [SYCLDEV_ASPECT_ACCELERATOR] = "accelerator",
    [SYCLDEV_ASPECT_CUSTOM] = "custom",
    [SYCLDEV_ASPECT_FP16] = "fp16",
    [SYCLDEV_ASPECT_FP64] = "fp64",
    [SYCLDEV_ASPECT_ATOMIC64] = "atomic64",
    [SYCLDEV_ASPECT_IMAGE] = "image",
    [SYCLDEV_ASPECT_ONLINE_COMPILER] = "online_compiler",
    [SYCLDEV_ASPECT_ONLINE_LINKER] = "online_linker",
    [SYCLDEV_ASPECT_QUEUE_PROFILING] = "queue_profiling",
    [SYCLDEV_ASPECT_USM_DEVICE_ALLOCATIONS] = "usm_device_allocations",
    [SYCLDEV_ASPECT_USM_HOST_ALLOCATIONS] = "usm_host_allocations",
    [SYCLDEV_ASPECT_USM_SHARED_ALLOCATIONS] = "usm_shared_allocations",
    [SYCLDEV_ASPECT_USM_SYSTEM_ALLOCATIONS] = "usm_system_allocations",
    [SYCLDEV_ASPECT_USM_ATOMIC_HOST_ALLOCATIONS] = "usm_atomic_host_allocations",
    [SYCLDEV_ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS] = "usm_atomic_shared_allocations",
    [SYCLDEV_ASPECT_HOST_DEBUGGABLE] = "host_debuggable",
    [SYCLDEV_ASPECT_EMULATED] = "emulated",
    [SYCLDEV_ASPECT_IS_COMPONENT] = "is_component",
    [SYCLDEV_ASPECT_IS_COMPOSITE] = "is_composite",
    [SYCLDEV_ASPECT_EXT_ONEAPI_IPC_MEMORY] = "ext_oneapi_ipc_memory",
    [SYCLDEV_ASPECT_EXT_INTEL_MATRIX] = "ext_intel_matrix",
    [SYCLDEV_ASPECT_EXT_INTEL_ESIMD] = "ext_intel_esimd",
    [SYCLDEV_ASPECT_EXT_INTEL_LEGACY_IMAGE] = "ext_intel_legacy_image",
    [SYCLDEV_ASPECT_EXT_ONEAPI_VIRTUAL_MEM] = "ext_oneapi_virtual_mem",
    [SYCLDEV_ASPECT_EXT_ONEAPI_LIMITED_GRAPH] = "ext_oneapi_limited_graph",
    [SYCLDEV_ASPECT_EXT_ONEAPI_GRAPH] = "ext_oneapi_graph",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES] = "ext_oneapi_bindless_images",
    [SYCLDEV_ASPECT_BFLOAT16] = "bfloat16",
    [SYCLDEV_ASPECT_INT64_BASE_ATOMICS] = "int64_base_atomics",
    [SYCLDEV_ASPECT_INT64_EXTENDED_ATOMICS] = "int64_extended_atomics",
    [SYCLDEV_ASPECT_USM_RESTRICTED_SHARED_ALLOCATIONS] = "usm_restricted_shared_allocations",
    [SYCLDEV_ASPECT_EXT_INTEL_PCI_ADDRESS] = "ext_intel_pci_address",
    [SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_UUID] = "ext_intel_device_info_uuid",
    [SYCLDEV_ASPECT_EXT_INTEL_DEVICE_ID] = "ext_intel_device_id",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_COUNT] = "ext_intel_gpu_eu_count",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_SLICES] = "ext_intel_gpu_slices",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_SUBSLICES_PER_SLICE] = "ext_intel_gpu_subslices_per_slice",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_COUNT_PER_SUBSLICE] = "ext_intel_gpu_eu_count_per_subslice",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_HW_THREADS_PER_EU] = "ext_intel_gpu_hw_threads_per_eu",
    [SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_NODE_MASK] = "ext_intel_device_info_node_mask",
    [SYCLDEV_ASPECT_EXT_INTEL_MEM_CHANNEL] = "ext_intel_mem_channel",
    [SYCLDEV_ASPECT_EXT_ONEAPI_NATIVE_ASSERT] = "ext_oneapi_native_assert",
    [SYCLDEV_ASPECT_EXT_ONEAPI_ATOMIC16] = "ext_oneapi_atomic16",
    [SYCLDEV_ASPECT_EXT_INTEL_FREE_MEMORY] = "ext_intel_free_memory",
    [SYCLDEV_ASPECT_EXT_INTEL_FAN_SPEED] = "ext_intel_fan_speed",
    [SYCLDEV_ASPECT_EXT_INTEL_POWER_LIMITS] = "ext_intel_power_limits",
    [SYCLDEV_ASPECT_EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT] = "ext_oneapi_external_semaphore_import",
    [SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_SIMD_WIDTH] = "ext_intel_gpu_eu_simd_width",
    [SYCLDEV_ASPECT_EXT_INTEL_MAX_MEM_BANDWIDTH] = "ext_intel_max_mem_bandwidth",
    [SYCLDEV_ASPECT_EXT_ONEAPI_SRGB] = "ext_oneapi_srgb",
    [SYCLDEV_ASPECT_EXT_ONEAPI_CUDA_ASYNC_BARRIER] = "ext_oneapi_cuda_async_barrier",
    [SYCLDEV_ASPECT_EXT_INTEL_MEMORY_CLOCK_RATE] = "ext_intel_memory_clock_rate",
    [SYCLDEV_ASPECT_EXT_INTEL_MEMORY_BUS_WIDTH] = "ext_intel_memory_bus_width",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SHARED_USM] =
        "ext_oneapi_bindless_images_shared_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_1D_USM] = "ext_oneapi_bindless_images_1d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_2D_USM] = "ext_oneapi_bindless_images_2d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_EXTERNAL_MEMORY_IMPORT] = "ext_oneapi_external_memory_import",
    [SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP] = "ext_oneapi_mipmap",
    [SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP_ANISOTROPY] = "ext_oneapi_mipmap_anisotropy",
    [SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP_LEVEL_REFERENCE] = "ext_oneapi_mipmap_level_reference",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BALLOT_GROUP] = "ext_oneapi_ballot_group",
    [SYCLDEV_ASPECT_EXT_ONEAPI_FIXED_SIZE_GROUP] = "ext_oneapi_fixed_size_group",
    [SYCLDEV_ASPECT_EXT_ONEAPI_OPPORTUNISTIC_GROUP] = "ext_oneapi_opportunistic_group",
    [SYCLDEV_ASPECT_EXT_ONEAPI_TANGLE_GROUP] = "ext_oneapi_tangle_group",
    [SYCLDEV_ASPECT_EXT_INTEL_FPGA_TASK_SEQUENCE] = "ext_intel_fpga_task_sequence",
    [SYCLDEV_ASPECT_EXT_ONEAPI_PRIVATE_ALLOCA] = "ext_oneapi_private_alloca",
    [SYCLDEV_ASPECT_EXT_ONEAPI_CUBEMAP] = "ext_oneapi_cubemap",
    [SYCLDEV_ASPECT_EXT_ONEAPI_CUBEMAP_SEAMLESS_FILTERING] =
        "ext_oneapi_cubemap_seamless_filtering",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM] =
        "ext_oneapi_bindless_sampled_image_fetch_1d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D] =
        "ext_oneapi_bindless_sampled_image_fetch_1d",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM] =
        "ext_oneapi_bindless_sampled_image_fetch_2d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D] =
        "ext_oneapi_bindless_sampled_image_fetch_2d",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_3D] =
        "ext_oneapi_bindless_sampled_image_fetch_3d",
    [SYCLDEV_ASPECT_EXT_ONEAPI_QUEUE_PROFILING_TAG] = "ext_oneapi_queue_profiling_tag",
    [SYCLDEV_ASPECT_EXT_ONEAPI_CUDA_CLUSTER_GROUP] = "ext_oneapi_cuda_cluster_group",
    [SYCLDEV_ASPECT_EXT_ONEAPI_IMAGE_ARRAY] = "ext_oneapi_image_array",
    [SYCLDEV_ASPECT_EXT_ONEAPI_UNIQUE_ADDRESSING_PER_DIM] = "ext_oneapi_unique_addressing_per_dim",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_1D_USM] =
        "ext_oneapi_bindless_images_sample_1d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_2D_USM] =
        "ext_oneapi_bindless_images_sample_2d_usm",
    [SYCLDEV_ASPECT_EXT_ONEAPI_VIRTUAL_FUNCTIONS] = "ext_oneapi_virtual_functions",
    [SYCLDEV_ASPECT_EXT_INTEL_SPILL_MEMORY_SIZE] = "ext_intel_spill_memory_size",
    [SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_GATHER] = "ext_oneapi_bindless_images_gather",
    [SYCLDEV_ASPECT_EXT_INTEL_CURRENT_CLOCK_THROTTLE_REASONS] =
        "ext_intel_current_clock_throttle_reasons",
    [SYCLDEV_ASPECT_EXT_ONEAPI_ASYNC_MEMORY_ALLOC] = "ext_oneapi_async_memory_alloc",
    [SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_LUID] = "ext_intel_device_info_luid",
    [SYCLDEV_ASPECT_EXT_ONEAPI_EXPORTABLE_DEVICE_MEM] = "ext_oneapi_exportable_device_mem",
    [SYCLDEV_ASPECT_HOST] = "host",
};

int aspect_find(struct span name)
{
    char lower[NAME_SIZE];

    /* Each bare word comes through here, and most names share ten letters: strcmp is quick. */
    if (!span_copy_lower(lower, sizeof(lower), name))
        return -1;
    for (int i = 0; i < ASPECT_COUNT; i++)
        if (aspect_names[i][0] == lower[0] && strcmp(aspect_names[i], lower) == 0)
            return i;
    if (strcmp(lower, "ext_oneapi_is_component") == 0)
        return SYCLDEV_ASPECT_IS_COMPONENT;
    return strcmp(lower, "ext_oneapi_is_composite") == 0 ? SYCLDEV_ASPECT_IS_COMPOSITE : -1;
}

/* A long prefix that two names share would make them look alike. */
static struct span without_prefix(struct span name)
{
    static const char *const prefixes[] = {"ext_oneapi_", "ext_intel_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_equals_nocase(span_cut(name, strlen(prefixes[i])), prefixes[i]))
            return span_skip(name, strlen(prefixes[i]));
    return name;
}

/* Whether it is the first two or more words of the name, as "usm_shared" is. */
static bool is_start_of(struct span start, const char *name)
{
    return strlen(name) > start.length && name[start.length] == '_' &&
           memchr(start.start, '_', start.length) != NULL &&
           span_contains_nocase((struct span){name, start.length}, start);
}

const char *aspect_nearest(struct span word)
{
    const struct span typed = without_prefix(word);
    const char *names[ASPECT_COUNT];

    for (size_t i = 0; i < ASPECT_COUNT; i++)
        names[i] = without_prefix(span_of(aspect_names[i])).start;

    const char *nearest = span_nearest_spelling(typed, names, ASPECT_COUNT);
    for (size_t i = 0; i < ASPECT_COUNT; i++)
        if (nearest != NULL ? names[i] == nearest : is_start_of(typed, names[i]))
            return aspect_names[i];
    /* The slip may be in the prefix itself. */
    return typed.length == word.length ? span_nearest_spelling(word, aspect_names, ASPECT_COUNT)
                                       : NULL;
}

int aspect_parse(struct span name, sycldev_error *error)
{
    const int index = aspect_find(name);
    if (index >= 0)
        return index;

    const struct span shown = span_cut(name, QUOTE_MAX);
    const char *nearest = aspect_nearest(name);
    if (nearest != NULL)
        return error_set(error, "unknown aspect \"%.*s\"; did you mean \"%s\"?", SPAN_ARG(shown),
                         nearest);
    return error_set(error, "unknown aspect \"%.*s\"; sycl-request(7) lists them", SPAN_ARG(shown));
}

const char *sycldev_aspect_name(sycldev_aspect aspect)
{
    return (unsigned)aspect < ASPECT_COUNT ? aspect_names[aspect] : NULL;
}

int sycldev_aspect_parse(const char *name, sycldev_aspect *aspect, sycldev_error *error)
{
    const int index = aspect_parse(span_trim(span_of(name)), error);
    if (index < 0)
        return -1;
    if (aspect != NULL)
        *aspect = (sycldev_aspect)index;
    return 0;
}
