/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks the node's drivers, cards and device files, and compares them with slurm.conf. */
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/check.h"
#include "node/gres_mode.h"

static const char update_slurm_conf[] = "if the change is intended, put the output of 'sycl-gres "
                                        "conf' on the node's line in slurm.conf; "
                                        "otherwise fix the card or its driver. Then restart slurmd";

/* Returns whether the file is at fault. */
static bool check_file(struct check_report *report, const char *model, const char *pci,
                       const char *file)
{
    const mode_t by_group = S_IRGRP | S_IWGRP;
    const mode_t by_others = S_IROTH | S_IWOTH;
    struct stat status;

    if (file[0] == '\0' || stat(file, &status) != 0 || (status.st_mode & by_others) == by_others)
        return false;

    const struct group *group = getgrgid(status.st_gid);
    char name[TEXT_MAX] = "";
    if (group != NULL)
        TEXT_COPY(name, group->gr_name);
    else
        text_append(name, sizeof(name), "%u", (unsigned)status.st_gid);

    if ((status.st_mode & by_group) != by_group || status.st_gid == 0)
        check_report_add(
            report, SEVERITY_FAULT,
            "give the file mode 0666, or mode 0660 and a group that users are in, with a udev rule",
            "users cannot open %s, the file of the %s at %s: it has mode %04o and group %s", file,
            model, pci, (unsigned)(status.st_mode & 07777), name);
    else if (geteuid() != 0 && faccessat(AT_FDCWD, file, R_OK | W_OK, AT_EACCESS) != 0)
        check_report_add(
            report, SEVERITY_SETUP, "ask the admin to add you to that group, and log in again",
            "you cannot open %s, the file of the %s at %s: you are not in its group %s", file,
            model, pci, name);
    /* Root opens anything, so all that it can tell is whether anybody else could. */
    else if (geteuid() == 0 && (group == NULL || group->gr_mem[0] == NULL))
        check_report_add(
            report, SEVERITY_SETUP,
            "add the users to that group, or give the file mode 0666 with a udev rule",
            "users cannot open %s, the file of the %s at %s: its group %s has no members", file,
            model, pci, name);
    else
        return false;
    return true;
}

/* No driver describes such a card, so the exclusions are tried on what the bus tells of it. */
static bool is_excluded(const struct check_report *report, const struct unclaimed_card *unclaimed)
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

    TEXT_COPY(alone.node, report->inventory->node);
    TEXT_COPY(card.pci, unclaimed->pci);
    inventory_link(&alone);
    return gres_devices_build(&gres_devices, &alone, report->settings, NULL) == 0 &&
           gres_devices.excluded[0];
}

void check_devices(struct check_report *report)
{
    const struct sycldev_inventory *inventory = report->inventory;

    for (size_t i = 0; i < inventory->warning_count; i++)
        check_report_add(report, inventory->incomplete ? SEVERITY_FAULT : SEVERITY_SETUP,
                         "fix or remove that driver ('sycl-gres list' tries it again), or raise "
                         "probe_timeout if it is only slow; then restart slurmd",
                         "%s", inventory->warnings[i].text);
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];
        if (!report->line->gres_devices.excluded[i])
            (void)check_file(report, card->model, card->pci, card->file);
    }
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];
        char model[WORD_MAX] = "";
        text_append(model, sizeof(model), "%s GPU %04x:%04x", vendor_word(card->vendor_id),
                    card->vendor_id, card->device_id);
        if (!is_excluded(report, card) && !check_file(report, model, card->pci, card->file))
            check_report_add(report, SEVERITY_SETUP,
                             "install its Level Zero or OpenCL driver and look at dmesg, or set "
                             "exclude=pci=ADDRESS if it is not for SYCL",
                             "the %s at %s is on the bus, but no driver shows it", model,
                             card->pci);
    }
}

static bool has_model(const struct sycldev_inventory *inventory, const char *model)
{
    for (size_t i = 0; i < inventory->card_count; i++)
        if (strcmp(inventory->cards[i].model, model) == 0)
            return true;
    return false;
}

/* Returns whether gres.conf gives GRES gpu a card of a model that the node's Features describe. */
static bool check_configured_twice(struct check_report *report,
                                   const struct configured_devices *configured)
{
    bool found = false;

    if (!gres_mode(report->settings)->defines_gres)
        return false;
    for (size_t i = 0; i < report->inventory->card_count; i++) {
        const struct card *card = &report->inventory->cards[i];

        if (!report->line->is_site_gpu[i] || !has_model(configured->inventory, card->model))
            continue;
        found = true;
        check_report_add(
            report, SEVERITY_FAULT,
            "remove it from gres.conf, or set gres=gpu; then run 'sycl-gres conf' again",
            "the %s at %s (%s) is configured twice: as GRES gpu in gres.conf, and as "
            "GRES sycl",
            card->model, card->pci, card->file);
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

static void check_gres(struct check_report *report, const struct node_record *record)
{
    const char *real = report->line->gres;
    char *configured = sycl_gres_of(record->gres);

    if (!same_items(configured, real))
        check_report_add(report, configured[0] != '\0' ? SEVERITY_FAULT : SEVERITY_SETUP,
                         update_slurm_conf, "slurm.conf has Gres=%s, but the node has %s",
                         configured[0] != '\0' ? configured : "(none)",
                         real[0] != '\0' ? real : "no units");
    free(configured);
}

static size_t count_configured(const struct configured_devices *configured)
{
    size_t cards = 0;
    for (size_t i = 0; i < configured->inventory->card_count; i++)
        if (card_is_schedulable(&configured->inventory->cards[i]))
            cards += configured->classes[i].cards;
    return cards;
}

static size_t count_cards(const struct gres_devices *gres_devices)
{
    size_t cards = 0;
    for (size_t i = 0; i < gres_devices->unit_count; i++)
        if (gres_devices->units[i].tile == WHOLE_CARD || gres_devices->units[i].tile == 0)
            cards++;
    return cards;
}

void check_node_record(struct check_report *report, const struct node_record *record)
{
    const struct gres_devices *gres_devices = &report->line->gres_devices;
    struct configured_devices configured;
    sycldev_error error;

    if (configured_devices_decode(&configured, record->features, &error) < 0) {
        check_report_add(report, SEVERITY_SETUP, update_slurm_conf, "the node's features: %s",
                         error.text);
        return;
    }
    if (configured_devices_verify(&configured, report->inventory, gres_devices, &error) == 0) {
        check_gres(report, record);
        if (count_configured(&configured) < count_cards(gres_devices))
            check_report_add(report, SEVERITY_SETUP, update_slurm_conf,
                             "the node's features describe %zu of its %zu cards",
                             count_configured(&configured), count_cards(gres_devices));
    } else if (!check_configured_twice(report, &configured)) {
        check_report_add(report, SEVERITY_FAULT, update_slurm_conf, "does not match slurm.conf: %s",
                         error.text);
    }
    configured_devices_fini(&configured);
}
