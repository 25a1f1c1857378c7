/* SPDX-License-Identifier: BSD-3-Clause */
/* Has Slurm's select plugin choose among the devices that a job may have. */
#ifndef SLURM_SELECTION_H
#define SLURM_SELECTION_H

#include "slurm/hidden_gres.h"
#include "slurm/node_records.h"

/* The arguments of select_p_job_test. */
struct job_test {
    struct job_record_head *job;
    bitstr_t *nodes; /* those on offer, and after a success those chosen */
    uint32_t min_nodes, max_nodes, req_nodes;
    uint16_t mode;
    slurm_list preemptee_candidates;
    slurm_list *preemptees;
    void *last_arguments[2]; /* the first is resv_exc */
};

/* Start from {.records.table.settings = ...}. */
struct selection {
    struct node_records records;
    struct hidden_gres hidden;

    /* Of the latest job. Slurm allocates in a later call, which must hide the same units. */
    const struct job_record_head *starting_job; /* NULL unless it can start now */
    const struct gres_state_head *gres;         /* NULL if it needs no units */
    struct candidates candidates;
    enum device_set set; /* with which it was last tested */
    bitstr_t *nodes;     /* those on offer, and at the end those chosen */
};

/* Calls select_p_job_test of Slurm's own plugin, and returns what that does. */
int wrapped_job_test(const struct job_test *test);

/*
 * Sets *result to Slurm's code for the test. request is NULL for a job that is only held to typed
 * limits. Returns 0, or -1 if the job could not be tested.
 */
int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, int *result, sycldev_error *error);
void selection_forget_job(struct selection *selection);
void selection_fini(struct selection *selection);

#endif
