/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/node_report.h"

#include <stdlib.h>
#include <string.h>

#define ANY_VERSION "sycl_report_v"
#define VERSION ANY_VERSION "1"
#define INCOMPLETE ",incomplete"
#define UNITS ",units:"
#define ADDRESSES ",pci:"

static const char *const state_letters[] = {[UNIT_UNKNOWN] = "u", [UNIT_LOST] = "x"};

void node_report_init(struct node_report *report, const struct sycldev_inventory *inventory,
                      const struct gres_devices *gres_devices)
{
    *report = (struct node_report){
        .is_incomplete = inventory->incomplete,
        .unit_count = gres_devices->unit_count,
    };
    for (size_t index = 0; index < report->unit_count; index++) {
        struct report_unit *unit = &report->units[index];

        unit->card = gres_devices->units[index].card;
        if (unit->card < CARDS_MAX)
            TEXT_COPY(unit->pci, inventory->cards[unit->card].pci);
        else
            unit->state = unit->card == CARD_LOST ? UNIT_LOST : UNIT_UNKNOWN;
    }
}

/* Nearly every card is in domain 0 and is function 0 of device 0. */
static struct span brief_address(const char *address)
{
    struct span brief = span_of(address);

    if (strncmp(address, "0000:", strlen("0000:")) == 0)
        brief = span_skip(brief, strlen("0000:"));
    if (strstr(brief.start, ":00.0") != NULL)
        brief.length -= strlen(":00.0");
    return brief;
}

static int put_tokens(FILE *out, const struct node_report *report,
                      const struct sycldev_inventory *inventory, const bool *excluded,
                      const struct site_types *site_types, size_t *token_of_card,
                      sycldev_error *error)
{
    bool omitted[CARDS_MAX] = {0};

    for (size_t card = 0; card < inventory->card_count; card++)
        omitted[card] = excluded[card] || card_is_schedulable(&inventory->cards[card]);
    for (size_t index = 0; index < report->unit_count; index++)
        if (report->units[index].state == UNIT_WORKING)
            omitted[report->units[index].card] = false;
    return features_put_tokens(out, inventory, omitted, site_types, token_of_card, error);
}

static void put_units(FILE *out, const struct node_report *report, const size_t *token_of_card)
{
    (void)fputs(UNITS, out);
    for (size_t index = 0; index < report->unit_count; index++) {
        const struct report_unit *unit = &report->units[index];

        if (unit->state == UNIT_WORKING)
            (void)fprintf(out, "%s%zu", index > 0 ? "+" : "", token_of_card[unit->card]);
        else
            (void)fprintf(out, "%s%s", index > 0 ? "+" : "", state_letters[unit->state]);
    }
    (void)fputs(ADDRESSES, out);
    for (size_t index = 0; index < report->unit_count; index++)
        (void)fprintf(out, "%s%.*s", index > 0 ? "+" : "",
                      SPAN_ARG(brief_address(report->units[index].pci)));
}

/* An exclusion is meant to last, so it is no passing fault. */
static bool has_lost_unit(const struct node_report *report,
                          const struct sycldev_inventory *inventory, const bool *excluded)
{
    for (size_t index = 0; index < report->unit_count; index++) {
        const struct report_unit *unit = &report->units[index];
        bool is_lost = unit->state == UNIT_LOST;

        for (size_t card = 0; card < inventory->card_count; card++)
            if (excluded[card] && unit->pci[0] != '\0' &&
                strcmp(inventory->cards[card].pci, unit->pci) == 0)
                is_lost = false;
        if (is_lost)
            return true;
    }
    return false;
}

