/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/job_env.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPTION_PREFIX "SLURM_SYCL_OPTION_"
#define OPTION_REQUEST OPTION_PREFIX "REQUEST"
#define OPTION_BIND OPTION_PREFIX "BIND"
#define OPTION_PREFER OPTION_PREFIX "PREFER"

enum {
    NAME_MAX_LENGTH = 64,
};

static bool starts_with(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *environment_find(char *const *environment, const char *name)
{
    const size_t length = strlen(name);

    for (; environment != NULL && *environment != NULL; environment++)
        if (starts_with(*environment, name) && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static bool belongs_to_step(const char *entry)
{
    return starts_with(entry, JOB_ENV_REQUEST "_") || starts_with(entry, JOB_ENV_COMPONENT "=") ||
           starts_with(entry, JOB_ENV_INHERIT "=") || starts_with(entry, JOB_ENV_HAS_FREQUENCY "=");
}

bool job_env_owns(const char *entry)
{
    return belongs_to_step(entry) || starts_with(entry, JOB_ENV_REQUEST "=") ||
           starts_with(entry, OPTION_PREFIX);
}

bool plugin_list_starts_with_ours(const char *plugins)
{
    struct span rest = span_of(plugins), name;

    return span_next(&rest, ',', &name) &&
           (span_equals_nocase(name, "sycl") || span_equals_nocase(name, "job_submit/sycl") ||
            span_equals_nocase(name, "cli_filter/sycl"));
}

bool plugin_list_ends_with_ours(const char *plugins)
{
    const char *comma = strrchr(text_or_empty(plugins), ',');

    return comma == NULL || plugin_list_starts_with_ours(comma + 1);
}

/* Slurm's own copies of our options and of our SPANK variable, which it would apply again. */
static bool is_slurms_copy(const char *entry)
{
    return starts_with(entry, JOB_ENV_SPANK_REQUEST) ||
           starts_with(entry, "SLURM_SPANK_" JOB_ENV_SPANK_REQUEST) ||
           starts_with(entry, "SLURM_SPANK_" JOB_ENV_SUBMIT "=") ||
           starts_with(entry, "SLURM_SPANK_" JOB_ENV_SUBMIT_GPUS "=") ||
           starts_with(entry, "SLURM_SPANK_" JOB_ENV_SUBMIT_PREFER "=");
}

static void drop_variables(bool (*unwanted)(const char *entry))
{
    size_t index = 0;

    while (environ != NULL && environ[index] != NULL)
        index++;
    /* Backwards, since unsetenv moves the later entries down. */
    while (index-- > 0) {
        const char *entry = environ[index];
        char name[NAME_MAX_LENGTH];

        if (entry != NULL && unwanted(entry) &&
            span_copy(name, sizeof(name), (struct span){entry, strcspn(entry, "=")}))
            unsetenv(name);
    }
}

bool job_env_is_inside(uint32_t job_id)
{
    uint64_t own_id = 0;

    return span_number(span_of(getenv("SLURM_JOB_ID")), UINT32_MAX, &own_id) && own_id == job_id &&
           (getenv(JOB_ENV_REQUEST) != NULL || getenv("SLURM_JOB_NODELIST") != NULL);
}

void job_env_drop_copies(void)
{
    drop_variables(is_slurms_copy);
}

void job_env_client_start(bool new_job)
{
    job_env_drop_copies();
    drop_variables(new_job ? job_env_owns : belongs_to_step);
}

static int set_variable(const char *name, const char *value, sycldev_error *error)
{
    return setenv(name, value, 1) == 0 ? 0 : error_no_memory(error);
}

int job_env_note_request(const char *text, sycldev_error *error)
{
    struct job_request request = {0};

    if (job_request_narrow(&request, text, error) < 0)
        return -1;
    return set_variable(OPTION_REQUEST, request.terms, error);
}

int job_env_note_bind(const char *text, sycldev_error *error)
{
    struct bind_option bind;

    if (bind_option_parse(text, &bind, error) < 0)
        return -1;
    return set_variable(OPTION_BIND, text, error);
}

static int read_variable(struct job_request *request, char *const *environment, const char *name,
                         sycldev_error *error)
{
    if (job_request_parse(request, span_of(environment_find(environment, name)), error) == 0)
        return 0;
    error_prefix(error, "%s", name);
    return -1;
}

int job_env_note_preference(const char *text, char all[JOB_REQUEST_TEXT_MAX], sycldev_error *error)
{
    struct job_request request = {0};

    if (text[0] != '\0' && (read_variable(&request, environ, OPTION_PREFER, error) < 0 ||
                            job_request_prefer(&request, text, error) < 0))
        return -1;
    job_request_format(&request, all);
    return set_variable(OPTION_PREFER, all, error);
}

static int apply_options(struct job_request *request, char *const *environment,
                         sycldev_error *error)
{
    return job_request_apply_options(request, environment_find(environment, OPTION_REQUEST),
                                     environment_find(environment, OPTION_BIND), error);
}

int job_env_take_options(struct job_request *request, sycldev_error *error)
{
    int status = read_variable(request, environ, OPTION_PREFER, error);

    if (status == 0)
        status = apply_options(request, environ, error);
    unsetenv(OPTION_PREFER);
    unsetenv(OPTION_REQUEST);
    unsetenv(OPTION_BIND);
    return status;
}

int job_env_read_job(struct job_request *request, char *const *environment, sycldev_error *error)
{
    return read_variable(request, environment, JOB_ENV_REQUEST, error);
}

int job_env_read_step(struct job_request *request, char *const *environment, sycldev_error *error)
{
    const char *component = environment_find(environment, JOB_ENV_COMPONENT);
    char name[NAME_MAX_LENGTH] = JOB_ENV_REQUEST "_";

    text_append(name, sizeof(name), "%s", component != NULL ? component : "0");
    if (environment_find(environment, name) == NULL) {
        if (component != NULL)
            return error_set(error, "%s is missing from the task's environment", name);
        TEXT_COPY(name, JOB_ENV_REQUEST);
    }
    if (read_variable(request, environment, name, error) < 0)
        return -1;
    return apply_options(request, environment, error);
}

int job_env_share_binding(struct job_request *request, sycldev_error *error)
{
    struct job_request first;

    if (job_env_read_job(&first, environ, error) < 0)
        return -1;
    if (request->has_bind &&
        (!first.has_bind || first.bind.grain != request->bind.grain ||
         first.bind.mask != request->bind.mask || first.bind.verbose != request->bind.verbose))
        return error_set(error, "the first component's --sycl-bind holds for the whole job: "
                                "give a different one to srun");
    request->has_bind = first.has_bind;
    request->bind = first.bind;
    return 0;
}

static int give(const char *name, const struct job_request *request, sycldev_error *error)
{
    char text[JOB_REQUEST_TEXT_MAX];

    job_request_format(request, text);
    return set_variable(name, text, error);
}

int job_env_give_job(const struct job_request *request, sycldev_error *error)
{
    return job_request_is_empty(request) ? unsetenv(JOB_ENV_REQUEST)
                                         : give(JOB_ENV_REQUEST, request, error);
}

int job_env_give_step(const struct job_request *request, unsigned component, sycldev_error *error)
{
    char name[NAME_MAX_LENGTH] = "";

    text_append(name, sizeof(name), JOB_ENV_REQUEST "_%u", component);
    return give(name, request, error);
}
