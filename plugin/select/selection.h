/* SPDX-License-Identifier: BSD-3-Clause */
/* Has Slurm's select plugin choose among the devices that a job may have. */
#ifndef SELECT_SELECTION_H
#define SELECT_SELECTION_H

#include "job/job_request.h"
#include "match/candidates.h"
#include "slurm/hidden_gres.h"
#include "slurm/node_records.h"
#include "stock.h"

struct selection {
    /* These outlast a job. Start from {.records.table.settings = ...}. */
    struct node_records records;
    struct hidden_gres hidden;

    /* The latest job. They stay if it can start now, since Slurm allocates in a later call. */
    const struct job_record_head *job;
    const struct gres_state_head *gres; /* NULL unless source is FROM_GRES */
    enum device_source source;
    unsigned least_units;
    bool spares_nodes;     /* those that suit a later component of its heterogeneous job */
    enum device_rank rank; /* at which it was last tested */
    bitstr_t *nodes;       /* those on offer, and at the end those chosen */
    struct class_state {
        struct class_match match;
        unsigned limited_types; /* hidden for a limit or a reservation, though they match */
        size_t chosen_nodes;
        bool suits_later_component;
        struct class_candidates candidates;
    } * classes; /* indexed as the table's entries */
};

/*
 * Returns what Slurm's plugin does. request is NULL for a job that is only held to typed limits.
 * If *error is written, the job could not be judged, and the result is a failure.
 */
int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, sycldev_error *error);
/* Hides on the chosen nodes what the job must not be allocated. Follow with hidden_gres_restore. */
void selection_hide_for_allocation(struct selection *selection, enum device_rank rank);
void selection_forget_job(struct selection *selection);
void selection_fini(struct selection *selection);

#endif
