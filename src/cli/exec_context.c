/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_context.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job_env.h"
#include "node/gres_mode.h"

static const char *allocation_text(char *const *environment)
{
    const char *text = environment_find(environment, STEP_RECEIPT_VARIABLE);

    return text != NULL ? text : environment_find(environment, JOB_RECEIPT_VARIABLE);
}

/* 0 stands for unknown. */
static bool differ(uint32_t a, uint32_t b)
{
    return a != 0 && b != 0 && a != b;
}

/* Returns 0 if an allocation that was recorded at origin is valid for this process. */
static int check_origin(const struct origin *origin, const struct ancestry *ancestry,
                        char *const *environment, sycldev_error *error)
{
    struct origin here;

    origin_find(&here, environment, ancestry->is_in_step ? ancestry->parent : 0);
    const bool knows_stepd = origin->stepd != 0 && origin->pid_namespace == here.pid_namespace;
    /* Variables can be copied, but a process ID cannot, so that decides where it is known. */
    const bool is_other_step = knows_stepd && here.stepd != 0 ? origin->stepd != here.stepd
                                                              : differ(origin->job, here.job) ||
                                                                    differ(origin->step, here.step);

    if (origin->host != here.host)
        return error_set(error, "this environment is from another node: start remote "
                                "processes through srun, or an mpirun that uses it");
    if (is_other_step)
        return error_set(error, "this environment is from another job or step: do not "
                                "copy the variables that start with SLURM");
    if (knows_stepd && kill((pid_t)origin->stepd, 0) < 0 && errno == ESRCH)
        return error_set(error, "this environment is from a job or step that has ended");
    return 0;
}

int exec_context_find_task_allocation(struct exec_context *context)
{
    struct ancestry *ancestry = &context->ancestry;
    struct task_allocation *task_allocation = &context->task_allocation;

    ancestry_read(ancestry);
    char *const *environment = ancestry->environments[ancestry->count - 1];
    /* Where /proc hides the processes of other users, only the variable tells of slurmstepd. */
    if (!ancestry->is_in_step &&
        task_allocation_parse(task_allocation, allocation_text(environment), NULL) == 0 &&
        task_allocation->origin.stepd != 0 &&
        task_allocation->origin.stepd == (uint32_t)ancestry->parent) {
        ancestry->is_in_step = true;
        ancestry->ends_at_task = true;
    }
    /* The task has what the plugins wrote. Below it, a launcher may have copied another node's. */
    if (!ancestry->is_in_step || allocation_text(environment) == NULL)
        environment = environ;

    context->has_task_allocation = allocation_text(environment) != NULL;
    if (context->has_task_allocation) {
        if (task_allocation_parse(task_allocation, allocation_text(environment), &context->error) <
            0)
            return -1;
        return check_origin(&task_allocation->origin, ancestry, environment, &context->error);
    }
    /* A container that a daemon starts may have only what "sycl-gres env" printed in a task. */
    if (!ancestry->is_in_step &&
        task_allocation_parse(task_allocation, getenv(COMMAND_RECEIPT_VARIABLE), NULL) == 0 &&
        task_allocation->origin.stepd != 0) {
        context->has_task_allocation = true;
        return check_origin(&task_allocation->origin, ancestry, environ, &context->error);
    }
    if ((ancestry->is_in_step || getenv("SLURM_JOB_ID") != NULL) &&
        gres_mode(context->settings)->is_scheduled)
        return error_set(&context->error,
                         "cannot tell which devices this job holds here, since no plugin recorded "
                         "them; if it holds the whole node, add --set gres=none");
    return 0;
}

bool exec_context_follow_command(struct exec_context *context)
{
    struct task_allocation task_allocation;

    if (task_allocation_parse(&task_allocation, getenv(COMMAND_RECEIPT_VARIABLE), NULL) < 0)
        return false;
    const bool is_of_this_task =
        context->has_task_allocation
            ? memcmp(&task_allocation.origin, &context->task_allocation.origin,
                     sizeof(task_allocation.origin)) == 0
            : check_origin(&task_allocation.origin, &context->ancestry, environ, NULL) == 0;

    if (is_of_this_task) {
        context->task_allocation = task_allocation;
        context->has_task_allocation = true;
    }
    return is_of_this_task;
}

int exec_context_discover(struct exec_context *context, const struct sycldev_request *request)
{
    struct settings *settings = context->settings;

    context->inventory = cli_discover(settings, false, &context->error);
    if (context->inventory == NULL || gres_devices_build(&context->gres_devices, context->inventory,
                                                         settings, &context->error) < 0)
        return -1;
    for (size_t warning = 0; warning < context->inventory->warning_count; warning++)
        cli_warn("%s", context->inventory->warnings[warning].text);

    context->step = (struct step){
        .inventory = context->inventory,
        .gres_devices = &context->gres_devices,
        .request = request,
        .bind = settings->bind,
        .unit_is_tile = settings->unit_is_tile,
        .site_hierarchy = settings->hierarchy,
        .user_hierarchy =
            task_allocation_user_value(environ, WRITTEN_HIERARCHY, context->user_hierarchy),
        .user_selector =
            task_allocation_user_value(environ, WRITTEN_SELECTOR, context->user_selector),
    };
    return 0;
}

int exec_context_read_allocation(struct exec_context *context)
{
    struct step *step = &context->step;

    if (context->has_task_allocation)
        return task_allocation_read(&context->task_allocation, step, &context->usable_gres,
                                    &context->error);
    for (size_t unit = 0; unit < context->gres_devices.unit_count; unit++)
        tile_set_add(&step->allocation, context->inventory, context->gres_devices.units[unit]);
    context->usable_gres = step->allocation;
    return 0;
}

void exec_context_fini(struct exec_context *context)
{
    ancestry_fini(&context->ancestry);
    sycldev_inventory_free(context->inventory);
}
