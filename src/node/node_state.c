/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/node_state.h"

#include <unistd.h>

bool node_step_has_units(const struct node_state *state)
{
    return state->gres_cnt > 0 || gres_bitmap_count(&state->gres_bit_alloc) > 0;
}

size_t node_lost_unit_count(const struct node_state *state)
{
    size_t count = 0;

    for (size_t index = 0; index < state->config.gres_devices.unit_count; index++)
        if (state->config.gres_devices.units[index].card == CARD_LOST)
            count++;
    return count;
}

bool node_has_intel_units(const struct node_state *state)
{
    for (size_t card = 0; card < state->inventory->card_count; card++)
        if (state->inventory->cards[card].vendor_id == VENDOR_INTEL &&
            gres_devices_has_card(&state->config.gres_devices, card))
            return true;
    return false;
}

bool node_units_have_own_files(const struct node_state *state)
{
    const struct gres_devices *gres_devices = &state->config.gres_devices;
    const dev_t *files = state->config.files;

    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        const size_t card = gres_devices->units[index].card;

        if (card >= CARDS_MAX)
            continue;
        if (files[card] == 0)
            return false;
        for (size_t earlier = 0; earlier < index; earlier++)
            if (gres_devices->units[earlier].card < CARDS_MAX &&
                files[gres_devices->units[earlier].card] == files[card])
                return false;
    }
    return true;
}

void node_find_denied(const struct node_state *state, bool denied[CARDS_MAX])
{
    /* access() obeys a device cgroup as open() does, and wakes no GPU. */
    for (size_t card = 0; card < state->inventory->card_count; card++)
        if (!denied[card] && state->config.files[card] != 0)
            denied[card] = access(state->inventory->cards[card].file, R_OK | W_OK) < 0;
}
