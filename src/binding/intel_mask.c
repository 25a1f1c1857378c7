/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/intel_mask.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ORDER_VARIABLE "ZE_ENABLE_PCI_ID_DEVICE_ORDER"
/* An empty mask would show every GPU. */
#define MASK_OF_NOTHING "9999"

/* Builds of Intel's driver: the third number of its version, on both backends. */
enum {
    SMALLEST_BUILD = 10000,               /* a smaller number is from Mesa, as in "26.1.6" */
    FIRST_BUILD_WITH_HIERARCHY = 26517,   /* after 23.22 */
    FIRST_BUILD_MASKING_COMBINED = 32567, /* 25.05; until then OpenCL ignores such a mask */
};

/* Reads "1.6.33578+42" or "24.48.31907.7". Another driver counts as the newest. */
static unsigned long driver_build(const char *version)
{
    const char *first_dot = strchr(version, '.');
    const char *second_dot = first_dot != NULL ? strchr(first_dot + 1, '.') : NULL;
    const unsigned long build = second_dot != NULL ? strtoul(second_dot + 1, NULL, 10) : 0;

    return build >= SMALLEST_BUILD ? build : ULONG_MAX;
}

static bool driver_predates(const struct visibility *visibility, unsigned backends,
                            unsigned long build)
{
    for (size_t index = 0; index < visibility->inventory->device_count; index++) {
        const struct sycldev_device *device = &visibility->inventory->devices[index];

        if (visibility->methods[device->card] == MASK_BY_ZE_AFFINITY &&
            (backends & BIT(device->backend)) && driver_build(device->driver_version) < build)
            return true;
    }
    return false;
}

static bool uses_opencl(const struct visibility *visibility)
{
    return visibility->opencl_types & BIT(SYCLDEV_TYPE_GPU);
}

/* The driver lists each family of GPUs apart, in an order that depends on its release. */
static bool is_one_family(const struct sycldev_inventory *inventory, const struct tile_set *tiles)
{
    const struct card *first = NULL;

    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];

        if (tiles->tiles[index] == 0)
            continue;
        if (first == NULL)
            first = card;
        const bool has_arch = card->arch[0] != '\0' && strcmp(card->arch, "unknown") != 0;
        if (strcmp(card->arch, first->arch) != 0 ||
            (!has_arch && card->device_id != first->device_id))
            return false;
    }
    return true;
}

/* MPI must reach its peers' tiles, so they stay if the selector's indices can hide them. */
static void choose_tiles(struct intel_mask *mask, const struct visibility *visibility)
{
    const struct step *step = visibility->binding->step;
    const struct sycldev_inventory *inventory = visibility->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (visibility_can_open(visibility, card, MASK_BY_ZE_AFFINITY) && !step->unmanaged[card])
            mask->tiles.tiles[card] = visibility->binding->matching.tiles[card];
    }
    if (step->bind.mask || uses_opencl(visibility) || !is_one_family(inventory, &mask->tiles)) {
        for (size_t card = 0; card < inventory->card_count; card++)
            mask->tiles.tiles[card] &= visibility->share.tiles[card];
    }
    mask->order_is_known = is_one_family(inventory, &mask->tiles);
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

static bool have_same_drivers(const struct visibility *visibility, size_t a, size_t b)
{
    const struct sycldev_inventory *inventory = visibility->inventory;

    return visibility->backends[a] == visibility->backends[b] &&
           (strcmp(driver_version(inventory, a), driver_version(inventory, b)) == 0 ||
            is_legacy(&inventory->cards[a]) == is_legacy(&inventory->cards[b]));
}

