/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/visibility.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEVEL_ZERO ((unsigned)BIT(SYCLDEV_BACKEND_LEVEL_ZERO))
#define OPENCL ((unsigned)BIT(SYCLDEV_BACKEND_OPENCL))

/* Builds of Intel's driver: the third number of its version, on both backends. */
enum {
    FIRST_BUILD_WITH_HIERARCHY = 26517,   /* after 23.22 */
    FIRST_BUILD_MASKING_COMBINED = 32567, /* 25.05; until then OpenCL ignores such a mask */
};

static enum mask_method card_mask_method(const struct card *card, unsigned backends)
{
    if (!card_is_schedulable(card))
        return MASK_BY_NOTHING;
    if (backends & BIT(SYCLDEV_BACKEND_CUDA))
        return MASK_BY_CUDA;
    if (backends & BIT(SYCLDEV_BACKEND_HIP))
        return MASK_BY_ROCR;
    if ((backends & LEVEL_ZERO) ||
        (card->vendor_id == VENDOR_INTEL && card->type == SYCLDEV_TYPE_GPU))
        return MASK_BY_ZE_AFFINITY;
    return MASK_BY_CGROUP;
}

static const char *card_place(const struct card *card)
{
    return card->pci[0] != '\0' ? card->pci : "an unknown address";
}

static int classify_cards(struct visibility *visibility, const struct binding *binding,
                          const struct task *task, sycldev_error *error)
{
    const struct step *step = binding->step;
    const struct sycldev_inventory *inventory = step->inventory;
    bool any_usable = false;
    bool any_shared = false;

    for (size_t device = 0; device < inventory->device_count; device++)
        visibility->backends[inventory->devices[device].card] |=
            (uint8_t)BIT(inventory->devices[device].backend);

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        const enum mask_method method = card_mask_method(card, visibility->backends[index]);

        visibility->methods[index] = (uint8_t)method;
        visibility->present |= (unsigned)BIT(method);
        any_usable |= binding->matching.tiles[index] != 0;
        any_shared |= task->share.tiles[index] != 0;
        if (method == MASK_BY_NOTHING || step->unmanaged[index])
            continue;
        visibility->managed |= (unsigned)BIT(method);
        if (task->share.tiles[index] == 0)
            continue;
        if (task->denied[index])
            return error_set(error, "cannot open %s, the device file of the granted %s at %s",
                             card->file, card->model, card_place(card));
        visibility->share.tiles[index] = task->share.tiles[index];
        visibility->shared |= (unsigned)BIT(method);
    }
    if (any_usable && !any_shared)
        return error_set(error, "none of the devices that this task is bound to meets \"%s\"",
                         request_text(step->request));
    return 0;
}

static unsigned choose_backends(unsigned candidates, sycldev_type type, const char *selector)
{
    const struct selector_backends named = selector_backends(selector, type);

    if (candidates & ~named.discarded)
        candidates &= ~named.discarded;
    if (candidates & named.accepted)
        return candidates & named.accepted;
    return (unsigned)BIT(best_backend(candidates));
}

static void choose_all_backends(struct visibility *visibility, const struct binding *binding)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    unsigned common = EVERY_BACKEND;

    /* "opencl:gpu" shows every Intel card in the mask, so they should agree on a backend. */
    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility->share.tiles[card] != 0 && visibility->methods[card] == MASK_BY_ZE_AFFINITY)
            common &= binding->backends[card];
    }
    for (size_t card = 0; card < inventory->card_count; card++) {
        const sycldev_type type = inventory->cards[card].type;

        if (visibility->share.tiles[card] == 0)
            continue;
        visibility->chosen[card] =
            (uint8_t)choose_backends(visibility->methods[card] == MASK_BY_ZE_AFFINITY && common != 0
                                         ? common
                                         : binding->backends[card],
                                     type, binding->step->user_selector);
        if (visibility->chosen[card] & OPENCL)
            visibility->opencl_types |= (unsigned)BIT(type);
    }
    if (binding->host_device != SYCLDEV_TYPE_ALL)
        visibility->opencl_types |= (unsigned)BIT(binding->host_device);
}

