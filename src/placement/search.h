/* SPDX-License-Identifier: BSD-3-Clause */
/* One demand laid over one snapshot, and the trial of a GRES against it. Inside the planner. */
#ifndef PLACEMENT_SEARCH_H
#define PLACEMENT_SEARCH_H

#include "placement/reach.h"

enum verdict {
    OUT_OF_REACH, /* Slurm cannot meet the GRES there */
    WRONG,        /* it could, with a device that does not match: these nodes must be excluded */
    SERVES,
};

/* A kind of node as this job finds it. Only kinds within the job's scope have one. */
struct standing {
    const struct kind *kind;
    size_t number; /* of the kind */
    struct fit fit;
    size_t scope, usable, open, required; /* nodes in each set of the reach */
    /* The rest describes the GRES that was tried last. */
    enum verdict verdict;
    unsigned pools; /* a bit for each that it draws on */
    unsigned units; /* in them, on one node */
    size_t cursor;
};

/* A GRES as Slurm compares it. Without parts it is untyped, or none for a job that needs none. */
struct trial {
    size_t part_count;
    struct {
        const char *type;
        uint32_t hash;
        unsigned count;
    } parts[GRES_TYPES_MAX];
};

struct outcome {
    enum prospect prospect;
    bool miscounted; /* Slurm might grant it and then refuse the job's steps */
    size_t nodes, units, exclusions;
    uint64_t weight;
    double queue; /* claims for each unit, where they are fewest */
    int rank;     /* of the worst device that the job could get */
};

struct search {
    const struct snapshot *snapshot;
    const struct demand *demand;
    struct reach reach;
    bool hosted; /* the job gets a CPU device or an emulator, and so no unit */
    bool plain;  /* see request_is_plain */
    unsigned count;
    unsigned each;  /* the fewest units on a node */
    uint64_t total; /* and on all nodes */
    size_t min_nodes, max_nodes;
    uint64_t *usable, *open; /* the reach's, or one partition's part of them */
    size_t standing_count;
    struct standing *standings;
};

/* *search is always left fit for search_end. */
enum plan_status search_begin(struct search *search, const struct snapshot *snapshot,
                              const struct demand *demand, sycldev_error *error);
void search_end(struct search *search);
/* Overrules search_begin's choice between units and a CPU device. */
void search_size(struct search *search, bool hosted);
/* Keeps to one partition, since no job spans two. NULL means all of the job's. */
void search_confine(struct search *search, const struct node_group *partition);

/* Sets each standing's verdict. False if the nodes that it serves can never hold the job. */
bool search_try(struct search *search, const struct trial *trial, struct outcome *outcome);
/* After search_try: takes the job's room in the snapshot, or else a place in its queues. */
void search_claim(struct search *search, const struct trial *trial, struct snapshot *snapshot);

/* Says why no GRES can serve the job. Always returns PLAN_REFUSED. */
enum plan_status search_refuse(struct search *search, sycldev_error *error);

#endif
