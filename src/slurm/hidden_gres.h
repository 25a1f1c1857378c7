/* SPDX-License-Identifier: BSD-3-Clause */
/* Hides nodes and units from Slurm's select plugin for one call, and shows the units again. */
#ifndef SLURM_HIDDEN_GRES_H
#define SLURM_HIDDEN_GRES_H

#include "match/candidates.h"
#include "slurm/slurmctld.h"

enum hiding {
    HIDE_AS_ABSENT,
    /*
     * For shards that are about to be chosen. When the right card's socket is full, Slurm's
     * _pick_specific_topo (22.05, 23.02) takes any card that is not used up, even an absent one.
     */
    HIDE_AS_USED_UP,
    /* For Slurm's allocation of a whole node, and for cons_res: both take any bit that is clear. */
    HIDE_AS_ALLOCATED,
    /* For an exclusive job with shards, to which Slurm gives those of every card. */
    HIDE_WITH_NODE,
};

/* The edits to undo. Start from {0}. It keeps its memory between calls. */
struct hidden_gres {
    size_t count, capacity;
    struct gres_edit *edits;
};

/*
 * Clears from nodes each that the candidates do not show, and on the others hides the units of the
 * types that they do not show, and those that are drained or lost. job_gres is NULL for a job
 * without a GRES. Returns 0, or -1 without memory. Call hidden_gres_restore in either case, before
 * Slurm's locks are released.
 */
int hidden_gres_hide(struct hidden_gres *hidden, const struct candidates *candidates,
                     const struct gres_state_head *job_gres, bitstr_t *nodes, enum hiding hiding);
/* The same for a job without a request: it hides only drained and lost units. nodes may be NULL. */
int hidden_gres_hide_units_out(struct hidden_gres *hidden, const struct node_table *table,
                               const struct gres_state_head *job_gres, bitstr_t *nodes,
                               enum hiding hiding);
void hidden_gres_restore(struct hidden_gres *hidden);
void hidden_gres_fini(struct hidden_gres *hidden);

#endif
