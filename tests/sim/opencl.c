/* SPDX-License-Identifier: BSD-3-Clause */
/* An OpenCL driver that enumerates and describes devices, as several vendors' drivers would. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "exposure.h"

#define EXPORTED __attribute__((visibility("default")))

/* Queries that Khronos's older headers lack. */
enum {
    QUERY_NODE_MASK = 0x106e,
    QUERY_NVIDIA_BUS = 0x4008,
    QUERY_NVIDIA_SLOT = 0x4009,
    QUERY_NVIDIA_DOMAIN = 0x400a,
    QUERY_AMD_TOPOLOGY = 0x4037,
    QUERY_AMD_BOARD_NAME = 0x4038,
    QUERY_AMD_WAVEFRONT_WIDTH = 0x4043,
};

#define ATOMICS "cl_khr_icd cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"
#define INTEL_EXTENSIONS "cl_intel_required_subgroup_size cl_intel_unified_shared_memory"

static const struct stack {
    const char *platform, *vendor, *platform_version, *suffix, *device_version, *extensions;
} stacks[] = {
    [STACK_INTEL_GPU] = {"Intel(R) OpenCL Graphics", "Intel(R) Corporation", "OpenCL 3.0 ", "INTEL",
                         "OpenCL 3.0 NEO ",
                         ATOMICS " " INTEL_EXTENSIONS " cl_khr_fp16 cl_khr_device_uuid "
                                 "cl_ext_float_atomics cl_intel_device_attribute_query"},
    [STACK_NVIDIA] = {"NVIDIA CUDA", "NVIDIA Corporation", "OpenCL 3.0 CUDA 13.0.100", "NV",
                      "OpenCL 3.0 CUDA",
                      ATOMICS " cl_nv_device_attribute_query cl_khr_device_uuid"},
    [STACK_AMD] = {"AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.",
                   "OpenCL 2.1 AMD-APP (3452.0)", "AMD", "OpenCL 2.0 ",
                   ATOMICS " cl_khr_fp16 cl_amd_device_attribute_query"},
    [STACK_FPGA_EMULATOR] = {"Intel(R) FPGA Emulation Platform for OpenCL(TM)",
                             "Intel(R) Corporation",
                             "OpenCL 1.2 Intel(R) FPGA SDK for OpenCL(TM), Version 20.3", "INTEL",
                             "OpenCL 1.2 ", "cl_khr_icd " INTEL_EXTENSIONS},
};

static const struct stack mesa_stacks[] = {
    [SIM_RUSTICL] = {"rusticl", "Mesa/X.org", "OpenCL 3.0 ", "MESA", "OpenCL 3.0 ", "cl_khr_icd"},
    [SIM_CLOVER] = {"Clover", "Mesa", "OpenCL 1.1 Mesa 26.1.6", "MESA", "OpenCL 1.1 Mesa 26.1.6",
                    "cl_khr_icd"},
};

static const struct stack *stack_of(const struct sim_platform *platform)
{
    return platform->mesa != SIM_NOT_MESA ? &mesa_stacks[platform->mesa]
                                          : &stacks[platform->card->model->stack];
}

/* Where a query's answer goes. */
struct reply {
    size_t room;
    void *value;
    size_t *size;
};

static struct sim_exposure exposure;

static cl_int give(const struct reply *reply, const void *value, size_t size)
{
    if (reply->value != NULL && reply->room < size)
        return CL_INVALID_VALUE;
    if (reply->value != NULL)
        memcpy(reply->value, value, size);
    if (reply->size != NULL)
        *reply->size = size;
    return CL_SUCCESS;
}

static cl_int give_text(const struct reply *reply, const char *text)
{
    return give(reply, text, strlen(text) + 1);
}

static cl_int give_uint(const struct reply *reply, cl_uint value)
{
    return give(reply, &value, sizeof(value));
}

static cl_int give_ulong(const struct reply *reply, cl_ulong value)
{
    return give(reply, &value, sizeof(value));
}

static cl_int give_handle(const struct reply *reply, const void *handle)
{
    return give(reply, &handle, sizeof(handle));
}

