/* SPDX-License-Identifier: BSD-3-Clause */
/* One step in slurmstepd: checks its request once, then gives each task its share. */
#include "step.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "job/job_env.h"
#include "slurm/gres_plugins.h"
#include "slurm/step_fault.h"
#include "slurm/step_frequency.h"
#include "slurm/step_job.h"

enum action {
    ACTION_LEAVE, /* nothing is known of the node, and Slurm's own variables serve the step */
    ACTION_HIDE,  /* nothing is known of the node, and the step has no claim to its devices */
    ACTION_FAIL,
    ACTION_LAUNCH,
};

/* Set before the fork, so that every task has a copy. */
static enum action action;
static sycldev_error step_error; /* for ACTION_FAIL */
static struct step_launch launch;
static struct step_frequency frequency;
static pid_t stepd_pid;

/* For when a task has failed. */
static const struct node_state *node;
static struct gres_bitmap granted; /* with the units that are left to Slurm's own variables */
static struct card_faults card_faults;
static enum requeue_cause requeue_cause;

static char **step_environment(spank_t spank)
{
    char **environment = NULL;

    spank_get_item(spank, S_JOB_ENV, &environment);
    return environment;
}

static struct gpu_report read_gpu_report(spank_t spank, const struct node_state *state)
{
    return (struct gpu_report){
        .indices = environment_find(step_environment(spank), node_gpus_variable(state)),
        .uses_local_index = gres_use_local_device_index(),
    };
}

/* Without an inventory nothing can be promised, so only steps that want no device may run. */
static enum action action_without_inventory(const struct step_job *step,
                                            const struct node_state *state,
                                            const struct settings *settings)
{
    if (!job_request_is_empty(&step->request))
        return ACTION_FAIL;
    if (!gres_mode(settings)->defines_gres ||
        !list_has_nocase(slurm_conf.gres_plugins, span_of("sycl")))
        return ACTION_LEAVE;
    if (state != NULL ? node_step_has_units(state) : step_job_may_hold_units(step))
        return ACTION_FAIL;
    return ACTION_HIDE;
}

static int prepare_launch(spank_t spank, const struct step_job *step,
                          const struct node_state *state, uint32_t tasks)
{
    const struct gpu_report gpus = read_gpu_report(spank, state);
    struct step_allocation allocation = {
        .least_units = job_request_least_units(&step->request, tasks),
        .uses_local_index = gpus.uses_local_index,
    };
    sycldev_error error;

    step_launch_fini(&launch);
    if (gres_mode_for(state->config.gres)
            ->read_allocation(state, gpus, &allocation.bitmap, &step_error) < 0)
        return -1;
    if (step_job_complete_allocation(step, state, &allocation, &error) < 0)
        slurm_error("sycl: %s", error.text);
    granted = allocation.bitmap;
    return step_launch_init(&launch, state, &allocation, &step->request, tasks, &step_error);
}

/* Slurm grants by the request in AdminComment, which an admin may have changed. */
static bool follow_new_request(spank_t spank, struct step_job *step)
{
    char text[JOB_REQUEST_TEXT_MAX];
    struct job_request job;

    if (!step_job_has_new_request(step, &job))
        return false;
    job_request_format(&job, text);
    const bool is_set = spank_setenv(spank, JOB_ENV_REQUEST, text, true) == ESPANK_SUCCESS;

    step->environment = step_environment(spank);
    TEXT_COPY(step->request.terms, job.terms);
    return is_set;
}

static int start_launch(spank_t spank, struct step_job *step, const struct node_state *state,
                        const struct settings *settings, bool is_batch)
{
    uint32_t tasks = 1;

    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks);
    int result = prepare_launch(spank, step, state, tasks);

    if (result < 0 && job_request_has_terms(&step->request) && follow_new_request(spank, step))
        result = prepare_launch(spank, step, state, tasks);
    /* Other steps leave this to their tasks, which keeps their launch short. */
    if (is_batch)
        step_fault_find_cards(&card_faults, state, &granted);
    if (card_faults.count > 0) {
        requeue_cause = REQUEUE_DEAD_CARD;
        return error_set(&step_error, "%s", card_faults.drains[0].reason);
    }
    if (result < 0) {
        const bool is_unmet = job_request_has_terms(&step->request) &&
                              gres_bitmap_count(&granted) > 0 && !state->inventory->incomplete;

        if (is_batch)
            requeue_cause = is_unmet ? REQUEUE_UNMET : REQUEUE_NODE_FAULT;
        return -1;
    }
    if (step_job_check_bind(step, &launch, &step_error) < 0)
        return -1;
    gres_plugins_allow_added(&launch);
    spank_unsetenv(spank, STEP_FREQUENCY_VARIABLE);
    step_frequency_init(&frequency, &launch, step_environment(spank));
    if (settings->confine_is_off || !gres_mode_for(state->config.gres)->is_scheduled)
        return 0;
    launch.private_dri = private_dri_new(tasks, &step_error);
    return launch.private_dri != NULL ? 0 : -1;
}

