/* SPDX-License-Identifier: BSD-3-Clause */
#include "set_env.h"

#include <unistd.h>

#include "binding/step_launch.h"
#include "binding/task_allocation.h"
#include "job/counts.h"
#include "slurm/compat.h"

void set_env_restore_user(struct node_state *state, char ***environment)
{
    /* gres/gpu may just have written a mask of the same text. */
    const bool has_gpus = slurm_getenvp(*environment, node_gpus_variable(state)) != NULL;

    for (enum written variable = 0; variable < WRITTEN_COUNT; variable++) {
        char buffer[TEXT_MAX];
        const char *value = task_allocation_user_value(*environment, variable, buffer);

        if (value == buffer)
            slurm_env_array_overwrite(environment, written_names[variable], value);
        else if (value == NULL && !(variable == WRITTEN_MASK && has_gpus))
            slurm_unsetenvp(*environment, written_names[variable]);
    }
    slurm_unsetenvp(*environment, COMMAND_RECEIPT_VARIABLE);

    const char *selector = slurm_getenvp(*environment, SELECTOR_VARIABLE);

    SLURM_FREE(state->user_selector);
    SLURM_FREE(state->user_hierarchy);
    state->user_selector = slurm_xstrdup(selector);
    state->user_hierarchy = slurm_xstrdup(slurm_getenvp(*environment, HIERARCHY_VARIABLE));
    state->selector_is_stale =
        task_allocation_gave_selector(slurm_getenvp(*environment, JOB_RECEIPT_VARIABLE),
                                      selector) ||
        task_allocation_gave_selector(slurm_getenvp(*environment, STEP_RECEIPT_VARIABLE), selector);
}

void set_env_count_gpus(const struct node_state *state, char ***environment)
{
    static const char name[] = "SLURM_GPUS_ON_NODE";
    const size_t units = gres_bitmap_count(&state->gres_bit_alloc);
    char text[WORD_MAX] = "";

    if (!gres_types_have_only_sycl(slurm_conf.gres_plugins))
        return;
    text_append(text, sizeof(text), "%zu", units);
    if (units > 0)
        slurm_env_array_overwrite(environment, name, text);
    else
        slurm_unsetenvp(*environment, name);
}

/* The step's cgroup does not exist yet when its hook runs. */
static void predict_denied(const struct step_launch *launch, bool denied[CARDS_MAX])
{
    const struct node_config *config = &launch->state->config;

    for (size_t index = 0; index < config->gres_devices.unit_count; index++) {
        const size_t card = config->gres_devices.units[index].card;

        if (card < CARDS_MAX)
            denied[card] = config->files[card] != 0 && launch->step.allocation.tiles[card] == 0;
    }
}

static int launch_task(const struct step_launch *launch, struct environment *changes,
                       sycldev_error *error)
{
    const bool is_in_task = launch->state->task_is_bound;
    struct origin origin;
    struct task task = {.origin = &origin};

    /* Slurm has yet to set the step's ids. */
    origin_find(&origin, NULL, is_in_task ? getppid() : getpid());
    if (is_in_task)
        node_find_denied(launch->state, task.denied);
    else if (gres_use_local_device_index())
        predict_denied(launch, task.denied);
    return step_launch_task(launch, 0, (struct gpu_report){0}, &task, changes, error);
}

static int build_changes(const struct node_state *state, struct environment *changes,
                         sycldev_error *error)
{
    const struct job_request unbound = {.has_bind = true, .bind.grain = BIND_NONE};
    const struct step_allocation allocation = {.bitmap = state->gres_bit_alloc};
    struct step_launch launch;

    if (state->inventory == NULL || node_has_fault(state))
        return error_set(error, "%s", state->config.fault.text);
    int result = -1;

    if (step_launch_init(&launch, state, &allocation, &unbound, 1, error) == 0)
        result = launch_task(&launch, changes, error);
    step_launch_fini(&launch);
    return result;
}

void set_env_show_allocation(const struct node_state *state, char ***environment)
{
    struct environment changes;
    sycldev_error error;

    if (!gres_mode_for(state->config.gres)->defines_gres || state->spank_is_loaded ||
        node_leaves_step_alone(state))
        return;
    if (build_changes(state, &changes, &error) < 0) {
        if (node_step_has_units(state))
            slurm_error("gres/sycl: %s", error.text);
        environment_build_without_inventory(&changes);
    }
    for (size_t i = 0; i < changes.count; i++) {
        const struct variable *variable = &changes.variables[i];

        if (variable->value != NULL)
            slurm_env_array_overwrite(environment, variable->name, variable->value);
        else
            slurm_unsetenvp(*environment, variable->name);
    }
}
