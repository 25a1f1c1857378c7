/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds requests inside Slurm's lists: --gres, --tres-per-task, a job's tres_per_node. */
#ifndef JOB_GRES_OPTION_H
#define JOB_GRES_OPTION_H

#include "request/request.h"

enum {
    GRES_COUNT_MAX = 1000000
};

/* One sycl[:REQUEST][:COUNT] of a list. */
struct gres_entry {
    char request[REQUEST_LENGTH_MAX + 1]; /* as typed, and not yet checked */
    unsigned count;                       /* 1 if none is given */
};

/* A quick test, without parsing, that fails only if the list lacks the GRES. list may be NULL. */
bool gres_option_may_have(const char *list, const char *name);

/*
 * Moves the list's first sycl entry to *entry and returns 1, or returns 0 and changes nothing if it
 * has none. An error leaves the list as it was. Slurm cuts a list at every comma and may put
 * "gres:" or "gres/" before each piece; this joins the pieces of a request again, up to its count
 * or to a piece that names one of gres_types, which is slurm.conf's GresTypes and may be NULL. A
 * count follows ':', or '=' where that does not end a term.
 */
int gres_option_take(struct gres_entry *entry, char *list, const char *gres_types,
                     sycldev_error *error);
/* The same for the entries of another GRES. */
int gres_option_take_named(struct gres_entry *entry, char *list, const char *gres_name,
                           const char *gres_types, sycldev_error *error);

#endif
