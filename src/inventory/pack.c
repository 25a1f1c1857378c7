/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/pack.h"

#include <stdlib.h>
#include <string.h>

/* Raise this when a packed structure changes its meaning but not its size. */
enum {
    PACK_REVISION = 3
};

static const uint32_t layout[] = {
    PACK_REVISION,       sizeof(struct sycldev_inventory), sizeof(struct sycldev_platform),
    sizeof(struct card), sizeof(struct sycldev_device),    sizeof(struct unclaimed_card),
};

struct block {
    void *start;
    size_t size;
};

enum {
    PLATFORMS,
    CARDS,
    DEVICES,
    UNCLAIMED,
    WARNINGS,
    BLOCK_COUNT
};

/* Describes the arrays, and returns the size of the whole when packed. */
static size_t list_blocks(const struct sycldev_inventory *from, struct block blocks[BLOCK_COUNT])
{
    size_t size = sizeof(layout) + sizeof(*from);

    blocks[PLATFORMS] =
        (struct block){from->platforms, from->platform_count * sizeof(*from->platforms)};
    blocks[CARDS] = (struct block){from->cards, from->card_count * sizeof(*from->cards)};
    blocks[DEVICES] = (struct block){from->devices, from->device_count * sizeof(*from->devices)};
    blocks[UNCLAIMED] =
        (struct block){from->unclaimed, from->unclaimed_count * sizeof(*from->unclaimed)};
    blocks[WARNINGS] =
        (struct block){from->warnings, from->warning_count * sizeof(*from->warnings)};
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        size += blocks[i].size;
    return size;
}

void *inventory_pack(const struct sycldev_inventory *inventory, size_t *size, sycldev_error *error)
{
    struct block blocks[BLOCK_COUNT];

    *size = list_blocks(inventory, blocks);
    void *bytes = malloc(*size);
    if (!bytes) {
        (void)error_no_memory(error);
        return NULL;
    }

    void *end = mempcpy(mempcpy(bytes, layout, sizeof(layout)), inventory, sizeof(*inventory));
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        if (blocks[i].size)
            end = mempcpy(end, blocks[i].start, blocks[i].size);
    return bytes;
}

struct sycldev_inventory *inventory_unpack(const void *bytes, size_t size, sycldev_error *error)
{
    struct sycldev_inventory head = {0};
    struct block blocks[BLOCK_COUNT];
    const char *position = bytes;

    const bool ours =
        size >= sizeof(layout) + sizeof(head) && memcmp(bytes, layout, sizeof(layout)) == 0;
    if (ours)
        memcpy(&head, position + sizeof(layout), sizeof(head));
    if (!ours || list_blocks(&head, blocks) != size) {
        error_write(error, "the inventory comes from another build of slurm-sycl; restart slurmd");
        return NULL;
    }

    struct sycldev_inventory *inventory = inventory_new(error);
    if (!inventory)
        return NULL;

    bool failed = false;
    position += sizeof(layout) + sizeof(head);
    for (size_t i = 0; i < BLOCK_COUNT; position += blocks[i++].size) {
        blocks[i].start = malloc(blocks[i].size + 1);
        if (blocks[i].start)
            memcpy(blocks[i].start, position, blocks[i].size);
        else
            failed = true;
    }
    *inventory = head;
    inventory->platforms = blocks[PLATFORMS].start;
    inventory->cards = blocks[CARDS].start;
    inventory->devices = blocks[DEVICES].start;
    inventory->unclaimed = blocks[UNCLAIMED].start;
    inventory->warnings = blocks[WARNINGS].start;
    if (failed) {
        sycldev_inventory_free(inventory);
        (void)error_no_memory(error);
        return NULL;
    }
    inventory_link(inventory);
    return inventory;
}