/* The driver lists each family of GPUs apart, in an order that depends on its release. */
static bool is_one_family(const struct sycldev_inventory *inventory,
                          const struct tile_set *tile_set)
{
    const struct card *first = NULL;

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];

        if (tile_set->tiles[index] == 0)
            continue;
        if (first == NULL)
            first = card;
        const bool named = card->arch[0] != '\0' && strcmp(card->arch, "unknown") != 0;
        if (strcmp(card->arch, first->arch) != 0 || (!named && card->device_id != first->device_id))
            return false;
    }
    return true;
}

/* Of "1.6.33578+42" or "24.48.31907.7". Mesa's versions, such as "26.1.6", have none. */
static unsigned long driver_build(const char *version)
{
    const char *first_dot = strchr(version, '.');
    const char *second_dot = first_dot != NULL ? strchr(first_dot + 1, '.') : NULL;
    const unsigned long build = second_dot != NULL ? strtoul(second_dot + 1, NULL, 10) : 0;

    return build >= 10000 ? build : ULONG_MAX;
}

static bool driver_predates(const struct visibility *visibility, const struct binding *binding,
                            unsigned backends, unsigned long first_build)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;

    for (size_t index = 0; index < inventory->device_count; index++) {
        const struct sycldev_device *device = &inventory->devices[index];

        if (visibility->methods[device->card] == MASK_BY_ZE_AFFINITY &&
            (backends & BIT(device->backend)) && driver_build(device->driver_version) < first_build)
            return true;
    }
    return false;
}

static void choose_mask(struct visibility *visibility, const struct binding *binding,
                        const struct task *task)
{
    const struct step *step = binding->step;
    const struct sycldev_inventory *inventory = step->inventory;
    const bool opencl = visibility->opencl_types & BIT(SYCLDEV_TYPE_GPU);

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility->methods[card] == MASK_BY_ZE_AFFINITY && !task->denied[card] &&
            !step->unmanaged[card])
            visibility->masked.tiles[card] = binding->matching.tiles[card];
    }
    const bool narrow = step->bind.mask || opencl || !is_one_family(inventory, &visibility->masked);
    for (size_t card = 0; card < inventory->card_count; card++) {
        if (narrow)
            visibility->masked.tiles[card] &= visibility->share.tiles[card];
    }
    visibility->order_is_known = is_one_family(inventory, &visibility->masked);
}

static int choose_hierarchy(struct visibility *visibility, const struct binding *binding,
                            const struct task *task, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    const bool opencl = visibility->opencl_types & BIT(SYCLDEV_TYPE_GPU);
    bool opens_tiles = false;
    bool several_tiles = false;
    bool lone_tile = false;
    bool plain_card = false;

    for (size_t card = 0; card < inventory->card_count; card++) {
        const unsigned masked = tile_count(visibility->masked.tiles[card]);
        const bool has_tiles = inventory->cards[card].tiles > 1;

        opens_tiles |= has_tiles && !task->denied[card];
        several_tiles |= masked > 1;
        lone_tile |= masked == 1 && has_tiles;
        plain_card |= masked == 1 && !has_tiles;
    }
    visibility->has_old_driver =
        driver_predates(visibility, binding, EVERY_BACKEND, FIRST_BUILD_WITH_HIERARCHY);
    visibility->hierarchy = visibility->has_old_driver && opens_tiles
                                ? HIERARCHY_COMPOSITE
                                : binding->granularity.hierarchy;
    visibility->by_tile =
        binding->granularity.by_tile || binding->granularity.hierarchy != HIERARCHY_COMPOSITE;

    /* Under COMPOSITE a selector reaches tiles only through the index of their card. */
    if (visibility->hierarchy == HIERARCHY_COMPOSITE && visibility->by_tile && several_tiles &&
        (opencl || !visibility->order_is_known)) {
        if (visibility->has_old_driver)
            return error_set(error,
                             "Intel's driver here is too old to show a card's tiles %s: ask for "
                             "hierarchy=composite and whole cards, or for a driver after 23.22",
                             opencl ? "on OpenCL" : "beside another GPU family");
        visibility->hierarchy = HIERARCHY_FLAT;
    }
    /*
     * Under COMBINED, DPC++ drops what is no component from a platform that has components. A card
     * without tiles is none, and a tile that is masked alone need not be one in every driver.
     */
    if (visibility->hierarchy == HIERARCHY_COMBINED && several_tiles + lone_tile + plain_card > 1)
        visibility->hierarchy = HIERARCHY_FLAT;
    if (visibility->hierarchy == HIERARCHY_COMBINED && visibility->needs_mask &&
        (opencl || binding->step->bind.mask || !(visibility->shared & BIT(MASK_BY_ZE_AFFINITY))) &&
        driver_predates(visibility, binding, OPENCL, FIRST_BUILD_MASKING_COMBINED))
        visibility->hierarchy = HIERARCHY_FLAT;
    return 0;
}

