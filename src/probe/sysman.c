/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/sysman.h"

#include <dlfcn.h>
#include <stdlib.h>

#include <level_zero/zes_api.h>

#include "probe/probe.h"

/* Older loaders and their headers lack these. Sysman's UUID has the layout of a device's. */
typedef ze_result_t (*init_function)(uint32_t flags);
typedef ze_result_t (*get_drivers_function)(uint32_t *count, zes_driver_handle_t *drivers);
typedef ze_result_t (*find_device_function)(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                                            zes_device_handle_t *device, ze_bool_t *is_tile,
                                            uint32_t *tile);

static struct {
    bool is_apart;
    uint32_t driver_count;
    zes_driver_handle_t drivers[PLATFORMS_MAX];
    find_device_function find_device;
} sysman;

void sysman_prepare(void)
{
    setenv("ZES_ENABLE_SYSMAN", "1", 1);
}

void sysman_start_apart(void)
{
    const init_function init = (init_function)dlsym(RTLD_DEFAULT, "zesInit");
    const get_drivers_function get_drivers =
        (get_drivers_function)dlsym(RTLD_DEFAULT, "zesDriverGet");
    uint32_t count = 0;

    setenv("ZES_ENABLE_SYSMAN", "0", 1);
    sysman.is_apart = true;
    sysman.find_device = (find_device_function)dlsym(RTLD_DEFAULT, "zesDriverGetDeviceByUuidExp");
    if (init != NULL && get_drivers != NULL && sysman.find_device != NULL &&
        init(0) == ZE_RESULT_SUCCESS && get_drivers(&count, NULL) == ZE_RESULT_SUCCESS &&
        count <= PLATFORMS_MAX && get_drivers(&count, sysman.drivers) == ZE_RESULT_SUCCESS)
        sysman.driver_count = count;
}

static zes_device_handle_t handle_of(ze_device_handle_t device)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};

    if (!sysman.is_apart)
        return device;
    if (zeDeviceGetProperties(device, &properties) != ZE_RESULT_SUCCESS)
        return NULL;
    for (uint32_t i = 0; i < sysman.driver_count; i++) {
        zes_device_handle_t found = NULL;
        ze_bool_t is_tile = 0;
        uint32_t tile = 0;

        if (sysman.find_device(sysman.drivers[i], properties.uuid, &found, &is_tile, &tile) ==
            ZE_RESULT_SUCCESS)
            return found;
    }
    return NULL;
}

uint64_t sysman_aspects(ze_device_handle_t device)
{
    zes_device_handle_t handle = handle_of(device);
    zes_pwr_handle_t power = NULL;
    uint32_t memories = 0;
    uint32_t fans = 0;

    if (handle == NULL)
        return 0;

    const bool has_memory =
        zesDeviceEnumMemoryModules(handle, &memories, NULL) == ZE_RESULT_SUCCESS && memories > 0;
    const bool has_fan = zesDeviceEnumFans(handle, &fans, NULL) == ZE_RESULT_SUCCESS && fans > 0;
    const bool has_power = zesDeviceGetCardPowerDomain(handle, &power) == ZE_RESULT_SUCCESS;

    return aspects_if(has_memory, ASPECT(EXT_INTEL_FREE_MEMORY)) |
           aspects_if(has_fan, ASPECT(EXT_INTEL_FAN_SPEED)) |
           aspects_if(has_power, ASPECT(EXT_INTEL_POWER_LIMITS));
}
