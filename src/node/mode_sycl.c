/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=sycl: the units are those of GRES sycl, which gres_sycl reports to slurmd. */
#include <string.h>

#include "node/gres_mode.h"
#include "node/node_state.h"

/* Moves up to wanted->count units of its type to the node's. Returns 0, or -1 if there are fewer.
 */
static int add_units(struct node_state *state, const struct gres_count *wanted,
                     const struct gpu_cards *gpus, struct gres_bitmap *taken, sycldev_error *error)
{
    const struct gres_devices *available = &state->config.available;
    struct gres_devices *configured = &state->config.gres_devices;
    const bool is_typed = wanted->type[0] != '\0';
    bool skipped_gpu = false;
    size_t found = 0;

    for (size_t i = 0; i < available->unit_count && found < wanted->count; i++) {
        const struct unit unit = available->units[i];

        if (taken->set[i] ||
            (is_typed && strcmp(wanted->type, state->inventory->cards[unit.card].model) != 0))
            continue;
        if (gpus->types[unit.card] != NULL) {
            skipped_gpu = true;
            continue;
        }
        taken->set[i] = true;
        configured->units[configured->unit_count++] = unit;
        found++;
    }
    if (found == wanted->count)
        return 0;
    return error_set(error, "the node is configured with sycl:%s%s%zu but has %zu%s", wanted->type,
                     is_typed ? ":" : "", wanted->count, found,
                     skipped_gpu ? ", since a device cannot be both GRES gpu and GRES sycl" : "");
}

/* gres/gpu writes the variables of the vendors whose cards it allocates. */
static void leave_vendors_of_gpus(struct node_state *state, const struct gpu_cards *gpus)
{
    const struct sycldev_inventory *inventory = state->inventory;
    struct gres_devices *configured = &state->config.gres_devices;

    for (size_t gpu = 0; gpu < inventory->card_count; gpu++) {
        if (gpus->types[gpu] == NULL)
            continue;
        for (size_t card = 0; card < inventory->card_count; card++)
            if (inventory->cards[card].vendor_id == inventory->cards[gpu].vendor_id &&
                !gres_devices_has_card(configured, card))
                configured->unmanaged[card] = true;
    }
}

/* The indices follow the node's Gres, as the controller assumes before the node has registered. */
static int number_units(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error)
{
    struct gres_devices *configured = &state->config.gres_devices;
    struct gres_bitmap taken = {0};
    struct gpu_cards gpus;
    int result = 0;

    gres_conf_find_gpus(conf, state->inventory, true, &gpus);
    *configured = state->config.available;
    configured->unit_count = 0;
    for (size_t i = 0; i < conf->type_count; i++)
        if (add_units(state, &conf->counts[i], &gpus, &taken, result == 0 ? error : NULL) < 0)
            result = -1;
    if (conf->type_count == 0)
        gres_devices_mark_unmanaged(configured, state->inventory);
    leave_vendors_of_gpus(state, &gpus);
    return result;
}

static int read_allocation(const struct node_state *state, struct gpu_report step,
                           struct gres_bitmap *allocation, sycldev_error *error)
{
    (void)step;
    (void)error;
    *allocation = state->gres_bit_alloc;
    return 0;
}

static bool read_usable_gres(const struct node_state *state, const struct gres_bitmap *allocation,
                             bool step_uses_local_index, struct gpu_report task,
                             struct usable_gres *usable)
{
    (void)allocation;
    (void)step_uses_local_index;
    (void)task;
    *usable = state->usable_gres;
    return state->task_is_bound;
}

const struct gres_mode gres_mode_sycl = {
    .gres_name = "sycl",
    .is_scheduled = true,
    .defines_gres = true,
    .number_units = number_units,
    .read_allocation = read_allocation,
    .read_usable_gres = read_usable_gres,
};
