/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/merge.h"

#include <stdlib.h>
#include <string.h>

#include "discovery/aspects.h"
#include "discovery/identity.h"
#include "discovery/selector.h"

/* What becomes of a view. */
struct fate {
    bool listed;
    bool kept;
    int card; /* in a card's first view: the card's index in the inventory, or -1 */
};

struct merge {
    struct sycldev_inventory *inventory;
    const struct answer *topology;
    size_t count;
    struct view *views;
    struct fate *fates;
    sycldev_error *error;
};

static void collect(struct merge *merge, const struct answer *answer)
{
    for (size_t i = 0; i < answer->sighting_count; i++) {
        const struct sighting *sighting = &answer->sightings[i];

        merge->fates[merge->count] = (struct fate){.kept = true, .card = -1};
        merge->views[merge->count++] =
            (struct view){.sighting = sighting, .platform = &answer->platforms[sighting->platform]};
    }
}

static void apply_selector(struct merge *merge, const char *selector)
{
    size_t roots[BACKEND_COUNT] = {0};
    struct selector_target target = {0};

    for (size_t i = 0; i < merge->count; i++) {
        const struct sighting *sighting = merge->views[i].sighting;
        const sycldev_backend backend = merge->views[i].platform->backend;

        if (sighting->role == SIGHTING_PARENT) {
            merge->inventory->hierarchy = HIERARCHY_COMBINED;
            continue;
        }
        if (sighting->role == SIGHTING_ROOT) {
            target =
                (struct selector_target){backend, sighting->type, roots[backend]++, SELECTOR_ROOT};
        } else {
            merge->inventory->hierarchy = HIERARCHY_COMPOSITE;
            target.sub_device++;
        }
        merge->fates[i].listed = selector_admits(selector, target);
    }
}

/* Beside what is listed, a program reaches a listed card's tiles and a listed tile's card. */
static bool is_reachable(const struct merge *merge, size_t index)
{
    const struct view *view = &merge->views[index];

    if (view->sighting->role == SIGHTING_ROOT && view->tile != WHOLE_CARD)
        return merge->fates[index].listed;
    for (size_t i = 0; i < merge->count; i++) {
        const struct view *other = &merge->views[i];

        if (merge->fates[i].listed && other->card == view->card &&
            other->platform == view->platform &&
            (i == index || other->tile == WHOLE_CARD || view->tile == WHOLE_CARD))
            return true;
    }
    return false;
}

/* A card has one driver for each backend: Intel's own before Mesa's, else the loader's first. */
static bool is_superseded(const struct merge *merge, size_t index)
{
    const struct view *view = &merge->views[index];
    const bool is_intels = view->sighting->ip_version != 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct view *other = &merge->views[i];
        const bool other_is_intels = other->sighting->ip_version != 0;

        if (merge->fates[i].kept && other->card == view->card &&
            (other->platform != view->platform || other->tile == view->tile) &&
            other->platform->backend == view->platform->backend &&
            (other_is_intels == is_intels ? i < index : other_is_intels))
            return true;
    }
    return false;
}

static bool is_claimed(const struct merge *merge, const struct card *slot)
{
    for (size_t i = 0; i < merge->count; i++)
        if (strcmp(merge->views[i].pci, slot->pci) == 0)
            return true;
    return false;
}

/* Mesa's Clover gives no address. If its vendor has no other GPU on the bus, it shows one again. */
static bool is_repeat(const struct merge *merge, size_t index)
{
    const struct view *view = &merge->views[index];
    bool any = false;

    if (view->sighting->type != SYCLDEV_TYPE_GPU || view->sighting->ip_version != 0 ||
        view->platform->backend != SYCLDEV_BACKEND_OPENCL || view->pci[0] || view->card != index)
        return false;
    for (size_t i = 0; i < merge->topology->slot_count; i++) {
        const struct card *slot = &merge->topology->slots[i];

        if (slot->vendor_id != view->sighting->vendor_id)
            continue;
        if (!is_claimed(merge, slot))
            return false;
        any = true;
    }
    return any;
}

static const struct card *find_card_at(const struct card *cards, size_t count, const char *pci)
{
    for (size_t i = 0; pci[0] && i < count; i++)
        if (strcmp(cards[i].pci, pci) == 0)
            return &cards[i];
    return NULL;
}

static void locate_card(const struct merge *merge, struct card *card)
{
    const struct sycldev_inventory *inventory = merge->inventory;
    const struct card *slot =
        find_card_at(merge->topology->slots, merge->topology->slot_count, card->pci);

    if (!slot)
        return;
    card->device_id = card->device_id ? card->device_id : slot->device_id;
    card->numa_node = slot->numa_node;
    TEXT_COPY(card->cpus, slot->cpus);
    /* The render node on the bus is that of an AMD card's first partition alone. */
    if (card->vendor_id != VENDOR_AMD ||
        !find_card_at(inventory->cards, inventory->card_count, card->pci))
        TEXT_COPY(card->file, slot->file);
}

