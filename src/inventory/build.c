/* SPDX-License-Identifier: BSD-3-Clause */
/* Making, checking and freeing inventories. */
#include <stdlib.h>
#include <string.h>

#include "inventory/derived_aspects.h"
#include "inventory/models.h"

struct sycldev_inventory *inventory_new(sycldev_error *error)
{
    struct sycldev_inventory *inventory = calloc(1, sizeof(*inventory));
    if (inventory == NULL)
        (void)error_no_memory(error);
    return inventory;
}

void sycldev_inventory_free(sycldev_inventory *inventory)
{
    if (inventory == NULL)
        return;
    free(inventory->platforms);
    free(inventory->cards);
    free(inventory->devices);
    free(inventory->unclaimed);
    free(inventory->warnings);
    free(inventory);
}

/* Returns the longer array, or NULL with the old one intact. */
static void *append(void *array, size_t *count, size_t limit, const void *item, size_t size,
                    const char *kind, sycldev_error *error)
{
    if (*count == limit) {
        error_write(error, "a node can have at most %zu %s", limit, kind);
        return NULL;
    }

    char *longer = realloc(array, (*count + 1) * size);
    if (longer == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    memcpy(longer + (*count)++ * size, item, size);
    return longer;
}

int inventory_add_platform(struct sycldev_inventory *inventory,
                           const struct sycldev_platform *platform, sycldev_error *error)
{
    void *longer = append(inventory->platforms, &inventory->platform_count, PLATFORMS_MAX, platform,
                          sizeof(*platform), "platforms", error);

    if (longer == NULL)
        return -1;
    inventory->platforms = longer;
    return (int)inventory->platform_count - 1;
}

int inventory_add_card(struct sycldev_inventory *inventory, const struct card *card,
                       sycldev_error *error)
{
    void *longer = append(inventory->cards, &inventory->card_count, CARDS_MAX, card, sizeof(*card),
                          "cards", error);

    if (longer == NULL)
        return -1;
    inventory->cards = longer;
    return (int)inventory->card_count - 1;
}

int inventory_add_device(struct sycldev_inventory *inventory, const struct sycldev_device *device,
                         sycldev_error *error)
{
    void *longer = append(inventory->devices, &inventory->device_count, DEVICES_MAX, device,
                          sizeof(*device), "devices", error);

    if (longer == NULL)
        return -1;
    inventory->devices = longer;
    return (int)inventory->device_count - 1;
}

int inventory_add_unclaimed(struct sycldev_inventory *inventory, const struct unclaimed_card *card,
                            sycldev_error *error)
{
    void *longer = append(inventory->unclaimed, &inventory->unclaimed_count, CARDS_MAX, card,
                          sizeof(*card), "unclaimed cards", error);

    if (longer == NULL)
        return -1;
    inventory->unclaimed = longer;
    return (int)inventory->unclaimed_count - 1;
}

int inventory_add_warning(struct sycldev_inventory *inventory, const char *text,
                          sycldev_error *error)
{
    struct warning warning = {""};
    if (inventory->warning_count == WARNINGS_MAX)
        return WARNINGS_MAX - 1;
    TEXT_COPY(warning.text, text);
    text_make_printable(warning.text);

    void *longer = append(inventory->warnings, &inventory->warning_count, WARNINGS_MAX, &warning,
                          sizeof(warning), "warnings", error);

    if (longer == NULL)
        return -1;
    inventory->warnings = longer;
    return (int)inventory->warning_count - 1;
}

static bool has_only(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

/* These fields end up in slurm.conf and in variables, so they may hold only harmless text. */
static int check_card(struct card *card, sycldev_error *error)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyz0123456789_.-";

    if (card->type == SYCLDEV_TYPE_ALL || (unsigned)card->type >= TYPE_COUNT)
        return error_set(error, "it has no type");
    if (card->tiles < 1 || card->tiles > TILES_MAX)
        return error_set(error, "it has %u tiles, not 1 to %d", card->tiles, TILES_MAX);
    if (card->pci[0] != '\0' && !pci_normalize(span_of(card->pci), card->pci))
        return error_set(error, "\"%s\" is not a PCI address", card->pci);
    if (!has_only(card->uuid, "0123456789abcdef-"))
        return error_set(error, "\"%s\" is not a UUID in lower case", card->uuid);
    if (!has_only(card->arch, word))
        return error_set(error, "the architecture \"%s\" is not a word in lower case", card->arch);
    if (!has_only(card->model, word))
        return error_set(error, "the model \"%s\" is not a word in lower case", card->model);
    if (card->model[0] != '\0' && !card_is_schedulable(card))
        return error_set(error, "a CPU or an emulator cannot have the model \"%s\"", card->model);
    if (!has_only(card->cpus, "0123456789,-"))
        return error_set(error, "\"%s\" is not a list of CPUs", card->cpus);
    if (card->arch[0] == '\0')
        TEXT_COPY(card->arch, "unknown");
    return 0;
}

static int check_device(const struct sycldev_inventory *inventory, struct sycldev_device *device,
                        sycldev_error *error)
{
    if (device->card >= inventory->card_count)
        return error_set(error, "there is no card %zu", device->card);
    if (device->platform >= inventory->platform_count)
        return error_set(error, "there is no platform %zu", device->platform);

    const unsigned tiles = inventory->cards[device->card].tiles;
    if (device->tile != WHOLE_CARD && (tiles == 1 || (unsigned)device->tile >= tiles))
        return error_set(error, "its card has no tile %d", device->tile);
    device->backend = inventory->platforms[device->platform].backend;
    if (device->backend == SYCLDEV_BACKEND_ALL || (unsigned)device->backend >= BACKEND_COUNT)
        return error_set(error, "its platform has no backend");
    device->aspects &= backend_stored_aspects(device->backend);
    return 0;
}

static bool card_precedes(const struct card *a, const struct card *b)
{
    if (a->pci[0] == '\0' || b->pci[0] == '\0')
        return a->pci[0] != '\0' && b->pci[0] == '\0';
    /* A longer address has a wider, and so higher, domain. */
    const int order = COMPARE(strlen(a->pci), strlen(b->pci));
    return (order != 0 ? order : strcmp(a->pci, b->pci)) < 0;
}

/* An insertion sort is stable, and some cards differ only in the driver's order. */
static void sort_cards(struct sycldev_inventory *inventory)
{
    for (size_t from = 1; from < inventory->card_count; from++) {
        struct card *cards = inventory->cards;
        size_t to = from;
        while (to != 0 && card_precedes(&cards[from], &cards[to - 1]))
            to--;
        if (to == from)
            continue;

        const struct card moved = cards[from];
        memmove(&cards[to + 1], &cards[to], (from - to) * sizeof(*cards));
        cards[to] = moved;
        for (size_t i = 0; i < inventory->device_count; i++) {
            struct sycldev_device *device = &inventory->devices[i];

            if (device->card == from)
                device->card = to;
            else if (device->card >= to && device->card < from)
                device->card++;
        }
    }
}

static int compare_devices(const void *left, const void *right)
{
    const struct sycldev_device *a = left;
    const struct sycldev_device *b = right;

    if (a->card != b->card)
        return COMPARE(a->card, b->card);
    return a->backend != b->backend ? COMPARE(a->backend, b->backend) : COMPARE(a->tile, b->tile);
}

void inventory_link(struct sycldev_inventory *inventory)
{
    for (size_t i = 0; i < inventory->platform_count; i++)
        inventory->platforms[i].inventory = inventory;
    for (size_t i = 0; i < inventory->device_count; i++)
        inventory->devices[i].inventory = inventory;
}

static int check_devices(const struct sycldev_inventory *inventory, sycldev_error *error)
{
    for (size_t card = 0; card < inventory->card_count; card++) {
        size_t count = 0;
        const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);
        if (count == 0)
            return error_set(error, "card %zu has no device", card);
        for (size_t i = 1; i < count; i++)
            if (compare_devices(&devices[i - 1], &devices[i]) == 0)
                return error_set(error, "card %zu is shown twice through %s", card,
                                 backend_names[devices[i].backend]);
    }
    return 0;
}

int inventory_finish(struct sycldev_inventory *inventory, sycldev_error *error)
{
    for (size_t i = 0; i < inventory->card_count; i++) {
        if (check_card(&inventory->cards[i], error) < 0) {
            error_prefix(error, "card %zu", i);
            return -1;
        }
    }
    for (size_t i = 0; i < inventory->device_count; i++) {
        if (check_device(inventory, &inventory->devices[i], error) < 0) {
            error_prefix(error, "device %zu", i);
            return -1;
        }
    }
    sort_cards(inventory);
    if (inventory->device_count != 0)
        qsort(inventory->devices, inventory->device_count, sizeof(*inventory->devices),
              compare_devices);
    inventory_link(inventory);
    if (check_devices(inventory, error) < 0)
        return -1;
    models_assign(inventory);
    return 0;
}
