/* SPDX-License-Identifier: BSD-3-Clause */
/* A kind of node: all those with the same tokens and the same GRES. Plans are made over kinds. */
#ifndef PLACEMENT_KIND_H
#define PLACEMENT_KIND_H

#include "node/features.h"
#include "placement/plan.h"

enum {
    POOLS_MAX = GRES_TYPES_MAX,
    NO_POOL = POOLS_MAX,
};

/* What of the site's settings bears on a plan. */
struct site_policy {
    enum gres_mode gres;
    bool unit_is_tile;
    bool always_typed;
    /* No setting: this Slurm holds an exclusive job's untyped count against one type alone. */
    bool miscounts_whole_nodes;
};

/* Units of one node that Slurm cannot tell apart, since their types have the same hash. */
struct pool {
    char type[WORD_MAX]; /* empty if Slurm has none for them */
    uint32_t hash;
    unsigned units;
    bool described;     /* whether the tokens account for every one */
    bool merged;        /* whether they bear several types */
    unsigned most_free; /* no node has more */
    double claimed;     /* by jobs that Slurm had not started, on all nodes of the kind */
};

struct kind {
    struct shape shape;
    char *fault; /* why the tokens or the GRES cannot be read, or NULL */
    bool opaque; /* its GRES are unknown, so any plan might land on it */
    size_t pool_count;
    struct pool pools[POOLS_MAX];
    unsigned *pools_of_card; /* a bit for each pool that may hold it: none if it is no unit */
    size_t first, end;       /* its nodes' places in the snapshot */
    size_t live_nodes;
    unsigned most_cpus;
    unsigned most_free; /* units, on any one node */
};

/* gres is the node's Gres, or NULL if the controller hides the node. Fails only without memory. */
int kind_init(struct kind *kind, const char *tokens, const char *gres,
              const struct site_policy *policy, sycldev_error *error);
void kind_clear(struct kind *kind);

static inline size_t kind_card_count(const struct kind *kind)
{
    return kind->shape.inventory ? kind->shape.inventory->card_count : 0;
}

/* Why the devices of such nodes are unknown, or NULL. */
const char *kind_blind_spot(const struct kind *kind);
/* The pool that Slurm would take a type from, or NO_POOL. */
size_t kind_pool(const struct kind *kind, uint32_t hash);
uint32_t pool_hash(struct span type);
/* How many units one node has of a class of cards. */
unsigned kind_card_units(const struct kind *kind, size_t card, const struct site_policy *policy);

/* What a request makes of a kind. */
struct fit {
    unsigned pools;    /* a bit for each whose every unit meets it */
    unsigned units;    /* in those pools */
    unsigned matching; /* units that meet it, even where no GRES selects them alone */
    int best_unit;     /* the highest rank of a unit in those pools, or 0 */
    int best_hosted;   /* the same of CPUs and emulators, which need no GRES */
    int rank[POOLS_MAX];
};

/* Whether the request says no more than a GRES does, so that Slurm's own word on a unit will do. */
bool request_is_plain(const struct sycldev_request *request, const struct site_policy *policy);
/* How the job's tasks will see a card at this site. */
struct outlook demand_outlook(const struct demand *demand, const struct site_policy *policy);
void kind_fit(struct fit *fit, const struct kind *kind, const struct demand *demand,
              const struct site_policy *policy);

#endif
