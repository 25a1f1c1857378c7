/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>
#include <string.h>

#include "translation.h"

/* What stock Slurm sets for a job's script. SLURM_MEM_PER_GPU cannot stand beside --mem. */
static const struct {
    const char *option, *variable;
} handed_down[] = {
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-socket", "SLURM_GPUS_PER_SOCKET"},
    {"gpus-per-task", SLURM_BINDS_ANY_GRES ? NULL : "SLURM_GPUS_PER_TASK"},
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"mem-per-gpu", NULL},
};

/* The site's own plugins must see every count, so none may come between ours. */
static bool can_carry(void)
{
    return spank_set_job_env != NULL &&
           plugin_list_starts_with_ours(slurm_conf.job_submit_plugins) &&
           plugin_list_ends_with_ours(slurm_conf.cli_filter_plugins);
}

static bool has_count_to_carry(const struct counts *counts)
{
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (scope_needs_carrying(scope) && counts->in[scope].count > 0)
            return true;
    return false;
}

static void note_job_options(struct cli_options *options)
{
    for (size_t index = 0; index < COUNT_OF(handed_down); index++) {
        const char *name = handed_down[index].option;
        char *value = slurm_option_isset(options->slurm, name)
                          ? slurm_option_get(options->slurm, name)
                          : NULL;

        if (value != NULL && strchr(value, ' ') == NULL)
            text_append(options->gpu_options, sizeof(options->gpu_options), "%s%s=%s",
                        options->gpu_options[0] != '\0' ? " " : "", name, value);
        SLURM_FREE(value);
    }
}

static int translate_job_counts(struct translation *translation, sycldev_error *error)
{
    struct cli_options *options = translation->options;
    struct counts *counts = translation->counts;
    const uint64_t total = gres_parts_units(&counts->in[COUNT_PER_JOB]);

    if (total == 1 && !slurm_option_isset(options->slurm, "nodes")) {
        translation->size.nodes = 1;
        if (option_set_number(options, "nodes", 1, error) < 0)
            return -1;
    }
    if ((total == 0 || translation->size.nodes == 1) &&
        gpu_count_to_per_node(counts, COUNT_PER_JOB, translation->size, error) < 0)
        return -1;
    if (!has_count_to_carry(counts))
        return 0;
    if (!can_carry())
        return error_set(error, "this command must count GPUs for each node at this site: use "
                                "--gpus-per-node=COUNT or --gres=sycl:COUNT");
    /* Slurm would not copy the job's count to srun's own step. */
    if (options->is_srun && options->gres.names_other_gres && counts->in[COUNT_PER_NODE].count == 0)
        return error_set(error, "beside another GRES, srun must count GPUs for each node at this "
                                "site: use --gpus-per-node=COUNT");
    return 0;
}

static int translate_job_cpus(const struct translation *translation, uint64_t cpus_per_gpu,
                              sycldev_error *error)
{
    struct cli_options *options = translation->options;
    const struct counts *counts = translation->counts;
    uint64_t cpus = 0;

    if (gpu_cpus_go_to_tasks(counts, translation->size))
        return translate_cpus(translation, counts, cpus_per_gpu, error);
    if (check_cpus_alone(options, error) < 0 ||
        gpu_cpus_per_node(counts, translation->size, cpus_per_gpu, &cpus, error) < 0)
        return -1;
    return cpus > option_get_number(options, "mincpus")
               ? option_set_number(options, "mincpus", cpus, error)
               : 0;
}

static int translate_job_shares(struct translation *translation, sycldev_error *error)
{
    struct cli_options *options = translation->options;
    const uint64_t cpus = given_cpus_per_gpu(options);
    const uint64_t mem = given_mem_per_gpu(options);
    char *sharing = slurm_option_get(options->slurm, "exclusive");
    const bool is_exclusive = strcmp(text_or_empty(sharing), "exclusive") == 0;

    SLURM_FREE(sharing);
    if ((cpus > 0 || mem > 0) && !counts_have_units(translation->counts))
        return error_set(error, "--%s-per-gpu needs a count of GPUs", cpus > 0 ? "cpus" : "mem");
    if (mem > 0 && is_exclusive)
        return error_set(error, "--mem-per-gpu cannot count the GPUs of an exclusive job at this "
                                "site: use --mem");
    if (mem > 0 && translate_memory(translation, translation->counts, mem, error) < 0)
        return -1;
    return cpus > 0 ? translate_job_cpus(translation, cpus, error) : 0;
}

