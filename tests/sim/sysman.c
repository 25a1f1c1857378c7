/* SPDX-License-Identifier: BSD-3-Clause */
/* As much of Level Zero's Sysman as DPC++ asks for its aspects, on cards with the option sysman. */
#include "sysman.h"

#include <level_zero/zes_ddi.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The oldest headers that this builds with lack these tables, and the driver's third slot. */
EXPORTED ze_result_t get_global_table(ze_api_version_t version,
                                      void **table) __asm__("zesGetGlobalProcAddrTable");
EXPORTED ze_result_t get_driver_exp_table(ze_api_version_t version,
                                          void **table) __asm__("zesGetDriverExpProcAddrTable");

static const struct sim_exposure *shown;
static bool began_with_core, began_apart;

void sim_sysman_attach(const struct sim_exposure *exposure)
{
    const char *value = getenv("ZES_ENABLE_SYSMAN");

    shown = exposure;
    began_with_core = value != NULL && strcmp(value, "1") == 0;
}

/* NULL if Sysman does not serve the device. From Battlemage on, it needs zesInit. */
static const struct sim_card *card_of(zes_device_handle_t handle)
{
    const struct sim_card *card = ((const struct sim_device *)handle)->card;
    const bool began = began_apart || (began_with_core && card->model->family < FAMILY_BATTLEMAGE);

    return began && card->sysman ? card : NULL;
}

static ze_result_t initialize(uint32_t flags)
{
    (void)flags;
    began_apart = shown != NULL;
    return began_apart ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t get_drivers(uint32_t *count, zes_driver_handle_t *drivers)
{
    *count = 1;
    if (drivers != NULL)
        drivers[0] = (zes_driver_handle_t)shown;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t find_device(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                               zes_device_handle_t *device, ze_bool_t *is_tile, uint32_t *tile)
{
    (void)driver;
    for (unsigned i = 0; i < shown->device_count; i++) {
        uint8_t own[SIM_UUID_SIZE];

        sim_device_uuid(&shown->devices[i], own);
        if (memcmp(own, uuid.id, sizeof(own)) == 0) {
            *device = (zes_device_handle_t)&shown->devices[i];
            *is_tile = false;
            *tile = 0;
            return ZE_RESULT_SUCCESS;
        }
    }
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static ze_result_t get_memories(zes_device_handle_t device, uint32_t *count, zes_mem_handle_t *out)
{
    if (card_of(device) == NULL)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    *count = 1;
    if (out != NULL)
        out[0] = (zes_mem_handle_t)device;
    return ZE_RESULT_SUCCESS;
}

/* The host cools a Max card. */
static ze_result_t get_fans(zes_device_handle_t device, uint32_t *count, zes_fan_handle_t *out)
{
    if (card_of(device) == NULL)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    *count = card_of(device)->model->family == FAMILY_PVC ? 0 : 1;
    if (out != NULL && *count > 0)
        out[0] = (zes_fan_handle_t)device;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_power(zes_device_handle_t device, zes_pwr_handle_t *out)
{
    *out = (zes_pwr_handle_t)device;
    return card_of(device) != NULL ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t get_memory_properties(zes_mem_handle_t memory, zes_mem_properties_t *out)
{
    (void)memory;
    *out = (zes_mem_properties_t){.stype = out->stype, .pNext = out->pNext};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memory_state(zes_mem_handle_t memory, zes_mem_state_t *out)
{
    out->free = out->size = sim_device_memory((const struct sim_device *)memory);
    return ZE_RESULT_SUCCESS;
}

ze_result_t get_global_table(ze_api_version_t version, void **table)
{
    (void)version;
    table[0] = (void *)initialize;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetDriverProcAddrTable(ze_api_version_t version, zes_driver_dditable_t *table)
{
    if (version >= ZE_MAKE_VERSION(1, 5))
        ((void **)table)[2] = (void *)get_drivers;
    return ZE_RESULT_SUCCESS;
}

ze_result_t get_driver_exp_table(ze_api_version_t version, void **table)
{
    (void)version;
    table[0] = (void *)find_device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t version, zes_device_dditable_t *table)
{
    (void)version;
    table->pfnEnumMemoryModules = get_memories;
    table->pfnEnumFans = get_fans;
    table->pfnGetCardPowerDomain = get_power;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetMemoryProcAddrTable(ze_api_version_t version, zes_memory_dditable_t *table)
{
    (void)version;
    table->pfnGetProperties = get_memory_properties;
    table->pfnGetState = get_memory_state;
    return ZE_RESULT_SUCCESS;
}
