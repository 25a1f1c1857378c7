/* SPDX-License-Identifier: BSD-3-Clause */
/* Hides some of a node's units from Slurm's select plugin for one call, and shows them again. */
#ifndef SLURM_HIDDEN_GRES_H
#define SLURM_HIDDEN_GRES_H

#include "match/node_class.h"
#include "slurm/slurmctld.h"

enum hiding {
    HIDE_AS_ABSENT,
    /*
     * For shards that are about to be chosen. When the right card's socket is full, 22.05's
     * _pick_specific_topo falls back on any card that it does not find used up, absent ones too.
     */
    HIDE_AS_USED_UP,
    /* For Slurm's allocation of a whole node, and for cons_res: both take any bit that is clear. */
    HIDE_AS_ALLOCATED,
};

/* Start from {0}. It keeps its memory between calls. */
struct hidden_gres {
    size_t count, capacity;
    struct gres_edit *edits;
};

/* Hides all units but those of a set of the class's types. False without memory. */
bool hidden_gres_add(struct hidden_gres *hidden, struct gres_node_state_head *gres,
                     const struct node_class *class, unsigned shown_types, enum hiding hiding);
/* Undoes every edit. Call it also after a failure. */
void hidden_gres_restore(struct hidden_gres *hidden);
void hidden_gres_fini(struct hidden_gres *hidden);

#endif
