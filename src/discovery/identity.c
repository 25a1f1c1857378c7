/* SPDX-License-Identifier: BSD-3-Clause */
#include "discovery/identity.h"

#include <stdlib.h>
#include <string.h>

enum {
    UUID_LAST_BYTE = UUID_TEXT_MAX - 3
};

enum evidence {
    BY_UUID,
    BY_ADDRESS,
    BY_ORDER,
};

/* Intel's own driver, which alone gives an IP version, ends a tile's UUID with its number + 1. */
static int tile_in_uuid(const struct probed_device *probed)
{
    if (probed->type != SYCLDEV_TYPE_GPU || !probed->ip_version ||
        strlen(probed->uuid) != UUID_TEXT_MAX - 1)
        return WHOLE_CARD;

    const long last = strtol(probed->uuid + UUID_LAST_BYTE, NULL, 16);
    return last >= 1 && last <= TILES_MAX ? (int)last - 1 : WHOLE_CARD;
}

static bool slot_fits(const struct card *slot, const struct probed_device *probed)
{
    const char *after_domain = strchr(slot->pci, ':');

    return slot->vendor_id == probed->vendor_id && after_domain &&
           strcmp(after_domain + 1, probed->pci) == 0;
}

/*
 * AMD's driver gives no PCI domain, and a node of MI300A has one bus number in four domains. The
 * driver lists each card's partitions together, by address, which settles it if none is hidden.
 */
static void complete_address(struct located_device *views, size_t count, size_t index,
                             const struct probe_output *topology, bool visible_only)
{
    struct located_device *view = &views[index];
    size_t slots = 0;
    size_t alike = 0;
    size_t place = 0;

    for (size_t i = 0; i < topology->slot_count; i++)
        slots += slot_fits(&topology->slots[i], view->probed);
    for (size_t i = 0; i < count; i++) {
        place = i == index ? alike : place;
        alike += views[i].platform == view->platform &&
                 strcmp(views[i].probed->pci, view->probed->pci) == 0;
    }
    view->pci[0] = '\0';
    if (slots == 0)
        text_append(view->pci, sizeof(view->pci), "0000:%s", view->probed->pci);
    if (slots == 0 || alike == 0 || (slots > 1 && (visible_only || alike % slots != 0)))
        return;

    size_t skipped = place * slots / alike;
    for (size_t i = 0; i < topology->slot_count; i++)
        if (slot_fits(&topology->slots[i], view->probed) && skipped-- == 0)
            TEXT_COPY(view->pci, topology->slots[i].pci);
}

static bool both_known(const char *a, const char *b)
{
    return a[0] && b[0];
}

static bool shows(enum evidence evidence, const struct located_device *view,
                  const struct located_device *first)
{
    const bool has_addresses = both_known(view->pci, first->pci);
    const bool has_uuids = both_known(view->card_uuid, first->card_uuid);

    if (view->probed->type != first->probed->type ||
        view->probed->vendor_id != first->probed->vendor_id ||
        (has_addresses && strcmp(view->pci, first->pci) != 0))
        return false;
    if (evidence == BY_UUID)
        return has_uuids && strcmp(view->card_uuid, first->card_uuid) == 0;
    if (evidence == BY_ADDRESS)
        return has_addresses;
    return !has_uuids && view->probed->device_id == first->probed->device_id;
}

/*
 * One driver never shows one thing twice, so what looks alike in it is two partitions. Order alone
 * pairs only across backends: two OpenCL drivers may well serve different cards.
 */
static bool has_room(const struct located_device *views, size_t index, size_t card,
                     enum evidence evidence)
{
    const struct located_device *view = &views[index];

    for (size_t i = card; i < index; i++) {
        if (views[i].card != card)
            continue;
        if (evidence == BY_ORDER
                ? views[i].platform->backend == view->platform->backend
                : views[i].platform == view->platform && views[i].tile == view->tile)
            return false;
    }
    return true;
}

static size_t find_card(const struct located_device *views, size_t index)
{
    for (enum evidence evidence = BY_UUID; evidence <= BY_ORDER; evidence++)
        for (size_t card = 0; card < index; card++)
            if (views[card].card == card && shows(evidence, &views[index], &views[card]) &&
                has_room(views, index, card, evidence))
                return card;
    return index;
}

static int place_sub_device(struct located_device *views, size_t index, size_t root,
                            sycldev_error *error)
{
    struct located_device *view = &views[index];
    const int tile = tile_in_uuid(view->probed);

    if (root >= index || views[root].platform != view->platform || index - root > TILES_MAX)
        return error_set(error, "a driver's sub-devices make no sense");
    view->card = views[root].card;
    view->tile = tile != WHOLE_CARD ? tile : (int)(index - root - 1);
    return 0;
}

int devices_locate(struct located_device *views, size_t count, const struct probe_output *topology,
                   bool visible_only, sycldev_error *error)
{
    size_t root = count;

    for (size_t i = 0; i < count; i++) {
        struct located_device *view = &views[i];
        const struct probed_device *probed = view->probed;

        view->pci[0] = view->card_uuid[0] = '\0';
        if (probed->role == PROBED_SUB_DEVICE) {
            if (place_sub_device(views, i, root, error) != 0)
                return -1;
            continue;
        }
        root = probed->role == PROBED_ROOT ? i : count;
        view->tile = visible_only ? tile_in_uuid(probed) : WHOLE_CARD;
        TEXT_COPY(view->card_uuid, probed->uuid);
        if (view->tile != WHOLE_CARD)
            memset(view->card_uuid + UUID_LAST_BYTE, '0', 2);
        TEXT_COPY(view->pci, probed->pci);
        if (view->pci[0] && strchr(view->pci, ':') == strrchr(view->pci, ':'))
            complete_address(views, count, i, topology, visible_only);
        view->card = find_card(views, i);
    }
    return 0;
}
