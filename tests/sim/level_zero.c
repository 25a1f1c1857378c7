/* SPDX-License-Identifier: BSD-3-Clause */
/* A Level Zero driver that enumerates and describes devices. It runs nothing. */
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exposure.h"
#include "sysman.h"

/* Later than the oldest headers that this builds with. */
enum {
    STRUCTURE_IP_VERSION = 0x1000f,
    STRUCTURE_MUTABLE_COMMANDS = 0x20015,
    EVERY_MUTABLE_COMMAND = 0xff,
};

struct number_extension {
    ze_base_properties_t base;
    uint32_t numbers[2];
};

typedef ze_result_t (*root_device_getter)(ze_device_handle_t, ze_device_handle_t *);

static struct sim_exposure exposure;

static const struct sim_device *device_of(ze_device_handle_t handle)
{
    return (const struct sim_device *)handle;
}

static const struct sim_card *first_card(ze_driver_handle_t handle)
{
    return ((const struct sim_platform *)handle)->card;
}

/* The API's way with arrays: a count of zero asks for the size. Returns how many to fill. */
static uint32_t to_fill(uint32_t *count, const void *array, uint32_t available)
{
    bool asks_size = *count == 0 || array == NULL;

    if (asks_size || *count > available)
        *count = available;
    return asks_size ? 0 : *count;
}

static void expose(void)
{
    sim_expose(&exposure, SIM_LEVEL_ZERO);
    sim_sysman_attach(&exposure);
}

static ze_result_t initialize(ze_init_flags_t flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (flags == ZE_INIT_FLAG_VPU_ONLY)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    pthread_once(&once, expose);
    if (exposure.platform_count)
        return ZE_RESULT_SUCCESS;
    return sim_all_denied(&exposure.node) ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                                          : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
    for (uint32_t i = to_fill(count, drivers, exposure.platform_count); i-- > 0;)
        drivers[i] = (ze_driver_handle_t)&exposure.platforms[i];
    return ZE_RESULT_SUCCESS;
}

static uint32_t version_part(ze_driver_handle_t driver, unsigned index)
{
    const char *text = first_card(driver)->driver[SIM_LEVEL_ZERO];

    for (; text != NULL && index > 0; index--) {
        text = strchr(text, '.');
        text = text != NULL ? text + 1 : NULL;
    }
    return text != NULL ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static ze_result_t get_api_version(ze_driver_handle_t driver, ze_api_version_t *version)
{
    *version = (ze_api_version_t)ZE_MAKE_VERSION(version_part(driver, 0), version_part(driver, 1));
    return ZE_RESULT_SUCCESS;
}

/* Intel's number stays at 1.3 whatever the string says. */
static ze_result_t get_driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *out)
{
    out->driverVersion = 0x01030000 + version_part(driver, 2);
    memset(&out->uuid, 0, sizeof(out->uuid));
    memcpy(out->uuid.id, &out->driverVersion, sizeof(out->driverVersion));
    return ZE_RESULT_SUCCESS;
}

