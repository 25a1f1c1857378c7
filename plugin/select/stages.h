/* SPDX-License-Identifier: BSD-3-Clause */
/* The stages of selection_test. Each calls the next once or more, and returns what Slurm does. */
#ifndef SELECT_STAGES_H
#define SELECT_STAGES_H

#include "node/gres_list.h"
#include "selection.h"

int limits_test(struct selection *selection, const struct job_test *test);
int components_test(struct selection *selection, const struct job_test *test);
int ranks_test(struct selection *selection, const struct job_test *test);

static inline bool has_node(bitstr_t *nodes, size_t index)
{
    return slurm_bit_test(nodes, (int64_t)index) != 0;
}

static inline struct class_state *class_of(const struct selection *selection, size_t node)
{
    return &selection->classes[selection->records.table.class_of[node]];
}

static inline bool asks_for_shards(const struct selection *selection)
{
    return selection->gres != NULL && gres_name_is_shared(span_of(selection->gres->gres_name));
}

#endif
