/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "slurm/compat.h"
#include "slurm/host_list.h"
#include "slurm/site_settings.h"

/* Another cluster may have GRES gpu. If it has not, its job_submit translates that. */
static const char *gres_types(void *slurm)
{
    static char with_gpu[TEXT_MAX];

    if (!slurm_option_isset(slurm, "clusters"))
        return slurm_conf.gres_plugins;
    TEXT_COPY(with_gpu, "gpu,");
    text_append(with_gpu, sizeof(with_gpu), "%s", text_or_empty(slurm_conf.gres_plugins));
    return with_gpu;
}

void cli_options_init(struct cli_options *options, void *slurm, bool is_srun, bool is_step)
{
    char **values = options->gres.values;

    *options = (struct cli_options){.slurm = slurm, .is_srun = is_srun, .is_step = is_step};
    options->gres.gres_types = gres_types(slurm);
    values[OPTION_GRES] = slurm_option_get(slurm, "gres");
    if (is_step && values[OPTION_GRES] == NULL)
        values[OPTION_GRES] = slurm_xstrdup(getenv("SLURM_STEP_GRES"));
    /* --gres=none overrides every count, also those that a job hands down in variables. */
    if (is_step && count_options_refuse_gres(&options->gres))
        return;
    for (enum count_option option = OPTION_GRES + 1; option < OPTION_COUNT; option++)
        values[option] = slurm_option_get(slurm, count_option_name(option));
}

void cli_options_fini(struct cli_options *options)
{
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        SLURM_FREE(options->gres.values[option]);
}

int cli_options_read_counts(struct cli_options *options, struct job_request *request,
                            sycldev_error *error)
{
    static struct settings settings;

    options->gres.settings = &settings;
    if (site_settings_read(&settings, error) < 0)
        return -1;
    return count_options_read(&options->gres, request, error);
}

int cli_options_set(struct cli_options *options, const char *name, char *value,
                    sycldev_error *error)
{
    int status = 0;

    if (value == NULL)
        return error_no_memory(error);
    if (value[0] == '\0')
        slurm_option_reset(options->slurm, name);
    else if (slurm_option_set(options->slurm, name, value, false) != SLURM_SUCCESS)
        status = error_set(error, "Slurm refuses --%s=%s", name, value);
    free(value);
    return status;
}

int cli_options_write_counts(struct cli_options *options, sycldev_error *error)
{
    /* All are reset first, since 23.11's arg_reset_gpus_per_task clears --tres-per-task too. */
    for (enum count_option option = 0; option < OPTION_COUNT; option++)
        if (count_options_rewrite(&options->gres, option))
            slurm_option_reset(options->slurm, count_option_name(option));
    for (enum count_option option = 0; option < OPTION_COUNT; option++) {
        if (!count_options_rewrite(&options->gres, option))
            continue;
        char *value = count_options_format(&options->gres, option, SLURM_GRES_PREFIX);

        if (value != NULL && value[0] == '\0')
            free(value);
        else if (cli_options_set(options, count_option_name(option), value, error) < 0)
            return -1;
    }
    /* Slurm would fall back on it, now that --gres may be gone. */
    if (count_options_rewrite(&options->gres, OPTION_GRES))
        unsetenv("SLURM_STEP_GRES");
    return 0;
}

void cli_options_read_hierarchy(const struct cli_options *options, struct job_request *request)
{
    char *export = options->is_srun ? slurm_option_get(options->slurm, "export") : NULL;
    char buffer[TEXT_MAX];
    const struct span own = span_of(task_allocation_user_value(environ, WRITTEN_HIERARCHY, buffer));

    request->has_hierarchy = hierarchy_from_variable(
        export_option_value(export, HIERARCHY_VARIABLE, own), &request->hierarchy);
    SLURM_FREE(export);
}

struct hostlist *cli_options_host_list(const struct cli_options *options, const char *name)
{
    char *value = slurm_option_get(options->slurm, name);
    const bool is_list = value != NULL && value[0] != '\0' && strchr(value, '/') == NULL;
    struct hostlist *hosts = is_list ? host_list_new(value, NULL) : NULL;

    SLURM_FREE(value);
    return hosts;
}

/* Srun's components share one environment, so only --export can tell their tasks apart. */
static int export_component(struct cli_options *options, unsigned component, sycldev_error *error)
{
    char *export = slurm_option_get(options->slurm, "export");
    char *value = export_option_with_component(export, component);

    SLURM_FREE(export);
    return cli_options_set(options, "export", value, error);
}

int cli_options_give_step(struct cli_options *options, const struct job_request *request,
                          sycldev_error *error)
{
    static unsigned components;
    static bool in_use; /* once one component has a request, each later one must say what it has */
    const unsigned component = components++;

    if (count_options_name_gres(&options->gres))
        unsetenv(JOB_ENV_INHERIT);
    else if (component == 0 && setenv(JOB_ENV_INHERIT, "1", 1) < 0)
        return error_no_memory(error);
    if (slurm_option_isset(options->slurm, "gpu-freq") && setenv(JOB_ENV_HAS_FREQUENCY, "1", 1) < 0)
        return error_no_memory(error);
    in_use = in_use || !job_request_is_empty(request) || getenv(JOB_ENV_REQUEST) != NULL;
    if (!in_use)
        return 0;
    if (component > 0 && export_component(options, component, error) < 0)
        return -1;
    return job_env_give_step(request, component, error);
}