/* As in Intel's driver, the text is not terminated and the size has no room for that. */
static ze_result_t get_version_string(ze_driver_handle_t driver, char *text, size_t *size)
{
    const char *version = first_card(driver)->driver[SIM_LEVEL_ZERO];

    if (*size == 0)
        *size = strlen(version);
    else
        memcpy(text, version, strnlen(version, *size));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t *count,
                                  ze_driver_extension_properties_t *out)
{
    static const struct {
        const char *name;
        unsigned trait;
    } extensions[] = {
        {"ZE_extension_pci_properties", 0},
        {"ZE_extension_eu_count", 0},
        {"ZE_extension_device_ip_version", 0},
        {"ZE_intel_get_driver_version_string", 0},
        {"ZE_extension_external_semaphores", 0},
        {"ZE_experimental_bindless_image", TRAIT_BINDLESS_IMAGES},
        {"ZE_extension_bfloat16_conversions", TRAIT_BFLOAT16},
        {"ZE_experimental_mutable_command_list", TRAIT_MUTABLE_COMMANDS},
    };
    const char *names[SIM_COUNT(extensions)] = {NULL};
    uint32_t available = 0;

    for (size_t i = 0; i < SIM_COUNT(extensions); i++) {
        if (!(extensions[i].trait & ~first_card(driver)->model->traits))
            names[available++] = extensions[i].name;
    }
    for (uint32_t i = to_fill(count, out, available); i-- > 0;) {
        snprintf(out[i].name, sizeof(out[i].name), "%s", names[i]);
        out[i].version = ZE_MAKE_VERSION(1, strstr(names[i], "mutable") ? 1 : 0);
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extension_function(ze_driver_handle_t driver, const char *name,
                                          void **function)
{
    (void)driver;
    *function = strcmp(name, "zeIntelGetDriverVersionString") == 0 ? get_version_string : NULL;
    return *function != NULL ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out)
{
    const struct sim_platform *platform = (const struct sim_platform *)driver;

    if (exposure.broken)
        return ZE_RESULT_ERROR_DEVICE_LOST;
    for (uint32_t i = to_fill(count, out, platform->device_count); i-- > 0;)
        out[i] = (ze_device_handle_t)platform->devices[i];
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_sub_devices(ze_device_handle_t handle, uint32_t *count,
                                   ze_device_handle_t *out)
{
    for (uint32_t i = to_fill(count, out, device_of(handle)->child_count); i-- > 0;)
        out[i] = (ze_device_handle_t)device_of(handle)->children[i];
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_root_device(ze_device_handle_t handle, ze_device_handle_t *root)
{
    *root = exposure.hierarchy == SIM_FLAT ? NULL : (ze_device_handle_t)device_of(handle)->parent;
    return ZE_RESULT_SUCCESS;
}

static void fill_chain(const struct sim_device *device, const ze_device_properties_t *properties)
{
    for (ze_base_properties_t *next = properties->pNext; next != NULL; next = next->pNext) {
        uint32_t *numbers = ((struct number_extension *)next)->numbers;

        switch ((unsigned)next->stype) {
        case ZE_STRUCTURE_TYPE_EU_COUNT_EXT:
            numbers[0] = properties->numSlices * device->card->model->subslices *
                         properties->numEUsPerSubslice;
            break;
        case STRUCTURE_IP_VERSION:
            numbers[0] = device->card->ip_version;
            break;
        case STRUCTURE_MUTABLE_COMMANDS:
            numbers[0] = 0;
            numbers[1] = sim_device_has(device, TRAIT_MUTABLE_COMMANDS) ? EVERY_MUTABLE_COMMAND : 0;
            break;
        default:
            break;
        }
    }
}

static ze_result_t get_properties(ze_device_handle_t handle, ze_device_properties_t *out)
{
    const struct sim_device *device = device_of(handle);
    const struct sim_model *model = device->card->model;

    *out = (ze_device_properties_t){
        .stype = out->stype,
        .pNext = out->pNext,
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = model->vendor_id,
        .deviceId = model->device_id,
        .subdeviceId = device->parent != NULL ? (uint32_t)__builtin_ctz(device->tiles) : 0,
        .coreClockRate = 1600,
        .maxMemAllocSize = device->card->memory,
        .maxHardwareContexts = 65536,
        .numThreadsPerEU = 8,
        .physicalEUSimdWidth = model->subgroups & 8 ? 8 : 16,
        .numEUsPerSubslice = model->units,
        .numSubslicesPerSlice = device->card->gaps ? model->subslices + 1 : model->subslices,
        .numSlices = model->slices * sim_device_tile_count(device),
        .timerResolution = 80,
        .timestampValidBits = 36,
        .kernelTimestampValidBits = 32,
    };
    if (sim_device_has(device, TRAIT_INTEGRATED))
        out->flags |= ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    if (device->parent != NULL && exposure.hierarchy != SIM_FLAT)
        out->flags |= ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    sim_device_uuid(device, out->uuid.id);
    snprintf(out->name, sizeof(out->name), "%s", model->name);
    /* The driver ignores the chain of a structure whose type was left unset. */
    if (out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES ||
        out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2)
        fill_chain(device, out);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_compute(ze_device_handle_t handle, ze_device_compute_properties_t *out)
{
    out->maxTotalGroupSize = out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ = 1024;
    out->maxGroupCountX = out->maxGroupCountY = out->maxGroupCountZ = UINT32_MAX;
    out->maxSharedLocalMemory = 65536;
    out->numSubGroupSizes = 0;
    for (uint32_t size = 1; size <= 64; size *= 2) {
        if (device_of(handle)->card->model->subgroups & size)
            out->subGroupSizes[out->numSubGroupSizes++] = size;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_module(ze_device_handle_t handle, ze_device_module_properties_t *out)
{
    const ze_device_fp_flags_t ieee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                      ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
    bool fp64 = sim_device_has(device_of(handle), TRAIT_FP64);

    *out = (ze_device_module_properties_t){
        .stype = out->stype,
        .pNext = out->pNext,
        .spirvVersionSupported = ZE_MAKE_VERSION(1, 5),
        .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                 (fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0),
        .fp16flags = ieee,
        .fp32flags = ieee,
        .fp64flags = fp64 ? ieee : 0,
        .maxArgumentsSize = 2048,
        .printfBufferSize = 4 << 20,
    };
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_queue_groups(ze_device_handle_t handle, uint32_t *count,
                                    ze_command_queue_group_properties_t *out)
{
    (void)handle;
    if (to_fill(count, out, 1)) {
        out->flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                     ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        out->maxMemoryFillPatternSize = SIZE_MAX;
        out->numQueues = 1;
    }
    return ZE_RESULT_SUCCESS;
}

/* A card keeps a twentieth of its memory; an integrated GPU has no physical size to report. */
static ze_result_t get_memory(ze_device_handle_t handle, uint32_t *count,
                              ze_device_memory_properties_t *out)
{
    const struct sim_device *device = device_of(handle);
    bool integrated = sim_device_has(device, TRAIT_INTEGRATED);
    uint64_t size = sim_device_memory(device);

    if (!to_fill(count, out, 1))
        return ZE_RESULT_SUCCESS;
    out->flags = 0;
    out->maxClockRate = 0;
    out->maxBusWidth = 64;
    out->totalSize = integrated ? size : size / 20 * 19;
    snprintf(out->name, sizeof(out->name), "%s", integrated ? "DDR" : "HBM");
    for (ze_base_properties_t *next = out->pNext; next != NULL; next = next->pNext) {
        if (next->stype == ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES)
            ((ze_device_memory_ext_properties_t *)next)->physicalSize = integrated ? 0 : size;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memory_access(ze_device_handle_t handle,
                                     ze_device_memory_access_properties_t *out)
{
    const ze_memory_access_cap_flags_t plain =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;

    (void)handle;
    out->hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    out->deviceAllocCapabilities = plain;
    out->sharedSingleDeviceAllocCapabilities = plain;
    out->sharedCrossDeviceAllocCapabilities = 0;
    out->sharedSystemAllocCapabilities = 0;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_images(ze_device_handle_t handle, ze_device_image_properties_t *out)
{
    uint32_t extent = sim_device_has(device_of(handle), TRAIT_IMAGES) ? 16384 : 0;

    *out = (ze_device_image_properties_t){.stype = out->stype,
                                          .pNext = out->pNext,
                                          .maxImageDims1D = extent,
                                          .maxImageDims2D = extent,
                                          .maxImageDims3D = extent / 8};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_pci(ze_device_handle_t handle, ze_pci_ext_properties_t *out)
{
    const struct sim_card *card = device_of(handle)->card;

    if (card->no_pci)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    out->address = (ze_pci_address_ext_t){card->pci.domain, card->pci.bus, card->pci.device,
                                          card->pci.function};
    out->maxSpeed = (ze_pci_speed_ext_t){-1, -1, -1};
    return ZE_RESULT_SUCCESS;
}

/* The loader's tables grow from release to release, so only single slots are ever written. */

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *table)
{
    (void)version;
    table->pfnInit = initialize;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *table)
{
    (void)version;
    table->pfnGet = get_drivers;
    table->pfnGetApiVersion = get_api_version;
    table->pfnGetProperties = get_driver_properties;
    table->pfnGetExtensionProperties = get_extensions;
    table->pfnGetExtensionFunctionAddress = get_extension_function;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *table)
{
    const root_device_getter root_getter = get_root_device;

    table->pfnGet = get_devices;
    table->pfnGetSubDevices = get_sub_devices;
    table->pfnGetProperties = get_properties;
    table->pfnGetComputeProperties = get_compute;
    table->pfnGetModuleProperties = get_module;
    table->pfnGetCommandQueueGroupProperties = get_queue_groups;
    table->pfnGetMemoryProperties = get_memory;
    table->pfnGetMemoryAccessProperties = get_memory_access;
    table->pfnGetImageProperties = get_images;
    table->pfnPciGetPropertiesExt = get_pci;
    if (version >= ZE_MAKE_VERSION(1, 7)) {
        size_t slot = offsetof(ze_device_dditable_t, pfnPciGetPropertiesExt) + sizeof(root_getter);

        memcpy((char *)table + slot, &root_getter, sizeof(root_getter));
    }
    return ZE_RESULT_SUCCESS;
}
