/* SPDX-License-Identifier: BSD-3-Clause */
#include "translation.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/gres_option.h"
#include "node/gres_list.h"

/* Besides the counts. */
static const char *const other_options[] = {"cpus-per-gpu", "mem-per-gpu", "ntasks-per-gpu",
                                            "ntasks-per-tres", "gpu-bind"};

uint64_t option_number(struct span text)
{
    static const char suffixes[] = "MGTP";
    const char *suffix = text.length > 1
                             ? strchr(suffixes, toupper((unsigned char)text.start[text.length - 1]))
                             : NULL;
    uint64_t number = 0;

    if (!span_number(span_cut(text, suffix != NULL ? text.length - 1 : text.length), UINT32_MAX,
                     &number))
        return 0;
    return suffix != NULL ? number << 10 * (suffix - suffixes) : number;
}

uint64_t option_get_number(const struct cli_options *options, const char *name)
{
    char *value =
        slurm_option_isset(options->slurm, name) ? slurm_option_get(options->slurm, name) : NULL;
    const uint64_t number = option_number(span_of(value));

    SLURM_FREE(value);
    return number;
}

int option_set_number(struct cli_options *options, const char *name, uint64_t number,
                      sycldev_error *error)
{
    char *value = NULL;

    if (asprintf(&value, "%" PRIu64, number) < 0)
        value = NULL;
    return cli_options_set(options, name, value, error);
}

/* Slurm tells no plugin where a value came from. */
static bool is_from_variable(const struct cli_options *options, const char *name,
                             const char *variable)
{
    const char *value = getenv(variable);

    return value != NULL && option_number(span_of(value)) == option_get_number(options, name);
}

bool option_is_own(const struct cli_options *options, const char *name, const char *variable)
{
    return slurm_option_isset(options->slurm, name) &&
           !(options->is_step && is_from_variable(options, name, variable));
}

struct span job_gpu_option(const char *option)
{
    return gpu_words_find(getenv(JOB_ENV_GPU_OPTIONS), option);
}

static bool mentions_gpu(const struct cli_options *options)
{
    char *tres_bind = slurm_option_get(options->slurm, "tres-bind");
    bool found = options->gres.counts.spelled_gpu || gres_option_may_have(tres_bind, "gpu") ||
                 count_options_mention_gpu(&options->gres) ||
                 (options->is_step && getenv(JOB_ENV_GPU_OPTIONS) != NULL);

    SLURM_FREE(tres_bind);
    for (size_t index = 0; index < COUNT_OF(other_options); index++)
        found = found || slurm_option_isset(options->slurm, other_options[index]);
    return found;
}

bool gpu_options_given(const struct cli_options *options)
{
    return gres_types_have_only_sycl(options->gres.gres_types) && mentions_gpu(options);
}

bool translation_is_needed(const struct cli_options *options)
{
    return gpu_stands_for_sycl(options->gres.settings, options->gres.gres_types) &&
           mentions_gpu(options);
}

struct translation translation_start(struct cli_options *options)
{
    struct translation translation = {
        .options = options,
        .counts = &options->gres.counts,
        .size = {.nodes = option_get_number(options, "nodes"),
                 .tasks = option_get_number(options, "ntasks"),
                 .tasks_per_node = option_get_number(options, "ntasks-per-node")},
        .ntasks_per_gpu = option_get_number(options, "ntasks-per-gpu"),
        .gpus_per_task = gres_parts_units(&options->gres.counts.in[COUNT_PER_TASK]),
    };

    if (translation.ntasks_per_gpu == 0)
        translation.ntasks_per_gpu = option_get_number(options, "ntasks-per-tres");
    if (translation.size.tasks == 1)
        translation.size.nodes = 1;
    return translation;
}

int translate_ntasks(struct translation *translation, sycldev_error *error)
{
    struct cli_options *options = translation->options;
    struct job_size *size = &translation->size;

    if (translation->ntasks_per_gpu == 0)
        return 0;
    if (option_is_own(options, "ntasks-per-node", "SLURM_NTASKS_PER_NODE"))
        return error_set(error, "--ntasks-per-gpu and --ntasks-per-node exclude each other");
    if (size->nodes == 0 && (slurm_option_isset(options->slurm, "nodes") ||
                             slurm_option_isset(options->slurm, "nodelist")))
        return error_set(error, "--ntasks-per-gpu needs one number in --nodes at this site: give "
                                "that, or use --ntasks-per-node");
    if (counts_have_units(translation->counts) && !option_is_own(options, "ntasks", "SLURM_NTASKS"))
        size->tasks = 0;
    size->tasks_per_node = 0;
    if (gpu_apply_ntasks(translation->counts, size, translation->ntasks_per_gpu, error) < 0 ||
        option_set_number(options, "ntasks", size->tasks, error) < 0)
        return -1;
    if (size->tasks_per_node == 0)
        return 0;
    if (option_set_number(options, "nodes", size->nodes, error) < 0)
        return -1;
    return option_set_number(options, "ntasks-per-node", size->tasks_per_node, error);
}

/* conflict is an option that Slurm would refuse beside the first, or NULL. */
static int check_alone(const char *name, const char *conflict, sycldev_error *error)
{
    return conflict != NULL ? error_set(error, "--%s and --%s exclude each other", name, conflict)
                            : 0;
}

static const char *own_cpu_option(const struct cli_options *options)
{
    if (gres_list_has_name(options->gres.values[OPTION_TRES_PER_TASK], "cpu") &&
        !(options->is_step && getenv("SLURM_CPUS_PER_TASK") != NULL))
        return "tres-per-task=cpu";
    return option_is_own(options, "cpus-per-task", "SLURM_CPUS_PER_TASK") ? "cpus-per-task" : NULL;
}

