/* SPDX-License-Identifier: BSD-3-Clause */
/* check --drain: drains and resumes cards, or the node, by what the checks have found. */
#include <string.h>

#include "cli/check.h"

static void log_drain(const char *message)
{
    cli_warn("%s", message);
}

static void report_failure(struct check_report *report, const sycldev_error *error)
{
    check_report_add(report, SEVERITY_SETUP, "run --drain as root", "%s", error->text);
}

static void remember_errors(struct check_report *report)
{
    for (size_t index = 0; index < report->units->unit_count; index++) {
        if (!report->has_errors[index])
            continue;
        struct card_past *past =
            card_history_find(&report->health->history, report->units->units[index].pci, index);

        past->has_errors = true;
        past->errors = report->errors[index];
    }
}

static bool serves(const struct check_report *report, size_t index)
{
    return report->is_sound[index] && report->units->units[index].state != UNIT_LOST;
}

/* A card that the node no longer has needs no drain either. */
static bool may_resume(const struct check_report *report, const struct card_drain *drain)
{
    bool is_reported = false;

    for (size_t index = 0; index < report->units->unit_count; index++) {
        if (!card_drain_covers(drain, report->units, index))
            continue;
        if (!serves(report, index))
            return false;
        is_reported = true;
    }
    return is_reported || !report->units->is_incomplete;
}

/* The record is older than the kernel's answers, so no drain in it comes from a later failure. */
static void resume_cards(struct check_report *report, const struct node_record *record)
{
    const char *rest = record->comment;
    sycldev_error error;

    for (struct card_drain drain; card_drains_next(&rest, &drain);) {
        if (!drain.resumes_itself || !may_resume(report, &drain))
            continue;
        if (card_state_resume_own(record->name, &drain, &error) < 0)
            report_failure(report, &error);
        else
            cli_warn("resumed card %s:%zu", record->name, drain.index);
    }
}

/* Without the wrapper, only the node's drain keeps jobs off a card. */
static bool cards_need_drained_node(const struct check_report *report)
{
    for (size_t index = 0; index < report->units->unit_count; index++)
        if (!serves(report, index))
            return card_state_has_wrapper(gres_mode(report->settings), NULL) <= 0;
    return false;
}

static void update_node(struct check_report *report, const struct node_record *record,
                        bool may_resume_node)
{
    const bool has_fault = report->first_fault.text[0] != '\0';
    const bool is_our_drain =
        record->drained && strncmp(record->reason, DRAIN_MARK, strlen(DRAIN_MARK)) == 0;
    char reason[sizeof(DRAIN_MARK) + sizeof(sycldev_error)] = "";
    sycldev_error error;

    text_append(reason, sizeof(reason), DRAIN_MARK "%s", report->first_fault.text);
    /* Replacing someone else's reason would make their drain ours, and we would later undo it. */
    if (!is_our_drain && (record->drained || record->down || !has_fault))
        return;
    if (has_fault ? is_our_drain && strcmp(record->reason, reason) == 0
                  : !may_resume_node || cards_need_drained_node(report))
        return;
    if (controller_set_drain(record->name, has_fault ? reason : NULL, &error) < 0)
        report_failure(report, &error);
    else
        cli_warn("%s node %s", has_fault ? "drained" : "resumed", record->name);
}

void check_drain(struct check_report *report, const struct node_record *record)
{
    /* A probe that slurmd relies on has failed, so nothing is known to work. */
    const bool may_resume_any =
        report->units != NULL && (!report->inventory->incomplete || report->units->is_incomplete);
    sycldev_error error;

    if (card_health_lock(report->health, &error) < 0)
        report_failure(report, &error);
    const int scope = card_health_drain(report->health, gres_mode(report->settings),
                                        &report->card_faults, log_drain, &error);

    /* Errors that have drained nothing must count again the next time. */
    if (scope < 0)
        report_failure(report, &error);
    else if (report->units != NULL)
        remember_errors(report);
    report->health->history.probe_has_failed = report->probe_has_failed;
    if (may_resume_any)
        resume_cards(report, record);
    if (scope == DRAINS_CARDS)
        update_node(report, record, may_resume_any);
    if (card_health_unlock(report->health, &error) < 0)
        check_report_add(report, SEVERITY_SETUP, "make room in SlurmdSpoolDir", "%s", error.text);
}
