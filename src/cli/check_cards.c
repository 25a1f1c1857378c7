/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks each card of slurmd's report against what the kernel and the drivers say now. */
#include <string.h>
#include <sys/stat.h>

#include "binding/confinement.h"
#include "binding/kernel_driver.h"
#include "cli/check.h"
#include "node/gres_list.h"
#include "node/spool.h"
#include "slurm/unit_holders.h"

static const char repair[] = "look at dmesg, and reset or replace the card";

/* What one discovery shows at an address. */
struct sighting {
    bool is_on_bus;
    bool is_shown;    /* by a driver */
    struct card card; /* if it is on the bus */
};

static struct sighting sight(const struct sycldev_inventory *inventory, const char *pci)
{
    struct sighting found = {0};

    for (size_t i = 0; i < inventory->card_count; i++)
        if (strcmp(inventory->cards[i].pci, pci) == 0)
            return (struct sighting){true, true, inventory->cards[i]};
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        if (strcmp(inventory->unclaimed[i].pci, pci) != 0)
            continue;
        found.is_on_bus = true;
        found.card.vendor_id = inventory->unclaimed[i].vendor_id;
        TEXT_COPY(found.card.pci, pci);
        TEXT_COPY(found.card.file, inventory->unclaimed[i].file);
    }
    return found;
}

/* Only the probe of the bus finds device files, and cards that no driver shows. */
static bool knows_bus(const struct sycldev_inventory *inventory)
{
    for (size_t i = 0; i < inventory->card_count; i++)
        if (inventory->cards[i].file[0] != '\0')
            return true;
    return !inventory->incomplete || inventory->unclaimed_count > 0;
}

enum dri_kind {
    DRI_MISSING,
    DRI_OF_NODE,
    DRI_MOUNTED, /* as a task's is, which lacks sound cards too */
};

static enum dri_kind find_dri_kind(void)
{
    struct stat dri, dev;

    if (stat(DRI_DIRECTORY, &dri) < 0 || stat("/dev", &dev) < 0)
        return DRI_MISSING;
    return dri.st_dev == dev.st_dev ? DRI_OF_NODE : DRI_MOUNTED;
}

static bool lists_card(const struct check_report *report, const char *gres, size_t index)
{
    for (size_t other = 0; other < report->units->unit_count; other++)
        if (node_report_same_card(report->units, index, other) &&
            gres_list_has_index(gres, gres_mode(report->settings)->gres_name, (unsigned)other))
            return true;
    return false;
}

static bool may_be_allocated(const struct check_report *report, const struct node_record *record,
                             size_t index)
{
    struct unit_holders all;
    size_t count = 0;

    if (record->idle || !gres_mode(report->settings)->is_scheduled)
        return !record->idle;
    /* Slurm lists a node's used indices only for a GRES with a type. To read all jobs costs more.
     */
    if (strstr(record->gres_used, "(IDX:") != NULL)
        return lists_card(report, record->gres_used, index);

    bool found = unit_holders_load(&all, NULL) < 0;
    const struct unit_holder *holders = found ? NULL : unit_holders_of(&all, record->name, &count);

    for (size_t i = 0; i < count; i++)
        found = found || lists_card(report, holders[i].gres, index);
    unit_holders_fini(&all);
    return found;
}

/* The job that kept the card from a driver may have ended just after the probes. */
static bool is_missed_again(struct check_report *report, const char *pci)
{
    struct settings settings = *report->settings;

    if (report->second_inventory == NULL)
        report->second_inventory = cli_discover(&settings, false, NULL);
    return report->second_inventory != NULL && !report->second_inventory->incomplete &&
           !sight(report->second_inventory, pci).is_shown;
}

static void add_fault(struct check_report *report, size_t index, const char *what, const char *why)
{
    sycldev_error problem;
    const char *pci = report->units->units[index].pci;

    error_write(&problem, "the card at %s %s%s%s", pci, what, why != NULL ? ": " : "",
                text_or_empty(why));
    check_report_add_card(report, pci, repair, problem.text);
}

/* A driver skips a card that it may not open, or whose memory a job has filled, without a word. */
static void check_unseen(struct check_report *report, const struct node_record *record,
                         size_t index, const struct card *card, enum card_state state)
{
    const enum dri_kind dri = find_dri_kind();
    const bool lacks_file = state == CARD_WITHOUT_FILE && dri_name(card->file) != NULL;

    if (state == CARD_DENIED || state == CARD_OUT_OF_REACH || (lacks_file && dri == DRI_MOUNTED))
        return;
    if (lacks_file && dri == DRI_OF_NODE)
        add_fault(report, index, "has lost its device file", card->file);
    else if (!report->inventory->incomplete && !may_be_allocated(report, record, index) &&
             is_missed_again(report, card->pci))
        add_fault(report, index, "has no working driver", NULL);
}

