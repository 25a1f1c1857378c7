/* SPDX-License-Identifier: BSD-3-Clause */
/* One step in slurmstepd: checks its request once, then gives each task its share. */
#include "spank_sycl.h"

#include <string.h>
#include <unistd.h>

#include "binding/kernel_driver.h"
#include "binding/task_allocation.h"

enum action {
    ACTION_LEAVE, /* nothing is known of the node, and Slurm's own variables serve the step */
    ACTION_HIDE,  /* nothing is known of the node, and the step has no claim to its devices */
    ACTION_FAIL,
    ACTION_BIND,
};

/* Set before the fork, so that every task has a copy. */
static struct {
    enum action action;
    sycldev_error error;
    uint32_t tasks;
    struct node_state *state;
    struct sycldev_request *request;
    struct allocation allocation;
    struct step step;
    struct binding binding;
    struct task_table *task_table; /* NULL if there is nothing to divide */
    bool confines;
    ino_t node_namespace;

    /* Set in each task. */
    struct confinement confinement; /* empty if it keeps the node's /dev/dri */
    sycldev_error confinement_error;
} launch;

static char **step_environment(spank_t spank)
{
    char **environment = NULL;

    spank_get_item(spank, S_JOB_ENV, &environment);
    return environment;
}

/* Word by word, so that one bad setting does not hide the others. */
static void read_settings(struct settings *settings, int count, char **words)
{
    settings_init(settings);
    if (settings_apply_words(settings, (size_t)count, words, NULL) < 0) {
        for (int index = 0; index < count; index++)
            (void)settings_apply(settings, words[index], NULL);
    }
}

/* Without an inventory nothing can be promised, so only steps that want no device may run. */
static enum action action_without_inventory(uint32_t job_id, const struct job_request *request,
                                            enum gres_setting mode)
{
    if (job_request_has_terms(request) || request->count > 0 || request->has_bind)
        return ACTION_FAIL;
    if (mode != GRES_SYCL || !list_has_nocase(slurm_conf.gres_plugins, span_of("sycl")))
        return ACTION_LEAVE;
    if (launch.state != NULL)
        return launch.state->has_units ? ACTION_FAIL : ACTION_HIDE;
    return allocation_may_hold_units(job_id) ? ACTION_FAIL : ACTION_HIDE;
}

static int prepare_binding(char **environment, const struct job_request *request, uint32_t job_id,
                           sycldev_error *error)
{
    struct step *step = &launch.step;

    if (allocation_read(&launch.allocation, launch.state, environment, error) < 0)
        return -1;
    launch.allocation.least_units = job_request_least_units(request, launch.tasks);
    job_complete_allocation(&launch.allocation, launch.state, environment, request, job_id);
    if (allocation_describe_step(&launch.allocation, launch.state, request, step, error) < 0)
        return -1;
    launch.request = request_parse(request->terms, REQUEST_FOR_JOB, error);
    if (launch.request == NULL)
        return -1;
    step->request = launch.request;
    step->least_units = launch.allocation.least_units;
    if (request->has_bind)
        step->bind = request->bind;
    if (binding_prepare(&launch.binding, step, error) < 0)
        return -1;
    if (step->bind.grain != BIND_NONE && launch.tasks > 1) {
        launch.task_table = task_table_new(launch.tasks, error);
        if (launch.task_table == NULL)
            return -1;
    }
    return 0;
}

/*
 * An admin may have changed the job's request since its environment was stored, and Slurm then
 * granted by the new one. A step that narrows its job's request keeps its own.
 */
static bool follow_admin_comment(spank_t spank, uint32_t job_id, struct job_request *request)
{
    struct job_request job, recorded;
    char text[JOB_REQUEST_TEXT_MAX];

    if (job_env_read_job(&job, step_environment(spank), NULL) < 0 ||
        strcmp(job.terms, request->terms) != 0 || !allocation_ask_request(job_id, &recorded) ||
        strcmp(job.terms, recorded.terms) == 0)
        return false;
    TEXT_COPY(job.terms, recorded.terms);
    TEXT_COPY(request->terms, recorded.terms);
    job_request_format(&job, text);
    sycldev_request_free(launch.request);
    launch.request = NULL;
    return spank_setenv(spank, JOB_ENV_REQUEST, text, true) == ESPANK_SUCCESS;
}

