/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "node/gres_mode.h"
#include "slurm/compat.h"
#include "slurm/site_settings.h"
#include "slurm/tres.h"

static const struct {
    const char *name;
    const char *variable; /* through which a job hands it down to its steps */
    enum count_scope scope;
} count_options[OPTION_COUNT] = {
    [OPTION_GRES] = {"gres", NULL, COUNT_PER_NODE},
    [OPTION_TRES_PER_TASK] = {"tres-per-task", NULL, COUNT_PER_TASK},
    [OPTION_GPUS] = {"gpus", "SLURM_GPUS", COUNT_PER_JOB},
    [OPTION_GPUS_PER_NODE] = {"gpus-per-node", "SLURM_GPUS_PER_NODE", COUNT_PER_NODE},
    [OPTION_GPUS_PER_SOCKET] = {"gpus-per-socket", "SLURM_GPUS_PER_SOCKET", COUNT_PER_SOCKET},
    [OPTION_GPUS_PER_TASK] = {"gpus-per-task", "SLURM_GPUS_PER_TASK", COUNT_PER_TASK},
};

/* The others hold only [TYPE:]COUNT of GRES gpu. */
static bool is_list(enum count_option option)
{
    return option == OPTION_GRES || option == OPTION_TRES_PER_TASK;
}

void client_open(struct client *client, void *options, bool is_srun, bool is_step)
{
    *client = (struct client){.options = options, .is_srun = is_srun};
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        client->values[option] = slurm_option_get(options, count_options[option].name);
    if (is_step && client->values[OPTION_GRES] == NULL)
        client->values[OPTION_GRES] = slurm_xstrdup(getenv("SLURM_STEP_GRES"));
}

void client_close(struct client *client)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        SLURM_FREE(client->values[option]);
}

bool client_mentions(const struct client *client, const char *word)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (client->values[option] != NULL &&
            span_contains_nocase(span_of(is_list(option) ? client->values[option] : "gpu"),
                                 span_of(word)))
            return true;
    return false;
}

bool client_refuses_gres(const struct client *client)
{
    return span_equals_nocase(span_of(client->values[OPTION_GRES]), "none");
}

int client_set(struct client *client, const char *name, const char *value, sycldev_error *error)
{
    if (value == NULL || value[0] == '\0')
        slurm_option_reset(client->options, name);
    else if (slurm_option_set(client->options, name, value, false) != SLURM_SUCCESS)
        return error_set(error, "Slurm refuses --%s=%s", name, value);
    return 0;
}

static bool is_inherited(const struct client *client, enum count_option option)
{
    const char *variable = count_options[option].variable;
    const char *inherited = variable != NULL ? getenv(variable) : NULL;

    return inherited != NULL && strcmp(inherited, client->values[option]) == 0;
}

static int take_option(struct client *client, enum count_option option, struct job_request *request,
                       sycldev_error *error)
{
    const enum count_scope scope = count_options[option].scope;
    char *value = client->values[option];
    char gpus[GRES_TEXT_MAX] = "";
    struct counts found = {0};
    struct span piece;

    for (struct span rest = span_of(value); !is_list(option) && span_next(&rest, ',', &piece);)
        text_append(gpus, sizeof(gpus), "%sgres/gpu:%.*s", gpus[0] != '\0' ? "," : "",
                    SPAN_ARG(piece));
    if (counts_take(&found, request, scope, is_list(option) ? value : gpus, client->settings,
                    slurm_conf.gres_plugins, error) != 0) {
        error_prefix(error, "--%s", count_options[option].name);
        return -1;
    }
    client->counts.is_implied_by_slurm =
        client->counts.is_implied_by_slurm || found.is_implied_by_slurm;
    if (found.in[scope].count == 0) {
        if (option == OPTION_TRES_PER_TASK ? strstr(value, "gres") != NULL : value[0] != '\0')
            client->names_other_gres = true;
    } else if (client->counts.in[scope].count == 0 || !is_inherited(client, option)) {
        client->counts.in[scope] = found.in[scope];
        client->counts.spelled_sycl = client->counts.spelled_sycl || found.spelled_sycl;
        client->source[scope] = option;
    }
    return 0;
}

int client_read_settings(struct client *client, sycldev_error *error)
{
    static struct settings settings;

    client->settings = &settings;
    return site_settings_read(&settings, error);
}

int client_take_counts(struct client *client, struct job_request *request, sycldev_error *error)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (client->values[option] != NULL && take_option(client, option, request, error) != 0)
            return -1;
    return 0;
}