/* A card that was bound to its kernel driver again may come back under another render node. */
static void check_same_file(struct check_report *report, const struct unit_cards *saved,
                            size_t index, const struct card *card)
{
    const struct unclaimed_card *before = &saved->units[index].on_bus;
    sycldev_error problem;

    if (index >= saved->count || strcmp(before->pci, card->pci) != 0 || before->file[0] == '\0' ||
        card->file[0] == '\0' || strcmp(before->file, card->file) == 0)
        return;
    error_write(&problem, "the card at %s is now %s, but slurmd knows it as %s", card->pci,
                card->file, before->file);
    check_report_add_unit(report, index, "restart slurmd", problem.text);
}

/* Returns whether nothing is wrong with the card. It reports only what it is sure of. */
static bool check_card(struct check_report *report, const struct node_record *record,
                       const struct unit_cards *saved, size_t index)
{
    const char *pci = report->units->units[index].pci;
    const struct sighting now = sight(report->inventory, pci);
    /* The jobs on such a card bring their own driver. */
    const bool needs_driver = report->units->units[index].state != UNIT_UNKNOWN;
    const char *reason = NULL;

    if (report->units->units[index].state == UNIT_LOST && check_excludes_address(report, pci))
        return false;
    if (!now.is_on_bus) {
        report->cards_are_present = false;
        if (knows_bus(report->inventory))
            add_fault(report, index, "is no longer on the PCI bus", NULL);
        return false;
    }
    const struct card_past *past = card_history_find(&report->health->history, pci, index);
    const enum card_state state = kernel_driver_ask(&now.card, &reason);

    report->errors[index] = fatal_errors_read(pci);
    report->has_errors[index] = true;
    const char *counter =
        past->has_errors ? fatal_errors_risen(&past->errors, &report->errors[index]) : NULL;

    if (card_has_failed(state))
        add_fault(report, index, "has failed", reason);
    else if (counter != NULL)
        add_fault(report, index, "has had a fatal error", counter);
    else if (!now.is_shown && needs_driver)
        check_unseen(report, record, index, &now.card, state);
    else if (report->units->units[index].state == UNIT_WORKING)
        check_same_file(report, saved, index, &now.card);
    return (now.is_shown || !needs_driver) && state != CARD_OUT_OF_REACH &&
           !check_report_has_card(report, pci);
}

static size_t count_known_units(const struct node_report *units)
{
    size_t count = 0;

    for (size_t index = 0; index < units->unit_count; index++)
        if (units->units[index].state != UNIT_UNKNOWN)
            count++;
    return count;
}

/* Without addresses, all that tells of a lost card is that there are too few. */
static bool check_without_address(struct check_report *report, size_t index)
{
    const size_t found = report->line->gres_devices.unit_count;
    sycldev_error problem;

    if (report->inventory->incomplete || settings_have_mistake(report->settings))
        return false;
    if (found >= count_known_units(report->units))
        return true;
    if (report->units->units[index].state == UNIT_LOST) {
        error_write(&problem, "no driver shows unit %zu", index);
        check_report_add_unit(report, index, repair, problem.text);
    }
    return false;
}

static bool is_first_of_card(const struct node_report *units, size_t index, size_t *first)
{
    *first = 0;
    while (!node_report_same_card(units, *first, index))
        ++*first;
    return *first == index;
}

void check_cards(struct check_report *report, const struct node_record *record)
{
    const struct node_report *units = report->units;
    size_t first = 0, nameless = 0;
    struct unit_cards saved;

    spool_read_unit_cards(report->health->spool, &saved);
    report->cards_are_present = true;
    for (size_t index = 0; index < units->unit_count; index++) {
        const struct report_unit *unit = &units->units[index];

        if (!is_first_of_card(units, index, &first))
            report->is_sound[index] = report->is_sound[first];
        else if (unit->pci[0] != '\0')
            report->is_sound[index] = check_card(report, record, &saved, index);
        else
            report->is_sound[index] =
                unit->state == UNIT_UNKNOWN || check_without_address(report, index);
        if (unit->pci[0] == '\0' && unit->state == UNIT_WORKING && !report->is_sound[index])
            nameless++;
    }
    if (report->card_faults.count > 0)
        report->cards_are_present = false;
    if (nameless > 0 && !report->inventory->incomplete &&
        !settings_have_mistake(report->settings) && record->idle)
        check_report_add(report, SEVERITY_FAULT, repair,
                         "the drivers show %zu of the node's %zu units, and no address tells "
                         "which are lost",
                         report->line->gres_devices.unit_count, count_known_units(units));
}
