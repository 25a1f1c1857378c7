/* SPDX-License-Identifier: BSD-3-Clause */
/* The public ways to get an inventory and to list what it holds. */
#include "config.h"
#include "discovery/discovery.h"
#include "request/selection.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 30
};

const char *sycldev_version(void)
{
    return PACKAGE_VERSION;
}

sycldev_inventory *sycldev_inventory_discover(sycldev_scope scope, unsigned timeout_seconds,
                                              sycldev_error *error)
{
    const struct discovery_options options = {
        .visible_only = scope == SYCLDEV_SCOPE_VISIBLE,
        .hierarchy = HIERARCHY_COMBINED,
        .timeout = timeout_seconds != 0 ? timeout_seconds : DEFAULT_TIMEOUT_SECONDS,
    };

    if (scope == SYCLDEV_SCOPE_VISIBLE || scope == SYCLDEV_SCOPE_NODE)
        return discover(&options, error);
    error_write(error, "there is no scope %d", (int)scope);
    return NULL;
}

const char *sycldev_inventory_warning(const sycldev_inventory *inventory, size_t index)
{
    return inventory != NULL && index < inventory->warning_count ? inventory->warnings[index].text
                                                                 : NULL;
}

const sycldev_platform *sycldev_inventory_platform(const sycldev_inventory *inventory, size_t index)
{
    return inventory != NULL && index < inventory->platform_count ? &inventory->platforms[index]
                                                                  : NULL;
}

size_t sycldev_inventory_platform_count(const sycldev_inventory *inventory)
{
    return inventory != NULL ? inventory->platform_count : 0;
}

const sycldev_device *sycldev_inventory_default_device(const sycldev_inventory *inventory)
{
    sycldev_selection *all = sycldev_inventory_select(inventory, NULL, NULL);
    const sycldev_device *best = sycldev_selection_device(all, 0);

    sycldev_selection_free(all);
    return best;
}

static bool is_listed_as(const sycldev_device *device, sycldev_backend backend, sycldev_type type)
{
    return device->listed && (backend == SYCLDEV_BACKEND_ALL || backend == device->backend) &&
           (type == SYCLDEV_TYPE_ALL || type == device_card(device)->type);
}

size_t sycldev_inventory_device_count(const sycldev_inventory *inventory, sycldev_backend backend,
                                      sycldev_type type)
{
    size_t count = 0;

    if (inventory == NULL)
        return 0;
    for (size_t i = 0; i < inventory->device_count; i++)
        if (is_listed_as(&inventory->devices[i], backend, type))
            count++;
    return count;
}

sycldev_selection *sycldev_inventory_devices(const sycldev_inventory *inventory,
                                             sycldev_backend backend, sycldev_type type,
                                             sycldev_error *error)
{
    if (sycldev_backend_name(backend) == NULL) {
        error_write(error, "there is no backend %d", (int)backend);
        return NULL;
    }
    if (sycldev_type_name(type) == NULL) {
        error_write(error, "there is no type %d", (int)type);
        return NULL;
    }

    sycldev_selection *selection = sycldev_inventory_select(inventory, NULL, error);
    size_t kept = 0;

    if (selection == NULL)
        return NULL;
    for (size_t i = 0; i < selection->count; i++)
        if (is_listed_as(selection->devices[i], backend, type))
            selection->devices[kept++] = selection->devices[i];
    selection->count = kept;
    return selection;
}

sycldev_selection *sycldev_inventory_find(const sycldev_inventory *inventory, const char *request,
                                          sycldev_error *error)
{
    sycldev_request *parsed = sycldev_request_parse(request, error);
    sycldev_selection *selection =
        parsed != NULL ? sycldev_inventory_select(inventory, parsed, error) : NULL;

    sycldev_request_free(parsed);
    return selection;
}

/* As in DPC++, a card is left out if the environment hides one of its tiles. */
static bool is_whole_composite(const sycldev_device *device)
{
    for (unsigned tile = 0; tile < device_card(device)->tiles; tile++)
        if (inventory_find_device(device->inventory, device->card, (int)tile, device->backend) ==
            NULL)
            return false;
    return sycldev_device_has(device, SYCLDEV_ASPECT_IS_COMPOSITE);
}

sycldev_selection *sycldev_inventory_composites(const sycldev_inventory *inventory,
                                                sycldev_error *error)
{
    if (inventory == NULL) {
        error_write(error, "the inventory is NULL");
        return NULL;
    }

    sycldev_selection *selection = selection_new(inventory, error);
    if (selection == NULL)
        return NULL;
    for (size_t i = 0; i < inventory->device_count; i++)
        if (is_whole_composite(&inventory->devices[i]))
            selection->devices[selection->count++] = &inventory->devices[i];
    selection_rank(selection);
    return selection;
}
