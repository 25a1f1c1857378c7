/* SPDX-License-Identifier: BSD-3-Clause */
/* Compares the node with what slurmd has reported of it, and with its line in slurm.conf. */
#include <stdlib.h>
#include <string.h>

#include "cli/check.h"
#include "node/gres_list.h"

static const char restart[] = "restart slurmd";
static const char update_slurm_conf[] =
    "if the change is intended, put the output of 'sycl-gres conf' on the node's line in "
    "slurm.conf; otherwise fix the card or its driver. Then restart slurmd";

void check_read_report(struct check_report *report, const struct node_record *record,
                       struct node_report *units)
{
    struct configured_devices configured;
    sycldev_error error;

    if (record->invalid)
        check_report_add(report, SEVERITY_FAULT, update_slurm_conf,
                         "Slurm has the node as invalid: %s", record->reason);
    if (record->report[0] == '\0') {
        check_report_add(report, SEVERITY_SETUP,
                         "restart slurmd, with sycl in GresTypes; or wait, if a daemon has just "
                         "started",
                         "the controller has no report from this node's slurmd");
    } else if (node_report_parse(units, &configured, record->report, &error) < 0) {
        check_report_add(report, SEVERITY_SETUP,
                         "install the same slurm-sycl on every host, and restart slurmd",
                         "no request can use this node: %s", error.text);
    } else {
        report->units = units;
        configured_devices_fini(&configured);
    }
}

static bool has_tokens_of(const char *text, const char *other)
{
    struct span rest = span_of(other);

    for (struct span word; span_next(&rest, ',', &word);)
        if (feature_is_token(word) && !list_has_nocase(text, word))
            return false;
    return true;
}

/* Sets omitted to the cards that slurmd has not described, and gives the others its types. */
static void follow_slurmd(const struct check_report *report,
                          const struct configured_devices *configured, bool omitted[CARDS_MAX],
                          struct site_types *types)
{
    const struct sycldev_inventory *inventory = report->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        omitted[card] = report->line->gres_devices.excluded[card];
        if (omitted[card] || !card_is_schedulable(&inventory->cards[card]))
            continue;
        omitted[card] = true;
        for (size_t index = 0; index < report->units->unit_count; index++) {
            const struct report_unit *unit = &report->units->units[index];

            if (unit->state != UNIT_WORKING || strcmp(unit->pci, inventory->cards[card].pci) != 0)
                continue;
            omitted[card] = false;
            TEXT_COPY(types->of_card[card], configured->classes[unit->card].gres_type);
        }
    }
}

/* A device that slurmd lacks is not looked for: a shell may have more drivers than a daemon. */
static bool has_reported_devices(const struct check_report *report, const char *reported)
{
    struct configured_devices configured;
    struct site_types types = {0};
    size_t token_of_card[CARDS_MAX], size = 0;
    bool omitted[CARDS_MAX] = {0};
    char *tokens = NULL;

    if (configured_devices_decode(&configured, reported, NULL) < 0)
        cli_exit("out of memory");
    follow_slurmd(report, &configured, omitted, &types);
    configured_devices_fini(&configured);

    FILE *out = cli_need(open_memstream(&tokens, &size));

    (void)features_put_tokens(out, report->inventory, omitted,
                              gres_mode(report->settings)->uses_gres_gpu ? &types : NULL,
                              token_of_card, NULL);
    const bool has_them = has_tokens_of(cli_need(stream_finish(out, &tokens)), reported);

    free(tokens);
    return has_them;
}

static bool has_all_working_cards(const struct check_report *report)
{
    for (size_t index = 0; index < report->units->unit_count; index++)
        if (report->units->units[index].state == UNIT_WORKING && !report->is_sound[index])
            return false;
    return true;
}

static bool has_lost_unit(const struct check_report *report)
{
    for (size_t index = 0; index < report->units->unit_count; index++)
        if (report->units->units[index].state == UNIT_LOST)
            return true;
    return false;
}

