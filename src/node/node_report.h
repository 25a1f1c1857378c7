/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a node says of its devices each time that it registers. It is the last word of the node's
 * OS text, and the controller stores it: doc/tokens.md describes the format.
 */
#ifndef NODE_NODE_REPORT_H
#define NODE_NODE_REPORT_H

#include "node/features.h"

enum {
    NODE_REPORT_MAX = 32768
};

enum unit_state {
    UNIT_WORKING,
    UNIT_UNKNOWN, /* no probe knows it, so it meets no request; other jobs may have it */
    UNIT_LOST,    /* no job may have it: it has gone, or the site excludes it */
};

/* Plain data. */
struct node_report {
    bool is_incomplete; /* a probe has failed or a unit is lost, which may pass */
    size_t unit_count;
    struct report_unit {
        enum unit_state state;
        size_t card;            /* of a working unit; once parsed, the number of its token */
        char pci[PCI_TEXT_MAX]; /* empty if it is unknown */
    } units[UNITS_MAX];         /* by GRES index */
};

/* Fills *report from a node's units. Of a lost one it knows no address. */
void node_report_init(struct node_report *report, const struct sycldev_inventory *inventory,
                      const struct gres_devices *gres_devices);
/*
 * Returns the text, with a token for the cards of the working units and for each host device that
 * is not excluded. The caller frees it. inventory and site_types may be NULL. Returns NULL if a
 * token or the whole is too long.
 */
char *node_report_format(const struct node_report *report,
                         const struct sycldev_inventory *inventory, const bool excluded[CARDS_MAX],
                         const struct site_types *site_types, sycldev_error *error);

/* Returns the end of a node's OS text that is a report of any version, or NULL. os may be NULL. */
const char *node_report_find(const char *os);
/* These two take a report's text, and do not check it. */
bool node_report_is_incomplete(const char *text);
/* Returns it without the addresses, which is the same for nodes with the same devices. */
struct span node_report_without_addresses(const char *text);

/*
 * Fills *report and *configured, whose cards are the tokens in their order. Returns 0, or -1 with
 * nothing to release if the text is damaged, too long, or from a newer release.
 */
int node_report_parse(struct node_report *report, struct configured_devices *configured,
                      const char *text, sycldev_error *error);
/* The same without the tokens, which it does not check. It allocates nothing. */
int node_report_parse_units(struct node_report *report, const char *text, sycldev_error *error);

/* Whether two GRES indices are the same, or tiles or partitions of one card. report may be NULL. */
bool node_report_same_card(const struct node_report *report, size_t index, size_t other);

#endif
