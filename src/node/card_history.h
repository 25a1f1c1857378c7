/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a node remembers of its cards' health. The file has a line for each card: its name, the
 * times of its last failures, and its fatal errors if those have been read.
 * Later releases must read it.
 *
 *     0000:3a:00.0 1767168000 0 1 0
 *     probe_failed
 */
#ifndef NODE_CARD_HISTORY_H
#define NODE_CARD_HISTORY_H

#include <time.h>

#include "node/fatal_errors.h"
#include "node/gres_devices.h"

enum {
    FAILURES_A_DAY = 3 /* with so many, a card stays out until an admin resumes it */
};

/* Plain data. */
struct card_history {
    bool probe_has_failed; /* at the last health check, on an idle node */
    size_t count;
    struct card_past {
        char name[PCI_TEXT_MAX];               /* the PCI address, or else the GRES index */
        uint64_t failures[FAILURES_A_DAY - 1]; /* the latest first; 0 for none */
        bool has_errors;
        struct fatal_errors errors;
    } cards[UNITS_MAX];
};

/* A missing file or a damaged line counts as no history. */
void card_history_read(struct card_history *history, const char *path);
/* Replaces the file in one step. The caller keeps other writers away. Returns 0 or -1. */
int card_history_write(const struct card_history *history, const char *path, sycldev_error *error);

/* Returns the card's entry, which it adds if need be. pci may be empty. */
struct card_past *card_history_find(struct card_history *history, const char *pci, size_t index);

/* Whether a failure now would be one too many. */
bool card_past_is_last_failure(const struct card_past *past, time_t now);
void card_past_add_failure(struct card_past *past, time_t now);

#endif