/* Each driver library counts only its own cards, so with two of them a mask is all or nothing. */
static int decide_if_needed(struct intel_mask *mask, const struct visibility *visibility,
                            sycldev_error *error)
{
    const struct card *cards = visibility->inventory->cards;
    /* A module or a container may bring a newer driver, which shows such a GPU. */
    const bool opens_unclaimed = find_open_unclaimed(visibility->inventory, VENDOR_INTEL) != NULL;
    const bool shows_any = !tile_set_is_empty(&mask->tiles);
    size_t first = CARDS_MAX;
    size_t of_other_driver = CARDS_MAX;
    bool hides_any = false;
    bool shows_peers = false;

    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        if (!visibility_can_open(visibility, card, MASK_BY_ZE_AFFINITY))
            continue;
        hides_any |= mask->tiles.tiles[card] != card_tiles(&cards[card]);
        shows_peers |= mask->tiles.tiles[card] != visibility->share.tiles[card];
        if (first == CARDS_MAX)
            first = card;
        else if (!have_same_drivers(visibility, first, card))
            of_other_driver = card;
    }
    const bool has_two_drivers = of_other_driver != CARDS_MAX;

    if (shows_any && hides_any && has_two_drivers)
        return error_set(error,
                         "cannot mask this task's devices: different drivers show the %s at %s and "
                         "the %s at %s, and each counts only its own",
                         cards[first].model, card_address(&cards[first]),
                         cards[of_other_driver].model, card_address(&cards[of_other_driver]));
    /* The mask of nothing is always written: it holds outside the private /dev/dri too. */
    mask->is_needed = hides_any || !shows_any || (opens_unclaimed && !has_two_drivers);
    mask->share_is_all = !mask->is_needed && !shows_peers && !opens_unclaimed;
    return 0;
}

/*
 * Under COMBINED, DPC++ drops what is no component from a platform that has components. A card
 * without tiles is none, and a tile that is masked alone need not be one in every driver.
 */
static bool combined_shows_all(const struct intel_mask *mask,
                               const struct sycldev_inventory *inventory)
{
    enum {
        SEVERAL_TILES = 1,
        LONE_TILE = 2,
        CARD_WITHOUT_TILES = 4
    };
    unsigned found = 0;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (tile_count(mask->tiles.tiles[card]) > 1)
            found |= SEVERAL_TILES;
        else if (mask->tiles.tiles[card] != 0)
            found |= inventory->cards[card].tiles > 1 ? LONE_TILE : CARD_WITHOUT_TILES;
    }
    return __builtin_popcount(found) <= 1;
}

static bool combined_hides_enough(const struct intel_mask *mask,
                                  const struct visibility *visibility)
{
    const bool must_bind_opencl = uses_opencl(visibility) || visibility->binding->step->bind.mask ||
                                  !(visibility->in_share & BIT(MASK_BY_ZE_AFFINITY));

    return !mask->is_needed || !must_bind_opencl ||
           !driver_predates(visibility, BACKEND(OPENCL), FIRST_BUILD_MASKING_COMBINED);
}

static int choose_hierarchy(struct intel_mask *mask, const struct visibility *visibility,
                            sycldev_error *error)
{
    const struct sycldev_inventory *inventory = visibility->inventory;
    const struct device_granularity wanted = visibility->binding->granularity;
    bool opens_tiles = false;
    bool has_several_tiles = false;

    for (size_t card = 0; card < inventory->card_count; card++) {
        opens_tiles |= inventory->cards[card].tiles > 1 && !visibility->task->denied[card];
        has_several_tiles |= tile_count(mask->tiles.tiles[card]) > 1;
    }
    mask->has_old_driver = driver_predates(visibility, EVERY_BACKEND, FIRST_BUILD_WITH_HIERARCHY);
    mask->hierarchy = mask->has_old_driver && opens_tiles ? HIERARCHY_COMPOSITE : wanted.hierarchy;
    mask->by_tile = wanted.by_tile || wanted.hierarchy != HIERARCHY_COMPOSITE;

    /* Under COMPOSITE a selector reaches tiles only through the index of their card. */
    if (mask->hierarchy == HIERARCHY_COMPOSITE && mask->by_tile && has_several_tiles &&
        (uses_opencl(visibility) || !mask->order_is_known)) {
        if (mask->has_old_driver)
            return error_set(error,
                             "Intel's driver here is too old to show a card's tiles %s: ask for "
                             "hierarchy=composite and whole cards, or for a driver after 23.22",
                             uses_opencl(visibility) ? "on OpenCL" : "beside another GPU family");
        mask->hierarchy = HIERARCHY_FLAT;
    }
    if (mask->hierarchy == HIERARCHY_COMBINED &&
        !(combined_shows_all(mask, inventory) && combined_hides_enough(mask, visibility)))
        mask->hierarchy = HIERARCHY_FLAT;
    return 0;
}

