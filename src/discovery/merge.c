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
    const struct probe_output *topology;
    size_t count;
    struct located_device *views;
    struct fate *fates;
    sycldev_error *error;
};

static void collect(struct merge *merge, const struct probe_output *output)
{
    for (size_t i = 0; i < output->device_count; i++) {
        const struct probed_device *probed = &output->devices[i];

        merge->fates[merge->count] = (struct fate){.kept = true, .card = -1};
        merge->views[merge->count++] = (struct located_device){
            .probed = probed, .platform = &output->platforms[probed->platform]};
    }
}

static void apply_selector(struct merge *merge, const char *selector)
{
    size_t roots[BACKEND_COUNT] = {0};
    struct selector_target target = {0};

    for (size_t i = 0; i < merge->count; i++) {
        const struct probed_device *probed = merge->views[i].probed;
        const sycldev_backend backend = merge->views[i].platform->backend;

        if (probed->role == PROBED_PARENT) {
            merge->inventory->hierarchy = HIERARCHY_COMBINED;
            continue;
        }
        if (probed->role == PROBED_ROOT) {
            target =
                (struct selector_target){backend, probed->type, roots[backend]++, SELECTOR_ROOT};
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
    const struct located_device *view = &merge->views[index];

    if (view->probed->role == PROBED_ROOT && view->tile != WHOLE_CARD)
        return merge->fates[index].listed;
    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *other = &merge->views[i];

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
    const struct located_device *view = &merge->views[index];
    const bool is_intels = view->probed->ip_version != 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *other = &merge->views[i];
        const bool other_is_intels = other->probed->ip_version != 0;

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
    const struct located_device *view = &merge->views[index];
    bool any = false;

    if (view->probed->type != SYCLDEV_TYPE_GPU || view->probed->ip_version != 0 ||
        view->platform->backend != SYCLDEV_BACKEND_OPENCL || view->pci[0] || view->card != index)
        return false;
    for (size_t i = 0; i < merge->topology->slot_count; i++) {
        const struct card *slot = &merge->topology->slots[i];

        if (slot->vendor_id != view->probed->vendor_id)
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
    const struct probed_device *lead = merge->views[first].probed;
    struct card card = {
        .type = lead->type,
        .vendor_id = probed_device_vendor(lead),
        .tiles = 1,
        .numa_node = -1,
        .integrated = lead->integrated,
        .emulator = strstr(merge->views[first].platform->name, "Emulation") != NULL,
    };

    for (size_t i = first; i < merge->count; i++) {
        const struct located_device *view = &merge->views[i];
        /* An environment may show only the first tile of two. */
        const unsigned tiles = view->tile == 0 ? 2 : (unsigned)(view->tile + 1);

        if (view->card != first)
            continue;
        card.tiles = tiles > card.tiles ? tiles : card.tiles;
        card.device_id = card.device_id ? card.device_id : view->probed->device_id;
        if (!card.pci[0])
            TEXT_COPY(card.pci, view->pci);
        if (!card.uuid[0])
            TEXT_COPY(card.uuid, view->card_uuid);
        if (!card.arch[0] || strcmp(card.arch, "unknown") == 0)
            probed_device_architecture(view->probed, view->platform->backend, card.arch);
    }
    locate_card(merge, &card);
    return inventory_add_card(merge->inventory, &card, merge->error);
}

static int add_device(const struct merge *merge, size_t index, size_t card, size_t platform)
{
    const struct located_device *view = &merge->views[index];
    const struct probed_device *probed = view->probed;
    struct sycldev_device device = {
        .card = card,
        .platform = platform,
        .tile = view->tile,
        .listed = merge->fates[index].listed,
        .position = merge->inventory->visible_only ? (uint32_t)index : 0,
        .compute_units = probed->compute_units,
        .memory = probed->memory,
        .aspects = probed_device_aspects(probed, view->platform->backend),
        .subgroups = probed->subgroups,
    };

    TEXT_COPY(device.uuid, probed->uuid);
    TEXT_COPY(device.name, probed->name);
    TEXT_COPY(device.vendor, probed->vendor);
    TEXT_COPY(device.driver_version, probed->driver_version);
    /* The cuda backend's device version is the compute capability. */
    if (probed->capability)
        text_append(device.version, sizeof(device.version), "%u.%u", probed->capability / 10,
                    probed->capability % 10);
    else
        TEXT_COPY(device.version, probed->version);
    return inventory_add_device(merge->inventory, &device, merge->error);
}

/* As in SYCL, a platform without devices is left out. */
static int add_views(const struct merge *merge)
{
    const struct sycldev_platform *last_added = NULL;
    int platform = 0;

    for (size_t i = 0; i < merge->count; i++) {
        const struct located_device *view = &merge->views[i];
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

static int merge_views(struct merge *merge, const struct probe_results *results)
{
    const bool visible_only = merge->inventory->visible_only;

    collect(merge, results->level_zero);
    collect(merge, results->opencl);
    if (devices_locate(merge->views, merge->count, merge->topology, visible_only, merge->error))
        return -1;
    if (visible_only) {
        apply_selector(merge, results->selector);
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

int probe_results_merge(struct sycldev_inventory *inventory, const struct probe_results *results,
                        sycldev_error *error)
{
    const size_t room = results->level_zero->device_count + results->opencl->device_count + 1;
    struct located_device *views = calloc(room, sizeof(*views));
    struct fate *fates = calloc(room, sizeof(*fates));
    struct merge merge = {inventory, results->topology, 0, views, fates, error};
    const int result = views && fates ? merge_views(&merge, results) : error_no_memory(error);

    free(views);
    free(fates);
    return result;
}
