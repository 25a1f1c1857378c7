/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asks NVIDIA's driver what DPC++'s CUDA adapter asks it. The library is loaded at run time, and
 * the little that is needed of its interface is declared here, so the build needs nothing of CUDA.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "probe/probe.h"

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_STUB_LIBRARY = 34,
    CUDA_ERROR_NO_DEVICE = 100,
};

enum attribute {
    WARP_SIZE = 10,
    MULTIPROCESSOR_COUNT = 16,
    INTEGRATED = 18,
    PCI_BUS_ID = 33,
    PCI_DEVICE_ID = 34,
    UNIFIED_ADDRESSING = 41,
    PCI_DOMAIN_ID = 50,
    COMPUTE_CAPABILITY_MAJOR = 75,
    COMPUTE_CAPABILITY_MINOR = 76,
    MANAGED_MEMORY = 83,
    PAGEABLE_MEMORY_ACCESS = 88,
    CONCURRENT_MANAGED_ACCESS = 89,
    IPC_EVENT_SUPPORTED = 125,
};

static struct {
    int (*cuInit)(unsigned flags);
    int (*cuGetErrorName)(int result, const char **name);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDeviceGetUuid)(uint8_t *uuid, int device);
    int (*cuDeviceGetUuid_v2)(uint8_t *uuid, int device); /* NULL before CUDA 11.4 */
} cuda;

#define FIND(library, function) ((cuda.function = dlsym(library, #function)) != NULL)
#define CALL(error, function, ...) check(cuda.function(__VA_ARGS__), #function, error)

static int find_functions(void *library, sycldev_error *error)
{
    (void)FIND(library, cuDeviceGetUuid_v2);
    if (FIND(library, cuInit) && FIND(library, cuGetErrorName) &&
        FIND(library, cuDriverGetVersion) && FIND(library, cuDeviceGetCount) &&
        FIND(library, cuDeviceGet) && FIND(library, cuDeviceGetName) &&
        FIND(library, cuDeviceTotalMem_v2) && FIND(library, cuDeviceGetAttribute) &&
        FIND(library, cuDeviceGetUuid))
        return 0;
    return error_set(error, "%s", dlerror());
}

static int check(int result, const char *call, sycldev_error *error)
{
    const char *name = NULL;

    if (result == CUDA_SUCCESS)
        return 0;
    cuda.cuGetErrorName(result, &name);
    return error_set(error, "%s failed with error %d (%s)", call, result,
                     name != NULL ? name : "unknown");
}

/* Returns 0 for an attribute that the driver is too old for. */
static uint32_t attribute(int device, enum attribute name)
{
    int value = 0;

    return cuda.cuDeviceGetAttribute(&value, name, device) == CUDA_SUCCESS ? (uint32_t)value : 0;
}

static uint64_t read_aspects(int device, uint32_t capability)
{
    return aspects_if(attribute(device, UNIFIED_ADDRESSING), ASPECT(USM_HOST_ALLOCATIONS)) |
           aspects_if(attribute(device, MANAGED_MEMORY), ASPECT(USM_SHARED_ALLOCATIONS)) |
           aspects_if(attribute(device, CONCURRENT_MANAGED_ACCESS) && capability >= 60,
                      ASPECT(USM_ATOMIC_SHARED_ALLOCATIONS)) |
           aspects_if(attribute(device, PAGEABLE_MEMORY_ACCESS), ASPECT(USM_SYSTEM_ALLOCATIONS)) |
           aspects_if(attribute(device, IPC_EVENT_SUPPORTED), ASPECT(EXT_ONEAPI_IPC_MEMORY));
}