static const char *driver_version(const struct sycldev_inventory *inventory, size_t card)
{
    size_t count = 0;

    return inventory_card_devices(inventory, card, &count)->driver_version;
}

/* Since release 24.35 of Intel's driver, a second library serves these. */
static bool is_legacy(const struct card *card)
{
    return list_has_nocase("bdw,skl,kbl,cfl,apl,glk,whl,aml,cml,icllp,ehl", span_of(card->arch));
}

static bool have_same_drivers(const struct visibility *visibility,
                              const struct sycldev_inventory *inventory, size_t a, size_t b)
{
    return visibility->backends[a] == visibility->backends[b] &&
           (strcmp(driver_version(inventory, a), driver_version(inventory, b)) == 0 ||
            is_legacy(&inventory->cards[a]) == is_legacy(&inventory->cards[b]));
}

/* A module or a container may bring a newer driver, which shows a GPU that discovery missed. */
static bool can_open_unclaimed(const struct sycldev_inventory *inventory)
{
    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const struct unclaimed_card *card = &inventory->unclaimed[index];

        if (card->vendor_id == VENDOR_INTEL && access(card->file, R_OK | W_OK) == 0)
            return true;
    }
    return false;
}

/* Each driver library counts only its own cards, so where they differ a mask can be all or none. */
static int weigh_mask(struct visibility *visibility, const struct binding *binding,
                      const struct task *task, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    const struct card *cards = inventory->cards;
    size_t first = CARDS_MAX;
    size_t other = CARDS_MAX;
    const bool unclaimed = can_open_unclaimed(inventory);
    bool shows = false;
    bool hides = false;
    bool has_peers = false;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility->methods[card] != MASK_BY_ZE_AFFINITY || task->denied[card])
            continue;
        shows |= visibility->masked.tiles[card] != 0;
        hides |= visibility->masked.tiles[card] != card_tiles(&cards[card]);
        has_peers |= visibility->masked.tiles[card] != visibility->share.tiles[card];
        if (first == CARDS_MAX)
            first = card;
        else if (!have_same_drivers(visibility, inventory, first, card))
            other = card;
    }
    /* The mask of nothing also holds in a process that can open more than its task. */
    visibility->needs_mask = hides || !shows || (unclaimed && other == CARDS_MAX);
    visibility->sees_all_open = !visibility->needs_mask && !has_peers && !unclaimed;
    if (!shows || !hides || other == CARDS_MAX)
        return 0;
    return error_set(error,
                     "cannot mask this task's devices: different drivers show the %s at %s and "
                     "the %s at %s, and each counts only its own",
                     cards[first].model, card_place(&cards[first]), cards[other].model,
                     card_place(&cards[other]));
}