static const char *own_memory_option(const struct cli_options *options)
{
    if (option_is_own(options, "mem", "SLURM_MEM_PER_NODE"))
        return "mem";
    return option_is_own(options, "mem-per-cpu", "SLURM_MEM_PER_CPU") ? "mem-per-cpu" : NULL;
}

/* The option's number, but 0 if a variable gave it and the conflicting option overrides that. */
static uint64_t get_unless_overridden(const struct cli_options *options, const char *name,
                                      const char *variable_end, const char *conflict)
{
    static const char *const prefixes[] = {"SLURM_", "SBATCH_", "SALLOC_"};

    for (size_t index = 0; conflict != NULL && index < COUNT_OF(prefixes); index++) {
        char variable[WORD_MAX] = "";

        text_append(variable, sizeof(variable), "%s%s", prefixes[index], variable_end);
        if (is_from_variable(options, name, variable))
            return 0;
    }
    return option_get_number(options, name);
}

uint64_t given_cpus_per_gpu(const struct cli_options *options)
{
    return get_unless_overridden(options, "cpus-per-gpu", "CPUS_PER_GPU", own_cpu_option(options));
}

uint64_t given_mem_per_gpu(const struct cli_options *options)
{
    return get_unless_overridden(options, "mem-per-gpu", "MEM_PER_GPU", own_memory_option(options));
}

int check_cpus_alone(const struct cli_options *options, sycldev_error *error)
{
    return check_alone("cpus-per-gpu", own_cpu_option(options), error);
}

/* From 23.11 a job hands its CPUs down in two options, which srun wants to agree. */
static int forget_job_cpus(struct cli_options *options, sycldev_error *error)
{
    static const struct gres_parts none;
    char **list = &options->gres.values[OPTION_TRES_PER_TASK];

    slurm_option_reset(options->slurm, "cpus-per-task");
    if (!gres_list_has_name(*list, "cpu"))
        return 0;
    char *others = gres_parts_replace(*list, "", "cpu", &none);

    if (others == NULL)
        return error_no_memory(error);
    SLURM_FREE(*list);
    *list = slurm_xstrdup(others);
    free(others);
    options->gres.counts.changed = true;
    return 0;
}

int translate_cpus(const struct translation *translation, const struct counts *counts,
                   uint64_t cpus_per_gpu, sycldev_error *error)
{
    uint64_t cpus = 0;

    if (check_cpus_alone(translation->options, error) < 0 ||
        gpu_cpus_per_task(counts, translation->size, cpus_per_gpu, &cpus, error) < 0 ||
        forget_job_cpus(translation->options, error) < 0)
        return -1;
    /* An srun inside the step would refuse it beside SLURM_CPUS_PER_TASK. */
    unsetenv("SLURM_CPUS_PER_GPU");
    return option_set_number(translation->options, "cpus-per-task", cpus, error);
}

int translate_memory(const struct translation *translation, const struct counts *counts,
                     uint64_t mem_per_gpu, sycldev_error *error)
{
    uint64_t mem = 0;

    if (check_alone("mem-per-gpu", own_memory_option(translation->options), error) < 0 ||
        gpu_mem_per_node(counts, translation->size, mem_per_gpu, &mem, error) < 0)
        return -1;
    slurm_option_reset(translation->options->slurm, "mem-per-cpu");
    return option_set_number(translation->options, "mem", mem, error);
}

/* --gpu-bind is a way to write --tres-bind, and resetting it clears both. */
static int translate_tres_bind(const struct translation *translation, struct job_request *request,
                               struct bind_option usual, sycldev_error *error)
{
    struct cli_options *options = translation->options;
    char *given = slurm_option_get(options->slurm, "tres-bind");
    char *value = NULL;

    if ((options->is_step || counts_have_units(translation->counts)) &&
        (gres_option_may_have(given, "gres/gpu") || translation->ntasks_per_gpu > 0 ||
         (translation->gpus_per_task > 0 && translation->counts->spelled_gpu)))
        gpu_bind_with_mask(request, usual);
    if (given != NULL || translation->ntasks_per_gpu == 0)
        value = gpu_list_rename(text_or_empty(given));
    else if (asprintf(&value, "gres/sycl:single:%" PRIu64, translation->ntasks_per_gpu) < 0)
        value = NULL;
    SLURM_FREE(given);
    slurm_option_reset(options->slurm, "gpu-bind");
    return cli_options_set(options, "tres-bind", value, error);
}

int translate_binding(const struct translation *translation, struct job_request *request,
                      struct bind_option usual, sycldev_error *error)
{
    struct cli_options *options = translation->options;

    if (SLURM_BINDS_ANY_GRES)
        return translate_tres_bind(translation, request, usual, error);
    char *gpu_bind = slurm_option_get(options->slurm, "gpu-bind");
    const int status =
        gpu_bind_in_request(request, gpu_bind, translation->gpus_per_task,
                            translation->ntasks_per_gpu, usual, options->gres.settings, error);

    SLURM_FREE(gpu_bind);
    return status;
}

bool scope_needs_carrying(enum count_scope scope)
{
    return scope != COUNT_PER_NODE && (scope != COUNT_PER_TASK || !SLURM_BINDS_ANY_GRES);
}

void translation_finish(struct cli_options *options)
{
    for (size_t index = 0; index < COUNT_OF(other_options); index++)
        if (!SLURM_BINDS_ANY_GRES || strcmp(other_options[index], "gpu-bind") != 0)
            slurm_option_reset(options->slurm, other_options[index]);
    options->gres.source[COUNT_PER_NODE] = OPTION_GRES;
    options->gres.source[COUNT_PER_TASK] =
        SLURM_BINDS_ANY_GRES ? OPTION_TRES_PER_TASK : OPTION_GPUS_PER_TASK;
}
