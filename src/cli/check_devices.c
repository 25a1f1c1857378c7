/* SPDX-License-Identifier: BSD-3-Clause */
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/check.h"
#include "node/gres_mode.h"

static const char new_record[] =
    "if the change is meant, put the output of 'sycl-gres conf' on the node's line in slurm.conf; "
    "otherwise mend the card or its driver. Then restart slurmd";

/* Returns whether the file is at fault. */
static bool check_file(struct check_report *check_report, const char *model, const char *pci,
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
        check_report_add(
            check_report, SEVERITY_FAULT,
            "give the file mode 0666, or mode 0660 and a group that users are in, with a udev rule",
            "users cannot open %s, the file of the %s at %s: it has mode %04o and group %s", file,
            model, pci, (unsigned)(status.st_mode & 07777), name);
    else if (geteuid() != 0 && faccessat(AT_FDCWD, file, R_OK | W_OK, AT_EACCESS) != 0)
        check_report_add(
            check_report, SEVERITY_SETUP, "have the admin add you to that group, and log in again",
            "you cannot open %s, the file of the %s at %s: you are not in its group %s", file,
            model, pci, name);
    /* Root opens anything, so all that it can tell is whether anybody else could. */
    else if (geteuid() == 0 && (!group || !group->gr_mem[0]))
        check_report_add(
            check_report, SEVERITY_SETUP,
            "add the users to that group, or give the file mode 0666 with a udev rule",
            "users cannot open %s, the file of the %s at %s: its group %s has no members", file,
            model, pci, name);
    else
        return false;
    return true;
}

/* An admin who took a card out with exclude= has said all there is to say about it. */
static bool is_excluded(const struct check_report *check_report,
                        const struct unclaimed_card *unclaimed)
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
    struct gres_devices gres_devices;

    TEXT_COPY(alone.node, check_report->inventory->node);
    TEXT_COPY(card.pci, unclaimed->pci);
    inventory_link(&alone);
    return gres_devices_build(&gres_devices, &alone, check_report->settings, NULL) == 0 &&
           gres_devices.excluded[0];
}

void check_devices(struct check_report *check_report)
{
    const struct sycldev_inventory *inventory = check_report->inventory;

    for (size_t i = 0; i < inventory->warning_count; i++)
        check_report_add(check_report, inventory->incomplete ? SEVERITY_FAULT : SEVERITY_SETUP,
                         "mend or remove that driver ('sycl-gres list' tries it again), or raise "
                         "probe_timeout if it is only slow; then restart slurmd",
                         "%s", inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];
        if (!check_report->line->gres_devices.excluded[i])
            (void)check_file(check_report, card->model, card->pci, card->file);
    }
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];
        char model[WORD_MAX] = "";
        text_append(model, sizeof(model), "%s GPU %04x:%04x", vendor_word(card->vendor_id),
                    card->vendor_id, card->device_id);
        if (!is_excluded(check_report, card) &&
            !check_file(check_report, model, card->pci, card->file))
            check_report_add(check_report, SEVERITY_SETUP,
                             "install its Level Zero or OpenCL driver and look at dmesg, or set "
                             "exclude=pci=ADDRESS if it is not for SYCL",
                             "the %s at %s is on the bus, but no driver shows it", model,
                             card->pci);
    }
}

static void append_lost_cards(const struct check_report *check_report, const char *features,
                              sycldev_error *problem)
{
    const struct sycldev_inventory *inventory = check_report->inventory;
    struct span rest = features_addresses(features);
    char address[PCI_TEXT_MAX];

    while (addresses_next(&rest, address)) {
        const char *state = "is gone from the bus";
        for (size_t i = 0; i < inventory->unclaimed_count; i++)
            if (strcmp(inventory->unclaimed[i].pci, address) == 0)
                state = "is shown by no driver";
        for (size_t i = 0; i < inventory->card_count; i++)
            if (strcmp(inventory->cards[i].pci, address) == 0)
                state = check_report->line->gres_devices.excluded[i] ? "is not offered" : NULL;
        if (state)
            text_append(problem->text, sizeof(problem->text), "; the card at %s %s", address,
                        state);
    }
}

/* Returns whether a card that the record counts is one that gres.conf gives to GRES gpu. */
static bool check_offered_twice(struct check_report *check_report,
                                const struct configured_devices *record)
{
    const struct sycldev_inventory *inventory = check_report->inventory;
    bool found = false;

    for (size_t i = 0; i < inventory->card_count && gres_mode(check_report->settings)->defines_gres;
         i++) {
        const struct card *card = &inventory->cards[i];
        for (size_t c = 0; check_report->line->is_site_gpu[i] && c < record->inventory->card_count;
             c++) {
            if (strcmp(record->inventory->cards[c].model, card->model) != 0)
                continue;
            found = true;
            check_report_add(
                check_report, SEVERITY_FAULT,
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
        if (!list_has_nocase(other, item))
            return false;
    return strlen(list) == strlen(other);
}

static void check_gres(struct check_report *check_report, const struct node_record *record)
{
    const char *real = check_report->line->gres;
    char *recorded = gres_ours(record->gres);

    if (!same_items(recorded, real))
        check_report_add(check_report, recorded[0] ? SEVERITY_FAULT : SEVERITY_SETUP, new_record,
                         "the controller has Gres=%s, but the node has %s",
                         recorded[0] ? recorded : "(none)", real[0] ? real : "no units");
    free(recorded);
}

static size_t count_recorded(const struct configured_devices *configured)
{
    size_t cards = 0;
    for (size_t i = 0; i < configured->inventory->card_count; i++)
        cards += card_is_schedulable(&configured->inventory->cards[i])
                     ? configured->classes[i].cards
                     : 0;
    return cards;
}

static size_t count_offered(const struct gres_devices *gres_devices)
{
    size_t cards = 0;
    for (size_t i = 0; i < gres_devices->unit_count; i++)
        cards += gres_devices->units[i].tile <= 0;
    return cards;
}

void check_record(struct check_report *check_report, const struct node_record *record)
{
    const struct gres_devices *gres_devices = &check_report->line->gres_devices;
    struct configured_devices configured;
    sycldev_error error;

    if (configured_devices_decode(&configured, record->features, &error) < 0) {
        check_report_add(check_report, SEVERITY_SETUP, new_record, "the node's features: %s",
                         error.text);
        return;
    }
    if (configured_devices_verify(&configured, check_report->inventory, gres_devices, &error) ==
        0) {
        check_gres(check_report, record);
        if (count_recorded(&configured) < count_offered(gres_devices))
            check_report_add(check_report, SEVERITY_SETUP, new_record,
                             "the node's features describe %zu of its %zu cards",
                             count_recorded(&configured), count_offered(gres_devices));
    } else if (!check_offered_twice(check_report, &configured)) {
        append_lost_cards(check_report, record->features, &error);
        check_report_add(check_report, SEVERITY_FAULT, new_record, "weaker than its record: %s",
                         error.text);
    }
    configured_devices_fini(&configured);
}
