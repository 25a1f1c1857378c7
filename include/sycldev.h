/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libsycldev: finds, describes and selects SYCL devices without a SYCL runtime. See sycldev(3).
 *
 * Threads: objects never change once made, so every function may be called from any thread at any
 * time. The one exception is a _free function, whose object no other thread may still be using.
 *
 * Ownership: the caller frees what is returned as a pointer to non-const. An inventory owns its
 * platforms and devices and their strings, which are valid until it is freed.
 *
 * NULL: every object may be NULL. A function with an error parameter then fails, a _free function
 * does nothing, and any other returns NULL, 0 or false.
 */
#ifndef SYCLDEV_H
#define SYCLDEV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The caller's own. A function that fails leaves one line of text in it; it may be NULL. */
typedef struct sycldev_error {
    char text[512];
} sycldev_error;

typedef struct sycldev_inventory sycldev_inventory;
typedef struct sycldev_platform sycldev_platform;
typedef struct sycldev_device sycldev_device;
typedef struct sycldev_request sycldev_request;
typedef struct sycldev_selection sycldev_selection;

/* Enumerators keep their values; later releases only append. */
typedef enum sycldev_scope {
    SYCLDEV_SCOPE_VISIBLE, /* what a SYCL program would see in this process's environment */
    SYCLDEV_SCOPE_NODE,    /* all that the process can open, under the combined hierarchy */
} sycldev_scope;

typedef enum sycldev_backend {
    SYCLDEV_BACKEND_ALL,
    SYCLDEV_BACKEND_LEVEL_ZERO,
    SYCLDEV_BACKEND_OPENCL,
    SYCLDEV_BACKEND_CUDA,
    SYCLDEV_BACKEND_HIP,
} sycldev_backend;

typedef enum sycldev_type {
    SYCLDEV_TYPE_ALL,
    SYCLDEV_TYPE_GPU,
    SYCLDEV_TYPE_CPU,
    SYCLDEV_TYPE_ACCELERATOR,
} sycldev_type;