static int put_option(struct client *client, enum count_option option,
                      const struct gres_parts *gres, sycldev_error *error)
{
    const char *name = count_options[option].name;

    if (is_list(option)) {
        char *list =
            tres_replace(client->values[option], gres_mode(client->settings)->gres_name, gres);
        const int status =
            list != NULL ? client_set(client, name, list, error) : error_no_memory(error);
        free(list);
        return status;
    }

    char text[GRES_TEXT_MAX] = "";
    for (size_t index = 0; index < gres->count; index++) {
        const struct gres_part *part = &gres->part[index];
        text_append(text, sizeof(text), "%s%s%s%u", index > 0 ? "," : "", part->type,
                    part->type[0] != '\0' ? ":" : "", part->count);
    }
    return client_set(client, name, text, error);
}

int client_put_counts(struct client *client, sycldev_error *error)
{
    static const struct gres_parts none;

    for (enum count_option option = 0; option < OPTION_COUNT; option++) {
        const enum count_scope scope = count_options[option].scope;
        const bool ours = is_list(option) || gres_mode(client->settings)->uses_gres_gpu;
        const bool stays =
            client->source[scope] == option && gres_mode(client->settings)->is_scheduled;

        if (client->values[option] != NULL && ours &&
            !(option == OPTION_GRES && client_refuses_gres(client)) &&
            put_option(client, option, stays ? &client->counts.in[scope] : &none, error) != 0)
            return -1;
    }
    /* Slurm would fall back on it, now that --gres may be gone. */
    if (client->values[OPTION_GRES] != NULL && !client_refuses_gres(client))
        unsetenv("SLURM_STEP_GRES");
    return 0;
}

int client_imply_count(struct client *client, struct job_request *request, sycldev_error *error)
{
    if (client_refuses_gres(client))
        return error_set(error, "--gres=none leaves no device to meet the request");
    counts_imply(&client->counts, request);
    client->source[request->per] = OPTION_GRES;
    if (client->values[OPTION_GRES] == NULL)
        client->values[OPTION_GRES] = slurm_xstrdup("");
    return 0;
}

void client_find_hierarchy(const struct client *client, struct job_request *request)
{
    static const char assignment[] = HIERARCHY_VARIABLE "=";
    const size_t length = strlen(assignment);
    char *export = client->is_srun ? slurm_option_get(client->options, "export") : NULL;
    char buffer[TEXT_MAX];
    const struct span own = span_of(task_allocation_user_value(environ, WRITTEN_HIERARCHY, buffer));
    struct span value = export == NULL ? own : span_of(NULL);
    struct span word;
    bool all = false;

    for (struct span rest = span_of(export); export != NULL && span_next(&rest, ',', &word);) {
        all = all || span_equals_nocase(word, "ALL");
        if (span_equals_nocase(word, HIERARCHY_VARIABLE))
            value = own;
        else if (word.length >= length && strncmp(word.start, assignment, length) == 0)
            value = (struct span){word.start + length, word.length - length};
    }
    /* Under ALL, srun lets its own environment override the list. */
    if (all && own.length > 0)
        value = own;
    request->has_hierarchy = hierarchy_from_variable(value, &request->hierarchy);
    SLURM_FREE(export);
}

/* Srun's components share one environment, so only --export can tell their tasks apart. */
static int export_component(struct client *client, unsigned component, sycldev_error *error)
{
    static const char assignment[] = JOB_ENV_COMPONENT "=";
    char *export = slurm_option_get(client->options, "export");
    const char *others = export != NULL ? export : "ALL";
    char *list = NULL;
    int status = 0;

    if (strncmp(others, assignment, strlen(assignment)) == 0 && strchr(others, ',') != NULL)
        others = strchr(others, ',') + 1; /* left over from the component before */
    if (asprintf(&list, "%s%u,%s", assignment, component, others) < 0) {
        status = error_no_memory(error);
    } else {
        status = client_set(client, "export", list, error);
        free(list);
    }
    SLURM_FREE(export);
    return status;
}

static bool names_gres(const struct client *client)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (client->values[option] != NULL &&
            (option != OPTION_TRES_PER_TASK || strstr(client->values[option], "gres") != NULL))
            return true;
    return false;
}

int client_give_step(struct client *client, const struct job_request *request, sycldev_error *error)
{
    static unsigned components;
    static bool in_use;
    const unsigned component = components++;

    if (names_gres(client))
        unsetenv(JOB_ENV_INHERIT);
    else if (component == 0 && setenv(JOB_ENV_INHERIT, "1", 1) != 0)
        return error_no_memory(error);
    in_use = in_use || !job_request_is_empty(request) || getenv(JOB_ENV_REQUEST) != NULL;
    if (!in_use)
        return 0;
    if (component > 0 && export_component(client, component, error) != 0)
        return -1;
    return job_env_give_step(request, component, error);
}