/* A request may ask for components, which a tile is only under COMBINED and beside its siblings. */
static int check_components(const struct intel_mask *mask, const struct visibility *visibility,
                            sycldev_error *error)
{
    const struct sycldev_request *request = visibility->binding->step->request;
    const struct device_granularity flat = {.hierarchy = HIERARCHY_FLAT};

    if (visibility->binding->granularity.hierarchy != HIERARCHY_COMBINED)
        return 0;
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        const unsigned chosen = visibility->chosen[card];
        const bool is_component =
            mask->hierarchy == HIERARCHY_COMBINED && tile_count(mask->tiles.tiles[card]) > 1;

        if (chosen != 0 && !is_component &&
            (chosen & ~request_card_backends(request, visibility->inventory, card, flat)))
            return error_set(error,
                             "a tile that is masked apart from its card does not meet \"%s\"",
                             request_text(request));
    }
    return 0;
}

/* A term without indices shows every card in the mask, which must meet the request there. */
static int check_backends(const struct intel_mask *mask, const struct visibility *visibility,
                          sycldev_error *error)
{
    const struct card *cards = visibility->inventory->cards;
    unsigned without_indices = uses_opencl(visibility) ? BACKEND(OPENCL) : 0;

    if (!mask->order_is_known)
        without_indices |= visibility->all_chosen & BACKEND(LEVEL_ZERO);
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        const unsigned shown = without_indices & visibility->backends[card];

        if (mask->tiles.tiles[card] != 0 &&
            (shown & ~(unsigned)visibility->binding->backends[card]))
            return error_set(error,
                             "the task's devices need different backends, and the %s at %s would "
                             "appear on one where it does not meet the request",
                             cards[card].model, card_address(&cards[card]));
    }
    return 0;
}

int intel_mask_build(struct intel_mask *mask, const struct visibility *visibility,
                     sycldev_error *error)
{
    *mask = (struct intel_mask){0};
    choose_tiles(mask, visibility);
    if (decide_if_needed(mask, visibility, error) < 0 ||
        choose_hierarchy(mask, visibility, error) < 0 ||
        check_components(mask, visibility, error) < 0)
        return -1;
    return check_backends(mask, visibility, error);
}

/*
 * The mask and the selector number devices alike, each among the tiles that the stage before has
 * left. Appends the wanted ones of a card's present tiles, or the card as a whole. Returns the
 * index of the next card's first root device.
 */
static size_t append_card(struct environment *changes, enum hierarchy hierarchy, size_t root,
                          unsigned present, unsigned wanted, bool as_whole)
{
    const bool composite = hierarchy == HIERARCHY_COMPOSITE;
    size_t number = 0;

    if (composite && as_whole && wanted != 0) {
        environment_append_item(changes, ',', "%zu", root);
        return root + 1;
    }
    for (unsigned tile = 0; tile < TILES_MAX; tile++) {
        if (!(present & BIT(tile)))
            continue;
        if ((wanted & BIT(tile)) && composite)
            environment_append_item(changes, ',', "%zu.%zu", root, number);
        else if (wanted & BIT(tile))
            environment_append_item(changes, ',', "%zu", root + number);
        number++;
    }
    return composite ? root + 1 : root + number;
}

