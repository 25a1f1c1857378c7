/* SPDX-License-Identifier: BSD-3-Clause */
/* The cards that a past job held, as its nodes have them today. Each function exits if it fails. */
#ifndef CLI_REPORT_CARDS_H
#define CLI_REPORT_CARDS_H

#include "slurm/accounting.h"

struct report_cards;

struct report_card {
    const char *type; /* the GRES type; NULL if the card is unknown, and then all is 0 */
    uint64_t memory;
    uint64_t unit_memory; /* less than that under unit=tile */
    uint32_t vendor_id;
    bool has_fp64;
};

/* Without a controller it warns, and knows no card. The settings must outlive the result. */
struct report_cards *report_cards_new(const struct settings *settings);
void report_cards_free(struct report_cards *cards);

/* The card is unknown if the job may have held several kinds. */
struct report_card report_cards_find(struct report_cards *cards, const struct accounted_job *job);
/* Returns the cluster's smallest card that could have stood in for the one held, if any. */
struct report_card report_cards_find_smaller(const struct report_cards *cards,
                                             struct report_card held,
                                             const struct job_figures *figures);

#endif