typedef enum sycldev_aspect {
    SYCLDEV_ASPECT_CPU,
    SYCLDEV_ASPECT_GPU,
    SYCLDEV_ASPECT_ACCELERATOR,
    SYCLDEV_ASPECT_CUSTOM,
    SYCLDEV_ASPECT_FP16,
    SYCLDEV_ASPECT_FP64,
    SYCLDEV_ASPECT_ATOMIC64,
    SYCLDEV_ASPECT_IMAGE,
    SYCLDEV_ASPECT_ONLINE_COMPILER,
    SYCLDEV_ASPECT_ONLINE_LINKER,
    SYCLDEV_ASPECT_QUEUE_PROFILING,
    SYCLDEV_ASPECT_USM_DEVICE_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_HOST_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_SHARED_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_SYSTEM_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_ATOMIC_HOST_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_ATOMIC_SHARED_ALLOCATIONS,
    SYCLDEV_ASPECT_HOST_DEBUGGABLE,
    SYCLDEV_ASPECT_EMULATED,
    SYCLDEV_ASPECT_IS_COMPONENT,
    SYCLDEV_ASPECT_IS_COMPOSITE,
    SYCLDEV_ASPECT_EXT_ONEAPI_IPC_MEMORY,
    SYCLDEV_ASPECT_EXT_INTEL_MATRIX,
    SYCLDEV_ASPECT_EXT_INTEL_ESIMD,
    SYCLDEV_ASPECT_EXT_INTEL_LEGACY_IMAGE,
    SYCLDEV_ASPECT_EXT_ONEAPI_VIRTUAL_MEM,
    SYCLDEV_ASPECT_EXT_ONEAPI_LIMITED_GRAPH,
    SYCLDEV_ASPECT_EXT_ONEAPI_GRAPH,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES,
    SYCLDEV_ASPECT_BFLOAT16,
    SYCLDEV_ASPECT_INT64_BASE_ATOMICS,
    SYCLDEV_ASPECT_INT64_EXTENDED_ATOMICS,
    SYCLDEV_ASPECT_USM_RESTRICTED_SHARED_ALLOCATIONS,
    SYCLDEV_ASPECT_EXT_INTEL_PCI_ADDRESS,
    SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_UUID,
    SYCLDEV_ASPECT_EXT_INTEL_DEVICE_ID,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_COUNT,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_SLICES,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_SUBSLICES_PER_SLICE,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_COUNT_PER_SUBSLICE,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_HW_THREADS_PER_EU,
    SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_NODE_MASK,
    SYCLDEV_ASPECT_EXT_INTEL_MEM_CHANNEL,
    SYCLDEV_ASPECT_EXT_ONEAPI_NATIVE_ASSERT,
    SYCLDEV_ASPECT_EXT_ONEAPI_ATOMIC16,
    SYCLDEV_ASPECT_EXT_INTEL_FREE_MEMORY,
    SYCLDEV_ASPECT_EXT_INTEL_FAN_SPEED,
    SYCLDEV_ASPECT_EXT_INTEL_POWER_LIMITS,
    SYCLDEV_ASPECT_EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT,
    SYCLDEV_ASPECT_EXT_INTEL_GPU_EU_SIMD_WIDTH,
    SYCLDEV_ASPECT_EXT_INTEL_MAX_MEM_BANDWIDTH,
    SYCLDEV_ASPECT_EXT_ONEAPI_SRGB,
    SYCLDEV_ASPECT_EXT_ONEAPI_CUDA_ASYNC_BARRIER,
    SYCLDEV_ASPECT_EXT_INTEL_MEMORY_CLOCK_RATE,
    SYCLDEV_ASPECT_EXT_INTEL_MEMORY_BUS_WIDTH,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SHARED_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_1D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_2D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_EXTERNAL_MEMORY_IMPORT,
    SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP,
    SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP_ANISOTROPY,
    SYCLDEV_ASPECT_EXT_ONEAPI_MIPMAP_LEVEL_REFERENCE,
    SYCLDEV_ASPECT_EXT_ONEAPI_BALLOT_GROUP,
    SYCLDEV_ASPECT_EXT_ONEAPI_FIXED_SIZE_GROUP,
    SYCLDEV_ASPECT_EXT_ONEAPI_OPPORTUNISTIC_GROUP,
    SYCLDEV_ASPECT_EXT_ONEAPI_TANGLE_GROUP,
    SYCLDEV_ASPECT_EXT_INTEL_FPGA_TASK_SEQUENCE,
    SYCLDEV_ASPECT_EXT_ONEAPI_PRIVATE_ALLOCA,
    SYCLDEV_ASPECT_EXT_ONEAPI_CUBEMAP,
    SYCLDEV_ASPECT_EXT_ONEAPI_CUBEMAP_SEAMLESS_FILTERING,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_1D,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_2D,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_SAMPLED_IMAGE_FETCH_3D,
    SYCLDEV_ASPECT_EXT_ONEAPI_QUEUE_PROFILING_TAG,
    SYCLDEV_ASPECT_EXT_ONEAPI_CUDA_CLUSTER_GROUP,
    SYCLDEV_ASPECT_EXT_ONEAPI_IMAGE_ARRAY,
    SYCLDEV_ASPECT_EXT_ONEAPI_UNIQUE_ADDRESSING_PER_DIM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_1D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_SAMPLE_2D_USM,
    SYCLDEV_ASPECT_EXT_ONEAPI_VIRTUAL_FUNCTIONS,
    SYCLDEV_ASPECT_EXT_INTEL_SPILL_MEMORY_SIZE,
    SYCLDEV_ASPECT_EXT_ONEAPI_BINDLESS_IMAGES_GATHER,
    SYCLDEV_ASPECT_EXT_INTEL_CURRENT_CLOCK_THROTTLE_REASONS,
    SYCLDEV_ASPECT_EXT_ONEAPI_ASYNC_MEMORY_ALLOC,
    SYCLDEV_ASPECT_EXT_INTEL_DEVICE_INFO_LUID,
    SYCLDEV_ASPECT_EXT_ONEAPI_EXPORTABLE_DEVICE_MEM,
    SYCLDEV_ASPECT_HOST,
} sycldev_aspect;

/* The library's release, such as "1.0.0". The string is static. */
const char *sycldev_version(void);

/* The strings are static. NULL for a value that this release does not know. */
const char *sycldev_aspect_name(sycldev_aspect aspect);
const char *sycldev_backend_name(sycldev_backend backend);
const char *sycldev_type_name(sycldev_type type);

/* Return 0, or -1 for an unknown name. Case and surrounding spaces are ignored. */
int sycldev_aspect_parse(const char *name, sycldev_aspect *aspect, sycldev_error *error);
int sycldev_backend_parse(const char *name, sycldev_backend *backend, sycldev_error *error);
int sycldev_type_parse(const char *name, sycldev_type *type, sycldev_error *error);

/* Inventories */

/*
 * Asks the drivers, in helper processes, for at most timeout_seconds (0 means 30). If a driver
 * fails, its backend is missing and a warning says so. It reads the environment, so no other thread
 * may be changing that. Returns an inventory for the caller to free, or NULL.
 */
sycldev_inventory *sycldev_inventory_discover(sycldev_scope scope, unsigned timeout_seconds,
                                              sycldev_error *error);
/* Reads what to_json or "sycl-gres list --json" wrote. For the caller to free, or NULL. */
sycldev_inventory *sycldev_inventory_from_json(const char *json, sycldev_error *error);
/* Returns text for the caller to pass to free(), or NULL. */
char *sycldev_inventory_to_json(const sycldev_inventory *inventory, sycldev_error *error);
void sycldev_inventory_free(sycldev_inventory *inventory);