/* Each fact comes from the first view that knows it. */
static int add_card(const struct merge *merge, size_t first)
{
    const struct sighting *lead = merge->views[first].sighting;
    struct card card = {
        .type = lead->type,
        .vendor_id = sighting_vendor(lead),
        .tiles = 1,
        .numa_node = -1,
        .integrated = lead->integrated,
        .emulator = strstr(merge->views[first].platform->name, "Emulation") != NULL,
    };

    for (size_t i = first; i < merge->count; i++) {
        const struct view *view = &merge->views[i];
        /* An environment may show only the first tile of two. */
        const unsigned tiles = view->tile == 0 ? 2 : (unsigned)(view->tile + 1);

        if (view->card != first)
            continue;
        card.tiles = tiles > card.tiles ? tiles : card.tiles;
        card.device_id = card.device_id ? card.device_id : view->sighting->device_id;
        if (!card.pci[0])
            TEXT_COPY(card.pci, view->pci);
        if (!card.uuid[0])
            TEXT_COPY(card.uuid, view->card_uuid);
        if (!card.arch[0] || strcmp(card.arch, "unknown") == 0)
            sighting_architecture(view->sighting, view->platform->backend, card.arch);
    }
    locate_card(merge, &card);
    return inventory_add_card(merge->inventory, &card, merge->error);
}

static int add_device(const struct merge *merge, size_t index, size_t card, size_t platform)
{
    const struct view *view = &merge->views[index];
    const struct sighting *sighting = view->sighting;
    struct sycldev_device device = {
        .card = card,
        .platform = platform,
        .tile = view->tile,
        .listed = merge->fates[index].listed,
        .position = merge->inventory->visible_only ? (uint32_t)index : 0,
        .compute_units = sighting->compute_units,
        .memory = sighting->memory,
        .aspects = sighting_aspects(sighting, view->platform->backend),
        .subgroups = sighting->subgroups,
    };

    TEXT_COPY(device.uuid, sighting->uuid);
    TEXT_COPY(device.name, sighting->name);
    TEXT_COPY(device.vendor, sighting->vendor);
    TEXT_COPY(device.driver_version, sighting->driver_version);
    /* The cuda backend's device version is the compute capability. */
    if (sighting->capability)
        text_append(device.version, sizeof(device.version), "%u.%u", sighting->capability / 10,
                    sighting->capability % 10);
    else
        TEXT_COPY(device.version, sighting->version);
    return inventory_add_device(merge->inventory, &device, merge->error);
}

/* As in SYCL, a platform without devices is left out. */
static int add_views(const struct merge *merge)
{
    const struct sycldev_platform *last_added = NULL;
    int platform = 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct view *view = &merge->views[i];
        int *card = &merge->fates[view->card].card;

        if (!merge->fates[i].kept)
            continue;
        if (!last_added || view->platform != last_added)
            platform = inventory_add_platform(merge->inventory, view->platform, merge->error);
        last_added = view->platform;
        if (*card < 0)
            *card = add_card(merge, view->card);
        if (platform < 0 || *card < 0 || add_device(merge, i, (size_t)*card, (size_t)platform) < 0)
            return -1;
    }
    return 0;
}

static int add_unclaimed(const struct merge *merge)
{
    struct sycldev_inventory *inventory = merge->inventory;

    for (size_t i = 0; i < merge->topology->slot_count; i++) {
        const struct card *slot = &merge->topology->slots[i];
        struct unclaimed_card card = {.vendor_id = slot->vendor_id, .device_id = slot->device_id};

        if (find_card_at(inventory->cards, inventory->card_count, slot->pci))
            continue;
        TEXT_COPY(card.pci, slot->pci);
        TEXT_COPY(card.file, slot->file);
        if (inventory_add_unclaimed(inventory, &card, merge->error) < 0)
            return -1;
    }
    return 0;
}

static int merge_views(struct merge *merge, const struct survey *survey)
{
    const bool visible_only = merge->inventory->visible_only;

    collect(merge, survey->level_zero);
    collect(merge, survey->opencl);
    if (views_identify(merge->views, merge->count, merge->topology, visible_only, merge->error))
        return -1;
    if (visible_only) {
        apply_selector(merge, survey->selector);
        for (size_t i = 0; i < merge->count; i++)
            merge->fates[i].kept = is_reachable(merge, i);
    }
    for (size_t i = 0; i < merge->count; i++)
        merge->fates[i].kept &= !is_superseded(merge, i) && !is_repeat(merge, i);
    if (add_views(merge) != 0 || (!visible_only && add_unclaimed(merge) != 0))
        return -1;
    if (inventory_finish(merge->inventory, merge->error) != 0)
        return -1;
    if (!visible_only)
        inventory_set_hierarchy(merge->inventory, merge->inventory->hierarchy);
    return 0;
}

int survey_merge(struct sycldev_inventory *inventory, const struct survey *survey,
                 sycldev_error *error)
{
    const size_t room = survey->level_zero->sighting_count + survey->opencl->sighting_count + 1;
    struct view *views = calloc(room, sizeof(*views));
    struct fate *fates = calloc(room, sizeof(*fates));
    struct merge merge = {inventory, survey->topology, 0, views, fates, error};
    const int result = views && fates ? merge_views(&merge, survey) : error_no_memory(error);

    free(views);
    free(fates);
    return result;
}