/* Before 23.11 a GPU option binds through the request, which sbatch and salloc have only once. */
static int check_shared_binding(const struct translation *translation,
                                const struct job_request *request, sycldev_error *error)
{
    static bool first_binds; /* by a GPU option alone */
    struct job_request own = {0};

    if (SLURM_BINDS_ANY_GRES || !counts_have_units(translation->counts))
        return 0;
    if (translate_binding(translation, &own, own.bind, error) < 0)
        return -1;
    if (!translation->options->shares_binding)
        first_binds = own.bind.mask && !request->has_bind;
    else if (first_binds ? !own.bind.mask : own.bind.mask && !request->has_bind)
        return error_set(error, "this Slurm must bind all components of a job alike: give the "
                                "first one --sycl-bind=card,mask");
    return 0;
}

int gpu_translate_job(struct cli_options *options, struct job_request *request,
                      sycldev_error *error)
{
    if (!translation_is_needed(options))
        return 0;
    struct translation translation = translation_start(options);

    options->is_translated = true;
    note_job_options(options);
    if (job_request_chooses_devices(request) && !counts_have_units(translation.counts) &&
        (translation.ntasks_per_gpu == 0 || translation.size.tasks == 0)) {
        translation.counts->in[COUNT_PER_NODE] = gres_parts_untyped(1);
        translation.counts->changed = true;
    }
    if (translate_ntasks(&translation, error) < 0 ||
        translate_job_counts(&translation, error) < 0 ||
        translate_job_shares(&translation, error) < 0 ||
        check_shared_binding(&translation, request, error) < 0 ||
        translate_binding(&translation, request, options->gres.settings->bind, error) < 0)
        return -1;
    translation_finish(options);
    return 0;
}

static int give_controller(const struct cli_options *options, sycldev_error *error)
{
    static bool in_use; /* Slurm repeats an earlier component's variables */
    char words[SCOPE_COUNT * GRES_TEXT_MAX] = "", list[GRES_TEXT_MAX];

    for (size_t scope = 0; options->is_translated && scope < SCOPE_COUNT; scope++) {
        gres_parts_format(&options->gres.counts.in[scope], "gpu:", list);
        if (scope_needs_carrying(scope) && list[0] != '\0')
            text_append(words, sizeof(words), "%s=%s ", scope_names[scope], list);
    }
    in_use = in_use || words[0] != '\0';
    if (in_use && spank_set_job_env(JOB_ENV_SUBMIT_GPUS, words, 1) != 0)
        return error_set(error, "cannot add the count of GPUs to the job");
    return 0;
}

/* A job that is submitted inside another has none of that one's. */
static int set_variables(const struct cli_options *options)
{
    for (size_t index = 0; index < COUNT_OF(handed_down); index++) {
        const char *option = handed_down[index].option, *variable = handed_down[index].variable;
        char value[sizeof(options->gpu_options)];

        if (variable == NULL)
            continue;
        if (job_gpu_option(option).length > 0)
            unsetenv(variable);
        span_copy(value, sizeof(value), gpu_words_find(options->gpu_options, option));
        /* Srun refuses it beside SLURM_CPUS_PER_TASK. */
        if (strcmp(option, "cpus-per-gpu") == 0 &&
            slurm_option_isset(options->slurm, "cpus-per-task"))
            continue;
        if (value[0] != '\0' && setenv(variable, value, 1) < 0)
            return -1;
    }
    return options->gpu_options[0] != '\0' ? setenv(JOB_ENV_GPU_OPTIONS, options->gpu_options, 1)
                                           : unsetenv(JOB_ENV_GPU_OPTIONS);
}

int gpu_give_job(const struct cli_options *options, unsigned offset, sycldev_error *error)
{
    /* Srun would read them as options of its next component. */
    if (offset == 0 && !options->is_srun && set_variables(options) < 0)
        return error_no_memory(error);
    return give_controller(options, error);
}
