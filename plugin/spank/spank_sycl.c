/* SPDX-License-Identifier: BSD-3-Clause */
/* The SPANK plugin: adds the --sycl options, and routes each hook by its context. */
#include <stdlib.h>
#include <unistd.h>

#include "job/job_env.h"
#include "slurm/compat.h"
#include "slurm/gres_plugins.h"
#include "step.h"

#pragma GCC visibility push(default)
SPANK_PLUGIN(sycl, 1)
#pragma GCC visibility pop

enum {
    OPTION_REQUEST,
    OPTION_BIND,
    OPTION_PREFER,
};

static bool starts_new_job(void)
{
    return spank_context() == S_CTX_ALLOCATOR || getenv("SLURM_JOB_ID") == NULL;
}

static int read_preference(const char *value, sycldev_error *error)
{
    char all[JOB_REQUEST_TEXT_MAX];

    if (!starts_new_job() && value[0] != '\0')
        return error_set(error, STEP_HAS_NO_PREFERENCE);
    if (job_env_note_preference(value, all, error) < 0)
        return -1;
    if (spank_set_job_env == NULL || spank_set_job_env(JOB_ENV_SUBMIT_PREFER, all, 1) != 0)
        return error_set(error, "this command cannot pass it on");
    return 0;
}

static int read_option(int option, const char *value, int remote)
{
    sycldev_error error;

    if (remote)
        return 0;
    if (option == OPTION_REQUEST && job_env_note_request(value, &error) < 0) {
        slurm_error("--sycl: %s", error.text);
        return -1;
    }
    if (option == OPTION_BIND && job_env_note_bind(value, &error) < 0) {
        slurm_error("--sycl-bind: %s", error.text);
        return -1;
    }
    if (option == OPTION_PREFER && read_preference(value, &error) < 0) {
        slurm_error("--sycl-prefer: %s", error.text);
        return -1;
    }
    return 0;
}

static struct spank_option options[] = {
    {(char[]){"sycl"}, (char[]){"request"},
     (char[]){"what each SYCL device must be, such as type=gpu;aspect=fp64"}, 1, OPTION_REQUEST,
     read_option},
    {(char[]){"sycl-bind"}, (char[]){"none|card|tile[,mask][,verbose]"},
     (char[]){"how to divide the SYCL devices among the tasks"}, 1, OPTION_BIND, read_option},
    {(char[]){"sycl-prefer"}, (char[]){"request"},
     (char[]){"which SYCL devices to take if they are free; may repeat, best first"}, 1,
     OPTION_PREFER, read_option},
};

/* Outside the pilot. Any other step fails there in step_init, since the node has a fault. */
static bool leave_step_alone(spank_t spank)
{
    const struct node_state *state = gres_plugins_find_state(NULL);
    struct job_request request;
    char **environment = NULL;

    if (state == NULL || !node_leaves_step_alone(state))
        return false;
    spank_get_item(spank, S_JOB_ENV, &environment);
    if (job_env_read_step(&request, environment, NULL) < 0 || step_asks_for_sycl(&request) ||
        (!gres_mode_for(state->config.gres)->is_scheduled && job_request_wants_devices(&request)))
        return false;
    /* The cli_filter gives it to every srun that names no GRES. */
    spank_unsetenv(spank, JOB_ENV_INHERIT);
    return true;
}

PLUGIN_EXPORT int slurm_spank_init(spank_t spank, int count, char **words)
{
    const spank_context_t context = spank_context();
    sycldev_error error;

    if (context == S_CTX_SLURMD && gres_plugins_find_state(&error) == NULL)
        slurm_error("sycl: %s", error.text);
    if (context == S_CTX_SLURMD || context == S_CTX_JOB_SCRIPT)
        return 0;

    for (size_t index = 0; index < COUNT_OF(options); index++) {
        if (spank_option_register(spank, &options[index]) != ESPANK_SUCCESS)
            slurm_error("sycl: cannot add the option --%s", options[index].name);
    }
    if (context != S_CTX_REMOTE)
        job_env_client_start(starts_new_job());
    else if (!leave_step_alone(spank))
        step_init(spank, count, words);
    return 0;
}

/* In the forked task, which has joined the job's namespace. A failure is reported in task_init. */
PLUGIN_EXPORT int slurm_spank_task_init_privileged(spank_t spank, int count, char **words)
{
    (void)spank;
    (void)count;
    (void)words;
    step_task_init_privileged();
    return 0;
}

PLUGIN_EXPORT int slurm_spank_task_post_fork(spank_t spank, int count, char **words)
{
    (void)count;
    (void)words;
    step_task_post_fork(spank);
    return 0;
}

/*
 * This runs in the forked task. An error from any earlier hook would drain the node, and one from
 * here would be ignored for an optional plugin, so the task ends itself.
 */
PLUGIN_EXPORT int slurm_spank_task_init(spank_t spank, int count, char **words)
{
    sycldev_error error;

    (void)count;
    (void)words;
    if (step_task_init(spank, &error) == 0)
        return 0;
    slurm_spank_log("sycl: error: %s", error.text);
    _exit(EXIT_FAILURE);
}

PLUGIN_EXPORT int slurm_spank_task_exit(spank_t spank, int count, char **words)
{
    (void)count;
    (void)words;
    step_task_exit(spank);
    return 0;
}

PLUGIN_EXPORT int slurm_spank_exit(spank_t spank, int count, char **words)
{
    (void)spank;
    (void)count;
    (void)words;
    step_fini();
    return 0;
}
