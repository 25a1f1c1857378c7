/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A job's request as it is kept in AdminComment, which users cannot change and restarts do not
 * lose: sycl{request=type=gpu;aspect=fp64 count=2 per=node view=flat exclude=n7 added=12}
 * Readers pass over keys that they do not know. Needs no libslurm.
 */
#ifndef CLUSTER_RECORD_H
#define CLUSTER_RECORD_H

#include "placement/plan.h"

struct record {
    char request[REQUEST_LENGTH_MAX + 1];
    unsigned count;
    enum count_scope scope;
    struct outlook outlook;
    char type[WORD_MAX]; /* the user's own GRES type, or empty */
    char *excluded;      /* the user's own exclusions, or NULL */
    unsigned added;      /* how many nodes the plan added to those */
};

/*
 * Returns comment, which may be NULL, with a record of this demand and plan for any that it had,
 * for the caller to free. NULL without memory.
 */
char *record_write(const char *comment, const struct demand *demand, const struct plan *plan);
/* Returns 1, or 0 if comment is NULL or has no record, or -1. Clear the record after a 1. */
int record_read(struct record *record, const char *comment, sycldev_error *error);
void record_clear(struct record *record);
/* The record's own text within a comment, or an empty span. */
struct span record_find(const char *comment);

#endif
