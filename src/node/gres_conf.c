/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_conf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

int gres_conf_add_gpu_file(struct gres_conf *conf, size_t index, const char *path, const char *type,
                           sycldev_error *error)
{
    if (index >= UNITS_MAX)
        return 0;
    struct gpu_file *files = reallocarray(conf->files, conf->file_count + 1, sizeof(*files));
    if (files == NULL)
        return error_no_memory(error);
    conf->files = files;
    conf->gpu_count = index + 1;

    struct gpu_file *file = &files[conf->file_count++];
    *file = (struct gpu_file){index, strdup(path), strdup(text_or_empty(type))};
    return file->path != NULL && file->type != NULL ? 0 : error_no_memory(error);
}

void gres_conf_add_count(struct gres_conf *conf, const char *type, size_t count)
{
    struct gres_count added = {.count = count};

    TEXT_COPY(added.type, type);
    for (size_t i = 0; i < conf->type_count; i++) {
        if (strcmp(conf->counts[i].type, added.type) == 0) {
            conf->counts[i].count += count;
            return;
        }
    }
    if (conf->type_count < UNITS_MAX)
        conf->counts[conf->type_count++] = added;
}

void gres_conf_fini(struct gres_conf *conf)
{
    for (size_t i = 0; i < conf->file_count; i++) {
        free(conf->files[i].path);
        free(conf->files[i].type);
    }
    free(conf->files);
    *conf = (struct gres_conf){0};
}

dev_t device_file_number(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) ? status.st_rdev : 0;
}

/* udev names its links /dev/dri/by-path/pci-ADDRESS-render and -card. */
static bool address_from_name(const char *path, char address[PCI_TEXT_MAX])
{
    static const char prefix[] = "/dev/dri/by-path/pci-";

    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return false;
    const char *start = path + strlen(prefix);
    return pci_normalize((struct span){start, strcspn(start, "-")}, address);
}

static bool address_from_sysfs(dev_t number, char address[PCI_TEXT_MAX])
{
    char link[TEXT_MAX];

    snprintf(link, sizeof(link), "/sys/dev/char/%u:%u/device", major(number), minor(number));
    char *device = realpath(link, NULL);
    const bool found = device != NULL && pci_normalize(span_of(basename(device)), address);

    free(device);
    return found;
}

static bool is_same_card(const char *path, const char *address, const char *file, const char *pci)
{
    return strcmp(path, file) == 0 || (address != NULL && strcmp(address, pci) == 0);
}

/* The address comes last, since the partitions of one GPU share it. */
size_t device_file_find_card(const char *path, const struct sycldev_inventory *inventory,
                             bool is_local)
{
    const struct card *cards = inventory->cards;
    const dev_t number = is_local ? device_file_number(path) : 0;
    char buffer[PCI_TEXT_MAX];

    for (size_t card = 0; card < inventory->card_count; card++)
        if (strcmp(cards[card].file, path) == 0)
            return card;
    for (size_t card = 0; card < inventory->card_count; card++)
        if (number != 0 && device_file_number(cards[card].file) == number)
            return card;

    const bool has_address =
        (number != 0 && address_from_sysfs(number, buffer)) || address_from_name(path, buffer);
    const char *address = has_address ? buffer : NULL;

    for (size_t card = 0; card < inventory->card_count; card++)
        if (is_same_card(path, address, cards[card].file, cards[card].pci))
            return card;
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];

        if (card->vendor_id == VENDOR_INTEL && is_same_card(path, address, card->file, card->pci))
            return CARD_LOST;
    }
    return CARD_UNKNOWN;
}

/* Whether a record's file is the very one that the card's driver opens, or a link to it. */
static bool is_file_of_card(const char *path, const struct card *card)
{
    const dev_t number = device_file_number(path);

    return strcmp(path, card->file) == 0 ||
           (number != 0 && number == device_file_number(card->file));
}

const char *gres_conf_find_unguarded(const struct gres_conf *conf,
                                     const struct sycldev_inventory *inventory, size_t card)
{
    const char *other_file = NULL;

    if (device_file_number(inventory->cards[card].file) == 0)
        return NULL;
    for (size_t i = 0; i < conf->file_count; i++) {
        const char *path = conf->files[i].path;

        if (is_file_of_card(path, &inventory->cards[card]))
            return NULL;
        if (device_file_find_card(path, inventory, true) == card)
            other_file = path;
    }
    return other_file;
}

void gres_conf_find_gpus(const struct gres_conf *conf, const struct sycldev_inventory *inventory,
                         bool is_local, struct gpu_cards *gpus)
{
    *gpus = (struct gpu_cards){0};
    for (size_t index = 0; index < conf->gpu_count; index++)
        gpus->by_index[index] = CARD_UNKNOWN;

    for (size_t card = 0; card < inventory->card_count; card++)
        if (conf->detected_vendor != 0 && inventory->cards[card].type == SYCLDEV_TYPE_GPU &&
            (conf->detected_vendor == ANY_VENDOR ||
             inventory->cards[card].vendor_id == conf->detected_vendor))
            gpus->types[card] = "";

    for (size_t i = 0; i < conf->file_count; i++) {
        const struct gpu_file *file = &conf->files[i];
        const size_t card = device_file_find_card(file->path, inventory, is_local);

        if (gpus->by_index[file->index] == CARD_UNKNOWN)
            gpus->by_index[file->index] = card;
        if (card < CARDS_MAX)
            gpus->types[card] = file->type;
    }
    for (size_t i = 0; i < conf->file_count; i++)
        if (gpus->unknown_file == NULL && gpus->by_index[conf->files[i].index] == CARD_UNKNOWN)
            gpus->unknown_file = conf->files[i].path;
    /* A MIG instance has its GPU's file too, but is not that card. */
    for (size_t i = 0; i < conf->file_count; i++)
        if (strstr(conf->files[i].path, "/nvidia-caps/") != NULL)
            gpus->by_index[conf->files[i].index] = CARD_UNKNOWN;
}
