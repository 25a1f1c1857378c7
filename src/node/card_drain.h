/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The cards that are drained, as a node's Comment holds them after the admin's own text:
 *
 *     sycl_drain{index=1 pci=0000:3a:00.0 resume=auto reason=fan %7B2%7D is loud}
 *
 * Slurm saves the Comment, so the format is a stored one. The address names the card if the node's
 * report has addresses, and otherwise the GRES index does.
 */
#ifndef NODE_CARD_DRAIN_H
#define NODE_CARD_DRAIN_H

#include "node/gres_bitmap.h"
#include "node/node_report.h"

enum {
    DRAIN_REASON_MAX = 256 /* with the terminator */
};

struct card_drain {
    size_t index;
    char pci[PCI_TEXT_MAX]; /* empty if it was unknown */
    bool resumes_itself;    /* the health check may resume it; otherwise only an admin may */
    char reason[DRAIN_REASON_MAX];
};

/* In these functions a comment may be NULL, and so may the report of a node that has none. */

/* Whether the comment may hold a drain. It is quick. */
bool card_drains_exist(const char *comment);
/* Moves the next drain of *rest to *drain, and returns whether there was one. */
bool card_drains_next(const char **rest, struct card_drain *drain);
/* Whether a GRES index lies on the drained card. */
bool card_drain_covers(const struct card_drain *drain, const struct node_report *report,
                       size_t index);
/* Whether a GRES index is drained. If so, sets *drain. */
bool card_drains_find(const char *comment, const struct node_report *report, size_t index,
                      struct card_drain *drain);
/* Returns the GRES indices that are drained. */
struct gres_bitmap card_drains_units(const char *comment, const struct node_report *report);

/*
 * Both return the comment without any earlier drain of that card, for the caller to free, or NULL
 * without memory. The first adds the drain.
 */
char *card_drains_add(const char *comment, const struct node_report *report,
                      const struct card_drain *drain);
char *card_drains_remove(const char *comment, const struct node_report *report,
                         const struct card_drain *drain);

#endif
