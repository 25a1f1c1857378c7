/* SPDX-License-Identifier: BSD-3-Clause */
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/check.h"

static const char new_record[] =
    "if the change is meant, put the output of 'sycl-gres conf' on the node's line in slurm.conf; "
    "otherwise mend the card or its driver. Then restart slurmd";

/* Returns whether the file is at fault. */
static bool check_file(struct checkup *checkup, const char *model, const char *pci,
                       const char *file)
{
    const mode_t by_group = S_IRGRP | S_IWGRP;
    const mode_t by_others = S_IROTH | S_IWOTH;
    struct stat status;

    if (!file[0] || stat(file, &status) != 0 || (status.st_mode & by_others) == by_others)
        return false;

    const struct group *group = getgrgid(status.st_gid);
    char name[TEXT_MAX] = "";
    if (group)
        TEXT_COPY(name, group->gr_name);
    else
        text_append(name, sizeof(name), "%u", (unsigned)status.st_gid);

    if ((status.st_mode & by_group) != by_group || status.st_gid == 0)
        checkup_add(
            checkup, SEVERITY_FAULT,
            "give the file mode 0666, or mode 0660 and a group that users are in, with a udev rule",
            "users cannot open %s, the file of the %s at %s: it has mode %04o and group %s", file,
            model, pci, (unsigned)(status.st_mode & 07777), name);
    else if (geteuid() != 0 && faccessat(AT_FDCWD, file, R_OK | W_OK, AT_EACCESS) != 0)
        checkup_add(checkup, SEVERITY_SETUP,
                    "have the admin add you to that group, and log in again",
                    "you cannot open %s, the file of the %s at %s: you are not in its group %s",
                    file, model, pci, name);
    /* Root opens anything, so all that it can tell is whether anybody else could. */
    else if (geteuid() == 0 && (!group || !group->gr_mem[0]))
        checkup_add(checkup, SEVERITY_SETUP,
                    "add the users to that group, or give the file mode 0666 with a udev rule",
                    "users cannot open %s, the file of the %s at %s: its group %s has no members",
                    file, model, pci, name);
    else
        return false;
    return true;
}

/* An admin who took a card out with exclude= has said all there is to say about it. */
static bool is_excluded(const struct checkup *checkup, const struct unclaimed_card *unclaimed)
{
    struct sycldev_platform platform = {.backend = SYCLDEV_BACKEND_OPENCL};
    struct card card = {.type = SYCLDEV_TYPE_GPU, .vendor_id = unclaimed->vendor_id, .tiles = 1};
    struct sycldev_device device = {.tile = WHOLE_CARD, .backend = platform.backend};
    struct sycldev_inventory alone = {
        .platform_count = 1,
        .card_count = 1,
        .device_count = 1,
        .platforms = &platform,
        .cards = &card,
        .devices = &device,
    };
    struct offer offer;

    TEXT_COPY(alone.node, checkup->inventory->node);
    TEXT_COPY(card.pci, unclaimed->pci);
    inventory_link(&alone);
    return offer_build(&offer, &alone, checkup->settings, NULL) == 0 && offer.excluded[0];
}

void check_devices(struct checkup *checkup)
{
    const struct sycldev_inventory *inventory = checkup->inventory;

    for (size_t i = 0; i < inventory->warning_count; i++)
        checkup_add(checkup, inventory->incomplete ? SEVERITY_FAULT : SEVERITY_SETUP,
                    "mend or remove that driver ('sycl-gres list' tries it again), or raise "
                    "probe_timeout if it is only slow; then restart slurmd",
                    "%s", inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];
        if (!checkup->line->offer.excluded[i])
            (void)check_file(checkup, card->model, card->pci, card->file);
    }
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];
        char model[WORD_MAX] = "";
        text_append(model, sizeof(model), "%s GPU %04x:%04x", vendor_word(card->vendor_id),
                    card->vendor_id, card->device_id);
        if (!is_excluded(checkup, card) && !check_file(checkup, model, card->pci, card->file))
            checkup_add(checkup, SEVERITY_SETUP,
                        "install its Level Zero or OpenCL driver and look at dmesg, or set "
                        "exclude=pci=ADDRESS if it is not for SYCL",
                        "the %s at %s is on the bus, but no driver shows it", model, card->pci);
    }
}

