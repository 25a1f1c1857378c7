/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A dead card fails each job at once, and so would take a whole array before the next health check.
 * So slurmstepd drains it. Only the kernel's answers to root and slurmd's inventory decide that,
 * and never what a task has said, so nothing that a user sets can drain a sound card.
 */
#ifndef SLURM_STEP_FAULT_H
#define SLURM_STEP_FAULT_H

#include "node/node_state.h"
#include "slurm/card_health.h"

/* Why a job may be requeued. */
enum requeue_cause {
    REQUEUE_NEVER,
    REQUEUE_UNMET,      /* its script did not start, since its units do not meet its request */
    REQUEUE_NODE_FAULT, /* likewise, since the node or the grant lacks something */
    REQUEUE_CARD_DIED,  /* after the script started, so perhaps through the job itself */
    REQUEUE_DEAD_CARD,  /* before it */
};

/* Adds the failed cards among the granted units. The node must have no fault. */
void step_fault_find_cards(struct card_faults *faults, const struct node_state *state,
                           const struct gres_bitmap *granted);

/*
 * Call before Slurm hears that a task has ended, while the job still holds its cards. It drains
 * the failed ones, requeues a batch job, and logs what it does. It waits for a controller that is
 * away, as slurmstepd will anyway.
 */
void step_fault_handle(const struct node_state *state, const struct card_faults *faults,
                       uint32_t job_id, enum requeue_cause cause);

#endif
