/* SPDX-License-Identifier: BSD-3-Clause */
/* The public getters of platforms and devices. */
#include "inventory/inventory.h"

const char *sycldev_platform_name(const sycldev_platform *platform)
{
    return platform != NULL ? platform->name : NULL;
}

const char *sycldev_platform_vendor(const sycldev_platform *platform)
{
    return platform != NULL ? platform->vendor : NULL;
}

const char *sycldev_platform_version(const sycldev_platform *platform)
{
    return platform != NULL ? platform->version : NULL;
}

sycldev_backend sycldev_platform_backend(const sycldev_platform *platform)
{
    return platform != NULL ? platform->backend : SYCLDEV_BACKEND_ALL;
}

bool sycldev_platform_has(const sycldev_platform *platform, sycldev_aspect aspect)
{
    if (platform == NULL || (unsigned)aspect >= ASPECT_COUNT)
        return false;
    for (size_t i = 0; i < platform->inventory->device_count; i++) {
        const struct sycldev_device *device = &platform->inventory->devices[i];

        if (device->listed && device_platform(device) == platform &&
            !sycldev_device_has(device, aspect))
            return false;
    }
    return true;
}

const sycldev_platform *sycldev_device_platform(const sycldev_device *device)
{
    return device != NULL ? device_platform(device) : NULL;
}

const sycldev_device *sycldev_device_parent(const sycldev_device *device)
{
    if (device == NULL || device->tile == WHOLE_CARD)
        return NULL;
    if (device->inventory->hierarchy != HIERARCHY_COMPOSITE &&
        !sycldev_device_has(device, SYCLDEV_ASPECT_IS_COMPONENT))
        return NULL;
    return inventory_find_device(device->inventory, device->card, WHOLE_CARD, device->backend);
}

sycldev_type sycldev_device_type(const sycldev_device *device)
{
    return device != NULL ? device_card(device)->type : SYCLDEV_TYPE_ALL;
}

const char *sycldev_device_name(const sycldev_device *device)
{
    return device != NULL ? device->name : NULL;
}

const char *sycldev_device_architecture(const sycldev_device *device)
{
    return device != NULL ? device_card(device)->arch : NULL;
}

const char *sycldev_device_version(const sycldev_device *device)
{
    return device != NULL ? device->version : NULL;
}

const char *sycldev_device_driver_version(const sycldev_device *device)
{
    return device != NULL ? device->driver_version : NULL;
}

const char *sycldev_device_pci_address(const sycldev_device *device)
{
    return device != NULL ? device_card(device)->pci : NULL;
}

const char *sycldev_device_uuid(const sycldev_device *device)
{
    return device != NULL ? device->uuid : NULL;
}

uint64_t sycldev_device_memory(const sycldev_device *device)
{
    return device != NULL ? device->memory : 0;
}

uint32_t sycldev_device_compute_units(const sycldev_device *device)
{
    return device != NULL ? device->compute_units : 0;
}

uint64_t sycldev_device_subgroup_sizes(const sycldev_device *device)
{
    return device != NULL ? device->subgroups : 0;
}

bool sycldev_device_has(const sycldev_device *device, sycldev_aspect aspect)
{
    return device != NULL && (unsigned)aspect < ASPECT_COUNT &&
           device_aspects(device, device->inventory->hierarchy) & ASPECT_BIT(aspect);
}
