/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The controller's copy of the nodes' reports, since Slurm forgets a node's OS text at a restart.
 * doc/tokens.md describes its file.
 */
#ifndef MATCH_SAVED_REPORTS_H
#define MATCH_SAVED_REPORTS_H

#include "util/error.h"

enum {
    SAVED_REPORTS_MAX = 256 << 20 /* bytes */
};

/* Start from {0}. */
struct saved_reports {
    size_t node_count;
    struct saved_node {
        char *name; /* NULL if nothing is saved here */
        struct shared_report *latest, *complete;
    } * nodes;                     /* by Slurm's node index */
    struct shared_report *reports; /* each text once, since most nodes have the same */
    bool is_changed;               /* since the caller last cleared it */
};

/* Returns a node's index, or SIZE_MAX if there is no such node. */
typedef size_t node_finder(const char *name);

/* The functions that return an int return 0, or -1 without memory. */

/* Makes room for so many nodes, moves each to its index, and forgets those that have gone. */
int saved_reports_index(struct saved_reports *saved, size_t node_count, node_finder *find_node);
/* Notes a node's latest report. With NULL it forgets the node's reports. */
int saved_reports_set(struct saved_reports *saved, size_t index, const char *name,
                      const char *report, bool is_complete);
/* Both return a text that lasts until the next change, or NULL if there is none. */
const char *saved_reports_latest(const struct saved_reports *saved, size_t index, const char *name);
const char *saved_reports_complete(const struct saved_reports *saved, size_t index,
                                   const char *name);
void saved_reports_fini(struct saved_reports *saved);

/* Returns the text of the file, for the caller to free, or NULL without memory. */
char *saved_reports_format(struct saved_reports *saved);
/* Takes the reports of a file, and changes its text. Returns 0, or -1 if it is damaged. */
int saved_reports_parse(struct saved_reports *saved, char *text, node_finder *find_node,
                        sycldev_error *error);

#endif
