/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/names.h"

#include <string.h>

enum {
    VENDOR_AMD_CPU = 0x1022,
    VENDOR_ARM = 0x13b5,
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
};

const char *const backend_names[BACKEND_COUNT] = {"all", "level_zero", "opencl", "cuda", "hip"};
const char *const type_names[TYPE_COUNT] = {"all", "gpu", "cpu", "accelerator"};
const char *const vendor_names[VENDOR_COUNT] = {"intel", "nvidia", "amd", "arm", "other"};
static const uint32_t vendor_ids[VENDOR_COUNT] = {VENDOR_INTEL, VENDOR_NVIDIA, VENDOR_AMD,
                                                  VENDOR_ARM, 0};

int aspect_find(struct span name)
{
    return span_find(name, aspect_names, ASPECT_COUNT);
}

int backend_find(struct span name)
{
    return span_find(name, backend_names, BACKEND_COUNT);
}

int type_find(struct span name)
{
    return span_equals_nocase(name, "fpga") ? SYCLDEV_TYPE_ACCELERATOR
                                            : span_find(name, type_names, TYPE_COUNT);
}

size_t vendor_index(uint32_t vendor_id)
{
    const uint32_t id = vendor_id == VENDOR_AMD_CPU ? VENDOR_AMD : vendor_id;
    size_t i = 0;
    while (i + 1 < VENDOR_COUNT && vendor_ids[i] != id)
        i++;
    return i;
}

const char *vendor_word(uint32_t vendor_id)
{
    return vendor_names[vendor_index(vendor_id)];
}

uint32_t vendor_id_of(struct span word)
{
    const int index = span_find(word, vendor_names, VENDOR_COUNT);
    return index < 0 ? 0 : vendor_ids[index];
}

const char *sycldev_aspect_name(sycldev_aspect aspect)
{
    return (unsigned)aspect < ASPECT_COUNT ? aspect_names[aspect] : NULL;
}

const char *sycldev_backend_name(sycldev_backend backend)
{
    return (unsigned)backend < BACKEND_COUNT ? backend_names[backend] : NULL;
}

const char *sycldev_type_name(sycldev_type type)
{
    return (unsigned)type < TYPE_COUNT ? type_names[type] : NULL;
}

int sycldev_aspect_parse(const char *name, sycldev_aspect *aspect, sycldev_error *error)
{
    const int index =
        word_parse(span_trim(span_of(name)), "aspect", aspect_names, ASPECT_COUNT, error);
    if (index < 0)
        return -1;
    if (aspect != NULL)
        *aspect = (sycldev_aspect)index;
    return 0;
}

int sycldev_backend_parse(const char *name, sycldev_backend *backend, sycldev_error *error)
{
    const int index =
        word_parse(span_trim(span_of(name)), "backend", backend_names, BACKEND_COUNT, error);
    if (index < 0)
        return -1;
    if (backend != NULL)
        *backend = (sycldev_backend)index;
    return 0;
}

int sycldev_type_parse(const char *name, sycldev_type *type, sycldev_error *error)
{
    const struct span word = span_trim(span_of(name));
    const int index = type_find(word);
    if (index < 0)
        return error_unknown(error, "type", word, type_names, TYPE_COUNT);
    if (type != NULL)
        *type = (sycldev_type)index;
    return 0;
}

const char *const hierarchy_names[] = {"flat", "composite", "combined"};

static const char *const hierarchy_values[] = {"FLAT", "COMPOSITE", "COMBINED"};

const char *hierarchy_variable_value(enum hierarchy hierarchy)
{
    return hierarchy_values[hierarchy];
}

/* Intel's driver (setDeviceHierarchyMode) takes these very strings, and ignores any other. */
bool hierarchy_from_variable(struct span value, enum hierarchy *hierarchy)
{
    for (size_t i = 0; i < COUNT_OF(hierarchy_values); i++) {
        if (value.length == strlen(hierarchy_values[i]) &&
            memcmp(value.start, hierarchy_values[i], value.length) == 0) {
            *hierarchy = (enum hierarchy)i;
            return true;
        }
    }
    return false;
}

const char *hierarchy_name(enum hierarchy hierarchy)
{
    return hierarchy_names[hierarchy];
}

int hierarchy_parse(struct span name, enum hierarchy *hierarchy, sycldev_error *error)
{
    const int index =
        word_parse(span_trim(name), "hierarchy", hierarchy_names, COUNT_OF(hierarchy_names), error);
    if (index < 0)
        return -1;
    *hierarchy = (enum hierarchy)index;
    return 0;
}
