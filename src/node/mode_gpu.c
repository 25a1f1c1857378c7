/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=gpu: the units are those of Slurm's own GRES gpu, as gres.conf lists them. */
#include <stdlib.h>
#include <string.h>

#include "node/gres_mode.h"
#include "node/node_state.h"

/* Whether gres.conf gives the GPU that file, or a link to it. */
static bool has_file(const struct gres_conf *conf, size_t index, const char *file)
{
    for (size_t i = 0; i < conf->file_count; i++) {
        if (conf->files[i].index != index)
            continue;
        char *target = realpath(conf->files[i].path, NULL);
        const bool is_same =
            strcmp(conf->files[i].path, file) == 0 || (target != NULL && strcmp(target, file) == 0);

        free(target);
        if (is_same)
            return true;
    }
    return false;
}

/* Describes a GPU that no driver shows, and returns whether it has left the bus since the boot. */
static bool describe_missing(const struct node_state *state, const struct gres_conf *conf,
                             size_t index, struct unit_card *described)
{
    const struct sycldev_inventory *inventory = state->inventory;
    const struct unit_cards *former = &state->numbering->former;

    *described = (struct unit_card){0};
    for (size_t i = 0; i < inventory->unclaimed_count; i++) {
        if (has_file(conf, index, inventory->unclaimed[i].file)) {
            described->on_bus = inventory->unclaimed[i];
            return false;
        }
    }
    if (!former->is_in_force)
        return false;
    for (size_t i = 0; i < former->count; i++) {
        const struct unclaimed_card *card = &former->units[i].on_bus;

        if (card->pci[0] != '\0' && has_file(conf, index, card->file)) {
            *described = former->units[i];
            return !inventory->incomplete &&
                   unit_card_find_on_bus(inventory, card->pci).pci[0] == '\0';
        }
    }
    return false;
}

/*
 * Slurm goes on counting an excluded GPU. One typo must not stop the plain jobs of a whole cluster
 * on GPUs that they use without us, so those become Slurm's alone.
 */
static size_t card_unless_excluded(struct gres_devices *configured,
                                   const struct sycldev_inventory *inventory, size_t card)
{
    if (!configured->excluded[card])
        return card;
    if (!configured->suspected[card] || inventory->cards[card].vendor_id == VENDOR_INTEL)
        return CARD_LOST;
    configured->excluded[card] = false;
    return CARD_UNKNOWN;
}

static int number_units(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error)
{
    const struct sycldev_inventory *inventory = state->inventory;
    struct gres_devices *configured = &state->config.gres_devices;
    struct unit_cards *now = &state->numbering->now;
    bool has_intel_driver = false;
    struct gpu_cards gpus;
    int result = 0;

    gres_conf_find_gpus(conf, inventory, true, &gpus);
    for (size_t card = 0; card < inventory->card_count; card++)
        if (gpus.types[card] != NULL && inventory->cards[card].vendor_id == VENDOR_INTEL)
            has_intel_driver = true;
    state->config.gpu_indices_are_global = conf->gpu_indices_are_global;
    *configured = state->config.available;
    configured->unit_count = now->count = conf->gpu_count;
    for (size_t index = 0; index < conf->gpu_count; index++) {
        struct unit unit = {gpus.by_index[index], WHOLE_CARD};

        if (unit.card < CARDS_MAX) {
            now->units[index] = unit_card_of(inventory, unit);
            unit.card = card_unless_excluded(configured, inventory, unit.card);
        } else if (describe_missing(state, conf, index, &now->units[index])) {
            unit.card = CARD_LOST;
        } else if (unit.card == CARD_LOST && !has_intel_driver) {
            unit.card = CARD_NO_DRIVER;
        }
        if (result == 0 && gpus.by_index[index] >= CARDS_MAX && unit.card != CARD_UNKNOWN)
            result = error_set(error, "no driver shows GPU %zu of gres.conf", index);
        configured->units[index] = unit;
    }
    gres_devices_mark_unmanaged(configured, inventory);
    return result;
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
    bool holds_intel = false;

    for (size_t index = 0; index < configured->unit_count; index++) {
        const size_t card = configured->units[index].card;

        /* The job may bring the driver that the node lacks, in a container. */
        if (card == CARD_NO_DRIVER)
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
