/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the Level Zero loader what DPC++'s adapter asks it. */
#include <dlfcn.h>
#include <stdbool.h> /* which the loader's header forgets */
#include <string.h>

#include <level_zero/ze_api.h>

#include <level_zero/loader/ze_loader.h>

#include "probe/probe.h"
#include "probe/sysman.h"

enum {
    EXTENSIONS_MAX = 256,
    MEMORIES_MAX = 16,
};

/* Newer than the oldest headers that we build with. A driver passes over what it does not know. */
enum {
    STRUCTURE_IP_VERSION = 0x1000f,
    STRUCTURE_MUTABLE_COMMANDS = 0x20015,
    MUTABLE_COMMANDS_FOR_GRAPHS = 0x4f, /* arguments, group count and size, offset, kernel */
    IP_VERSION_BATTLEMAGE = 0x05004000,
};

struct ip_version_properties {
    uint32_t stype;
    void *next;
    uint32_t ip_version;
};

struct mutable_command_properties {
    uint32_t stype;
    void *next;
    uint32_t list_flags;
    uint32_t command_flags;
};

typedef ze_result_t (*get_root_device_function)(ze_device_handle_t, ze_device_handle_t *);
typedef ze_result_t (*get_version_string_function)(ze_driver_handle_t, char *, size_t *);

struct driver {
    ze_driver_handle_t handle;
    uint32_t device_count;
    ze_device_handle_t devices[CARDS_MAX];
    bool has_gpu;
    size_t platform;
    uint64_t aspects; /* those that its extensions give to all its devices */
    char version[TEXT_MAX];
};

static int check(ze_result_t result, const char *call, sycldev_error *error)
{
    if (result == ZE_RESULT_SUCCESS)
        return 0;
    return error_set(error, "%s failed with error 0x%x", call, (unsigned)result);
}

static uint64_t extension_aspects(ze_driver_handle_t driver)
{
    static ze_driver_extension_properties_t extensions[EXTENSIONS_MAX];
    uint32_t count = EXTENSIONS_MAX;
    uint64_t aspects = 0;

    if (zeDriverGetExtensionProperties(driver, &count, extensions) != ZE_RESULT_SUCCESS)
        return 0;
    for (uint32_t i = 0; i < count && i < EXTENSIONS_MAX; i++) {
        if (strcmp(extensions[i].name, "ZE_extension_bfloat16_conversions") == 0)
            aspects |= ASPECT(BFLOAT16);
        if (strcmp(extensions[i].name, "ZE_experimental_bindless_image") == 0 &&
            extensions[i].version == ZE_MAKE_VERSION(1, 0))
            aspects |= ASPECT(EXT_ONEAPI_BINDLESS_IMAGES);
        if (strcmp(extensions[i].name, "ZE_extension_external_semaphores") == 0 &&
            extensions[i].version == ZE_MAKE_VERSION(1, 0))
            aspects |= ASPECT(EXT_ONEAPI_EXTERNAL_SEMAPHORE_IMPORT);
    }
    return aspects;
}

/* Intel's own call bypasses the loader, so it needs the handle that the driver made. */
static bool read_intel_version(struct driver *driver)
{
    void *address = NULL;
    void *native = NULL;
    size_t length = 0;

    if (zeDriverGetExtensionFunctionAddress(driver->handle, "zeIntelGetDriverVersionString",
                                            &address) != ZE_RESULT_SUCCESS ||
        address == NULL ||
        zelLoaderTranslateHandle(ZEL_HANDLE_DRIVER, driver->handle, &native) != ZE_RESULT_SUCCESS)
        return false;

    const get_version_string_function get_version = (get_version_string_function)address;
    return get_version(native, NULL, &length) == ZE_RESULT_SUCCESS && length > 0 &&
           length < sizeof(driver->version) &&
           get_version(native, driver->version, &length) == ZE_RESULT_SUCCESS;
}

