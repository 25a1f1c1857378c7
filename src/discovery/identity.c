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

/* Intel's driver ends a tile's UUID with its number + 1. No other driver gives an IP version. */
static int tile_in_uuid(const struct probed_device *probed)
{
    if (probed->type != SYCLDEV_TYPE_GPU || probed->ip_version == 0 ||
        strlen(probed->uuid) != UUID_TEXT_MAX - 1)
        return WHOLE_CARD;

    const long last = strtol(probed->uuid + UUID_LAST_BYTE, NULL, 16);
    return last >= 1 && last <= TILES_MAX ? (int)last - 1 : WHOLE_CARD;
}

static bool both_known(const char *a, const char *b)
{
    return a[0] != '\0' && b[0] != '\0';
}

static bool is_same_card(enum evidence evidence, const struct located_device *located,
                         const struct located_device *first)
{
    const bool has_addresses = both_known(located->pci, first->pci);
    const bool has_uuids = both_known(located->card_uuid, first->card_uuid);

    if (located->probed->type != first->probed->type ||
        located->probed->vendor_id != first->probed->vendor_id ||
        (has_addresses && strcmp(located->pci, first->pci) != 0))
        return false;
    if (evidence == BY_UUID)
        return has_uuids && strcmp(located->card_uuid, first->card_uuid) == 0;
    if (evidence == BY_ADDRESS)
        return has_addresses;
    return !has_uuids && located->probed->device_id == first->probed->device_id;
}

/*
 * A driver lists a card once, so two devices of one driver with the same address are partitions.
 * Order alone pairs devices only across backends: two OpenCL drivers may serve different cards.
 */
static bool may_join_card(const struct located_device *devices, size_t index, size_t card,
                          enum evidence evidence)
{
    const struct located_device *located = &devices[index];

    for (size_t i = card; i < index; i++) {
        if (devices[i].card != card)
            continue;
        if (evidence == BY_ORDER
                ? devices[i].platform->backend == located->platform->backend
                : devices[i].platform == located->platform && devices[i].tile == located->tile)
            return false;
    }
    return true;
}

static size_t find_card(const struct located_device *devices, size_t index)
{
    for (enum evidence evidence = BY_UUID; evidence <= BY_ORDER; evidence++)
        for (size_t card = 0; card < index; card++)
            if (devices[card].card == card &&
                is_same_card(evidence, &devices[index], &devices[card]) &&
                may_join_card(devices, index, card, evidence))
                return card;
    return index;
}

static int place_sub_device(struct located_device *devices, size_t index, size_t root,
                            sycldev_error *error)
{
    struct located_device *located = &devices[index];
    const int tile = tile_in_uuid(located->probed);

    if (root >= index || devices[root].platform != located->platform || index - root > TILES_MAX)
        return error_set(error, "a driver lists sub-devices without a root device, or too many");
    located->card = devices[root].card;
    located->tile = tile != WHOLE_CARD ? tile : (int)(index - root - 1);
    return 0;
}

int devices_locate(struct located_device *devices, size_t count, bool visible_only,
                   sycldev_error *error)
{
    size_t root = count;

    for (size_t i = 0; i < count; i++) {
        struct located_device *located = &devices[i];
        const struct probed_device *probed = located->probed;

        located->pci[0] = located->card_uuid[0] = '\0';
        if (probed->role == PROBED_SUB_DEVICE) {
            if (place_sub_device(devices, i, root, error) < 0)
                return -1;
            continue;
        }
        root = probed->role == PROBED_ROOT ? i : count;
        located->tile = visible_only ? tile_in_uuid(probed) : WHOLE_CARD;
        TEXT_COPY(located->card_uuid, probed->uuid);
        if (located->tile != WHOLE_CARD)
            memset(located->card_uuid + UUID_LAST_BYTE, '0', 2);
        TEXT_COPY(located->pci, probed->pci);
        located->card = find_card(devices, i);
    }
    return 0;
}