/* Appends the cards that the driver counts first, or those that it counts last. */
static size_t append_mask_cards(struct environment *changes, const struct visibility *visibility,
                                const struct intel_mask *mask, bool last, size_t root)
{
    for (size_t index = 0; index < visibility->inventory->card_count; index++) {
        const struct card *card = &visibility->inventory->cards[index];
        const unsigned wanted = mask->tiles.tiles[index];
        const bool counts_last = card->integrated && !mask->has_old_driver;

        if (visibility_can_open(visibility, index, MASK_BY_ZE_AFFINITY) && counts_last == last)
            root = append_card(changes, mask->hierarchy, root, card_tiles(card), wanted,
                               wanted == card_tiles(card));
    }
    return root;
}

/* Intel's driver prefers these to the plain names. */
static void unset_prefixed_variables(struct environment *changes)
{
    static const char *const names[] = {
        "NEO_" MASK_VARIABLE,  "NEO_L0_" MASK_VARIABLE,  "NEO_OCL_" MASK_VARIABLE,
        "NEO_" ORDER_VARIABLE, "NEO_L0_" ORDER_VARIABLE, "NEO_OCL_" ORDER_VARIABLE,
    };

    for (size_t index = 0; index < COUNT_OF(names); index++)
        environment_unset(changes, names[index]);
}

void intel_mask_write_nothing(struct environment *changes)
{
    environment_set(changes, MASK_VARIABLE, MASK_OF_NOTHING);
    unset_prefixed_variables(changes);
}

void intel_mask_write(struct environment *changes, const struct visibility *visibility,
                      const struct intel_mask *mask)
{
    environment_set(changes, HIERARCHY_VARIABLE, hierarchy_variable_value(mask->hierarchy));
    /* The driver's own order puts integrated GPUs last, where an unknown one shifts no index. */
    environment_set(changes, ORDER_VARIABLE, mask->has_old_driver ? "1" : "0");
    if (tile_set_is_empty(&mask->tiles)) {
        intel_mask_write_nothing(changes);
        return;
    }
    unset_prefixed_variables(changes);
    if (!mask->is_needed) {
        environment_unset(changes, MASK_VARIABLE);
        return;
    }
    environment_set(changes, MASK_VARIABLE, "");
    const size_t root = append_mask_cards(changes, visibility, mask, false, 0);
    append_mask_cards(changes, visibility, mask, true, root);
}

/* The card's tiles that Level Zero lists behind the mask. */
static unsigned level_zero_tiles(const struct visibility *visibility, const struct intel_mask *mask,
                                 size_t card)
{
    return visibility->backends[card] & BACKEND(LEVEL_ZERO) ? mask->tiles.tiles[card] : 0;
}

static bool selector_needs_indices(const struct visibility *visibility,
                                   const struct intel_mask *mask)
{
    const bool selects_sub_devices = mask->hierarchy == HIERARCHY_COMPOSITE && mask->by_tile;

    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        const unsigned tiles = level_zero_tiles(visibility, mask, card);

        if (tiles != 0 && !(visibility->chosen[card] & BACKEND(LEVEL_ZERO)))
            return true;
        if (selects_sub_devices && tile_count(tiles) > 1)
            return true;
    }
    return !mask->share_is_all;
}

void intel_mask_write_selector_term(struct environment *changes,
                                    const struct visibility *visibility,
                                    const struct intel_mask *mask)
{
    size_t root = 0;

    if (!selector_needs_indices(visibility, mask)) {
        environment_append_item(changes, ';', "level_zero:gpu");
        return;
    }
    environment_append_item(changes, ';', "level_zero:");
    for (size_t card = 0; card < visibility->inventory->card_count; card++) {
        const unsigned present = level_zero_tiles(visibility, mask, card);
        /* In an unknown order no index can be left out. */
        const bool is_selected =
            (visibility->chosen[card] & BACKEND(LEVEL_ZERO)) || !mask->order_is_known;
        /* A card of which the mask leaves one tile has no sub-devices: it is that tile. */
        const bool as_whole = !mask->by_tile || tile_count(present) == 1;

        if (present != 0)
            root = append_card(changes, mask->hierarchy, root, present,
                               is_selected ? visibility->share.tiles[card] : 0, as_whole);
    }
}