static int read_version(struct driver *driver, sycldev_error *error)
{
    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};

    if (read_intel_version(driver))
        return 0;
    if (check(zeDriverGetProperties(driver->handle, &properties), "zeDriverGetProperties", error) <
        0)
        return -1;

    const uint32_t packed = properties.driverVersion;
    driver->version[0] = '\0';
    text_append(driver->version, sizeof(driver->version), "%u.%u.%u", packed >> 24,
                (packed >> 16) & 0xff, packed & 0xffff);
    return 0;
}

static int read_identity(ze_device_handle_t device, struct probed_device *probed,
                         sycldev_error *error)
{
    struct mutable_command_properties mutable = {.stype = STRUCTURE_MUTABLE_COMMANDS};
    ze_eu_count_ext_t eus = {.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT, .pNext = &mutable};
    struct ip_version_properties ip = {.stype = STRUCTURE_IP_VERSION, .next = &eus};
    ze_device_properties_t core = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};

    if (check(zeDeviceGetProperties(device, &core), "zeDeviceGetProperties", error) < 0)
        return -1;
    probed->type = core.type == ZE_DEVICE_TYPE_GPU   ? SYCLDEV_TYPE_GPU
                   : core.type == ZE_DEVICE_TYPE_CPU ? SYCLDEV_TYPE_CPU
                                                     : SYCLDEV_TYPE_ACCELERATOR;
    probed->integrated = core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    probed->vendor_id = core.vendorId;
    probed->device_id = core.deviceId;
    probed->ip_version = ip.ip_version;
    /* Since Intel's 25.44 this product counts some disabled cores, which differ for each chip. */
    probed->compute_units = core.numSlices * core.numSubslicesPerSlice * core.numEUsPerSubslice;
    if (eus.numTotalEUs != 0)
        probed->compute_units = eus.numTotalEUs;
    probed->aspects |= aspects_if((mutable.command_flags & MUTABLE_COMMANDS_FOR_GRAPHS) ==
                                      MUTABLE_COMMANDS_FOR_GRAPHS,
                                  ASPECT(EXT_ONEAPI_GRAPH));
    probe_format_uuid(probed->uuid, core.uuid.id);
    span_copy(probed->name, sizeof(probed->name),
              (struct span){core.name, strnlen(core.name, sizeof(core.name))});
    text_append(probed->version, sizeof(probed->version), "%u.%u.%u", ip.ip_version >> 22,
                (ip.ip_version >> 14) & 0xff, ip.ip_version & 0x3f);
    return 0;
}

static uint64_t read_memory(ze_device_handle_t device)
{
    ze_device_memory_properties_t usable[MEMORIES_MAX];
    ze_device_memory_ext_properties_t physical[MEMORIES_MAX];
    uint32_t count = MEMORIES_MAX;
    uint64_t usable_sum = 0;
    uint64_t physical_sum = 0;

    for (size_t i = 0; i < MEMORIES_MAX; i++) {
        physical[i] = (ze_device_memory_ext_properties_t){
            .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES};
        usable[i] = (ze_device_memory_properties_t){
            .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, .pNext = &physical[i]};
    }
    if (zeDeviceGetMemoryProperties(device, &count, usable) != ZE_RESULT_SUCCESS)
        return 0;
    for (uint32_t i = 0; i < count && i < MEMORIES_MAX; i++) {
        usable_sum += usable[i].totalSize;
        physical_sum += physical[i].physicalSize;
    }
    return physical_sum != 0 ? physical_sum : usable_sum;
}

