/* SPDX-License-Identifier: BSD-3-Clause */
/* libsycldev: finds, describes and selects SYCL devices without a SYCL runtime. */
#ifndef SYCLDEV_H
#define SYCLDEV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Owned by the caller. A function that fails leaves one line of text here; NULL is accepted. */
typedef struct sycldev_error {
    char text[512];
} sycldev_error;

typedef struct sycldev_inventory sycldev_inventory;
typedef struct sycldev_platform sycldev_platform;
typedef struct sycldev_device sycldev_device;
typedef struct sycldev_request sycldev_request;
typedef struct sycldev_selection sycldev_selection;

/* Enumerators keep their values; later releases only append. */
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
} sycldev_aspect;

/* Names are static; NULL for a value that this release does not know. Thread-safe. */
const char *sycldev_aspect_name(sycldev_aspect aspect);
const char *sycldev_backend_name(sycldev_backend backend);
const char *sycldev_type_name(sycldev_type type);

/* Return 0, or -1 for an unknown name. Case and surrounding spaces are ignored. Thread-safe. */
int sycldev_aspect_parse(const char *name, sycldev_aspect *aspect, sycldev_error *error);
int sycldev_backend_parse(const char *name, sycldev_backend *backend, sycldev_error *error);
int sycldev_type_parse(const char *name, sycldev_type *type, sycldev_error *error);

void sycldev_inventory_free(sycldev_inventory *inventory);
sycldev_inventory *sycldev_inventory_from_json(const char *json, sycldev_error *error);
char *sycldev_inventory_to_json(const sycldev_inventory *inventory, sycldev_error *error);

sycldev_request *sycldev_request_parse(const char *text, sycldev_error *error);
void sycldev_request_free(sycldev_request *request);
bool sycldev_request_matches(const sycldev_request *request, const sycldev_device *device);

sycldev_selection *sycldev_inventory_select(const sycldev_inventory *inventory,
                                            const sycldev_request *request, sycldev_error *error);
size_t sycldev_selection_count(const sycldev_selection *selection);
const sycldev_device *sycldev_selection_device(const sycldev_selection *selection, size_t index);
void sycldev_selection_free(sycldev_selection *selection);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
