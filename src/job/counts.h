/* SPDX-License-Identifier: BSD-3-Clause */
/* The counts of the site's GRES in a job or a step, as both submission plugins read them. */
#ifndef JOB_COUNTS_H
#define JOB_COUNTS_H

#include "job/job_request.h"

/* Start from {0}. A scope without parts was not given. */
struct counts {
    struct gres_parts in[SCOPE_COUNT];
    bool spelled_sycl;        /* some count came from a sycl entry */
    bool is_implied_by_slurm; /* under gres=gpu: from shards, or from --ntasks-per-gpu */
};

/*
 * Takes the sycl entries out of a list of that scope: their counts go to *counts and their terms
 * to the request. Under gres=gpu it also reads the gpu entries, which stay in the list. A list
 * with neither leaves *counts alone. gres_types is slurm.conf's GresTypes.
 */
int counts_take(struct counts *counts, struct job_request *request, enum count_scope scope,
                char *list, const struct settings *settings, const char *gres_types,
                sycldev_error *error);
/* Sets the request's count to the one that says most about a node, if any is above 0. */
void counts_lead(const struct counts *counts, struct job_request *request);
bool counts_have_units(const struct counts *counts);
/* How many scopes were given. */
size_t counts_given(const struct counts *counts);
/* The GRES type that the user chose, or NULL. With several types, the first. */
const char *counts_type(const struct counts *counts);
/* Gives that type to each count without one, since Slurm refuses a mix. False if there is none. */
bool counts_spread_type(struct counts *counts);
/* Gives every other scope the type of gres, which takes the place of the count in that scope. */
void counts_assign(struct counts *counts, enum count_scope scope, const struct gres_parts *gres);
/* For a request that came without a GRES: makes its own count the only one, by default 1. */
void counts_imply(struct counts *counts, struct job_request *request);

#endif
