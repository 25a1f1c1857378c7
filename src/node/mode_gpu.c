/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=gpu: the units are those of Slurm's own GRES gpu, as gres.conf lists them. */
#include "node/gres_mode.h"
#include "node/node_state.h"

static int number_units(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error)
{
    struct gres_devices *configured = &state->config.gres_devices;
    struct gpu_cards gpus;

    gres_conf_find_gpus(conf, state->inventory, true, &gpus);
    state->config.gpu_indices_are_global = conf->gpu_indices_are_global;
    *configured = state->config.available;
    configured->unit_count = conf->gpu_count;
    for (size_t index = 0; index < conf->gpu_count; index++)
        configured->units[index] = (struct unit){gpus.by_index[index], WHOLE_CARD};
    gres_devices_mark_unmanaged(configured, state->inventory);

    for (size_t index = 0; index < conf->gpu_count; index++)
        if (gpus.by_index[index] == CARD_LOST)
            return error_set(error, "no driver shows GPU %zu of gres.conf", index);
    return 0;
}

/* On a node with GPUs, gres/gpu has just set or unset the variable, so it is not the user's. */
static bool read_indices(const struct node_state *state, struct gpu_report report,
                         struct gres_bitmap *bitmap)
{
    const bool has_gpus = state->config.gres_devices.unit_count > 0;

    return gres_bitmap_parse(bitmap, has_gpus ? report.indices : NULL);
}

static int read_allocation(const struct node_state *state, struct gpu_report step,
                           struct gres_bitmap *allocation, sycldev_error *error)
{
    if (!read_indices(state, step, allocation))
        return error_set(error, "cannot read which GPUs Slurm granted");
    return 0;
}

static bool is_within(const struct gres_bitmap *inner, const struct gres_bitmap *outer)
{
    for (size_t index = 0; index < UNITS_MAX; index++)
        if (inner->set[index] && !outer->set[index])
            return false;
    return true;
}

static bool read_usable_gres(const struct node_state *state, const struct gres_bitmap *allocation,
                             bool step_uses_local_index, struct gpu_report task,
                             struct usable_gres *usable)
{
    if (!state->task_hook_ran || !read_indices(state, task, &usable->bitmap) ||
        gres_bitmap_count(&usable->bitmap) == 0)
        return false;
    usable->is_local = task.uses_local_index;
    if (usable->is_local)
        return true;

    /*
     * Under allow-task-sharing (from 23.11), _get_usable_gres turns local indices off, and
     * numbers the step's GPUs from zero instead.
     */
    if ((step_uses_local_index && !state->config.gpu_indices_are_global) ||
        !is_within(&usable->bitmap, allocation))
        gres_bitmap_to_global(&usable->bitmap, allocation);
    return true;
}

/* Slurm's variables serve other vendors well, so only a step with an Intel GPU needs ours. */
static void leave_to_slurm(const struct node_state *state, struct gres_bitmap *allocation,
                           bool *unmanaged)
{
    const struct gres_devices *configured = &state->config.gres_devices;
    const struct card *cards = state->inventory->cards;
    const bool has_intel_driver = node_has_intel_units(state);
    bool holds_intel = false;

    for (size_t index = 0; index < configured->unit_count; index++) {
        const size_t card = configured->units[index].card;

        /* The job may bring the driver that the node lacks, in a container. */
        if (card == CARD_LOST && !has_intel_driver)
            allocation->set[index] = false;
        if (allocation->set[index] && card < CARDS_MAX && cards[card].vendor_id == VENDOR_INTEL)
            holds_intel = true;
    }
    if (holds_intel)
        return;
    for (size_t card = 0; card < state->inventory->card_count; card++)
        if (cards[card].vendor_id != VENDOR_INTEL)
            unmanaged[card] = true;
}

const struct gres_mode gres_mode_gpu = {
    .gres_name = "gpu",
    .is_scheduled = true,
    .uses_gres_gpu = true,
    .number_units = number_units,
    .read_allocation = read_allocation,
    .read_usable_gres = read_usable_gres,
    .leave_to_slurm = leave_to_slurm,
};
