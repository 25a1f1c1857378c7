/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks the node's settings, drivers and device files. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/check.h"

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

    sycldev_error problem;

    error_write(&problem,
                "users cannot open %s, the file of the %s at %s: it has mode %04o and group %s",
                file, model, pci, (unsigned)(status.st_mode & 07777), name);
    if ((status.st_mode & by_group) != by_group || status.st_gid == 0)
        check_report_add_card(
            report, pci,
            "give the file mode 0666, or mode 0660 and a group that users are in, with a udev rule",
            problem.text);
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

bool check_excludes_address(const struct check_report *report, const char *pci)
{
    const struct sycldev_inventory *inventory = report->inventory;
    struct unclaimed_card gone = {0};

    for (size_t i = 0; i < inventory->card_count; i++)
        if (strcmp(inventory->cards[i].pci, pci) == 0)
            return report->line->gres_devices.excluded[i];
    for (size_t i = 0; i < inventory->unclaimed_count; i++)
        if (strcmp(inventory->unclaimed[i].pci, pci) == 0)
            return is_excluded(report, &inventory->unclaimed[i]);
    TEXT_COPY(gone.pci, pci);
    return is_excluded(report, &gone);
}

void check_settings(struct check_report *report)
{
    if (settings_have_mistake(report->settings))
        check_report_add(report, SEVERITY_SETUP,
                         "correct it, test the file with --config, and restart the daemons", "%s",
                         report->settings->mistake.text);
}

void check_probes(struct check_report *report, bool failure_is_fault)
{
    const struct sycldev_inventory *inventory = report->inventory;

    for (size_t i = 0; i < inventory->warning_count; i++)
        check_report_add(
            report, inventory->incomplete && failure_is_fault ? SEVERITY_FAULT : SEVERITY_SETUP,
            "fix or remove that driver ('sycl-gres list' tries it again), or raise "
            "probe_timeout if it is only slow; then restart slurmd",
            "%s", inventory->warnings[i].text);
}

void check_device_files(struct check_report *report)
{
    const struct sycldev_inventory *inventory = report->inventory;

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
