/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Everything that sycldev.h has ever released. This stops compiling or linking if the library loses
 * a function or changes a prototype, a value or a layout. Add to it; never change a line.
 */
#include <assert.h>

#include <sycldev.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define KEEPS_VALUE(name, value) static_assert(SYCLDEV_##name == (value), #name)
#define KEEPS(result, name, ...)                                                                   \
    static_assert(_Generic(sycldev_##name, result(*)(__VA_ARGS__) : 1, default : 0), #name);       \
    result (*const kept_##name)(__VA_ARGS__) = sycldev_##name
/* NOLINTEND(bugprone-macro-parentheses) */

static_assert(sizeof(sycldev_error) == 512 && offsetof(sycldev_error, text) == 0, "sycldev_error");

KEEPS_VALUE(SCOPE_VISIBLE, 0);
KEEPS_VALUE(SCOPE_NODE, 1);

KEEPS_VALUE(BACKEND_ALL, 0);
KEEPS_VALUE(BACKEND_LEVEL_ZERO, 1);
KEEPS_VALUE(BACKEND_OPENCL, 2);
KEEPS_VALUE(BACKEND_CUDA, 3);
KEEPS_VALUE(BACKEND_HIP, 4);

KEEPS_VALUE(TYPE_ALL, 0);
KEEPS_VALUE(TYPE_GPU, 1);
KEEPS_VALUE(TYPE_CPU, 2);
KEEPS_VALUE(TYPE_ACCELERATOR, 3);

KEEPS_VALUE(ASPECT_CPU, 0);
KEEPS_VALUE(ASPECT_GPU, 1);
KEEPS_VALUE(ASPECT_ACCELERATOR, 2);
KEEPS_VALUE(ASPECT_CUSTOM, 3);
KEEPS_VALUE(ASPECT_FP16, 4);
KEEPS_VALUE(ASPECT_FP64, 5);
KEEPS_VALUE(ASPECT_ATOMIC64, 6);
KEEPS_VALUE(ASPECT_IMAGE, 7);
KEEPS_VALUE(ASPECT_ONLINE_COMPILER, 8);
KEEPS_VALUE(ASPECT_ONLINE_LINKER, 9);
KEEPS_VALUE(ASPECT_QUEUE_PROFILING, 10);
KEEPS_VALUE(ASPECT_USM_DEVICE_ALLOCATIONS, 11);
KEEPS_VALUE(ASPECT_USM_HOST_ALLOCATIONS, 12);
KEEPS_VALUE(ASPECT_USM_SHARED_ALLOCATIONS, 13);
KEEPS_VALUE(ASPECT_USM_SYSTEM_ALLOCATIONS, 14);
KEEPS_VALUE(ASPECT_USM_ATOMIC_HOST_ALLOCATIONS, 15);
KEEPS_VALUE(ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS, 16);
KEEPS_VALUE(ASPECT_HOST_DEBUGGABLE, 17);
KEEPS_VALUE(ASPECT_EMULATED, 18);
KEEPS_VALUE(ASPECT_IS_COMPONENT, 19);
KEEPS_VALUE(ASPECT_IS_COMPOSITE, 20);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_IPC_MEMORY, 21);
KEEPS_VALUE(ASPECT_EXT_INTEL_MATRIX, 22);
KEEPS_VALUE(ASPECT_EXT_INTEL_ESIMD, 23);
KEEPS_VALUE(ASPECT_EXT_INTEL_LEGACY_IMAGE, 24);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_VIRTUAL_MEM, 25);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_LIMITED_GRAPH, 26);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_GRAPH, 27);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES, 28);
KEEPS_VALUE(ASPECT_BFLOAT16, 29);
KEEPS_VALUE(ASPECT_INT64_BASE_ATOMICS, 30);
KEEPS_VALUE(ASPECT_INT64_EXTENDED_ATOMICS, 31);
KEEPS_VALUE(ASPECT_USM_RESTRICTED_SHARED_ALLOCATIONS, 32);
KEEPS_VALUE(ASPECT_EXT_INTEL_PCI_ADDRESS, 33);
KEEPS_VALUE(ASPECT_EXT_INTEL_DEVICE_INFO_UUID, 34);
KEEPS_VALUE(ASPECT_EXT_INTEL_DEVICE_ID, 35);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_EU_COUNT, 36);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_SLICES, 37);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_SUBSLICES_PER_SLICE, 38);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_EU_COUNT_PER_SUBSLICE, 39);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_HW_THREADS_PER_EU, 40);
KEEPS_VALUE(ASPECT_EXT_INTEL_DEVICE_INFO_NODE_MASK, 41);
KEEPS_VALUE(ASPECT_EXT_INTEL_MEM_CHANNEL, 42);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_NATIVE_ASSERT, 43);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_ATOMIC16, 44);
KEEPS_VALUE(ASPECT_EXT_INTEL_FREE_MEMORY, 45);
KEEPS_VALUE(ASPECT_EXT_INTEL_FAN_SPEED, 46);
KEEPS_VALUE(ASPECT_EXT_INTEL_POWER_LIMITS, 47);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT, 48);
KEEPS_VALUE(ASPECT_EXT_INTEL_GPU_EU_SIMD_WIDTH, 49);
KEEPS_VALUE(ASPECT_EXT_INTEL_MAX_MEM_BANDWIDTH, 50);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_SRGB, 51);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_CUDA_ASYNC_BARRIER, 52);
KEEPS_VALUE(ASPECT_EXT_INTEL_MEMORY_CLOCK_RATE, 53);
KEEPS_VALUE(ASPECT_EXT_INTEL_MEMORY_BUS_WIDTH, 54);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SHARED_USM, 55);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_1D_USM, 56);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_2D_USM, 57);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_EXTERNAL_MEMORY_IMPORT, 58);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_MIPMAP, 59);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_MIPMAP_ANISOTROPY, 60);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_MIPMAP_LEVEL_REFERENCE, 61);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BALLOT_GROUP, 62);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_FIXED_SIZE_GROUP, 63);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_OPPORTUNISTIC_GROUP, 64);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_TANGLE_GROUP, 65);
KEEPS_VALUE(ASPECT_EXT_INTEL_FPGA_TASK_SEQUENCE, 66);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_PRIVATE_ALLOCA, 67);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_CUBEMAP, 68);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_CUBEMAP_SEAMLESS_FILTERING, 69);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM, 70);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D, 71);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM, 72);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D, 73);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_3D, 74);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_QUEUE_PROFILING_TAG, 75);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_CUDA_CLUSTER_GROUP, 76);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_IMAGE_ARRAY, 77);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_UNIQUE_ADDRESSING_PER_DIM, 78);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_1D_USM, 79);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_2D_USM, 80);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_VIRTUAL_FUNCTIONS, 81);
KEEPS_VALUE(ASPECT_EXT_INTEL_SPILL_MEMORY_SIZE, 82);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_GATHER, 83);
KEEPS_VALUE(ASPECT_EXT_INTEL_CURRENT_CLOCK_THROTTLE_REASONS, 84);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_ASYNC_MEMORY_ALLOC, 85);
KEEPS_VALUE(ASPECT_EXT_INTEL_DEVICE_INFO_LUID, 86);
KEEPS_VALUE(ASPECT_EXT_ONEAPI_EXPORTABLE_DEVICE_MEM, 87);
KEEPS_VALUE(ASPECT_HOST, 88);

