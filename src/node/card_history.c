/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/card_history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"

enum {
    HISTORY_SIZE_MAX = 64 << 10,
    DAY_SECONDS = 24 * 60 * 60,
};

static const char probe_failed[] = "probe_failed";

static bool read_numbers(struct span *rest, uint64_t *numbers, size_t count)
{
    struct span word;

    for (size_t i = 0; i < count; i++)
        if (!span_next(rest, ' ', &word) || !span_number(word, INT64_MAX, &numbers[i]))
            return false;
    return true;
}

static bool read_line(struct card_past *past, struct span line)
{
    struct span name;

    *past = (struct card_past){0};
    if (!span_next(&line, ' ', &name) || !span_copy(past->name, sizeof(past->name), name) ||
        !read_numbers(&line, past->failures, COUNT_OF(past->failures)))
        return false;
    past->has_errors = read_numbers(&line, past->errors.counts, COUNTER_COUNT);
    return true;
}

void card_history_read(struct card_history *history, const char *path)
{
    char *text = file_read(path, HISTORY_SIZE_MAX, NULL);
    struct span rest = span_of(text);

    history->count = 0;
    history->probe_has_failed = false;
    for (struct span line; span_next(&rest, '\n', &line);) {
        if (span_equals_nocase(line, probe_failed))
            history->probe_has_failed = true;
        else if (history->count < UNITS_MAX && read_line(&history->cards[history->count], line))
            history->count++;
    }
    free(text);
}

static void put_numbers(FILE *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (void)fprintf(out, " %" PRIu64, numbers[i]);
}

int card_history_write(const struct card_history *history, const char *path, sycldev_error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    if (out == NULL)
        return error_no_memory(error);
    for (size_t i = 0; i < history->count; i++) {
        const struct card_past *past = &history->cards[i];

        (void)fputs(past->name, out);
        put_numbers(out, past->failures, COUNT_OF(past->failures));
        if (past->has_errors)
            put_numbers(out, past->errors.counts, COUNTER_COUNT);
        (void)fputc('\n', out);
    }
    if (history->probe_has_failed)
        (void)fprintf(out, "%s\n", probe_failed);
    if (stream_finish(out, &text) == NULL)
        return error_no_memory(error);
    const int result = file_replace(path, span_of(text), error);

    free(text);
    return result;
}

struct card_past *card_history_find(struct card_history *history, const char *pci, size_t index)
{
    struct card_past added = {0};

    if (pci[0] != '\0')
        TEXT_COPY(added.name, pci);
    else
        text_append(added.name, sizeof(added.name), "%zu", index);
    for (size_t i = 0; i < history->count; i++)
        if (strcmp(history->cards[i].name, added.name) == 0)
            return &history->cards[i];

    /* Only cards that have long been replaced can fill it. */
    if (history->count == UNITS_MAX)
        history->count = 0;
    history->cards[history->count] = added;
    return &history->cards[history->count++];
}

bool card_past_is_last_failure(const struct card_past *past, time_t now)
{
    return past->failures[COUNT_OF(past->failures) - 1] + DAY_SECONDS > (uint64_t)now;
}

void card_past_add_failure(struct card_past *past, time_t now)
{
    memmove(past->failures + 1, past->failures, sizeof(past->failures) - sizeof(*past->failures));
    past->failures[0] = (uint64_t)now;
}