/*
 * Only the controller knows whether a job that asked for no device has some all the same, as an
 * exclusive one does. A step of such a job may go without them.
 */
static enum action check_bind(char **environment, uint32_t job_id,
                              const struct job_request *request)
{
    const enum gres_setting mode = launch.state->facts.gres;
    struct job_request job;

    if (!request->has_bind || request->bind.grain == BIND_NONE || mode == GRES_NONE ||
        job_request_has_terms(request) || gres_bitmap_count(&launch.allocation.bits) > 0 ||
        job_env_read_job(&job, environment, NULL) < 0 || job.count > 0 ||
        job_request_has_terms(&job) ||
        !allocation_job_holds_none(job_id, mode == GRES_GPU ? "gpu" : "sycl"))
        return ACTION_BIND;
    error_write(&launch.error, "--sycl-bind has nothing to divide, since this job holds no device: "
                               "add --gres=sycl:COUNT");
    return ACTION_FAIL;
}

void step_start(spank_t spank, int count, char **words)
{
    char **environment = step_environment(spank);
    uint32_t job_id = 0, step_id = 0;
    struct job_request request;
    struct settings settings;

    spank_get_item(spank, S_JOB_ID, &job_id);
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    if (step_id == SLURM_EXTERN_CONT)
        return;
    launch.action = ACTION_FAIL;
    launch.tasks = 1;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &launch.tasks);
    if (job_env_read_step(&request, environment, &launch.error) < 0)
        return;

    read_settings(&settings, count, words);
    launch.confines = !settings.confine_is_off;
    launch.node_namespace = dri_mount_namespace();
    launch.state = allocation_find_state(&launch.error);
    if (launch.state != NULL) {
        launch.state->spank_is_loaded = true;
        launch.error = launch.state->facts.fault;
    }
    if (launch.error.text[0] != '\0' || launch.state == NULL)
        launch.action = action_without_inventory(job_id, &request, settings.gres);
    else if (prepare_binding(environment, &request, job_id, &launch.error) == 0 ||
             (job_request_has_terms(&request) && follow_admin_comment(spank, job_id, &request) &&
              prepare_binding(step_environment(spank), &request, job_id, &launch.error) == 0))
        launch.action = check_bind(step_environment(spank), job_id, &request);
    else if (job_request_has_terms(&request))
        config_mismatch_drain(launch.state, step_id == SLURM_BATCH_SCRIPT ? job_id : 0);
}

void step_confine_task(void)
{
    struct confinement confinement;

    if (launch.action != ACTION_BIND || !launch.confines || launch.state->facts.gres == GRES_NONE)
        return;
    confinement_plan(&confinement, &launch.binding);
    if (dri_make_private(launch.step.inventory, &confinement, launch.node_namespace,
                         &launch.confinement_error) > 0)
        launch.confinement = confinement;
}

void step_note_task(spank_t spank)
{
    int task = -1;
    pid_t pid = 0;

    if (launch.task_table != NULL && spank_get_item(spank, S_TASK_ID, &task) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_TASK_PID, &pid) == ESPANK_SUCCESS && task >= 0 &&
        (uint32_t)task < launch.tasks)
        task_table_set_cpus(launch.task_table, &launch.binding, (size_t)task, pid);
}

