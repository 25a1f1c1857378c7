/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/card_drain.h"

#include <stdlib.h>
#include <string.h>

#define OPENING "sycl_drain{"
#define REASON " reason="

bool card_drains_exist(const char *comment)
{
    return comment != NULL && strstr(comment, OPENING) != NULL;
}

static void read_reason(char reason[DRAIN_REASON_MAX], struct span text)
{
    size_t length = 0;

    for (size_t at = 0; at < text.length && length + 1 < DRAIN_REASON_MAX; at++) {
        char digits[3] = "";

        span_copy(digits, sizeof(digits), span_skip(text, at + 1));
        if (text.start[at] == '%' && strspn(digits, "0123456789ABCDEF") == 2) {
            reason[length++] = (char)strtoul(digits, NULL, 16);
            at += 2;
        } else {
            reason[length++] = text.start[at];
        }
    }
    reason[length] = '\0';
}

/* Unknown keys are skipped, so that a card which a later release has drained stays drained. */
static bool read_drain(struct card_drain *drain, struct span text)
{
    const char *reason = memmem(text.start, text.length, REASON, strlen(REASON));
    struct span rest = reason != NULL ? span_cut(text, (size_t)(reason - text.start)) : text;
    uint64_t index = 0;
    bool has_index = false;

    *drain = (struct card_drain){0};
    if (reason != NULL)
        read_reason(drain->reason, span_skip(text, rest.length + strlen(REASON)));
    for (struct span value, key; span_next(&rest, ' ', &value);) {
        if (!span_next(&value, '=', &key) || value.start == NULL)
            continue;
        if (span_equals_nocase(key, "index"))
            has_index = span_number(value, UNITS_MAX - 1, &index);
        else if (span_equals_nocase(key, "pci") && !pci_normalize(value, drain->pci))
            drain->pci[0] = '\0';
        else if (span_equals_nocase(key, "resume"))
            drain->resumes_itself = span_equals_nocase(value, "auto");
    }
    drain->index = (size_t)index;
    return has_index;
}

/* Returns where the next drain starts, or NULL, and moves *rest past it. */
static const char *find_next(const char **rest, struct card_drain *drain)
{
    const char *start = NULL;

    while (*rest != NULL && (start = strstr(*rest, OPENING)) != NULL) {
        const char *inside = start + strlen(OPENING);
        const size_t length = strcspn(inside, "{}");

        /* What is not closed is the admin's own text. */
        *rest = inside;
        if (inside[length] == '}' && read_drain(drain, (struct span){inside, length})) {
            *rest = inside + length + 1;
            return start;
        }
    }
    return NULL;
}

bool card_drains_next(const char **rest, struct card_drain *drain)
{
    return find_next(rest, drain) != NULL;
}

bool card_drain_covers(const struct card_drain *drain, const struct node_report *report,
                       size_t index)
{
    if (drain->pci[0] != '\0' && report != NULL && index < report->unit_count &&
        report->units[index].pci[0] != '\0')
        return strcmp(drain->pci, report->units[index].pci) == 0;
    return node_report_same_card(report, index, drain->index);
}

bool card_drains_find(const char *comment, const struct node_report *report, size_t index,
                      struct card_drain *drain)
{
    while (card_drains_next(&comment, drain))
        if (card_drain_covers(drain, report, index))
            return true;
    return false;
}

struct gres_bitmap card_drains_units(const char *comment, const struct node_report *report)
{
    const size_t count = report != NULL ? report->unit_count : UNITS_MAX;
    struct gres_bitmap units = {0};

    for (struct card_drain drain; card_drains_next(&comment, &drain);)
        for (size_t index = 0; index < count; index++)
            if (card_drain_covers(&drain, report, index))
                units.set[index] = true;
    return units;
}

static bool is_same_card(const struct card_drain *a, const struct card_drain *b,
                         const struct node_report *report)
{
    if (a->pci[0] != '\0' && b->pci[0] != '\0')
        return strcmp(a->pci, b->pci) == 0;
    return node_report_same_card(report, a->index, b->index);
}

static void put_drain(FILE *out, const struct card_drain *drain)
{
    (void)fprintf(out, "%s" OPENING "index=%zu%s%s%s" REASON, ftell(out) > 0 ? " " : "",
                  drain->index, drain->pci[0] != '\0' ? " pci=" : "", drain->pci,
                  drain->resumes_itself ? " resume=auto" : "");
    for (const char *next = drain->reason; *next != '\0'; next++) {
        const unsigned char byte = (unsigned char)*next;

        if (byte < ' ' || strchr("%{}\x7f", byte) != NULL)
            (void)fprintf(out, "%%%02X", byte);
        else
            (void)fputc(byte, out);
    }
    (void)fputc('}', out);
}

static char *rewrite(const char *comment, const struct node_report *report,
                     const struct card_drain *card, bool is_drained)
{
    const char *kept = text_or_empty(comment), *rest = kept, *start = NULL;
    struct card_drain drain;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    if (out == NULL)
        return NULL;
    while ((start = find_next(&rest, &drain)) != NULL) {
        if (!is_same_card(&drain, card, report))
            continue;
        /* The space that parted it from its neighbour goes with it. */
        const bool has_space_before = start > kept && start[-1] == ' ';

        (void)fwrite(kept, 1, (size_t)(start - kept) - (has_space_before ? 1 : 0), out);
        kept = !has_space_before && *rest == ' ' ? rest + 1 : rest;
    }
    (void)fputs(kept, out);
    if (is_drained)
        put_drain(out, card);
    return stream_finish(out, &text);
}

char *card_drains_add(const char *comment, const struct node_report *report,
                      const struct card_drain *drain)
{
    return rewrite(comment, report, drain, true);
}

char *card_drains_remove(const char *comment, const struct node_report *report,
                         const struct card_drain *drain)
{
    return rewrite(comment, report, drain, false);
}
