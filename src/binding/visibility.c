/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/visibility.h"

#include <unistd.h>

bool visibility_can_open(const struct visibility *visibility, size_t card, enum mask_method method)
{
    return visibility->methods[card] == method && !visibility->task->denied[card];
}

const struct unclaimed_card *find_open_unclaimed(const struct sycldev_inventory *inventory,
                                                 uint32_t vendor_id)
{
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const struct unclaimed_card *card = &inventory->unclaimed[index];

        if (card->vendor_id == vendor_id && access(card->file, R_OK | W_OK) == 0)
            return card;
    }
    return NULL;
}

const char *card_address(const struct card *card)
{
    return card->pci[0] != '\0' ? card->pci : "an unknown address";
}

static enum mask_method mask_method_of(const struct card *card, unsigned backends)
{
    if (!card_is_schedulable(card))
        return MASK_BY_NOTHING;
    if (backends & BACKEND(CUDA))
        return MASK_BY_CUDA;
    if (backends & BACKEND(HIP))
        return MASK_BY_ROCR;
    if ((backends & BACKEND(LEVEL_ZERO)) ||
        (card->vendor_id == VENDOR_INTEL && card->type == SYCLDEV_TYPE_GPU))
        return MASK_BY_ZE_AFFINITY;
    return MASK_BY_CGROUP;
}

static int classify_cards(struct visibility *visibility, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = visibility->inventory;
    const struct task *task = visibility->task;

    for (size_t device = 0; device < inventory->device_count; device++)
        visibility->backends[inventory->devices[device].card] |=
            (uint8_t)BIT(inventory->devices[device].backend);

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        const enum mask_method method = mask_method_of(card, visibility->backends[index]);

        visibility->methods[index] = (uint8_t)method;
        visibility->on_node |= (unsigned)BIT(method);
        if (method == MASK_BY_NOTHING || visibility->binding->step->unmanaged[index])
            continue;
        visibility->managed |= (unsigned)BIT(method);
        if (task->share.tiles[index] == 0)
            continue;
        if (task->denied[index])
            return error_set(error, "cannot open %s, the device file of the granted %s at %s",
                             card->file, card->model, card_address(card));
        visibility->share.tiles[index] = task->share.tiles[index];
        visibility->in_share |= (unsigned)BIT(method);
    }
    return 0;
}

/* Those that the user's selector asks for, or else the best one that it does not discard. */
static unsigned preferred_backends(unsigned candidates, sycldev_type type, const char *selector)
{
    const struct selector_backends named = selector_backends(selector, type);

    if (candidates & ~named.discarded)
        candidates &= ~named.discarded;
    if (candidates & named.accepted)
        return candidates & named.accepted;
    return (unsigned)BIT(best_backend(candidates));
}

static void choose_backends(struct visibility *visibility)
{
    const struct binding *binding = visibility->binding;
    const struct sycldev_inventory *inventory = visibility->inventory;
    unsigned intel_backends = EVERY_BACKEND;

    /* "opencl:gpu" shows every Intel card in the mask, so they should agree on a backend. */
    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility->share.tiles[card] != 0 && visibility->methods[card] == MASK_BY_ZE_AFFINITY)
            intel_backends &= binding->backends[card];
    }
    for (size_t card = 0; card < inventory->card_count; card++) {
        const sycldev_type type = inventory->cards[card].type;
        unsigned backends = binding->backends[card];

        if (visibility->share.tiles[card] == 0)
            continue;
        if (visibility->methods[card] == MASK_BY_ZE_AFFINITY && intel_backends != 0)
            backends = intel_backends;
        backends = preferred_backends(backends, type, binding->step->user_selector);
        visibility->chosen[card] = (uint8_t)backends;
        visibility->all_chosen |= backends;
        if (backends & BACKEND(OPENCL))
            visibility->opencl_types |= (unsigned)BIT(type);
    }
    if (binding->host_device != SYCLDEV_TYPE_ALL)
        visibility->opencl_types |= (unsigned)BIT(binding->host_device);
}

int visibility_build(struct visibility *visibility, const struct binding *binding,
                     const struct task *task, sycldev_error *error)
{
    *visibility = (struct visibility){
        .binding = binding,
        .task = task,
        .inventory = binding->step->inventory,
    };
    if (tile_set_is_empty(&task->share) && !tile_set_is_empty(&binding->matching))
        return error_set(error, "none of the devices that this task is bound to meets \"%s\"",
                         request_text(binding->step->request));
    if (classify_cards(visibility, error) < 0)
        return -1;
    choose_backends(visibility);
    return 0;
}