/* A query that a driver lacks leaves its zeros, and with them no aspect. */
static uint64_t read_aspects(ze_device_handle_t device)
{
    const uint32_t plain = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    const uint32_t atomic = ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ze_device_image_properties_t image = {.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    ze_device_memory_access_properties_t access = {
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};

    zeDeviceGetModuleProperties(device, &module);
    zeDeviceGetImageProperties(device, &image);
    zeDeviceGetMemoryAccessProperties(device, &access);

    const uint32_t shared = access.sharedSingleDeviceAllocCapabilities;
    const uint32_t across_devices =
        access.sharedCrossDeviceAllocCapabilities & (plain | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT);
    return aspects_if(module.flags & ZE_DEVICE_MODULE_FLAG_FP16, ASPECT(FP16)) |
           aspects_if(module.flags & ZE_DEVICE_MODULE_FLAG_FP64, ASPECT(FP64)) |
           aspects_if(module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS, ASPECT(ATOMIC64)) |
           aspects_if(image.maxImageDims1D > 0, ASPECT(EXT_INTEL_LEGACY_IMAGE)) |
           aspects_if(access.hostAllocCapabilities & plain, ASPECT(USM_HOST_ALLOCATIONS)) |
           aspects_if(access.hostAllocCapabilities & atomic, ASPECT(USM_ATOMIC_HOST_ALLOCATIONS)) |
           aspects_if(access.deviceAllocCapabilities & plain, ASPECT(USM_DEVICE_ALLOCATIONS)) |
           aspects_if(shared & plain, ASPECT(USM_SHARED_ALLOCATIONS)) |
           aspects_if(shared & atomic, ASPECT(USM_ATOMIC_SHARED_ALLOCATIONS)) |
           aspects_if(across_devices == 0, ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS)) |
           aspects_if(access.sharedSystemAllocCapabilities & plain, ASPECT(USM_SYSTEM_ALLOCATIONS));
}

static int write_device(struct probe_writer *writer, const struct driver *driver,
                        ze_device_handle_t device, enum probed_device_role role,
                        sycldev_error *error)
{
    struct probed_device probed = {.role = role, .platform = driver->platform};
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};

    if (read_identity(device, &probed, error) < 0)
        return -1;
    probed.aspects |= driver->aspects | read_aspects(device) | sysman_aspects(device);
    probed.memory = read_memory(device);
    if (zeDeviceGetComputeProperties(device, &compute) == ZE_RESULT_SUCCESS)
        for (uint32_t i = 0; i < compute.numSubGroupSizes && i < ZE_SUBGROUPSIZE_COUNT; i++)
            probed.subgroups |= probe_subgroup(compute.subGroupSizes[i]);
    if (zeDevicePciGetPropertiesExt(device, &pci) == ZE_RESULT_SUCCESS) {
        probed.aspects |= ASPECT(EXT_INTEL_PCI_ADDRESS);
        probe_format_pci(probed.pci, pci.address.domain, pci.address.bus, pci.address.device,
                         pci.address.function);
    }
    TEXT_COPY(probed.vendor, "Intel(R) Corporation");
    TEXT_COPY(probed.driver_version, driver->version);
    probe_writer_add_device(writer, &probed);
    return 0;
}

/* The card behind a tile: only under the combined hierarchy, and only since API 1.7. */
static ze_device_handle_t parent_of(ze_device_handle_t device)
{
    const get_root_device_function get_root =
        (get_root_device_function)dlsym(RTLD_DEFAULT, "zeDeviceGetRootDevice");
    ze_device_handle_t parent = NULL;

    return get_root != NULL && get_root(device, &parent) == ZE_RESULT_SUCCESS ? parent : NULL;
}

static int write_sub_devices(struct probe_writer *writer, const struct driver *driver,
                             ze_device_handle_t device, sycldev_error *error)
{
    ze_device_handle_t tiles[TILES_MAX];
    uint32_t count = 0;

    if (check(zeDeviceGetSubDevices(device, &count, NULL), "zeDeviceGetSubDevices", error) < 0)
        return -1;
    if (count > TILES_MAX)
        return error_set(error, "a card has more than %d tiles", TILES_MAX);
    if (count < 2)
        return 0;
    if (check(zeDeviceGetSubDevices(device, &count, tiles), "zeDeviceGetSubDevices", error) < 0)
        return -1;
    for (uint32_t i = 0; i < count; i++)
        if (write_device(writer, driver, tiles[i], PROBED_SUB_DEVICE, error) < 0)
            return -1;
    return 0;
}

