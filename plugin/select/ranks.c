/* SPDX-License-Identifier: BSD-3-Clause */
/* Hides what a job must not have, and calls Slurm's plugin for each rank of devices. */
#include "stages.h"

static struct class_candidates candidates_of(const struct selection *selection, size_t index,
                                             enum device_rank rank)
{
    const struct class_state *state = &selection->classes[index];

    if (selection->spares_nodes && state->suits_later_component)
        return (struct class_candidates){0};
    return class_candidates(&selection->records.table.entries[index].class, &state->match,
                            state->limited_types, selection->source, selection->least_units, rank);
}

/* Empties the batch. */
static bool hide_units(struct selection *selection, struct node_batch *batch, enum hiding hiding)
{
    node_batch_find_gres(batch, selection->gres);
    for (size_t item = 0; item < batch->count; item++) {
        const size_t node = batch->indices[item];

        if (batch->gres[item] != NULL &&
            !hidden_gres_add(&selection->hidden, batch->gres[item],
                             node_table_class(&selection->records.table, node),
                             ~class_of(selection, node)->candidates.hidden_types, hiding))
            return false;
    }
    batch->count = 0;
    return true;
}

/* Takes the nodes that are of no use out of the set, and hides units on the others. */
static bool hide(struct selection *selection, bitstr_t *nodes, enum device_rank rank,
                 enum hiding hiding)
{
    const struct node_table *table = &selection->records.table;
    struct node_batch batch = {0};

    for (size_t index = 0; index < table->class_count; index++)
        selection->classes[index].candidates = candidates_of(selection, index, rank);
    for (size_t node = 0; node < table->node_count; node++) {
        const struct class_candidates candidates = class_of(selection, node)->candidates;

        if (!candidates.usable)
            slurm_bit_clear(nodes, (int64_t)node);
        else if (candidates.hidden_types != 0 && has_node(nodes, node) &&
                 node_record_table_ptr[node] != NULL)
            batch.indices[batch.count++] = node;
        if (batch.count == NODE_BATCH_MAX && !hide_units(selection, &batch, hiding))
            return false;
    }
    return batch.count == 0 || hide_units(selection, &batch, hiding);
}

static int test_rank(struct selection *selection, const struct job_test *test,
                     enum device_rank rank)
{
    const bool picks_shards = job_test_mode(test) == SELECT_RUN_NOW &&
                              test->preemptee_candidates == NULL && asks_for_shards(selection);
    int result = SLURM_ERROR;

    /* Slurm adds to the list, and it may hold the victims of a result that we did not take. */
    if (test->preemptees != NULL && *test->preemptees != NULL) {
        slurm_list_destroy(*test->preemptees);
        *test->preemptees = NULL;
    }
    selection->rank = rank;
    slurm_bit_copybits(test->nodes, selection->nodes);
    if (hide(selection, test->nodes, rank, picks_shards ? HIDE_AS_USED_UP : HIDE_AS_ABSENT) &&
        slurm_bit_ffs(test->nodes) >= 0)
        result = stock_job_test(test);
    hidden_gres_restore(&selection->hidden);
    return result;
}

/* Whether a rank admits something, and less than the next one does. */
static bool rank_is_worth_a_test(const struct selection *selection, enum device_rank rank)
{
    bool usable = false, differs = false;

    for (size_t index = 0; index < selection->records.table.class_count; index++) {
        const struct class_candidates own = candidates_of(selection, index, rank);
        const struct class_candidates next = candidates_of(selection, index, rank + 1);

        usable = usable || own.usable;
        differs = differs || own.usable != next.usable || own.hidden_types != next.hidden_types;
    }
    return usable && differs;
}

/* A job neither waits nor preempts for a better rank. */
int ranks_test(struct selection *selection, const struct job_test *test)
{
    struct job_test at_once = *test;

    at_once.preemptee_candidates = NULL;
    for (enum device_rank rank = RANK_DISCRETE; rank < RANK_HOST; rank++)
        if (job_test_mode(test) == SELECT_RUN_NOW && rank_is_worth_a_test(selection, rank) &&
            test_rank(selection, &at_once, rank) == SLURM_SUCCESS)
            return SLURM_SUCCESS;
    return test_rank(selection, test, RANK_HOST);
}

/* If memory fails here, the job gets units that its node then hides or refuses. */
void selection_hide_for_allocation(struct selection *selection, enum device_rank rank)
{
    if (!asks_for_shards(selection))
        hide(selection, selection->nodes, rank, HIDE_AS_ALLOCATED);
}