/* The inventory owns both results, which are NULL past the last index. */
const char *sycldev_inventory_warning(const sycldev_inventory *inventory, size_t index);
const sycldev_platform *sycldev_inventory_platform(const sycldev_inventory *inventory,
                                                   size_t index);
size_t sycldev_inventory_platform_count(const sycldev_inventory *inventory);

/* The device that SYCL's default selector would take, owned by the inventory; NULL if none. */
const sycldev_device *sycldev_inventory_default_device(const sycldev_inventory *inventory);

/* Selections: devices of one inventory, best first */

/*
 * Each returns a selection for the caller to free, or NULL. An empty selection is no error. The
 * devices still belong to the inventory.
 */
sycldev_selection *sycldev_inventory_devices(const sycldev_inventory *inventory,
                                             sycldev_backend backend, sycldev_type type,
                                             sycldev_error *error);
/* A NULL request selects every device. */
sycldev_selection *sycldev_inventory_select(const sycldev_inventory *inventory,
                                            const sycldev_request *request, sycldev_error *error);
/* Parses a request, such as "level_zero:gpu" or "type=gpu;aspect=fp64", and selects by it. */
sycldev_selection *sycldev_inventory_find(const sycldev_inventory *inventory, const char *request,
                                          sycldev_error *error);
/*
 * The cards behind tiles under the combined hierarchy, which SYCL does not list with the rest:
 * those of which every tile is in the inventory.
 */
sycldev_selection *sycldev_inventory_composites(const sycldev_inventory *inventory,
                                                sycldev_error *error);
void sycldev_selection_free(sycldev_selection *selection);

size_t sycldev_selection_count(const sycldev_selection *selection);
/* NULL past the last index. The device outlives the selection. */
const sycldev_device *sycldev_selection_device(const sycldev_selection *selection, size_t index);
/* How many devices sycldev_inventory_devices gives. It allocates nothing. */
size_t sycldev_inventory_device_count(const sycldev_inventory *inventory, sycldev_backend backend,
                                      sycldev_type type);

/* Requests, in the language of sycl-request(7) */

/* Returns a request for the caller to free, or NULL. It keeps no pointer to the text. */
sycldev_request *sycldev_request_parse(const char *text, sycldev_error *error);
void sycldev_request_free(sycldev_request *request);
/* Whether every term holds. A filter string's index applies only to a selection. */
bool sycldev_request_matches(const sycldev_request *request, const sycldev_device *device);

/* Platforms. The inventory owns the strings. */

const char *sycldev_platform_name(const sycldev_platform *platform);
const char *sycldev_platform_vendor(const sycldev_platform *platform);
/* As with every version, the backend or the vendor defines its form. */
const char *sycldev_platform_version(const sycldev_platform *platform);
sycldev_backend sycldev_platform_backend(const sycldev_platform *platform);
/* Whether all its devices have the aspect, and so true if it has none. */
bool sycldev_platform_has(const sycldev_platform *platform, sycldev_aspect aspect);

/* Devices. The inventory owns all that these return. Unknown text is empty. */

const sycldev_platform *sycldev_device_platform(const sycldev_device *device);
/* A tile's card. NULL for a card, and under the flat hierarchy, where SYCL cannot reach one. */
const sycldev_device *sycldev_device_parent(const sycldev_device *device);
sycldev_type sycldev_device_type(const sycldev_device *device);
const char *sycldev_device_name(const sycldev_device *device);
/* "pvc", "acm_g10", "sm_90", "gfx90a", "x86_64" or "unknown", among others. */
const char *sycldev_device_architecture(const sycldev_device *device);
const char *sycldev_device_version(const sycldev_device *device);
const char *sycldev_device_driver_version(const sycldev_device *device);
/* "0000:3a:00.0". Tiles and partitions share their card's. */
const char *sycldev_device_pci_address(const sycldev_device *device);
/* "8680d50b-2f00-0000-2c00-000000000002": it finds the device in Level Zero, OpenCL or CUDA. */
const char *sycldev_device_uuid(const sycldev_device *device);
/* Global memory, in bytes. */
uint64_t sycldev_device_memory(const sycldev_device *device);
uint32_t sycldev_device_compute_units(const sycldev_device *device);
/* The sub-group sizes, each a power of two, ORed together. */
uint64_t sycldev_device_subgroup_sizes(const sycldev_device *device);
bool sycldev_device_has(const sycldev_device *device, sycldev_aspect aspect);

/* The current device, of which each thread has its own */

/* NULL unsets it. The caller keeps the device's inventory for as long as it is current. */
void sycldev_set_current_device(const sycldev_device *device);
/*
 * The device that this thread set, else the default among the visible devices, else NULL. The first
 * call to find that default runs a discovery, whose inventory the library keeps until exit.
 */
const sycldev_device *sycldev_get_current_device(sycldev_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
