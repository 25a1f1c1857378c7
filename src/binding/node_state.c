/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/node_state.h"

#include <unistd.h>

int node_describe_step(const struct node_state *state, const struct bits *granted,
                       struct step *step, sycldev_error *error)
{
    const struct node_facts *facts = &state->facts;

    if (state->granted_count > bits_count(granted))
        return error_set(error, "Slurm granted %zu units without saying which",
                         state->granted_count);
    *step = (struct step){
        .inventory = state->inventory,
        .offer = &facts->offer,
        .bind = facts->bind,
        .unit_is_tile = facts->unit_is_tile,
        .site_hierarchy = facts->hierarchy,
        .user_hierarchy = state->user_hierarchy,
        .user_selector = state->user_selector,
        .selector_is_stale = state->selector_is_stale,
    };
    for (size_t card = 0; card < state->inventory->card_count; card++)
        step->unmanaged[card] = facts->allotment.unmanaged[card];
    return allotment_resolve(&facts->allotment, state->inventory, granted, &step->grant, error);
}

void node_find_closed(const struct node_state *state, bool closed[CARDS_MAX])
{
    /* access() obeys a device cgroup as open() does, and wakes no GPU. */
    for (size_t card = 0; card < state->inventory->card_count; card++)
        closed[card] = state->facts.files[card] != 0 &&
                       access(state->inventory->cards[card].file, R_OK | W_OK) < 0;
}

int node_find_part(const struct node_state *state, const struct bits *granted,
                   const struct task_bits *task, const bool closed[CARDS_MAX], struct silicon *part,
                   sycldev_error *error)
{
    const struct allotment *allotment = &state->facts.allotment;
    struct bits bits = {0};

    for (size_t bit = 0; bit < allotment->count; bit++) {
        const size_t card = allotment->units[bit].card;
        const bool is_closed = card < CARDS_MAX && closed[card];

        bits.set[bit] = granted->set[bit] && (task->by_cgroup ? !is_closed : task->bits.set[bit]);
    }
    if (task->by_cgroup && !task->may_lack_some && bits_count(&bits) < bits_count(&task->bits))
        return error_set(error, "this task is bound to %zu units but can open only %zu",
                         bits_count(&task->bits), bits_count(&bits));
    return allotment_resolve(allotment, state->inventory, &bits, part, error);
}
