/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding devices in a finished inventory, and how each looks under a hierarchy. */
#include "inventory/derived_aspects.h"

const struct sycldev_device *inventory_card_devices(const struct sycldev_inventory *inventory,
                                                    size_t card, size_t *count)
{
    size_t first = 0;
    size_t end = inventory->device_count;

    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (inventory->devices[middle].card < card)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < inventory->device_count && inventory->devices[end].card == card)
        end++;
    *count = end - first;
    return *count != 0 ? &inventory->devices[first] : NULL;
}

const struct sycldev_device *inventory_find_device(const struct sycldev_inventory *inventory,
                                                   size_t card, int tile, sycldev_backend backend)
{
    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

    for (size_t i = 0; i < count; i++)
        if (devices[i].tile == tile && devices[i].backend == backend)
            return &devices[i];
    return NULL;
}

/* Whether this is a whole card whose backend shows its tiles too. They follow it in the array. */
static bool has_tile_devices(const struct sycldev_device *device)
{
    const struct sycldev_inventory *inventory = device->inventory;
    const struct sycldev_device *next = device + 1;

    return device->tile == WHOLE_CARD && next < inventory->devices + inventory->device_count &&
           next->card == device->card && next->backend == device->backend;
}

bool device_is_root(const struct sycldev_device *device, enum hierarchy hierarchy)
{
    return hierarchy == HIERARCHY_COMPOSITE ? device->tile == WHOLE_CARD
                                            : !has_tile_devices(device);
}

static aspect_set hierarchy_aspects(const struct sycldev_device *device, enum hierarchy hierarchy)
{
    if (device->backend != SYCLDEV_BACKEND_LEVEL_ZERO)
        return 0;
    /* DPC++ gives is_component to a sub-device that the selector lists as a root device. */
    if (hierarchy == HIERARCHY_COMPOSITE && device->inventory->visible_only &&
        device->tile != WHOLE_CARD &&
        inventory_find_device(device->inventory, device->card, WHOLE_CARD, device->backend) != NULL)
        return ASPECT(IS_COMPONENT);
    if (hierarchy != HIERARCHY_COMBINED)
        return 0;
    if (device->tile != WHOLE_CARD)
        return ASPECT(IS_COMPONENT);
    /* Where a mask leaves one tile, the driver shrinks the card to it, and that is no composite. */
    const bool is_composite =
        has_tile_devices(device) && device[1].compute_units < device->compute_units;

    return is_composite ? ASPECT(IS_COMPOSITE) : 0;
}

aspect_set device_aspects(const struct sycldev_device *device, enum hierarchy hierarchy)
{
    return device->aspects | derived_aspects(device) | hierarchy_aspects(device, hierarchy);
}

aspect_set device_unknown_aspects(const struct sycldev_device *device)
{
    /* Only NVML could tell, which is another library to start for the sake of a fan. */
    if (device->backend == SYCLDEV_BACKEND_CUDA)
        return ASPECT(EXT_INTEL_FAN_SPEED);
    if (device->has_first_aspects_only)
        return backend_stored_aspects(device->backend) & ~FIRST_ASPECTS & ~derived_aspects(device);
    /* Intel's driver (getMemoryAccessProperties) decides by how many cards and tiles a task sees.
     */
    if (device->backend == SYCLDEV_BACKEND_LEVEL_ZERO && device_card(device)->tiles > 1 &&
        !device->inventory->visible_only)
        return ASPECT(USM_RESTRICTED_SHARED_ALLOCATIONS);
    return 0;
}

void inventory_set_hierarchy(struct sycldev_inventory *inventory, enum hierarchy hierarchy)
{
    inventory->hierarchy = hierarchy;
    for (size_t i = 0; i < inventory->device_count; i++)
        inventory->devices[i].listed = device_is_root(&inventory->devices[i], hierarchy);
}

sycldev_backend best_backend(unsigned backends)
{
    static const sycldev_backend order[] = {SYCLDEV_BACKEND_LEVEL_ZERO, SYCLDEV_BACKEND_CUDA,
                                            SYCLDEV_BACKEND_HIP, SYCLDEV_BACKEND_OPENCL};

    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (backends & BIT(order[i]))
            return order[i];
    return SYCLDEV_BACKEND_ALL;
}
