/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the OpenCL ICD loader what DPC++'s adapter asks it, and AMD's driver what KFD omits. */
#include <stdlib.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "probe/probe.h"

/* Extension queries that the oldest headers that we build with lack. */
enum {
    QUERY_UUID = 0x106a,
    QUERY_NODE_MASK = 0x106e,
    QUERY_COMMAND_BUFFER_CAPABILITIES = 0x12a9,
    QUERY_AMD_TOPOLOGY = 0x4037,
    QUERY_AMD_BOARD_NAME = 0x4038,
    QUERY_INTEL_SUBGROUP_SIZES = 0x4108,
    QUERY_PCI_BUS_INFO = 0x410f,
    QUERY_INTEL_HOST_USM = 0x4190,
    QUERY_INTEL_DEVICE_USM = 0x4191,
    QUERY_INTEL_SHARED_USM = 0x4192,
    QUERY_INTEL_CROSS_DEVICE_USM = 0x4193,
    QUERY_INTEL_SYSTEM_USM = 0x4194,
    QUERY_INTEL_IP_VERSION = 0x4250,
    QUERY_INTEL_DEVICE_ID = 0x4251,
    QUERY_INTEL_SLICES = 0x4252,
    QUERY_INTEL_SUBSLICES = 0x4253,
    QUERY_INTEL_EUS_PER_SUBSLICE = 0x4254,
    QUERY_INTEL_THREADS_PER_EU = 0x4255,
    /* Deprecated by OpenCL 2.0, and still the only portable sign of an integrated GPU. */
    QUERY_HOST_UNIFIED_MEMORY = 0x1035,
};

enum {
    USM_ACCESS = 1 << 0,
    USM_CONCURRENT = 1 << 2,
    USM_CONCURRENT_ATOMIC = 1 << 3,
    COMMAND_BUFFER_SIMULTANEOUS_USE = 1 << 2,
    AMD_TOPOLOGY_IS_PCI = 1,
    SUBGROUP_SIZES_MAX = 32,
};

struct device {
    cl_device_id id;
    const char *extensions;
};

/* DPC++ looks for a substring too. */
static bool has(struct device device, const char *extension)
{
    return strstr(device.extensions, extension) != NULL;
}

static bool query(struct device device, cl_device_info name, void *value, size_t size)
{
    return clGetDeviceInfo(device.id, name, size, value, NULL) == CL_SUCCESS;
}

/* These two return 0 where the driver has no answer. */
static cl_uint query_uint(struct device device, cl_device_info name)
{
    cl_uint value = 0;

    return query(device, name, &value, sizeof(value)) ? value : 0;
}

static cl_ulong query_ulong(struct device device, cl_device_info name)
{
    cl_ulong value = 0;

    return query(device, name, &value, sizeof(value)) ? value : 0;
}

static char *query_text(cl_device_id id, cl_device_info name)
{
    size_t size = 0;
    char *text =
        clGetDeviceInfo(id, name, 0, NULL, &size) == CL_SUCCESS ? calloc(size + 1, 1) : NULL;

    if (text != NULL && clGetDeviceInfo(id, name, size, text, NULL) != CL_SUCCESS) {
        free(text);
        return NULL;
    }
    return text;
}

/* Leaves the buffer alone where the driver has nothing to say. */
static void copy_text(struct device device, cl_device_info name, char buffer[TEXT_MAX])
{
    char *text = query_text(device.id, name);

    if (text != NULL && text[0] != '\0')
        span_copy(buffer, TEXT_MAX, span_of(text));
    free(text);
}

static uint64_t usm_aspects(struct device device)
{
    const cl_ulong host = query_ulong(device, QUERY_INTEL_HOST_USM);
    const cl_ulong shared = query_ulong(device, QUERY_INTEL_SHARED_USM);

    return aspects_if(host & USM_ACCESS, ASPECT(USM_HOST_ALLOCATIONS)) |
           aspects_if(host & USM_CONCURRENT_ATOMIC, ASPECT(USM_ATOMIC_HOST_ALLOCATIONS)) |
           aspects_if(shared & USM_ACCESS, ASPECT(USM_SHARED_ALLOCATIONS)) |
           aspects_if(shared & USM_CONCURRENT_ATOMIC, ASPECT(USM_ATOMIC_SHARED_ALLOCATIONS)) |
           aspects_if(query_ulong(device, QUERY_INTEL_DEVICE_USM) & USM_ACCESS,
                      ASPECT(USM_DEVICE_ALLOCATIONS)) |
           aspects_if(query_ulong(device, QUERY_INTEL_SYSTEM_USM) & USM_ACCESS,
                      ASPECT(USM_SYSTEM_ALLOCATIONS));
}