/* Sets task->usable_gres if Slurm's own binding leaves it less than the grant. */
static int find_part(spank_t spank, struct task *task, struct tile_set *part, sycldev_error *error)
{
    struct usable_gres bits;

    if (!allocation_read_task(&launch.allocation, launch.state, step_environment(spank), &bits))
        return 0;
    for (size_t card = 0; card < launch.step.inventory->card_count; card++)
        bits.may_lack_some |=
            launch.step.allocation.tiles[card] != 0 && launch.confinement.absent[card];
    if (node_find_part(launch.state, &launch.allocation.bits, &bits, task->denied, part, error) < 0)
        return -1;
    if (memcmp(part, &launch.step.allocation, sizeof(*part)) != 0)
        task->usable_gres = part;
    return 0;
}

static int find_share(spank_t spank, struct task *task, struct tile_set *part, sycldev_error *error)
{
    int local_rank = 0;

    spank_get_item(spank, S_TASK_ID, &local_rank);
    node_find_denied(launch.state, task->denied);
    for (size_t card = 0; card < launch.step.inventory->card_count; card++)
        task->denied[card] |= launch.confinement.absent[card] &&
                              dri_name(launch.step.inventory->cards[card].file) != NULL;
    const int result = launch.confinement_error.text[0] != '\0'
                           ? error_set(error, "%s", launch.confinement_error.text)
                           : find_part(spank, task, part, error);
    /* Even a task that is about to fail declares, so that the others do not wait for it. */
    if (launch.task_table != NULL && launch.state->task_hook_ran)
        task_table_set_gres(launch.task_table, (size_t)local_rank, task->usable_gres);
    if (result < 0)
        return -1;

    if (launch.task_table != NULL)
        return task_table_get_share(launch.task_table, &launch.binding, (size_t)local_rank,
                                    task->usable_gres, &task->share, error);
    binding_divide(&launch.binding, task->usable_gres, NULL, 1, &task->share);
    return 0;
}

static int apply_changes(spank_t spank, const struct environment *changes, sycldev_error *error)
{
    for (size_t index = 0; index < changes->count; index++) {
        const struct variable *variable = &changes->variables[index];
        const spank_err_t result = variable->value != NULL
                                       ? spank_setenv(spank, variable->name, variable->value, true)
                                       : spank_unsetenv(spank, variable->name);

        if (result != ESPANK_SUCCESS)
            return error_set(error, "cannot set %s: %s", variable->name, spank_strerror(result));
    }
    return 0;
}

static void print_share(spank_t spank, const struct tile_set *share)
{
    char line[DESCRIPTION_MAX];
    uint32_t rank = 0;
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
    binding_describe(&launch.binding, share, rank, &cpus, line, sizeof(line));
    slurm_spank_log("sycl-bind: %s: %s", launch.step.inventory->node, line);
}

static int bind_task(spank_t spank, sycldev_error *error)
{
    struct origin origin;
    struct task task = {.scope = launch.state->scope,
                        .origin = &origin,
                        .user_environment = step_environment(spank)};
    struct environment changes;
    struct tile_set part;

    origin_find(&origin, step_environment(spank), getppid());
    if (find_share(spank, &task, &part, error) < 0 ||
        kernel_driver_check(&launch.binding, &task, error) < 0 ||
        environment_build(&changes, &launch.binding, &task, error) < 0 ||
        apply_changes(spank, &changes, error) < 0)
        return -1;
    if (launch.step.bind.verbose || launch.state->task_is_verbose)
        print_share(spank, &task.share);
    return 0;
}

int step_start_task(spank_t spank, sycldev_error *error)
{
    struct environment changes;

    *error = launch.error;
    if (launch.action == ACTION_LEAVE)
        return 0;
    if (launch.action == ACTION_HIDE) {
        environment_build_without_inventory(&changes);
        return apply_changes(spank, &changes, error);
    }
    if (launch.action == ACTION_BIND && bind_task(spank, error) == 0)
        return 0;

    const char *node = environment_find(step_environment(spank), "SLURMD_NODENAME");
    if (node != NULL)
        error_prefix(error, "%s", node);
    return -1;
}

void step_finish(void)
{
    task_table_free(launch.task_table);
    sycldev_request_free(launch.request);
    memset(&launch, 0, sizeof(launch));
}
