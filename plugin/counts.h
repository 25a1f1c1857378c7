/* SPDX-License-Identifier: BSD-3-Clause */
/* The counts of the site's GRES in a job or a step, as both submission plugins read them. */
#ifndef PLUGIN_COUNTS_H
#define PLUGIN_COUNTS_H

#include "handoff.h"

/* Start from {0}. A scope without parts was not given. */
struct counts {
    struct gres_parts in[SCOPE_COUNT];
    bool spelled_sycl; /* some count came from a sycl entry */
};

/* "sycl", or "gpu" under gres=gpu. */
const char *site_gres_name(const struct settings *settings);

/*
 * Takes the sycl entries out of a list of that scope: their counts go to *counts and their requests
 * to the order. Under gres=gpu it also reads the gpu entries, which stay in the list. A list
 * with neither leaves *counts alone.
 */
int counts_take(struct counts *counts, struct order *order, enum count_scope scope, char *list,
                const struct settings *settings, sycldev_error *error);
/* Sets the order's count to the one that says most about a node, if any is above 0. */
void counts_lead(const struct counts *counts, struct order *order);
/* How many scopes were given. */
size_t counts_given(const struct counts *counts);
/* The GRES type that the user chose, or NULL. With several types, the first. */
const char *counts_type(const struct counts *counts);
/* Gives that type to each count without one, since Slurm refuses a mix. False if there is none. */
bool counts_spread_type(struct counts *counts);
/* Gives every other scope the type of gres, which takes the place of the count in that scope. */
void counts_assign(struct counts *counts, enum count_scope scope, const struct gres_parts *gres);

/* Whether the controller has to plan for a job, or Slurm serves its counts as they are. */
bool counts_need_plan(const struct counts *counts, const struct order *order,
                      const struct settings *settings);

#endif
