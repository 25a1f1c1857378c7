/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/step_launch.h"

#include <string.h>

static int describe_step(struct step_launch *launch, const struct job_request *request,
                         sycldev_error *error)
{
    const struct node_state *state = launch->state;
    const struct node_config *config = &state->config;
    const struct gres_mode *mode = gres_mode_for(config->gres);
    struct gres_bitmap *bitmap = &launch->allocation.bitmap;
    struct step *step = &launch->step;

    *step = (struct step){
        .inventory = state->inventory,
        .gres_devices = &config->gres_devices,
        .least_units = launch->allocation.least_units,
        .bind = request->has_bind ? request->bind : config->bind,
        .unit_is_tile = config->unit_is_tile,
        .site_hierarchy = config->hierarchy,
        .user_hierarchy = state->user_hierarchy,
        .user_selector = state->user_selector,
        .selector_is_stale = state->selector_is_stale,
    };
    memcpy(step->unmanaged, config->gres_devices.unmanaged, sizeof(step->unmanaged));
    if (mode->leave_to_slurm != NULL && !step_asks_for_sycl(request))
        mode->leave_to_slurm(state, bitmap, step->unmanaged);

    if (state->gres_cnt > gres_bitmap_count(bitmap))
        return error_set(error, "Slurm granted %zu units without saying which", state->gres_cnt);
    return gres_bitmap_get_tiles(bitmap, &config->gres_devices, state->inventory, &step->allocation,
                                 error);
}

int step_launch_init(struct step_launch *launch, const struct node_state *state,
                     const struct step_allocation *allocation, const struct job_request *request,
                     size_t tasks, sycldev_error *error)
{
    *launch = (struct step_launch){.state = state, .allocation = *allocation};
    if (describe_step(launch, request, error) < 0)
        return -1;
    launch->request = request_parse(request->terms, REQUEST_FOR_JOB, error);
    if (launch->request == NULL)
        return -1;
    launch->step.request = launch->request;
    if (binding_prepare(&launch->binding, &launch->step, error) < 0)
        return -1;
    if (tasks <= 1)
        return 0;
    launch->task_table = task_table_new(tasks, error);
    return launch->task_table != NULL ? 0 : -1;
}

void step_launch_fini(struct step_launch *launch)
{
    private_dri_free(launch->private_dri);
    task_table_free(launch->task_table);
    sycldev_request_free(launch->request);
    *launch = (struct step_launch){0};
}

bool step_launch_added_file(const struct step_launch *launch, const char *path)
{
    const struct gres_devices *gres_devices = launch->step.gres_devices;
    const size_t card = device_file_find_card(path, launch->step.inventory, true);

    if (card >= CARDS_MAX || launch->step.unmanaged[card])
        return false;
    for (size_t index = 0; index < gres_devices->unit_count; index++)
        if (launch->allocation.added.set[index] && gres_devices->units[index].card == card)
            return true;
    return false;
}

void step_launch_confine(struct step_launch *launch)
{
    struct confinement confinement;
    bool is_private = false;

    if (launch->private_dri == NULL)
        return;
    confinement_plan(&confinement, &launch->binding);
    if (private_dri_enter(launch->private_dri, launch->step.inventory, &confinement, &is_private,
                          &launch->confinement_error) == 0 &&
        is_private)
        launch->confinement = confinement;
}

/* A granted card that fails the request is absent from the private /dev/dri. */
static bool lacks_granted_card(const struct step_launch *launch)
{
    for (size_t card = 0; card < launch->step.inventory->card_count; card++)
        if (launch->step.allocation.tiles[card] != 0 && launch->confinement.absent[card])
            return true;
    return false;
}

/* Finds the tiles that Slurm's own binding leaves to a task. */
static int find_usable_tiles(const struct step_launch *launch, struct gpu_report gpus,
                             const bool denied[CARDS_MAX], struct tile_set *tiles,
                             sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode_for(launch->state->config.gres);
    const struct gres_devices *gres_devices = launch->step.gres_devices;
    const struct step_allocation *allocation = &launch->allocation;
    struct gres_bitmap bitmap = {0};
    struct usable_gres usable;

    *tiles = launch->step.allocation;
    if (mode->read_usable_gres == NULL ||
        !mode->read_usable_gres(launch->state, &allocation->bitmap, allocation->uses_local_index,
                                gpus, &usable))
        return 0;

    /* Local indices do not say which units are meant, but the cgroup leaves only those open. */
    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        const size_t card = gres_devices->units[index].card;
        const bool is_open = card >= CARDS_MAX || !denied[card];

        if (allocation->bitmap.set[index])
            bitmap.set[index] = usable.is_local ? is_open : usable.bitmap.set[index];
    }
    if (usable.is_local && !lacks_granted_card(launch) &&
        gres_bitmap_count(&bitmap) < gres_bitmap_count(&usable.bitmap))
        return error_set(error, "this task is bound to %zu units but can open only %zu",
                         gres_bitmap_count(&usable.bitmap), gres_bitmap_count(&bitmap));
    return gres_bitmap_get_tiles(&bitmap, gres_devices, launch->step.inventory, tiles, error);
}

int step_launch_task(const struct step_launch *launch, size_t local_rank, struct gpu_report gpus,
                     struct task *task, struct environment *changes, sycldev_error *error)
{
    const struct sycldev_inventory *inventory = launch->step.inventory;
    struct task_peers peers = {.count = 1};
    struct tile_set usable;

    task->scope = launch->state->is_job ? SCOPE_JOB : SCOPE_STEP;
    for (size_t card = 0; card < inventory->card_count; card++)
        if (launch->confinement.absent[card] && dri_name(inventory->cards[card].file) != NULL)
            task->denied[card] = true;
    if (task->user_environment != NULL)
        node_find_denied(launch->state, task->denied);

    int result = launch->confinement_error.text[0] != '\0'
                     ? error_set(error, "%s", launch->confinement_error.text)
                     : find_usable_tiles(launch, gpus, task->denied, &usable, error);
    if (result == 0 && memcmp(&usable, &launch->step.allocation, sizeof(usable)) != 0)
        task->usable_gres = &usable;

    if (launch->task_table != NULL) {
        peers = (struct task_peers){.local_rank = local_rank, .table = launch->task_table};
        /* A task that is about to fail does this too, so that the others do not wait for it. */
        if (launch->state->task_hook_ran)
            task_table_set_gres(launch->task_table, local_rank, task->usable_gres);
    }
    if (result == 0)
        result = task_launch(changes, &launch->binding, task, peers, error);
    task->usable_gres = NULL;
    return result;
}
