/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres drain and resume: take one card out of service, and put it back. */
#include <fcntl.h>
#include <string.h>

#include "cli/cli.h"
#include "job/gres_counts.h"
#include "node/gres_mode.h"
#include "slurm/card_state.h"
#include "util/file.h"

enum {
    OPTION_REASON = OPTION_OWN,
    TURN_SECONDS = 10,
};

struct named_card {
    char node[TEXT_MAX];
    bool is_address;
    struct card_drain drain;
};

static void read_operand(struct named_card *card, const struct invocation *invocation)
{
    if (optind + 1 != invocation->argc)
        cli_exit("%s takes one NODE:CARD, such as n7:1 or n7:0000:3a:00.0", invocation->argv[0]);

    const char *text = invocation->argv[optind];
    struct span name, rest = span_of(text);
    uint64_t index = 0;

    span_next(&rest, ':', &name);
    if (rest.start == NULL || !span_is_word(name, "._-") ||
        !span_copy(card->node, sizeof(card->node), name))
        cli_exit("\"%.*s\" is not NODE:CARD, such as n7:1 or n7:0000:3a:00.0", QUOTE_MAX, text);
    rest = span_trim(rest);
    card->is_address = pci_normalize(rest, card->drain.pci);
    if (!card->is_address && !span_number(rest, UNITS_MAX - 1, &index))
        cli_exit("\"%.*s\" is neither a GRES index nor a PCI address",
                 SPAN_ARG(span_cut(rest, QUOTE_MAX)));
    card->drain.index = (size_t)index;
}

/* Fills in the index or the address, whichever was not given. Returns whether the node has it. */
static bool find_card(struct named_card *card, const struct node_record *record,
                      const struct node_report *report, const struct settings *settings)
{
    struct card_drain *drain = &card->drain;
    struct gres_parts gres;

    if (card->is_address) {
        while (drain->index < report->unit_count &&
               strcmp(report->units[drain->index].pci, drain->pci) != 0)
            drain->index++;
        return drain->index < report->unit_count;
    }
    if (drain->index < report->unit_count)
        TEXT_COPY(drain->pci, report->units[drain->index].pci);
    return gres_parts_read(&gres, record->gres, gres_mode(settings)->gres_name) &&
           drain->index < gres_parts_units(&gres);
}

static bool covers_some_unit(const struct card_drain *drain, const struct node_report *report)
{
    for (size_t index = 0; index < report->unit_count; index++)
        if (card_drain_covers(drain, report, index))
            return true;
    return false;
}

/* The node may no longer have the card, or know its address. Its drain must still be removable. */
static bool find_drain(struct named_card *card, const char *comment,
                       const struct node_report *report)
{
    struct card_drain drain;
    bool found = !card->is_address && card_drains_find(comment, report, card->drain.index, &drain);

    while (!found && card_drains_next(&comment, &drain))
        found = card->is_address
                    ? strcmp(drain.pci, card->drain.pci) == 0
                    : drain.index == card->drain.index && !covers_some_unit(&drain, report);
    if (found)
        card->drain = drain;
    return found;
}

static void print_text(struct json_object *result)
{
    const char *address = json_text(result, "pci");

    cli_print_line("%s:%s%s%s %s", json_text(result, "node"), json_text(result, "index"),
                   address[0] != '\0' ? " at " : "", address,
                   json_flag(result, "drained") ? "is drained" : "is not drained");
}

/*
 * Slurm can only replace a whole Comment, so a slow command could undo the drain of another. Those
 * of one host take turns, until they exit. Any user can hold this lock, so the wait is limited.
 */
static void wait_for_turn(void)
{
    (void)file_lock(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), TURN_SECONDS);
}

static enum status change(struct invocation *invocation, struct named_card *card, bool is_drained)
{
    struct node_record record;
    struct node_report report;
    sycldev_error error;

    if (controller_connect(&invocation->config, &error) < 0 ||
        node_record_load(&record, card->node, &error) < 0)
        cli_exit("%s", error.text);
    if (!record.exists)
        cli_exit("there is no node %s", card->node);
    if (node_report_parse_units(&report, record.report, NULL) < 0)
        report.unit_count = 0;
    if (is_drained && card_state_check_wrapper(&invocation->settings, &error) < 0)
        cli_exit("%s", error.text);
    if ((is_drained || !find_drain(card, record.comment, &report)) &&
        !find_card(card, &record, &report, &invocation->settings))
        cli_exit("node %s has no card %s%s: 'sycl-gres cards' lists them", card->node,
                 strchr(invocation->argv[optind], ':') + 1,
                 card->is_address && report.unit_count == 0 ? " that it has reported" : "");
    node_record_fini(&record);
    wait_for_turn();
    if ((is_drained ? card_state_drain : card_state_resume)(card->node, &card->drain, &error) < 0)
        cli_exit("%s", error.text);

    struct json_object *result = json_object_new_object();

    json_put_text(result, "node", card->node);
    json_put_number(result, "index", (int64_t)card->drain.index);
    json_put_text(result, "pci", card->drain.pci);
    json_put_flag(result, "drained", is_drained);
    cli_print_result(invocation, result, print_text);
    return STATUS_GOOD;
}

static enum status run_drain(struct invocation *invocation)
{
    static const struct option options[] = {
        {"reason", required_argument, NULL, OPTION_REASON}, JSON_OPTION, COMMON_OPTIONS};
    struct named_card card = {0};

    while (cli_next_option(invocation, "", options) == OPTION_REASON)
        if (!span_copy(card.drain.reason, DRAIN_REASON_MAX, span_trim(span_of(optarg))))
            cli_exit("a reason can have at most %d bytes", DRAIN_REASON_MAX - 1);
    read_operand(&card, invocation);
    if (card.drain.reason[0] == '\0')
        cli_exit("drain needs --reason=TEXT");
    return change(invocation, &card, true);
}

static enum status run_resume(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct named_card card = {0};

    cli_next_option(invocation, "", options);
    read_operand(&card, invocation);
    return change(invocation, &card, false);
}

const struct command drain_command = {
    .name = "drain",
    .synopsis = "NODE:CARD --reason=TEXT [--json]",
    .summary = "keep new jobs off one card",
    .help = "  CARD                 a GRES index or a PCI address\n"
            "      --reason=TEXT    why, for 'sycl-gres cards' to show\n",
    .slurm_use = USES_CONTROLLER,
    .run = run_drain,
};

const struct command resume_command = {
    .name = "resume",
    .synopsis = "NODE:CARD [--json]",
    .summary = "let jobs have a drained card again",
    .help = "  CARD                 a GRES index or a PCI address\n",
    .slurm_use = USES_CONTROLLER,
    .run = run_resume,
};
