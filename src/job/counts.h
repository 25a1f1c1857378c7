/* SPDX-License-Identifier: BSD-3-Clause */
/* The counts of the site's GRES in a job or a step, as cli_filter and job_submit read them. */
#ifndef JOB_COUNTS_H
#define JOB_COUNTS_H

#include "job/job_request.h"

/* Start from {0}. A scope without parts was not given. */
struct counts {
    struct gres_parts in[SCOPE_COUNT];
    bool spelled_sycl;        /* some count came from a sycl entry */
    bool spelled_gpu;         /* some count came from a gpu entry that stands for one */
    bool is_implied_by_slurm; /* under gres=gpu: from shards, or from --ntasks-per-gpu */
    bool changed;             /* they must be written back to Slurm's lists */
};

/* What a job says of its size, with 0 where it says nothing. */
struct job_size {
    uint64_t nodes, tasks, tasks_per_node, sockets_per_node;
};

/* Whether slurm.conf's GresTypes has sycl and lacks gpu, and whether the settings count in that. */
bool gres_types_have_only_sycl(const char *gres_types);
bool gpu_stands_for_sycl(const struct settings *settings, const char *gres_types);

/*
 * Whether the text is a GRES type and nothing else. If so, it goes to type. An architecture or a
 * vendor counts as one only where a request would be an error, which must_be says.
 */
bool text_is_gres_type(const char *text, bool must_be, char type[TYPE_NAME_MAX]);
/*
 * Cuts the sycl entries out of a list of that scope: their counts go to *counts and their terms
 * to the request. So do gpu entries that stand for them. Under gres=gpu those are only read. A list
 * with neither leaves *counts alone. gres_types is slurm.conf's GresTypes. Returns 0 or -1.
 */
int counts_extract(struct counts *counts, struct job_request *request, enum count_scope scope,
                   char *list, const struct settings *settings, const char *gres_types,
                   sycldev_error *error);
/* Sets the request's count to the one that says most about a node, if any is above 0. */
void counts_copy_to_request(const struct counts *counts, struct job_request *request);
/* For a new job: drops its counts if it needs no GRES, and adds one if its request has none. */
void counts_complete(struct counts *counts, struct job_request *request, bool needs_gres);

/* Whether any count is above 0. */
bool counts_have_units(const struct counts *counts);
/* Whether Slurm will allocate units, or shards of them. */
bool counts_ask_for_gres(const struct counts *counts);
/* How many scopes were given. */
size_t counts_given(const struct counts *counts);
/* The first GRES type that the user chose, which lies in *counts, or NULL. */
const char *counts_type(const struct counts *counts);
/* The fewest nodes and units in all, as Slurm's gres_job_state_validate derives them. */
uint64_t counts_least_nodes(const struct counts *counts, struct job_size size);
uint64_t counts_least_units(const struct counts *counts, struct job_size size);

/* Gives the type to counts that have none at all. */
void counts_set_type(struct counts *counts, const char *type);
/* Gives the user's type to each count without one, since Slurm refuses a mix. */
void counts_spread_type(struct counts *counts);
/* Puts gres in place of the count in that scope, and gives its type to the other scopes. */
void counts_assign(struct counts *counts, enum count_scope scope, const struct gres_parts *gres);

#endif
