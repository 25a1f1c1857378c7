/* SPDX-License-Identifier: BSD-3-Clause */
/* The planner: says a request in the terms that Slurm has, a GRES and nodes to exclude. */
#ifndef PLACEMENT_PLAN_H
#define PLACEMENT_PLAN_H

#include "job/gres_counts.h"
#include "request/request.h"

struct snapshot;

/* What a job asks for. Only request is needed: 0, false, NULL and "" all mean "not said". */
struct demand {
    const struct sycldev_request *request;
    struct outlook outlook; /* the request's own hierarchy overrides this one */
    unsigned count;         /* units; at least 1 is taken */
    enum count_scope scope;
    const char *type;       /* a GRES type that the user gave Slurm: the plan must be that type */
    bool one_type;          /* never a list of types */
    const char *partitions; /* "a,b"; else the reservation's, else the default partition */
    const char *reservation;
    const char *node_list; /* --nodelist */
    const char *excluded;  /* the user's own --exclude */
    const char *features;  /* --constraint */
    unsigned min_nodes, max_nodes;
    unsigned tasks;
    unsigned total_cpus;
    unsigned cpus;   /* on each node */
    uint64_t memory; /* MiB on each node */
    unsigned copies; /* tasks of an array that may run at once */
    bool exclusive;
    bool deferred; /* held, dependent or due later, so it competes for nothing yet */
};

/* When a job could start, best first. */
enum prospect {
    STARTS_NOW,
    WAITS_FOR_JOBS,
    WAITS_FOR_NODES, /* that are down or drained */
    LACKS_CPUS,      /* Slurm will refuse it, and say why */
};

struct plan {
    struct gres_parts gres;
    char *excluded;        /* all that the job must exclude, the user's own included; or NULL */
    size_t excluded_count; /* how many of those nodes the plan added */
    size_t nodes;          /* that can serve it */
    size_t units;          /* that it can use on them */
    enum prospect prospect;
};

enum plan_status {
    PLAN_MADE,
    PLAN_REFUSED,      /* nothing can meet it; the error names the term or the count at fault */
    PLAN_UNKNOWN_NAME, /* the snapshot has no such partition, reservation or node */
    PLAN_RETRY,        /* no memory, or the cache is not ready: the error says which */
};

/* Chooses the best plan. *plan is always left fit for plan_clear. */
enum plan_status plan_make(struct plan *plan, const struct snapshot *snapshot,
                           const struct demand *demand, sycldev_error *error);
/*
 * The same for a job that must keep its GRES. If that GRES can no longer serve it, the result is
 * PLAN_REFUSED, but the plan still has the exclusions that keep the job off wrong devices.
 */
enum plan_status plan_keep(struct plan *plan, const struct snapshot *snapshot,
                           const struct demand *demand, const struct gres_parts *gres,
                           sycldev_error *error);
/* Counts the job against the snapshot's free units, or else its queue, for later plans to see. */
void plan_claim(const struct plan *plan, struct snapshot *snapshot, const struct demand *demand);
/* plan_make, and if it succeeds plan_claim, for little more than the cost of one. */
enum plan_status plan_issue(struct plan *plan, struct snapshot *snapshot,
                            const struct demand *demand, sycldev_error *error);
void plan_clear(struct plan *plan);

#endif
