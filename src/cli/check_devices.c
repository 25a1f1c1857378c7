/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks the node's settings, drivers and device files. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/card_problems.h"
#include "cli/check.h"
#include "slurm/gres_lines.h"

static const char kfd[] = "/dev/kfd"; /* which all AMD cards need */
static const char change_mode[] =
    "give the file mode 0666, or mode 0660 and a group that users are in, with a udev rule";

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
    const bool is_closed = (status.st_mode & by_group) != by_group || status.st_gid == 0;

    if (is_closed && strcmp(file, kfd) == 0)
        check_report_add(report, SEVERITY_FAULT, change_mode, "%s", problem.text);
    else if (is_closed)
        check_report_add_card(report, pci, change_mode, problem.text);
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

static void check_known_cards(struct check_report *report)
{
    const struct sycldev_inventory *inventory = report->inventory;
    struct gres_conf conf = {0};
    bool has_checked_kfd = false;
    sycldev_error problem;

    /* node_line_init has read it without an error. */
    (void)gres_conf_read(&conf, report->client->slurm_conf, inventory->node, NULL);
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct card *card = &inventory->cards[i];

        if (report->line->gres_devices.excluded[i])
            continue;
        (void)check_file(report, card->model, card->pci, card->file);
        if (!has_checked_kfd &&
            inventory_find_device(inventory, i, WHOLE_CARD, SYCLDEV_BACKEND_HIP) != NULL) {
            (void)check_file(report, card->model, card->pci, kfd);
            has_checked_kfd = true;
        }

        const char *remedy = card_problem(i, inventory, &conf, &problem);
        if (remedy != NULL)
            check_report_add(report, SEVERITY_SETUP, remedy, "%s", problem.text);
    }
    gres_conf_fini(&conf);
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
            return unclaimed_is_excluded(&inventory->unclaimed[i], inventory->node,
                                         report->settings);
    TEXT_COPY(gone.pci, pci);
    return unclaimed_is_excluded(&gone, inventory->node, report->settings);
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

    check_known_cards(report);
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        const struct unclaimed_card *card = &inventory->unclaimed[i];
        sycldev_error problem;
        const char *remedy = unclaimed_problem(card, inventory, report->settings, &problem);
        char model[WORD_MAX] = "";

        text_append(model, sizeof(model), "%s GPU %04x:%04x", vendor_word(card->vendor_id),
                    card->vendor_id, card->device_id);
        if (remedy != NULL && !check_file(report, model, card->pci, card->file))
            check_report_add(report, SEVERITY_SETUP, remedy, "%s", problem.text);
    }
}
