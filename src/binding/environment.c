/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each stage renumbers what the one before left: the device files that can be opened, then the
 * driver's variable, then the selector. mpirun copies one node's values to the others, so a value
 * holds numbers or UUIDs only where the task can open more than its share.
 */
#include "binding/environment.h"

#include "binding/intel_mask.h"
#include "binding/nvidia_amd.h"
#include "binding/opencl_drivers.h"
#include "binding/task_allocation.h"

#define JOB_UNITS_VARIABLE "SLURM_JOB_SYCL"
#define STEP_UNITS_VARIABLE "SLURM_STEP_SYCL"

/* An empty selector makes the runtime throw. */
#define SELECTOR_OF_NOTHING "!*:*"
#define SELECTOR_OF_CPUS "opencl:cpu"

static void write_selector(struct environment *changes, const struct visibility *visibility,
                           const struct intel_mask *mask)
{
    environment_set(changes, SELECTOR_VARIABLE, visibility->opencl_types != 0 ? "opencl:" : "");
    /* OpenCL's indices differ between loaders, so its devices go by their type. */
    for (size_t type = SYCLDEV_TYPE_GPU; type < TYPE_COUNT; type++) {
        if (visibility->opencl_types & BIT(type))
            environment_append_item(changes, ',', "%s", selector_type_name((sycldev_type)type));
    }
    /* The variables of these two vendors leave only the share. */
    if (visibility->all_chosen & BACKEND(CUDA))
        environment_append_item(changes, ';', "cuda:gpu");
    if (visibility->all_chosen & BACKEND(HIP))
        environment_append_item(changes, ';', "hip:gpu");
    if (visibility->all_chosen & BACKEND(LEVEL_ZERO))
        intel_mask_write_selector_term(changes, visibility, mask);
}

/* Whether a selector would hide unmanaged devices too, while none is needed to hide managed ones.
 */
static bool selector_belongs_to_user(const struct visibility *visibility)
{
    const struct sycldev_inventory *inventory = visibility->inventory;
    bool has_unmanaged = visibility->on_node & ~visibility->managed & ~BIT(MASK_BY_NOTHING);

    for (size_t index = 0; index < inventory->unclaimed_count; index++) {
        const uint32_t vendor = inventory->unclaimed[index].vendor_id;

        has_unmanaged |= vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD;
    }
    return visibility->managed == 0 ||
           (has_unmanaged && !(visibility->managed & BIT(MASK_BY_CGROUP)));
}

static bool all_cpus_are_excluded(const struct step *step)
{
    bool any = false;

    for (size_t card = 0; card < step->inventory->card_count; card++) {
        if (step->inventory->cards[card].type != SYCLDEV_TYPE_CPU)
            continue;
        if (!step->gres_devices->excluded[card])
            return false;
        any = true;
    }
    return any;
}

static void write_selector_without_share(struct environment *changes,
                                         const struct visibility *visibility)
{
    const struct step *step = visibility->binding->step;
    const bool hides_cpus = all_cpus_are_excluded(step);

    if (!selector_belongs_to_user(visibility))
        environment_set(changes, SELECTOR_VARIABLE,
                        hides_cpus ? SELECTOR_OF_NOTHING : SELECTOR_OF_CPUS);
    else if (hides_cpus)
        environment_set(changes, SELECTOR_VARIABLE, "!" SELECTOR_OF_CPUS);
    else if (step->selector_is_stale)
        environment_unset(changes, SELECTOR_VARIABLE);
}

static void write_gres_indices(struct environment *changes, const struct step *step,
                               const struct task *task)
{
    const struct tile_set *granted =
        task->usable_gres != NULL ? task->usable_gres : &step->allocation;
    const char *name = task->scope == SCOPE_JOB ? JOB_UNITS_VARIABLE : STEP_UNITS_VARIABLE;
    bool any = false;

    for (size_t index = 0; index < step->gres_devices->unit_count; index++) {
        const struct unit unit = step->gres_devices->units[index];

        if (!tile_set_touches(granted, step->inventory, unit) || step->unmanaged[unit.card])
            continue;
        if (!any)
            environment_set(changes, name, "");
        any = true;
        environment_append_item(changes, ',', "%zu", index);
    }
    if (!any)
        environment_unset(changes, name);
    if (task->scope == SCOPE_JOB)
        environment_unset(changes, STEP_UNITS_VARIABLE);
}

int environment_build(struct environment *changes, const struct binding *binding,
                      const struct task *task, sycldev_error *error)
{
    struct visibility visibility;
    struct intel_mask mask;

    environment_init(changes);
    if (visibility_build(&visibility, binding, task, error) < 0 ||
        intel_mask_build(&mask, &visibility, error) < 0)
        return -1;

    if (visibility.in_share != 0 || visibility.opencl_types != 0)
        write_selector(changes, &visibility, &mask);
    else
        write_selector_without_share(changes, &visibility);
    if (visibility.managed & BIT(MASK_BY_ZE_AFFINITY))
        intel_mask_write(changes, &visibility, &mask);
    if (nvidia_amd_write(changes, &visibility, error) < 0 ||
        opencl_drivers_write(changes, &visibility, error) < 0)
        return -1;
    if (task->scope != SCOPE_COMMAND)
        write_gres_indices(changes, binding->step, task);
    if (task->origin != NULL)
        task_allocation_write(changes, binding, task);
    return changes->overflowed ? error_set(error, "too many devices for one environment") : 0;
}

void environment_build_without_inventory(struct environment *changes)
{
    environment_init(changes);
    environment_set(changes, SELECTOR_VARIABLE, SELECTOR_OF_CPUS);
    intel_mask_write_nothing(changes);
    environment_unset(changes, STEP_UNITS_VARIABLE);
    environment_unset(changes, JOB_RECEIPT_VARIABLE);
    environment_unset(changes, STEP_RECEIPT_VARIABLE);
}