static bool answers(struct device device, cl_device_info name)
{
    size_t size = 0;

    return clGetDeviceInfo(device.id, name, 0, NULL, &size) == CL_SUCCESS;
}

/* DPC++ knows that the FPGA emulator has this extension without listing it. */
static uint64_t attribute_aspects(struct device device, const struct probed_device *probed)
{
    if (!has(device, "cl_intel_device_attribute_query") &&
        strstr(probed->name, "Intel(R) FPGA Emulation Device") == NULL)
        return 0;
    return aspects_if(probed->type == SYCLDEV_TYPE_GPU, ASPECT(EXT_INTEL_GPU_EU_COUNT)) |
           aspects_if(answers(device, QUERY_INTEL_DEVICE_ID), ASPECT(EXT_INTEL_DEVICE_ID)) |
           aspects_if(answers(device, QUERY_INTEL_SLICES), ASPECT(EXT_INTEL_GPU_SLICES)) |
           aspects_if(answers(device, QUERY_INTEL_SUBSLICES),
                      ASPECT(EXT_INTEL_GPU_SUBSLICES_PER_SLICE)) |
           aspects_if(answers(device, QUERY_INTEL_EUS_PER_SUBSLICE),
                      ASPECT(EXT_INTEL_GPU_EU_COUNT_PER_SUBSLICE)) |
           aspects_if(answers(device, QUERY_INTEL_THREADS_PER_EU),
                      ASPECT(EXT_INTEL_GPU_HW_THREADS_PER_EU));
}

static uint64_t extension_aspects(struct device device)
{
    static const struct {
        const char *name;
        uint64_t aspect;
    } extensions[] = {
        {"cl_khr_fp16", ASPECT(FP16)},
        {"cl_khr_fp64", ASPECT(FP64)},
        {"cl_khr_int64_base_atomics", ASPECT(INT64_BASE_ATOMICS)},
        {"cl_khr_int64_extended_atomics", ASPECT(INT64_EXTENDED_ATOMICS)},
        {"cl_ext_float_atomics", ASPECT(EXT_ONEAPI_ATOMIC16)},
        {"cl_intel_bfloat16_conversions", ASPECT(BFLOAT16)},
        {"cl_intel_devicelib_assert", ASPECT(EXT_ONEAPI_NATIVE_ASSERT)},
        {"cl_intel_mem_channel_property", ASPECT(EXT_INTEL_MEM_CHANNEL)},
    };
    const uint64_t halves = ASPECT(INT64_BASE_ATOMICS) | ASPECT(INT64_EXTENDED_ATOMICS);
    uint64_t aspects = 0;

    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        aspects |= aspects_if(has(device, extensions[i].name), extensions[i].aspect);
    return aspects | aspects_if((aspects & halves) == halves, ASPECT(ATOMIC64));
}

/* DPC++ takes it for restricted if devices cannot share it, even if there is none at all. */
static bool has_restricted_usm(struct device device)
{
    return !has(device, "cl_intel_unified_shared_memory") ||
           !(query_ulong(device, QUERY_INTEL_CROSS_DEVICE_USM) & (USM_ACCESS | USM_CONCURRENT));
}

static uint64_t read_aspects(struct device device)
{
    return extension_aspects(device) |
           aspects_if(has_restricted_usm(device), ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS)) |
           aspects_if(has(device, "cl_khr_device_uuid") && answers(device, QUERY_NODE_MASK),
                      ASPECT(EXT_INTEL_DEVICE_INFO_NODE_MASK)) |
           aspects_if(query_uint(device, CL_DEVICE_IMAGE_SUPPORT), ASPECT(EXT_INTEL_LEGACY_IMAGE)) |
           aspects_if(query_uint(device, CL_DEVICE_COMPILER_AVAILABLE), ASPECT(ONLINE_COMPILER)) |
           aspects_if(query_uint(device, CL_DEVICE_LINKER_AVAILABLE), ASPECT(ONLINE_LINKER)) |
           aspects_if(query_ulong(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) &
                          CL_QUEUE_PROFILING_ENABLE,
                      ASPECT(QUEUE_PROFILING)) |
           aspects_if(has(device, "cl_khr_command_buffer") &&
                          query_ulong(device, QUERY_COMMAND_BUFFER_CAPABILITIES) &
                              COMMAND_BUFFER_SIMULTANEOUS_USE,
                      ASPECT(EXT_ONEAPI_LIMITED_GRAPH)) |
           (has(device, "cl_intel_unified_shared_memory") ? usm_aspects(device) : 0);
}