static void append_lost_cards(const struct checkup *checkup, const char *features,
                              sycldev_error *problem)
{
    const struct sycldev_inventory *inventory = checkup->inventory;
    struct span rest = features_addresses(features);
    char address[PCI_TEXT_MAX];

    while (addresses_next(&rest, address)) {
        const char *state = "is gone from the bus";
        for (size_t i = 0; i < inventory->unclaimed_count; i++)
            if (strcmp(inventory->unclaimed[i].pci, address) == 0)
                state = "is shown by no driver";
        for (size_t i = 0; i < inventory->card_count; i++)
            if (strcmp(inventory->cards[i].pci, address) == 0)
                state = checkup->line->offer.excluded[i] ? "is not offered" : NULL;
        if (state)
            text_append(problem->text, sizeof(problem->text), "; the card at %s %s", address,
                        state);
    }
}

/* Returns whether a card that the record counts is one that gres.conf gives to GRES gpu. */
static bool check_offered_twice(struct checkup *checkup, const struct shape *record)
{
    const struct sycldev_inventory *inventory = checkup->inventory;
    bool found = false;

    for (size_t i = 0; i < inventory->card_count && checkup->settings->gres == GRES_SYCL; i++) {
        const struct card *card = &inventory->cards[i];
        for (size_t c = 0; checkup->line->is_site_gpu[i] && c < record->inventory->card_count;
             c++) {
            if (strcmp(record->inventory->cards[c].model, card->model) != 0)
                continue;
            found = true;
            checkup_add(
                checkup, SEVERITY_FAULT,
                "take it out of gres.conf, or set gres=gpu; then run 'sycl-gres conf' again",
                "the %s at %s (%s) is offered twice: as a gpu in gres.conf, and as sycl",
                card->model, card->pci, card->file);
        }
    }
    return found;
}

static bool same_items(const char *list, const char *other)
{
    struct span rest = span_of(list);

    for (struct span item; span_next(&rest, ',', &item);)
        if (!list_has(other, item))
            return false;
    return strlen(list) == strlen(other);
}

static void check_gres(struct checkup *checkup, const struct node_record *record)
{
    const char *real = checkup->line->gres;
    char *recorded = gres_ours(record->gres);

    if (!same_items(recorded, real))
        checkup_add(checkup, recorded[0] ? SEVERITY_FAULT : SEVERITY_SETUP, new_record,
                    "the controller has Gres=%s, but the node has %s",
                    recorded[0] ? recorded : "(none)", real[0] ? real : "no units");
    free(recorded);
}

static size_t count_recorded(const struct shape *shape)
{
    size_t cards = 0;
    for (size_t i = 0; i < shape->inventory->card_count; i++)
        cards += card_is_schedulable(&shape->inventory->cards[i]) ? shape->classes[i].cards : 0;
    return cards;
}

static size_t count_offered(const struct offer *offer)
{
    size_t cards = 0;
    for (size_t i = 0; i < offer->unit_count; i++)
        cards += offer->units[i].tile <= 0;
    return cards;
}

void check_record(struct checkup *checkup, const struct node_record *record)
{
    const struct offer *offer = &checkup->line->offer;
    struct shape shape;
    sycldev_error error;

    if (shape_decode(&shape, record->features, &error) < 0) {
        checkup_add(checkup, SEVERITY_SETUP, new_record, "the node's features: %s", error.text);
        return;
    }
    if (shape_verify(&shape, checkup->inventory, offer, &error) == 0) {
        check_gres(checkup, record);
        if (count_recorded(&shape) < count_offered(offer))
            checkup_add(checkup, SEVERITY_SETUP, new_record,
                        "the node's features describe %zu of its %zu cards", count_recorded(&shape),
                        count_offered(offer));
    } else if (!check_offered_twice(checkup, &shape)) {
        append_lost_cards(checkup, record->features, &error);
        checkup_add(checkup, SEVERITY_FAULT, new_record, "weaker than its record: %s", error.text);
    }
    shape_clear(&shape);
}
