/* SPDX-License-Identifier: BSD-3-Clause */
/* One step in slurmstepd: checks its request once, then gives each task its share. */
#include "spank_sycl.h"

#include <string.h>
#include <unistd.h>

#include "binding/allowlist.h"
#include "binding/task_allocation.h"

enum course {
    COURSE_LEAVE, /* nothing is known of the node, and Slurm's own variables serve the step */
    COURSE_HIDE,  /* nothing is known of the node, and the step has no claim to its devices */
    COURSE_FAIL,
    COURSE_BIND,
};

/* Set before the fork, so that every task has a copy. */
static struct {
    enum course course;
    sycldev_error error;
    uint32_t tasks;
    struct node_state *state;
    struct sycldev_request *request;
    struct grant grant;
    struct step step;
    struct binding binding;
    struct roster *roster; /* NULL if there is nothing to divide */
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
static enum course steer_blind(uint32_t job_id, const struct job_request *request,
                               enum gres_mode mode)
{
    if (job_request_has_terms(request) || request->count > 0 || request->has_bind)
        return COURSE_FAIL;
    if (mode != GRES_SYCL || !list_has(slurm_conf.gres_plugins, span_of("sycl")))
        return COURSE_LEAVE;
    if (launch.state != NULL)
        return launch.state->has_units ? COURSE_FAIL : COURSE_HIDE;
    return grant_may_hold_units(job_id) ? COURSE_FAIL : COURSE_HIDE;
}

static int prepare_binding(char **environment, const struct job_request *request, uint32_t job_id,
                           sycldev_error *error)
{
    struct step *step = &launch.step;

    if (grant_read(&launch.grant, launch.state, environment, error) < 0)
        return -1;
    launch.grant.least_units = job_request_least_units(request, launch.tasks);
    job_complete_grant(&launch.grant, launch.state, environment, request, job_id);
    if (grant_describe_step(&launch.grant, launch.state, request, step, error) < 0)
        return -1;
    launch.request = request_parse(request->terms, REQUEST_FOR_JOB, error);
    if (launch.request == NULL)
        return -1;
    step->request = launch.request;
    step->least_units = launch.grant.least_units;
    if (request->has_bind)
        step->bind = request->bind;
    if (binding_prepare(&launch.binding, step, error) < 0)
        return -1;
    if (step->bind.grain != BIND_NONE && launch.tasks > 1) {
        launch.roster = roster_new(launch.tasks, error);
        if (launch.roster == NULL)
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
        strcmp(job.terms, request->terms) != 0 || !grant_ask_request(job_id, &recorded) ||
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
static enum course check_bind(char **environment, uint32_t job_id,
                              const struct job_request *request)
{
    const enum gres_mode mode = launch.state->facts.gres;
    struct job_request job;

    if (!request->has_bind || request->bind.grain == BIND_NONE || mode == GRES_NONE ||
        job_request_has_terms(request) || bits_count(&launch.grant.bits) > 0 ||
        job_env_read_job(&job, environment, NULL) < 0 || job.count > 0 ||
        job_request_has_terms(&job) ||
        !grant_job_holds_none(job_id, mode == GRES_GPU ? "gpu" : "sycl"))
        return COURSE_BIND;
    error_write(&launch.error, "--sycl-bind has nothing to divide, since this job holds no device: "
                               "add --gres=sycl:COUNT");
    return COURSE_FAIL;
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
    launch.course = COURSE_FAIL;
    launch.tasks = 1;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &launch.tasks);
    if (job_env_read_step(&request, environment, &launch.error) < 0)
        return;

    read_settings(&settings, count, words);
    launch.confines = !settings.confine_is_off;
    launch.node_namespace = dri_mount_namespace();
    launch.state = grant_find_state(&launch.error);
    if (launch.state != NULL) {
        launch.state->spank_is_loaded = true;
        launch.error = launch.state->facts.fault;
    }
    if (launch.error.text[0] != '\0' || launch.state == NULL)
        launch.course = steer_blind(job_id, &request, settings.gres);
    else if (prepare_binding(environment, &request, job_id, &launch.error) == 0 ||
             (job_request_has_terms(&request) && follow_admin_comment(spank, job_id, &request) &&
              prepare_binding(step_environment(spank), &request, job_id, &launch.error) == 0))
        launch.course = check_bind(step_environment(spank), job_id, &request);
    else if (job_request_has_terms(&request))
        weakness_drain(launch.state, step_id == SLURM_BATCH_SCRIPT ? job_id : 0);
}

void step_confine_task(void)
{
    struct confinement confinement;

    if (launch.course != COURSE_BIND || !launch.confines || launch.state->facts.gres == GRES_NONE)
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

    if (launch.roster != NULL && spank_get_item(spank, S_TASK_ID, &task) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_TASK_PID, &pid) == ESPANK_SUCCESS && task >= 0 &&
        (uint32_t)task < launch.tasks)
        roster_enter(launch.roster, &launch.binding, (size_t)task, pid);
}

/* Sets task->part if Slurm's own binding leaves it less than the grant. */
static int find_part(spank_t spank, struct task *task, struct silicon *part, sycldev_error *error)
{
    struct task_bits bits;

    if (!grant_read_task(&launch.grant, launch.state, step_environment(spank), &bits))
        return 0;
    for (size_t card = 0; card < launch.step.inventory->card_count; card++)
        bits.may_lack_some |= launch.step.grant.tiles[card] != 0 && launch.confinement.absent[card];
    if (node_find_part(launch.state, &launch.grant.bits, &bits, task->closed, part, error) < 0)
        return -1;
    if (memcmp(part, &launch.step.grant, sizeof(*part)) != 0)
        task->part = part;
    return 0;
}

static int find_share(spank_t spank, struct task *task, struct silicon *part, sycldev_error *error)
{
    struct share share;
    int local_rank = 0;

    spank_get_item(spank, S_TASK_ID, &local_rank);
    node_find_closed(launch.state, task->closed);
    for (size_t card = 0; card < launch.step.inventory->card_count; card++)
        task->closed[card] |= launch.confinement.absent[card] &&
                              dri_name(launch.step.inventory->cards[card].file) != NULL;
    const int result = launch.confinement_error.text[0] != '\0'
                           ? error_set(error, "%s", launch.confinement_error.text)
                           : find_part(spank, task, part, error);
    /* Even a task that is about to fail declares, so that the others do not wait for it. */
    if (launch.roster != NULL && launch.state->task_hook_ran)
        roster_declare(launch.roster, (size_t)local_rank, task->part);
    if (result < 0)
        return -1;

    if (launch.roster == NULL)
        binding_divide(&launch.binding, task->part, NULL, 1, &share);
    else if (roster_share(launch.roster, &launch.binding, (size_t)local_rank, task->part, &share,
                          error) < 0)
        return -1;
    binding_share(&launch.binding, task->part, share, &task->share);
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

static void print_share(spank_t spank, const struct silicon *share)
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
    struct task task = {.scope = launch.state->scope, .origin = &origin};
    struct environment changes;
    struct silicon part;

    origin_find(&origin, step_environment(spank), getppid());
    if (find_share(spank, &task, &part, error) < 0 ||
        driver_check_share(&launch.step, &task.share, error) < 0 ||
        environment_build(&changes, &launch.binding, &task, error) < 0 ||
        allowlist_check(step_environment(spank), &launch.binding, &task, error) < 0 ||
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
    if (launch.course == COURSE_LEAVE)
        return 0;
    if (launch.course == COURSE_HIDE) {
        environment_build_blind(&changes);
        return apply_changes(spank, &changes, error);
    }
    if (launch.course == COURSE_BIND && bind_task(spank, error) == 0)
        return 0;

    const char *node = environment_find(step_environment(spank), "SLURMD_NODENAME");
    if (node != NULL)
        error_prefix(error, "%s", node);
    return -1;
}

void step_finish(void)
{
    roster_free(launch.roster);
    sycldev_request_free(launch.request);
    memset(&launch, 0, sizeof(launch));
}