void step_init(spank_t spank, int word_count, char **words)
{
    struct step_job step = {.environment = step_environment(spank)};
    struct settings settings;
    uint32_t step_id = 0;

    spank_get_item(spank, S_JOB_ID, &step.job_id);
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    if (step_id == SLURM_EXTERN_CONT)
        return;
    action = ACTION_FAIL;
    stepd_pid = getpid();
    if (job_env_read_step(&step.request, step.environment, &step_error) < 0)
        return;
    settings_init(&settings);
    (void)settings_apply_words(&settings, (size_t)word_count, words, NULL);

    struct node_state *state = gres_plugins_find_state(&step_error);
    if (state != NULL) {
        state->spank_is_loaded = true;
        step_error = state->config.fault;
    }
    if (state == NULL || node_has_fault(state))
        action = action_without_inventory(&step, state, &settings);
    else if (start_launch(spank, &step, state, &settings, step_id == SLURM_BATCH_SCRIPT) == 0)
        action = ACTION_LAUNCH;
    if (state != NULL)
        state->granted = granted;
    node = state;
    if (action == ACTION_FAIL && step_id == SLURM_BATCH_SCRIPT && state != NULL &&
        node_has_fault(state))
        requeue_cause = REQUEUE_NODE_FAULT;
}

void step_task_init_privileged(void)
{
    if (action == ACTION_LAUNCH)
        step_launch_confine(&launch);
}

void step_task_post_fork(spank_t spank)
{
    int local_rank = 0;
    pid_t pid = 0;

    if (launch.task_table != NULL &&
        spank_get_item(spank, S_TASK_ID, &local_rank) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_TASK_PID, &pid) == ESPANK_SUCCESS)
        task_table_set_cpus(launch.task_table, &launch.binding, (size_t)local_rank, pid);
}

static bool is_in_effect(spank_t spank, const struct variable *variable)
{
    const char *value = environment_find(step_environment(spank), variable->name);

    if (value == NULL || variable->value == NULL)
        return value == variable->value;
    return strcmp(value, variable->value) == 0;
}

static int apply_changes(spank_t spank, const struct environment *changes, sycldev_error *error)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct variable *variable = &changes->variables[i];

        /* Slurm's setenvf clears a buffer of 256 KiB for each variable (22.05 to 26.05). */
        if (is_in_effect(spank, variable))
            continue;
        const spank_err_t result = variable->value != NULL
                                       ? spank_setenv(spank, variable->name, variable->value, true)
                                       : spank_unsetenv(spank, variable->name);

        if (result != ESPANK_SUCCESS)
            return error_set(error, "cannot set %s: %s", variable->name, spank_strerror(result));
    }
    return 0;
}

static int launch_task(spank_t spank, sycldev_error *error)
{
    struct origin origin;
    struct task task = {.origin = &origin, .user_environment = step_environment(spank)};
    struct environment changes;
    int local_rank = 0;
    uint32_t rank = 0;

    spank_get_item(spank, S_TASK_ID, &local_rank);
    spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
    origin_find(&origin, step_environment(spank), getppid());
    if (step_launch_task(&launch, (size_t)local_rank, read_gpu_report(spank, launch.state), &task,
                         &changes, error) < 0 ||
        step_frequency_apply(&frequency, step_environment(spank), local_rank == 0, error) < 0)
        return -1;
    if (launch.step.bind.verbose || launch.state->task_is_verbose) {
        char line[DESCRIPTION_MAX];

        task_describe(&launch.binding, &task, rank, line);
        slurm_spank_log("sycl-bind: %s", line);
    }
    return apply_changes(spank, &changes, error);
}

int step_task_init(spank_t spank, sycldev_error *error)
{
    struct environment changes;

    *error = step_error;
    if (action == ACTION_LEAVE)
        return 0;
    if (action == ACTION_HIDE) {
        environment_build_without_inventory(&changes);
        return apply_changes(spank, &changes, error);
    }
    if (action == ACTION_LAUNCH && launch_task(spank, error) == 0)
        return 0;

    const char *name = environment_find(step_environment(spank), "SLURMD_NODENAME");
    if (name != NULL)
        error_prefix(error, "%s", name);
    return -1;
}

/* Many tasks may fail at once, and to open a card is slow. */
static bool has_just_asked_kernel(void)
{
    static struct timespec last = {.tv_sec = -1};
    const time_t before = last.tv_sec;

    clock_gettime(CLOCK_MONOTONIC, &last);
    return last.tv_sec == before;
}

/*
 * srun returns once the tasks have ended, so the next step may start before step_fini. Under
 * contain_spank this hook runs in a clone, which has neither the thread nor the locks.
 */
static void restore_clocks_after_last_task(spank_t spank)
{
    static uint32_t ended;
    uint32_t tasks = 0;

    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks);
    if (++ended == tasks && getpid() == stepd_pid)
        step_frequency_fini(&frequency);
}

void step_task_exit(spank_t spank)
{
    static bool is_handled;
    uint32_t job_id = 0;
    int status = 0;

    restore_clocks_after_last_task(spank);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (status == 0 || node == NULL || is_handled)
        return;
    if (card_faults.count == 0 && !node_has_fault(node) && !has_just_asked_kernel()) {
        step_fault_find_cards(&card_faults, node, &granted);
        if (card_faults.count > 0)
            requeue_cause = REQUEUE_CARD_DIED;
    }
    if (requeue_cause == REQUEUE_NEVER)
        return;
    is_handled = true;
    spank_get_item(spank, S_JOB_ID, &job_id);
    step_fault_handle(node, &card_faults, job_id, requeue_cause);
}

void step_fini(void)
{
    step_frequency_fini(&frequency);
    step_launch_fini(&launch);
    action = ACTION_LEAVE;
}