KEEPS(const char *, version, void);
KEEPS(const char *, aspect_name, sycldev_aspect);
KEEPS(const char *, backend_name, sycldev_backend);
KEEPS(const char *, type_name, sycldev_type);
KEEPS(int, aspect_parse, const char *, sycldev_aspect *, sycldev_error *);
KEEPS(int, backend_parse, const char *, sycldev_backend *, sycldev_error *);
KEEPS(int, type_parse, const char *, sycldev_type *, sycldev_error *);
KEEPS(sycldev_inventory *, inventory_discover, sycldev_scope, unsigned, sycldev_error *);
KEEPS(sycldev_inventory *, inventory_from_json, const char *, sycldev_error *);
KEEPS(char *, inventory_to_json, const sycldev_inventory *, sycldev_error *);
KEEPS(void, inventory_free, sycldev_inventory *);
KEEPS(const char *, inventory_warning, const sycldev_inventory *, size_t);
KEEPS(const sycldev_platform *, inventory_platform, const sycldev_inventory *, size_t);
KEEPS(size_t, inventory_platform_count, const sycldev_inventory *);
KEEPS(const sycldev_device *, inventory_default_device, const sycldev_inventory *);
KEEPS(sycldev_selection *, inventory_devices, const sycldev_inventory *, sycldev_backend,
      sycldev_type, sycldev_error *);
KEEPS(sycldev_selection *, inventory_select, const sycldev_inventory *, const sycldev_request *,
      sycldev_error *);
KEEPS(sycldev_selection *, inventory_find, const sycldev_inventory *, const char *,
      sycldev_error *);
KEEPS(sycldev_selection *, inventory_composites, const sycldev_inventory *, sycldev_error *);
KEEPS(void, selection_free, sycldev_selection *);
KEEPS(size_t, selection_count, const sycldev_selection *);
KEEPS(const sycldev_device *, selection_device, const sycldev_selection *, size_t);
KEEPS(size_t, inventory_device_count, const sycldev_inventory *, sycldev_backend, sycldev_type);
KEEPS(sycldev_request *, request_parse, const char *, sycldev_error *);
KEEPS(void, request_free, sycldev_request *);
KEEPS(bool, request_matches, const sycldev_request *, const sycldev_device *);
KEEPS(const char *, platform_name, const sycldev_platform *);
KEEPS(const char *, platform_vendor, const sycldev_platform *);
KEEPS(const char *, platform_version, const sycldev_platform *);
KEEPS(sycldev_backend, platform_backend, const sycldev_platform *);
KEEPS(bool, platform_has, const sycldev_platform *, sycldev_aspect);
KEEPS(const sycldev_platform *, device_platform, const sycldev_device *);
KEEPS(const sycldev_device *, device_parent, const sycldev_device *);
KEEPS(sycldev_type, device_type, const sycldev_device *);
KEEPS(const char *, device_name, const sycldev_device *);
KEEPS(const char *, device_architecture, const sycldev_device *);
KEEPS(const char *, device_version, const sycldev_device *);
KEEPS(const char *, device_driver_version, const sycldev_device *);
KEEPS(const char *, device_pci_address, const sycldev_device *);
KEEPS(const char *, device_uuid, const sycldev_device *);
KEEPS(uint64_t, device_memory, const sycldev_device *);
KEEPS(uint32_t, device_compute_units, const sycldev_device *);
KEEPS(uint64_t, device_subgroup_sizes, const sycldev_device *);
KEEPS(bool, device_has, const sycldev_device *, sycldev_aspect);
KEEPS(void, set_current_device, const sycldev_device *);
KEEPS(const sycldev_device *, get_current_device, sycldev_error *);

int main(void)
{
    return kept_version() == NULL;
}