/* A request may ask for components, which only COMBINED and a tile's siblings guarantee. */
static int check_components(const struct visibility *visibility, const struct binding *binding,
                            sycldev_error *error)
{
    const struct step *step = binding->step;
    const struct device_granularity flat = {.hierarchy = HIERARCHY_FLAT};

    if (binding->granularity.hierarchy != HIERARCHY_COMBINED)
        return 0;
    for (size_t card = 0; card < step->inventory->card_count; card++) {
        const bool is_component = visibility->hierarchy == HIERARCHY_COMBINED &&
                                  tile_count(visibility->masked.tiles[card]) > 1;

        if (visibility->chosen[card] != 0 && !is_component &&
            (visibility->chosen[card] &
             ~request_card_backends(step->request, step->inventory, card, flat)))
            return error_set(error,
                             "a tile that is masked apart from its card does not meet \"%s\"",
                             request_text(step->request));
    }
    return 0;
}

/* Terms without a trusted index show all that is there, which must then be the task's to see. */
static int check_exposure(const struct visibility *visibility, const struct binding *binding,
                          const struct task *task, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    unsigned chosen = 0;

    for (size_t index = 0; index < inventory->card_count; index++)
        chosen |= visibility->chosen[index];

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        const bool reachable = visibility->methods[index] == MASK_BY_CGROUP
                                   ? !task->denied[index] && !binding->step->unmanaged[index]
                                   : visibility->masked.tiles[index] != 0;
        unsigned shown = visibility->opencl_types & BIT(card->type) ? OPENCL : 0;

        if (!visibility->order_is_known)
            shown |= chosen & LEVEL_ZERO;
        shown &= visibility->backends[index];
        if (!reachable || shown == 0)
            continue;
        if (visibility->share.tiles[index] == 0)
            return error_set(error,
                             "cannot hide the %s at %s from this task: no variable parts such "
                             "OpenCL devices, only ConstrainDevices does",
                             card->model, card_place(card));
        if (shown & ~(unsigned)binding->backends[index])
            return error_set(error,
                             "the task's devices need different backends, and the %s at %s would "
                             "appear on one where it does not meet the request",
                             card->model, card_place(card));
    }
    return 0;
}

bool visibility_uses_rusticl(const struct visibility *visibility,
                             const struct sycldev_inventory *inventory, size_t card)
{
    const struct sycldev_device *device =
        inventory_find_device(inventory, card, WHOLE_CARD, SYCLDEV_BACKEND_OPENCL);

    return (visibility->chosen[card] & OPENCL) && device != NULL &&
           strcmp(device_platform(device)->name, "rusticl") == 0;
}

/* Rusticl shows all of a vendor's GPUs that the task can open, or none. */
static int check_rusticl(const struct visibility *visibility, const struct binding *binding,
                         const struct task *task, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;

    for (size_t used = 0; used < inventory->card_count; used++) {
        if (!visibility_uses_rusticl(visibility, inventory, used))
            continue;
        for (size_t index = 0; index < inventory->card_count; index++) {
            const struct card *card = &inventory->cards[index];

            if (card->type == SYCLDEV_TYPE_GPU && !task->denied[index] &&
                card->vendor_id == inventory->cards[used].vendor_id &&
                !visibility_uses_rusticl(visibility, inventory, index))
                return error_set(error,
                                 "cannot hide the %s at %s from Mesa's OpenCL driver, which this "
                                 "task needs: use another backend, or a step for each card",
                                 card->model, card_place(card));
        }
    }
    return 0;
}

int visibility_build(struct visibility *visibility, const struct binding *binding,
                     const struct task *task, sycldev_error *error)
{
    *visibility = (struct visibility){0};
    if (classify_cards(visibility, binding, task, error) < 0)
        return -1;
    choose_all_backends(visibility, binding);
    choose_mask(visibility, binding, task);
    if (weigh_mask(visibility, binding, task, error) < 0 ||
        choose_hierarchy(visibility, binding, task, error) < 0 ||
        check_components(visibility, binding, error) < 0 ||
        check_rusticl(visibility, binding, task, error) < 0)
        return -1;
    return check_exposure(visibility, binding, task, error);
}
