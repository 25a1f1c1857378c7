/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/selection.h"

#include <stdlib.h>

struct sycldev_selection *selection_new(const struct sycldev_inventory *inventory,
                                        sycldev_error *error)
{
    struct sycldev_selection *selection = malloc(
        sizeof(*selection) + inventory->device_count * sizeof(const struct sycldev_device *));
    if (selection == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    selection->count = 0;
    return selection;
}

static int default_selector_score(sycldev_type type, sycldev_backend backend)
{
    static const int scores[TYPE_COUNT] = {
        [SYCLDEV_TYPE_GPU] = 500,
        [SYCLDEV_TYPE_CPU] = 300,
        [SYCLDEV_TYPE_ACCELERATOR] = 75,
    };
    return scores[type] + (backend == SYCLDEV_BACKEND_LEVEL_ZERO ? 50 : 0);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct sycldev_device *a = *(const struct sycldev_device *const *)left;
    const struct sycldev_device *b = *(const struct sycldev_device *const *)right;
    int order = default_selector_score(device_card(b)->type, b->backend) -
                default_selector_score(device_card(a)->type, a->backend);

    /* The runtime gives a tie to the device that it lists first. */
    if (order == 0 && a->inventory->visible_only)
        order = COMPARE(a->position, b->position);
    if (order == 0)
        order = COMPARE(device_card(a)->integrated, device_card(b)->integrated);
    /* The inventory is already in the order of addresses and tiles. */
    return order != 0 ? order : COMPARE(a, b);
}

void selection_rank(struct sycldev_selection *selection)
{
    qsort(selection->devices, selection->count, sizeof(const struct sycldev_device *),
          compare_ranks);
}

bool selection_considers(const struct sycldev_request *request, const struct sycldev_device *device)
{
    const struct sycldev_inventory *inventory = device->inventory;

    /* A request cannot change the hierarchy of the devices that an environment already shows. */
    if (request == NULL || inventory->visible_only)
        return device->listed;
    return device_is_root(device, request_hierarchy(request, inventory->hierarchy));
}

sycldev_selection *sycldev_inventory_select(const sycldev_inventory *inventory,
                                            const sycldev_request *request, sycldev_error *error)
{
    if (inventory == NULL) {
        error_write(error, "the inventory is NULL");
        return NULL;
    }

    struct sycldev_selection *selection = selection_new(inventory, error);
    if (selection == NULL)
        return NULL;
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct sycldev_device *device = &inventory->devices[i];
        if (selection_considers(request, device) &&
            (request == NULL || sycldev_request_matches(request, device)))
            selection->devices[selection->count++] = device;
    }
    selection_rank(selection);

    size_t index = 0;
    if (request != NULL && request_index(request, &index)) {
        const bool exists = index < selection->count;

        if (exists)
            selection->devices[0] = selection->devices[index];
        selection->count = exists ? 1 : 0;
    }
    return selection;
}

size_t sycldev_selection_count(const sycldev_selection *selection)
{
    return selection != NULL ? selection->count : 0;
}

const sycldev_device *sycldev_selection_device(const sycldev_selection *selection, size_t index)
{
    return selection != NULL && index < selection->count ? selection->devices[index] : NULL;
}

void sycldev_selection_free(sycldev_selection *selection)
{
    free(selection);
}