static uint64_t read_subgroups(struct device device)
{
    size_t sizes[SUBGROUP_SIZES_MAX] = {0};
    uint64_t subgroups = 0;

    if (!has(device, "cl_intel_required_subgroup_size"))
        return 1;
    query(device, QUERY_INTEL_SUBGROUP_SIZES, sizes, sizeof(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        subgroups |= probe_subgroup(sizes[i]);
    return subgroups;
}

static void read_amd(struct device device, struct probed_device *probed)
{
    struct {
        cl_uint type;
        uint8_t unused[17], bus, device, function;
    } topology = {0};

    /* AMD's device name is the architecture, which the hip backend gives as the version. */
    TEXT_COPY(probed->version, probed->name);
    copy_text(device, QUERY_AMD_BOARD_NAME, probed->name);
    if (probed->pci[0] == '\0' && query(device, QUERY_AMD_TOPOLOGY, &topology, sizeof(topology)) &&
        topology.type == AMD_TOPOLOGY_IS_PCI)
        text_append(probed->pci, sizeof(probed->pci), "%02x:%02x.%x", topology.bus, topology.device,
                    topology.function);
}

static void read_device(struct device device, sycldev_backend backend, struct probed_device *probed)
{
    cl_uint address[4];
    uint8_t uuid[UUID_BYTES];

    probed->integrated =
        probed->type == SYCLDEV_TYPE_GPU && query_uint(device, QUERY_HOST_UNIFIED_MEMORY) != 0;
    probed->vendor_id = query_uint(device, CL_DEVICE_VENDOR_ID);
    probed->compute_units = query_uint(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    probed->memory = query_ulong(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    probed->aspects = read_aspects(device);
    probed->subgroups = read_subgroups(device);
    copy_text(device, CL_DEVICE_NAME, probed->name);
    copy_text(device, CL_DEVICE_VENDOR, probed->vendor);
    copy_text(device, CL_DEVICE_VERSION, probed->version);
    copy_text(device, CL_DRIVER_VERSION, probed->driver_version);
    probed->aspects |= attribute_aspects(device, probed);
    if (has(device, "cl_intel_device_attribute_query")) {
        probed->ip_version = query_uint(device, QUERY_INTEL_IP_VERSION);
        probed->device_id = query_uint(device, QUERY_INTEL_DEVICE_ID);
    }
    if (has(device, "cl_khr_device_uuid") && query(device, QUERY_UUID, uuid, sizeof(uuid))) {
        probe_format_uuid(probed->uuid, uuid);
        probed->aspects |= ASPECT(EXT_INTEL_DEVICE_INFO_UUID);
    }
    if (has(device, "cl_khr_pci_bus_info") &&
        query(device, QUERY_PCI_BUS_INFO, address, sizeof(address))) {
        probe_format_pci(probed->pci, address[0], address[1], address[2], address[3]);
        probed->aspects |= ASPECT(EXT_INTEL_PCI_ADDRESS);
    }
    if (backend == SYCLDEV_BACKEND_HIP)
        read_amd(device, probed);
}

/* The caller has set the role, platform and type of probed. */
static int write_device(struct probe_writer *writer, cl_device_id id, sycldev_backend backend,
                        struct probed_device probed, sycldev_error *error)
{
    char *extensions = query_text(id, CL_DEVICE_EXTENSIONS);

    if (extensions == NULL)
        return error_set(error, "clGetDeviceInfo failed");
    read_device((struct device){id, extensions}, backend, &probed);
    probe_writer_add_device(writer, &probed);
    free(extensions);
    return 0;
}

/* Intel's tiles are a GPU's NUMA domains. A CPU's domains are no tiles. */
static cl_uint list_tiles(struct device device, cl_device_id tiles[TILES_MAX])
{
    static const cl_device_partition_property by_numa[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                           CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0};
    cl_uint count = 0;

    if (query_uint(device, CL_DEVICE_VENDOR_ID) != VENDOR_INTEL ||
        query_uint(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2 ||
        clCreateSubDevices(device.id, by_numa, TILES_MAX, tiles, &count) != CL_SUCCESS)
        return 0;
    return count >= 2 && count <= TILES_MAX ? count : 0;
}

static int write_root(struct probe_writer *writer, cl_device_id id, sycldev_backend backend,
                      size_t platform, sycldev_error *error)
{
    const struct device device = {id, ""};
    const cl_device_type type = query_ulong(device, CL_DEVICE_TYPE);
    struct probed_device probed = {.role = PROBED_ROOT, .platform = platform};
    cl_device_id tiles[TILES_MAX];

    probed.type = type & CL_DEVICE_TYPE_CPU   ? SYCLDEV_TYPE_CPU
                  : type & CL_DEVICE_TYPE_GPU ? SYCLDEV_TYPE_GPU
                                              : SYCLDEV_TYPE_ACCELERATOR;
    if (backend != SYCLDEV_BACKEND_OPENCL && probed.type != SYCLDEV_TYPE_GPU)
        return 0;
    if (write_device(writer, id, backend, probed, error) < 0)
        return -1;

    const cl_uint tile_count = probed.type == SYCLDEV_TYPE_GPU ? list_tiles(device, tiles) : 0;
    probed.role = PROBED_SUB_DEVICE;
    for (cl_uint i = 0; i < tile_count; i++)
        if (write_device(writer, tiles[i], backend, probed, error) < 0)
            return -1;
    return 0;
}

static void copy_platform_text(cl_platform_id id, cl_platform_info name, char buffer[TEXT_MAX])
{
    char text[4 * TEXT_MAX] = "";

    clGetPlatformInfo(id, name, sizeof(text) - 1, text, NULL);
    span_copy(buffer, TEXT_MAX, span_of(text));
}

/* DPC++ hides NVIDIA's and AMD's platforms by these names, and has a backend for each instead. */
static void read_platform(cl_platform_id id, struct sycldev_platform *platform)
{
    copy_platform_text(id, CL_PLATFORM_NAME, platform->name);
    copy_platform_text(id, CL_PLATFORM_VENDOR, platform->vendor);
    copy_platform_text(id, CL_PLATFORM_VERSION, platform->version);
    platform->backend = SYCLDEV_BACKEND_OPENCL;
    if (strstr(platform->name, "NVIDIA CUDA") != NULL)
        platform->backend = SYCLDEV_BACKEND_CUDA;
    else if (strstr(platform->name, "AMD Accelerated Parallel Processing") != NULL)
        platform->backend = SYCLDEV_BACKEND_HIP;
}

static int write_platform(struct probe_writer *writer, cl_platform_id id, sycldev_error *error)
{
    struct sycldev_platform platform = {0};
    cl_device_id devices[CARDS_MAX];
    cl_uint count = 0;

    read_platform(id, &platform);
    if (platform.backend == SYCLDEV_BACKEND_CUDA)
        return 0;

    const cl_int result = clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, CARDS_MAX, devices, &count);
    if (result == CL_DEVICE_NOT_FOUND)
        return 0;
    if (result != CL_SUCCESS)
        return error_set(error, "%s: clGetDeviceIDs failed with error %d", platform.name, result);
    if (count > CARDS_MAX)
        return error_set(error, "%s has more than %d devices", platform.name, CARDS_MAX);

    const size_t index = probe_writer_add_platform(writer, &platform);
    for (cl_uint i = 0; i < count; i++) {
        if (write_root(writer, devices[i], platform.backend, index, error) < 0) {
            error_prefix(error, "%s", platform.name);
            return -1;
        }
    }
    return 0;
}

int probe_find_devices(struct probe_writer *writer, sycldev_error *error)
{
    cl_platform_id platforms[PLATFORMS_MAX];
    cl_uint count = 0;

    /* It would hide from AMD's OpenCL driver what HIP still shows. */
    unsetenv("GPU_DEVICE_ORDINAL");

    const cl_int result = clGetPlatformIDs(PLATFORMS_MAX, platforms, &count);
    if (result == CL_PLATFORM_NOT_FOUND_KHR)
        return 0;
    if (result != CL_SUCCESS)
        return error_set(error, "clGetPlatformIDs failed with error %d", result);
    if (count > PLATFORMS_MAX)
        return error_set(error, "more than %d platforms", PLATFORMS_MAX);
    for (cl_uint i = 0; i < count; i++)
        if (write_platform(writer, platforms[i], error) < 0)
            return -1;
    return 0;
}