static cl_device_type type_of(const struct sim_card *card)
{
    return card->model->stack == STACK_FPGA_EMULATOR ? CL_DEVICE_TYPE_ACCELERATOR
                                                     : CL_DEVICE_TYPE_GPU;
}

static bool tells_pci(const struct sim_card *card)
{
    return card->on_bus && !card->no_pci;
}

static bool has_bus_info(const struct sim_device *device)
{
    if (device->platform->mesa == SIM_NOT_MESA && device->card->model->stack == STACK_AMD)
        return false;
    return tells_pci(device->card) && device->platform->mesa != SIM_CLOVER;
}

static cl_int get_platform_info(cl_platform_id handle, cl_platform_info query, size_t room,
                                void *value, size_t *size)
{
    const struct stack *stack = stack_of((struct sim_platform *)handle);
    const struct reply reply = {room, value, size};

    switch (query) {
    case CL_PLATFORM_PROFILE:
        return give_text(&reply, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return give_text(&reply, stack->platform_version);
    case CL_PLATFORM_NAME:
        return give_text(&reply, stack->platform);
    case CL_PLATFORM_VENDOR:
        return give_text(&reply, stack->vendor);
    case CL_PLATFORM_EXTENSIONS:
        return give_text(&reply, stack->extensions);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return give_text(&reply, stack->suffix);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_devices(cl_platform_id handle, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    const struct sim_platform *platform = (struct sim_platform *)handle;
    cl_uint found = type & type_of(platform->card) ? platform->device_count : 0;

    if (exposure.broken)
        return CL_OUT_OF_RESOURCES;
    if (type == CL_DEVICE_TYPE_DEFAULT)
        found = 1;
    for (cl_uint i = 0; devices != NULL && i < found && i < room; i++)
        devices[i] = (cl_device_id)platform->devices[i];
    if (count != NULL)
        *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int give_extensions(const struct reply *reply, const struct sim_device *device)
{
    char text[512];

    snprintf(text, sizeof(text), "%s%s%s%s", stack_of(device->platform)->extensions,
             sim_device_has(device, TRAIT_FP64) ? " cl_khr_fp64" : "",
             sim_device_has(device, TRAIT_BFLOAT16) ? " cl_intel_bfloat16_conversions" : "",
             has_bus_info(device) ? " cl_khr_pci_bus_info" : "");
    return give_text(reply, text);
}

static cl_int give_subgroups(const struct reply *reply, const struct sim_model *model)
{
    size_t sizes[7];
    size_t count = 0;

    for (size_t size = 1; size <= 64; size *= 2) {
        if (model->subgroups & size)
            sizes[count++] = size;
    }
    return give(reply, sizes, count * sizeof(sizes[0]));
}

static cl_int answer_intel(const struct reply *reply, const struct sim_device *device,
                           cl_device_info query)
{
    const struct sim_model *model = device->card->model;
    const cl_ulong plain =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const cl_ulong concurrent = plain | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

    switch (query) {
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
        return give_ulong(reply, model->stack == STACK_FPGA_EMULATOR
                                     ? concurrent
                                     : CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
        return give_ulong(reply, plain);
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        return give_ulong(reply, model->stack == STACK_FPGA_EMULATOR ? concurrent : plain);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        return give_ulong(reply, plain);
    case QUERY_NODE_MASK:
        return give_uint(reply, 1);
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
        return give_ulong(reply, 0);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return give_subgroups(reply, model);
    case CL_DEVICE_IP_VERSION_INTEL:
        return give_uint(reply, device->card->ip_version);
    case CL_DEVICE_ID_INTEL:
        return give_uint(reply, model->device_id);
    case CL_DEVICE_NUM_SLICES_INTEL:
        return give_uint(reply, model->slices * sim_device_tile_count(device));
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
        return give_uint(reply, model->subslices);
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
        return give_uint(reply, model->units);
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
        return give_uint(reply, 8);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int answer_nvidia(const struct reply *reply, const struct sim_card *card,
                            cl_device_info query)
{
    switch (query) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return give_uint(reply, 9);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
    case CL_DEVICE_INTEGRATED_MEMORY_NV:
        return give_uint(reply, 0);
    case CL_DEVICE_WARP_SIZE_NV:
        return give_uint(reply, card->model->subgroups);
    case QUERY_NVIDIA_BUS:
        return tells_pci(card) ? give_uint(reply, card->pci.bus) : CL_INVALID_VALUE;
    case QUERY_NVIDIA_SLOT:
        return tells_pci(card) ? give_uint(reply, card->pci.device) : CL_INVALID_VALUE;
    case QUERY_NVIDIA_DOMAIN:
        return tells_pci(card) ? give_uint(reply, card->pci.domain) : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int answer_amd(const struct reply *reply, const struct sim_device *device,
                         cl_device_info query)
{
    const struct sim_card *card = device->card;
    const struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology = {.type = 1, /* PCI Express */
                  .bus = (cl_uchar)card->pci.bus,
                  .device = (cl_uchar)card->pci.device,
                  .function = (cl_uchar)(card->pci.function | device->partition)};

    switch (query) {
    case QUERY_AMD_TOPOLOGY:
        return tells_pci(card) ? give(reply, &topology, sizeof(topology)) : CL_INVALID_VALUE;
    case QUERY_AMD_BOARD_NAME:
        return give_text(reply, card->model->board);
    case QUERY_AMD_WAVEFRONT_WIDTH:
        return give_uint(reply, card->model->subgroups);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int answer_partition(const struct reply *reply, const struct sim_device *device,
                               cl_device_info query)
{
    const cl_device_partition_property by_numa[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                    CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0};
    const cl_device_partition_property *none = &by_numa[2];
    const struct sim_device *parent = exposure.hierarchy == SIM_FLAT ? NULL : device->parent;
    bool splits = device->child_count > 1;

    switch (query) {
    case CL_DEVICE_PARENT_DEVICE:
        return give_handle(reply, parent);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return give_uint(reply, splits ? device->child_count : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return give(reply, splits ? by_numa : none, sizeof(*none));
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        return give_ulong(reply, splits ? CL_DEVICE_AFFINITY_DOMAIN_NUMA |
                                              CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
                                        : 0);
    default:
        return parent != NULL ? give(reply, by_numa, sizeof(by_numa))
                              : give(reply, none, sizeof(*none));
    }
}

/* Intel's OpenCL driver reports what a card leaves usable, which is less than Level Zero's size. */
static cl_ulong global_memory(const struct sim_device *device)
{
    bool keeps_some =
        device->card->model->stack == STACK_INTEL_GPU && !sim_device_has(device, TRAIT_INTEGRATED);

    return keeps_some ? sim_device_memory(device) / 20 * 19 : sim_device_memory(device);
}

static cl_int get_device_info(cl_device_id handle, cl_device_info query, size_t room, void *value,
                              size_t *size)
{
    const struct sim_device *device = (struct sim_device *)handle;
    const struct sim_card *card = device->card;
    const struct sim_model *model = card->model;
    const struct reply reply = {room, value, size};
    uint8_t uuid[SIM_UUID_SIZE];

    switch (query) {
    case CL_DEVICE_TYPE:
        return give_ulong(&reply, type_of(card));
    case CL_DEVICE_PLATFORM:
        return give_handle(&reply, device->platform);
    case CL_DEVICE_NAME:
        return give_text(&reply, model->name);
    case CL_DEVICE_VENDOR:
        return give_text(&reply, stacks[model->stack].vendor);
    case CL_DEVICE_VENDOR_ID:
        return give_uint(&reply, model->vendor_id);
    case CL_DEVICE_VERSION:
        return give_text(&reply, stack_of(device->platform)->device_version);
    case CL_DRIVER_VERSION:
        return give_text(&reply, device->platform->mesa != SIM_NOT_MESA ? "26.1.6"
                                                                        : card->driver[SIM_OPENCL]);
    case CL_DEVICE_PROFILE:
        return give_text(&reply, "FULL_PROFILE");
    case CL_DEVICE_OPENCL_C_VERSION:
        return give_text(&reply, "OpenCL C 1.2 ");
    case CL_DEVICE_EXTENSIONS:
        return give_extensions(&reply, device);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
        return give_uint(&reply, CL_TRUE);
    case CL_DEVICE_IMAGE_SUPPORT:
        return give_uint(&reply, sim_device_has(device, TRAIT_IMAGES));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return give_uint(&reply, sim_device_has(device, TRAIT_INTEGRATED));
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return give_uint(&reply, model->slices * model->subslices * model->units *
                                     sim_device_tile_count(device) / card->partitions);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return give_ulong(&reply, global_memory(device));
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return give_ulong(&reply, CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_SVM_CAPABILITIES:
        return give_ulong(&reply, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return give_uint(&reply, model->stack == STACK_NVIDIA ? 0 : 64);
    case CL_DEVICE_UUID_KHR:
        sim_device_uuid(device, uuid);
        return card->on_bus ? give(&reply, uuid, sizeof(uuid)) : CL_INVALID_VALUE;
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return has_bus_info(device) ? give(&reply, &card->pci, sizeof(card->pci))
                                    : CL_INVALID_VALUE;
    case CL_DEVICE_PARENT_DEVICE:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_PARTITION_TYPE:
        return answer_partition(&reply, device, query);
    default:
        break;
    }
    if (model->stack == STACK_NVIDIA)
        return answer_nvidia(&reply, card, query);
    if (model->stack == STACK_AMD)
        return answer_amd(&reply, device, query);
    return answer_intel(&reply, device, query);
}

static cl_int create_sub_devices(cl_device_id handle, const cl_device_partition_property *how,
                                 cl_uint room, cl_device_id *devices, cl_uint *count)
{
    const struct sim_device *device = (struct sim_device *)handle;

    if (device->child_count < 2)
        return CL_DEVICE_PARTITION_FAILED;
    if (how == NULL || how[0] != CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN ||
        (devices != NULL && room < device->child_count))
        return CL_INVALID_VALUE;
    for (unsigned i = 0; devices != NULL && i < device->child_count; i++)
        devices[i] = (cl_device_id)device->children[i];
    if (count != NULL)
        *count = device->child_count;
    return CL_SUCCESS;
}

/* Devices live as long as the process. */
static cl_int count_reference(cl_device_id handle)
{
    return handle != NULL ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static void *get_platform_function(cl_platform_id handle, const char *name)
{
    (void)handle;
    (void)name;
    return NULL;
}

static cl_int get_timers(cl_device_id handle, cl_ulong *device_time, cl_ulong *host_time)
{
    (void)handle;
    *device_time = *host_time = (cl_ulong)time(NULL) * 1000000000;
    return CL_SUCCESS;
}

static cl_context refuse_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    (void)properties, (void)count, (void)devices, (void)notify, (void)data;
    if (status != NULL)
        *status = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

static void expose(void)
{
    static const cl_icd_dispatch dispatch = {
        .clGetPlatformInfo = get_platform_info,
        .clGetDeviceIDs = get_devices,
        .clGetDeviceInfo = get_device_info,
        .clCreateSubDevices = create_sub_devices,
        .clRetainDevice = count_reference,
        .clReleaseDevice = count_reference,
        .clGetExtensionFunctionAddressForPlatform = get_platform_function,
        .clGetDeviceAndHostTimer = get_timers,
        .clCreateContext = refuse_context,
    };

    sim_expose(&exposure, SIM_OPENCL);
    for (unsigned i = 0; i < exposure.platform_count; i++)
        exposure.platforms[i].dispatch = &dispatch;
    for (unsigned i = 0; i < exposure.device_count; i++)
        exposure.devices[i].dispatch = &dispatch;
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, expose);
    for (cl_uint i = 0; platforms != NULL && i < exposure.platform_count && i < room; i++)
        platforms[i] = (cl_platform_id)&exposure.platforms[i];
    if (count != NULL)
        *count = exposure.platform_count;
    return exposure.platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return get_platforms;
    return strcmp(func_name, "clGetPlatformInfo") == 0 ? get_platform_info : NULL;
}
