/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/node_state.h"

#include <unistd.h>

int node_describe_step(const struct node_state *state, const struct gres_bitmap *granted,
                       struct step *step, sycldev_error *error)
{
    const struct node_facts *facts = &state->facts;

    if (state->granted_count > gres_bitmap_count(granted))
        return error_set(error, "Slurm granted %zu units without saying which",
                         state->granted_count);
    *step = (struct step){
        .inventory = state->inventory,
        .gres_devices = &facts->gres_devices,
        .bind = facts->bind,
        .unit_is_tile = facts->unit_is_tile,
        .site_hierarchy = facts->hierarchy,
        .user_hierarchy = state->user_hierarchy,
        .user_selector = state->user_selector,
        .selector_is_stale = state->selector_is_stale,
    };
    for (size_t card = 0; card < state->inventory->card_count; card++)
        step->unmanaged[card] = facts->gres_map.unmanaged[card];
    return gres_map_get_tiles(&facts->gres_map, state->inventory, granted, &step->allocation,
                              error);
}

void node_find_denied(const struct node_state *state, bool denied[CARDS_MAX])
{
    /* access() obeys a device cgroup as open() does, and wakes no GPU. */
    for (size_t card = 0; card < state->inventory->card_count; card++)
        denied[card] = state->facts.files[card] != 0 &&
                       access(state->inventory->cards[card].file, R_OK | W_OK) < 0;
}

int node_find_part(const struct node_state *state, const struct gres_bitmap *granted,
                   const struct usable_gres *task, const bool denied[CARDS_MAX],
                   struct tile_set *part, sycldev_error *error)
{
    const struct gres_map *gres_map = &state->facts.gres_map;
    struct gres_bitmap bits = {0};

    for (size_t bit = 0; bit < gres_map->count; bit++) {
        const size_t card = gres_map->units[bit].card;
        const bool is_denied = card < CARDS_MAX && denied[card];

        bits.set[bit] = granted->set[bit] && (task->by_cgroup ? !is_denied : task->bits.set[bit]);
    }
    if (task->by_cgroup && !task->may_lack_some &&
        gres_bitmap_count(&bits) < gres_bitmap_count(&task->bits))
        return error_set(error, "this task is bound to %zu units but can open only %zu",
                         gres_bitmap_count(&task->bits), gres_bitmap_count(&bits));
    return gres_map_get_tiles(gres_map, state->inventory, &bits, part, error);
}
