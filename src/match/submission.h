/* SPDX-License-Identifier: BSD-3-Clause */
/* Holds a new job's request against the nodes. CPUs, memory and time are Slurm's to judge. */
#ifndef MATCH_SUBMISSION_H
#define MATCH_SUBMISSION_H

#include "job/counts.h"
#include "match/refusal.h"

/*
 * Whether a job needs the site's GRES: not under gres=none, and not if only a host device would do.
 * Where that depends on the job's nodes it calls load_nodes, which may return NULL for unknown.
 */
bool submission_needs_gres(const struct job_request *request, const struct settings *settings,
                           const struct node_table *(*load_nodes)(void *context), void *context,
                           struct node_filter job_nodes);

struct submission_nodes {
    const struct node_table *table;
    struct node_filter cluster;  /* all nodes */
    struct node_filter eligible; /* those that the job may use */
    const bool *required;        /* by node, those that it must use; may be NULL */
    size_t least;                /* how many it needs, or 0 */
};

struct submission {
    struct submission_nodes nodes;
    struct sycldev_request *terms;
    struct class_match *matches;
    struct device_need need;
};

/* Returns 0 or -1, and needs submission_fini either way. The arguments must outlive it. */
int submission_init(struct submission *submission, const struct job_request *request,
                    const struct counts *counts, struct submission_nodes nodes,
                    sycldev_error *error);
void submission_fini(struct submission *submission);

/* Returns 0 if the job's own nodes have the devices, or -1 with the term or the count at fault. */
int submission_check_nodes(const struct submission *submission, sycldev_error *error);
/* Returns -1, with the cause, if no node of the job could serve one of its request's tiers. */
int submission_check_preferences(const struct submission *submission,
                                 const struct job_request *request, sycldev_error *error);
/* Whether any node of the cluster has the devices that the job needs on each node. */
bool submission_fits_cluster(const struct submission *submission);
/* Whether Slurm could give the job a wrong device if it were left to choose. */
bool submission_needs_wrapper(const struct submission *submission);

/* Returns Slurm's reason for refusing the job if it named that GRES type, or NULL. */
typedef const char *denial_finder(const char *type, void *context);
/* Returns -1 if the job can do only with types that are denied, or else 0. Call it last. */
int submission_check_limits(struct submission *submission, denial_finder *find_denial,
                            void *context, sycldev_error *error);

#endif