static int write_driver(struct probe_writer *writer, struct driver *driver, bool second_adapter,
                        sycldev_error *error)
{
    struct sycldev_platform platform = {.backend = SYCLDEV_BACKEND_LEVEL_ZERO};
    ze_device_handle_t last_parent = NULL;
    ze_api_version_t api = 0;
    bool has_components = false;

    if (check(zeDriverGetApiVersion(driver->handle, &api), "zeDriverGetApiVersion", error) < 0 ||
        read_version(driver, error) < 0)
        return -1;
    text_append(platform.name, sizeof(platform.name),
                "Intel(R) oneAPI Unified Runtime over Level-Zero%s", second_adapter ? " V2" : "");
    TEXT_COPY(platform.vendor, "Intel(R) Corporation");
    text_append(platform.version, sizeof(platform.version), "%u.%u",
                (unsigned)ZE_MAJOR_VERSION(api), (unsigned)ZE_MINOR_VERSION(api));
    driver->platform = probe_writer_add_platform(writer, &platform);
    driver->aspects = extension_aspects(driver->handle);

    for (uint32_t i = 0; i < driver->device_count; i++)
        has_components |= parent_of(driver->devices[i]) != NULL;
    for (uint32_t i = 0; i < driver->device_count; i++) {
        ze_device_handle_t device = driver->devices[i];
        ze_device_handle_t parent = parent_of(device);

        /* If a platform has components, DPC++ leaves out each device that is not one. */
        if (has_components && parent == NULL)
            continue;
        if (parent != NULL && parent != last_parent &&
            write_device(writer, driver, parent, PROBED_PARENT, error) < 0)
            return -1;
        last_parent = parent;
        if (write_device(writer, driver, device, PROBED_ROOT, error) < 0 ||
            write_sub_devices(writer, driver, device, error) < 0)
            return -1;
    }
    return 0;
}

static int list_devices(struct driver *driver, bool *has_battlemage, sycldev_error *error)
{
    uint32_t *count = &driver->device_count;

    if (check(zeDeviceGet(driver->handle, count, NULL), "zeDeviceGet", error) < 0)
        return -1;
    if (*count > CARDS_MAX)
        return error_set(error, "a driver has more than %d devices", CARDS_MAX);
    if (*count > 0 &&
        check(zeDeviceGet(driver->handle, count, driver->devices), "zeDeviceGet", error) < 0)
        return -1;
    for (uint32_t i = 0; i < *count; i++) {
        struct probed_device probed = {0};

        if (read_identity(driver->devices[i], &probed, error) < 0)
            return -1;
        if (probed.type != SYCLDEV_TYPE_GPU)
            continue;
        driver->has_gpu = true;
        if (probed.vendor_id == VENDOR_INTEL && probed.ip_version >= IP_VERSION_BATTLEMAGE)
            *has_battlemage = true;
    }
    return 0;
}

int probe_find_devices(struct probe_writer *writer, sycldev_error *error)
{
    static struct driver drivers[PLATFORMS_MAX];
    ze_driver_handle_t handles[PLATFORMS_MAX];
    uint32_t count = 0;
    bool has_battlemage = false;

    sysman_prepare();
    const ze_result_t started = zeInit(ZE_INIT_FLAG_GPU_ONLY);

    /*
     * The loader returns UNINITIALIZED for no driver and for a driver without devices. Since
     * 25.31, Intel's driver returns the second code if it may open no card, as in a step without
     * GPUs.
     */
    if (started == ZE_RESULT_ERROR_UNINITIALIZED ||
        started == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
        return 0;
    if (check(started, "zeInit", error) < 0 ||
        check(zeDriverGet(&count, NULL), "zeDriverGet", error) < 0)
        return -1;
    if (count > PLATFORMS_MAX)
        return error_set(error, "more than %d drivers", PLATFORMS_MAX);
    if (count > 0 && check(zeDriverGet(&count, handles), "zeDriverGet", error) < 0)
        return -1;
    for (uint32_t i = 0; i < count; i++) {
        drivers[i].handle = handles[i];
        if (list_devices(&drivers[i], &has_battlemage, error) < 0)
            return -1;
    }
    if (has_battlemage)
        sysman_start_apart();
    /* One Battlemage or later GPU moves every GPU to DPC++'s second adapter. */
    for (uint32_t i = 0; i < count; i++)
        if (drivers[i].has_gpu && write_driver(writer, &drivers[i], has_battlemage, error) < 0)
            return -1;
    return 0;
}