/* For a MIG instance the first call gives the UUID of its GPU, and the second its own. */
static int read_uuid(int device, struct probed_device *probed, sycldev_error *error)
{
    uint8_t of_gpu[UUID_BYTES];
    uint8_t own[UUID_BYTES];

    if (CALL(error, cuDeviceGetUuid, of_gpu, device) < 0)
        return -1;
    memcpy(own, of_gpu, sizeof(own));
    if (cuda.cuDeviceGetUuid_v2 != NULL && CALL(error, cuDeviceGetUuid_v2, own, device) < 0)
        return -1;
    probe_format_uuid(probed->uuid, own);
    probed->is_mig_instance =
        memcmp(own, of_gpu, sizeof(own)) != 0 || strstr(probed->name, " MIG ") != NULL;
    return 0;
}

static int read_device(int ordinal, struct probed_device *probed, sycldev_error *error)
{
    int device = 0;
    size_t memory = 0;

    if (CALL(error, cuDeviceGet, &device, ordinal) < 0 ||
        CALL(error, cuDeviceGetName, probed->name, (int)sizeof(probed->name) - 1, device) < 0 ||
        CALL(error, cuDeviceTotalMem_v2, &memory, device) < 0)
        return -1;
    probed->memory = memory;
    probed->integrated = attribute(device, INTEGRATED) != 0;
    probed->capability = 10 * attribute(device, COMPUTE_CAPABILITY_MAJOR) +
                         attribute(device, COMPUTE_CAPABILITY_MINOR);
    probed->compute_units = attribute(device, MULTIPROCESSOR_COUNT);
    probed->subgroups = probe_subgroup(attribute(device, WARP_SIZE));
    probed->aspects = read_aspects(device, probed->capability);
    probe_format_pci(probed->pci, attribute(device, PCI_DOMAIN_ID), attribute(device, PCI_BUS_ID),
                     attribute(device, PCI_DEVICE_ID), 0);
    return read_uuid(device, probed, error);
}

/*
 * DPC++ gives "CUDA 13.0" here too. Requests and tokens go by the number that nvidia-smi prints,
 * which is the first number with a dot in this file.
 */
static void read_driver_version(char version[TEXT_MAX])
{
    char *text = probe_read_file("/proc/driver/nvidia/version");
    struct span rest = span_of(text);
    struct span line;

    if (text != NULL && span_next(&rest, '\n', &line))
        for (struct span word; version[0] == '\0' && span_next(&line, ' ', &word);)
            if (word.length > 0 && ascii_is_digit(word.start[0]) &&
                memchr(word.start, '.', word.length) != NULL)
                span_copy(version, TEXT_MAX, word);
    free(text);
}

static int write_devices(struct probe_writer *writer, sycldev_error *error)
{
    struct sycldev_platform platform = {.backend = SYCLDEV_BACKEND_CUDA,
                                        .name = "NVIDIA CUDA BACKEND",
                                        .vendor = "NVIDIA Corporation"};
    struct probed_device each = {
        .type = SYCLDEV_TYPE_GPU, .vendor_id = VENDOR_NVIDIA, .vendor = "NVIDIA Corporation"};
    int version = 0;
    int count = 0;

    if (CALL(error, cuDriverGetVersion, &version) < 0 || CALL(error, cuDeviceGetCount, &count) < 0)
        return -1;
    if (count > CARDS_MAX)
        return error_set(error, "the driver has more than %d devices", CARDS_MAX);
    text_append(platform.version, sizeof(platform.version), "CUDA %d.%d", version / 1000,
                version % 1000 / 10);
    each.platform = probe_writer_add_platform(writer, &platform);
    read_driver_version(each.driver_version);
    for (int i = 0; i < count; i++) {
        struct probed_device probed = each;

        if (read_device(i, &probed, error) < 0)
            return -1;
        probe_writer_add_device(writer, &probed);
    }
    return 0;
}

int probe_find_devices(struct probe_writer *writer, sycldev_error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);

    if (library == NULL)
        return 0;
    if (find_functions(library, error) < 0)
        return -1;

    const int started = cuda.cuInit(0);
    /* The toolkit has a library of that name for linking alone. */
    if (started == CUDA_ERROR_NO_DEVICE || started == CUDA_ERROR_STUB_LIBRARY)
        return 0;
    return check(started, "cuInit", error) < 0 ? -1 : write_devices(writer, error);
}