/* Returns whether it has added a finding. */
static bool check_returned_cards(struct check_report *report)
{
    for (size_t index = 0; index < report->units->unit_count; index++) {
        const struct report_unit *unit = &report->units->units[index];

        if (unit->state != UNIT_LOST || !report->is_sound[index])
            continue;
        check_report_add(report, SEVERITY_SETUP, restart,
                         "slurmd's report is out of date: it has lost unit %zu%s%s, which works",
                         index, unit->pci[0] != '\0' ? " at " : "", unit->pci);
        return true;
    }
    return false;
}

static void check_staleness(struct check_report *report, const struct node_record *record,
                            bool is_configured)
{
    const struct node_report *units = report->units;
    /* Under gres=gpu Slurm counts the units, and itself finds a count that is wrong. */
    const bool has_more_units = is_configured && !gres_mode(report->settings)->uses_gres_gpu &&
                                report->line->gres_devices.unit_count > units->unit_count;

    if (check_returned_cards(report) || !has_all_working_cards(report))
        return;
    if (units->is_incomplete && !has_lost_unit(report))
        check_report_add(report, SEVERITY_SETUP, "read slurmd's log, and restart it",
                         "slurmd's report is out of date: it could not find all devices");
    else if (has_more_units || !has_reported_devices(report, record->report))
        check_report_add(report, SEVERITY_SETUP, restart,
                         "slurmd's report is out of date: a driver, a card or a setting has "
                         "changed");
    /* The report wins over the tokens, but not while the node is powered down. */
    else if (record->cloud && !units->is_incomplete &&
             !has_tokens_of(record->report, record->features))
        check_report_add(report, SEVERITY_SETUP,
                         "put the output of 'sycl-gres conf --tokens' on the node's line",
                         "the tokens in slurm.conf are out of date, and jobs go by them while "
                         "this cloud node is powered down");
}

static bool same_items(const char *list, const char *other)
{
    struct span rest = span_of(list);

    for (struct span item; span_next(&rest, ',', &item);)
        if (!list_has_nocase(other, item))
            return false;
    return strlen(list) == strlen(other);
}

static bool counts_model(const char *gres, const char *model)
{
    struct span rest = span_of(gres);

    for (struct gres_item item; gres_list_next(&rest, &item);)
        if (item.type.length == 0 || span_equals_nocase(item.type, model))
            return true;
    return false;
}

/* Returns whether gres.conf gives GRES gpu a card of a model that the node's GRES sycl counts. */
static bool check_configured_twice(struct check_report *report, const char *configured)
{
    bool found = false;

    if (!gres_mode(report->settings)->defines_gres)
        return false;
    for (size_t i = 0; i < report->inventory->card_count; i++) {
        const struct card *card = &report->inventory->cards[i];

        if (!report->line->is_site_gpu[i] || !counts_model(configured, card->model))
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

/* A card that is not sound has its own finding, and keeps its place in the node's Gres. */
static bool lacks_a_card(const struct check_report *report)
{
    return report->units != NULL && (has_lost_unit(report) || !has_all_working_cards(report));
}

bool check_gres(struct check_report *report, const struct node_record *record)
{
    const char *real = report->line->gres;
    char *configured = sycl_gres_of(record->gres);
    const bool is_same = same_items(configured, real);

    if (!is_same && !check_configured_twice(report, configured) && !lacks_a_card(report))
        check_report_add(report, SEVERITY_SETUP, update_slurm_conf,
                         "slurm.conf has Gres=%s, but the node has %s",
                         configured[0] != '\0' ? configured : "(none)",
                         real[0] != '\0' ? real : "no units");
    free(configured);
    return is_same;
}

void check_slurmd(struct check_report *report, const struct node_record *record)
{
    /* What a failed probe leaves out would pass for a change. */
    if (report->inventory->incomplete)
        return;
    const bool is_configured = check_gres(report, record);

    if (report->units != NULL)
        check_staleness(report, record, is_configured);
}