char *node_report_format(const struct node_report *report,
                         const struct sycldev_inventory *inventory, const bool excluded[CARDS_MAX],
                         const struct site_types *site_types, sycldev_error *error)
{
    size_t token_of_card[CARDS_MAX] = {0}, size = 0;
    const bool is_incomplete =
        report->is_incomplete || (inventory != NULL && has_lost_unit(report, inventory, excluded));
    char *text = NULL;
    int result = 0;
    FILE *out = open_memstream(&text, &size);

    if (out == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    (void)fputs(is_incomplete ? VERSION INCOMPLETE : VERSION, out);
    if (inventory != NULL)
        result = put_tokens(out, report, inventory, excluded, site_types, token_of_card, error);
    put_units(out, report, token_of_card);
    if (stream_finish(out, &text) == NULL)
        result = error_no_memory(error);
    else if (size > NODE_REPORT_MAX)
        result = error_set(error, "the node's report would have more than %d characters",
                           NODE_REPORT_MAX);
    if (result == 0)
        return text;
    free(text);
    return NULL;
}

const char *node_report_find(const char *os)
{
    return os != NULL ? strstr(os, ANY_VERSION) : NULL;
}

bool node_report_is_incomplete(const char *text)
{
    return strncmp(text, VERSION INCOMPLETE, strlen(VERSION INCOMPLETE)) == 0;
}

struct span node_report_without_addresses(const char *text)
{
    const size_t length = strnlen(text, NODE_REPORT_MAX + 1);
    const char *last = length <= NODE_REPORT_MAX ? memrchr(text, ',', length) : NULL;

    if (last == NULL || strncmp(last, ADDRESSES, strlen(ADDRESSES)) != 0)
        return (struct span){text, length};
    return (struct span){text, (size_t)(last - text)};
}

static bool read_unit(struct report_unit *unit, struct span text)
{
    uint64_t token = 0;

    if (span_equals_nocase(text, state_letters[UNIT_UNKNOWN]))
        unit->state = UNIT_UNKNOWN;
    else if (span_equals_nocase(text, state_letters[UNIT_LOST]))
        unit->state = UNIT_LOST;
    else if (!span_number(text, CARDS_MAX - 1, &token))
        return false;
    unit->card = (size_t)token;
    return true;
}

static bool read_address(struct report_unit *unit, struct span brief)
{
    char whole[PCI_TEXT_MAX] = "";
    const bool has_function = memchr(brief.start, '.', brief.length) != NULL;

    if (brief.length == 0)
        return true;
    return text_append(whole, sizeof(whole), "%.*s%s", SPAN_ARG(brief),
                       has_function ? "" : ":00.0") &&
           pci_normalize(span_of(whole), unit->pci);
}

int node_report_parse_units(struct node_report *report, const char *text, sycldev_error *error)
{
    const struct span head = node_report_without_addresses(text);
    struct span piece;

    *report = (struct node_report){.is_incomplete = node_report_is_incomplete(text)};
    if (head.length > NODE_REPORT_MAX)
        return error_set(error, "its report has more than %d characters", NODE_REPORT_MAX);
    if (strncmp(text, VERSION ",", strlen(VERSION ",")) != 0)
        return error_set(error, "its report is from a newer release of slurm-sycl, or damaged");
    const char *list = memrchr(head.start, ',', head.length);

    if (list == NULL || strncmp(list, UNITS, strlen(UNITS)) != 0)
        return error_set(error, "its report lists no units");
    list += strlen(UNITS);

    struct span units = {list, (size_t)(text + head.length - list)};
    struct span addresses =
        span_of(text[head.length] != '\0' ? text + head.length + strlen(ADDRESSES) : "");

    if (units.length == 0)
        return 0;
    while (span_next(&units, '+', &piece)) {
        if (report->unit_count == UNITS_MAX)
            return error_set(error, "its report has more than %d units", UNITS_MAX);
        struct report_unit *unit = &report->units[report->unit_count++];

        if (!read_unit(unit, piece))
            return error_set(error, "unit %zu of its report is damaged", report->unit_count - 1);
        /* The addresses only name cards, so scheduling does not depend on them. */
        if (span_next(&addresses, '+', &piece) && !read_address(unit, piece))
            unit->pci[0] = '\0';
    }
    return 0;
}

int node_report_parse(struct node_report *report, struct configured_devices *configured,
                      const char *text, sycldev_error *error)
{
    *configured = (struct configured_devices){0};
    if (node_report_parse_units(report, text, error) < 0)
        return -1;
    if (configured_devices_decode(configured, text, error) < 0) {
        error_prefix(error, "its report");
        return -1;
    }
    for (size_t index = 0; index < report->unit_count; index++) {
        const struct report_unit *unit = &report->units[index];

        if (unit->state == UNIT_WORKING &&
            (unit->card >= configured->inventory->card_count ||
             !card_is_schedulable(&configured->inventory->cards[unit->card]))) {
            configured_devices_fini(configured);
            return error_set(error, "its report has no token for unit %zu", index);
        }
    }
    return 0;
}

bool node_report_same_card(const struct node_report *report, size_t index, size_t other)
{
    if (index == other)
        return true;
    return report != NULL && index < report->unit_count && other < report->unit_count &&
           report->units[index].pci[0] != '\0' &&
           strcmp(report->units[index].pci, report->units[other].pci) == 0;
}
