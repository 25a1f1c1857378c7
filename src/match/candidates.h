/* SPDX-License-Identifier: BSD-3-Clause */
/* Which nodes, and which of their GRES types, Slurm may consider for one job. */
#ifndef MATCH_CANDIDATES_H
#define MATCH_CANDIDATES_H

#include "job/job_request.h"
#include "match/node_table.h"

/* A job that can start at once with an earlier set does so. The last holds all the others. */
enum device_set {
    PREFERRED, /* plus a tier's number: what meets that preference or a better one */
    DISCRETE_CARDS = PREFERRED + PREFERENCES_MAX,
    ALL_CARDS,
    ALL_DEVICES, /* host devices too */
};

enum device_source {
    FROM_GRES,       /* the job asks Slurm for units */
    FROM_WHOLE_NODE, /* gres=none: it gets all that its nodes have */
    FROM_HOST,       /* it has no GRES, so only a host device can serve it */
};

/* Set the first four members, and zero the rest. It is stale once the table has changed. */
struct candidates {
    const struct node_table *table;
    enum device_source source;
    unsigned least_units; /* on a whole node */
    /* Could the job ever run? Then drained and lost units count. */
    bool is_for_any_time;

    size_t type_count;
    const struct gres_type **types; /* each that matches on some node, once */
    size_t tier_count;
    struct class_match *tiers[PREFERENCES_MAX];
    struct class_match *matches; /* indexed as the table's entries, as are a tier and the next */
    struct class_candidates {
        unsigned barred_types; /* they match, but a limit or a reservation keeps the job off them */
        bool is_spared;        /* for a later component of the heterogeneous job */
        unsigned shown_types;  /* this and the next are what candidates_show has decided */
        bool is_shown;
    } * classes;
};

/* terms is NULL if every unit will do. Returns 0, or -1 without memory. */
int candidates_init(struct candidates *candidates, const struct sycldev_request *terms,
                    struct device_granularity granularity, sycldev_error *error);
/* Adds the request's preferences. Returns 0, or -1 without memory. */
int candidates_prefer(struct candidates *candidates, const struct job_request *request,
                      sycldev_error *error);
/* Keeps the first four members. It may be called twice, and after a failure. */
void candidates_fini(struct candidates *candidates);

/* Keeps the job off a GRES type on all nodes, or lets it have all matching types again. */
void candidates_bar_type(struct candidates *candidates, uint32_t type_id);
void candidates_unbar_types(struct candidates *candidates);

/* Keeps the job off the nodes that could serve another request. Returns whether there are any. */
bool candidates_spare_nodes(struct candidates *candidates, const struct job_request *other);
void candidates_unspare_nodes(struct candidates *candidates);

/* Whether a set, which is not the last, gives the job some devices, but other ones than the next.
 */
bool candidates_set_is_narrower(const struct candidates *candidates, enum device_set set);
/* Decides for each class what Slurm may see of that set. */
void candidates_show(struct candidates *candidates, enum device_set set);

#endif
