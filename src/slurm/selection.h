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

/* Set job_test and records, and zero the rest. Hold the records' lock for each call. */
struct selection {
    __typeof__(select_p_job_test) *job_test; /* of Slurm's own plugin */
    struct node_records records;
    struct hidden_gres hidden;

    /* Of the latest job. Slurm allocates in a later call, which must hide the same units. */
    const struct job_record_head *starting_job; /* NULL unless it can start now */
    const struct gres_state_head *gres;         /* NULL if it needs no units */
    struct candidates candidates;
    enum device_set set; /* with which it was last tested */
    bitstr_t *nodes;     /* those on offer, and at the end those chosen */
};

/*
 * Sets *result to Slurm's code for the test. request is NULL for a job that is only held to typed
 * limits. Returns 0, or -1 if the job could not be tested.
 */
int selection_test(struct selection *selection, const struct job_test *test,
                   const struct job_request *request, int *result, sycldev_error *error);
/* The same for a job that only has to be kept off drained and lost units. Returns Slurm's code. */
int selection_test_plain(struct selection *selection, const struct job_test *test);
/*
 * Hides what a job that is starting must not be allocated; follow with
 * hidden_gres_restore. An exclusive job gets all that match, and any other the set that it was
 * tested with.
 */
void selection_hide_for_allocation(struct selection *selection, const struct job_record_head *job);
void selection_forget_job(struct selection *selection);
void selection_fini(struct selection *selection);

#endif
