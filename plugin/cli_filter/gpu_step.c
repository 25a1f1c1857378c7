/* SPDX-License-Identifier: BSD-3-Clause */
#include <stdlib.h>

#include "job/gres_option.h"
#include "slurm/host_list.h"
#include "translation.h"

static uint64_t step_nodes(const struct translation *translation, uint32_t job_nodes)
{
    const struct cli_options *options = translation->options;
    uint64_t nodes =
        slurm_option_isset(options->slurm, "nodes") ? translation->size.nodes : job_nodes;
    struct hostlist *listed = cli_options_host_list(options, "nodelist");

    if (listed != NULL && !option_is_own(options, "nodes", "SLURM_JOB_NUM_NODES"))
        nodes = (uint64_t)slurm_hostlist_count(listed);
    host_list_free(listed);
    return translation->size.tasks > 0 ? minimum(nodes, translation->size.tasks) : nodes;
}

/* An even spread is one of those that Slurm could have chosen. */
static int translate_step_counts(struct translation *translation, sycldev_error *error)
{
    struct job_size *size = &translation->size;

    if (scope_needs_carrying(COUNT_PER_TASK) && translation->gpus_per_task > 0 && size->nodes > 1 &&
        size->tasks > 0 && size->tasks % size->nodes == 0 &&
        !option_is_own(translation->options, "ntasks-per-node", "SLURM_NTASKS_PER_NODE")) {
        size->tasks_per_node = size->tasks / size->nodes;
        if (option_set_number(translation->options, "ntasks-per-node", size->tasks_per_node,
                              error) < 0)
            return -1;
    }
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (scope_needs_carrying(scope) &&
            gpu_count_to_per_node(translation->counts, scope, *size, error) < 0)
            return -1;
    return 0;
}

/*
 * A step that takes a part of its job's GPUs also takes their share of the job's CPUs and memory,
 * so that steps can run side by side. Where that has no equal, it takes what any step does.
 */
static int translate_step_shares(const struct translation *translation, const struct counts *of_job,
                                 sycldev_error *error)
{
    const struct cli_options *options = translation->options;
    const bool has_own = counts_given(translation->counts) > 0;
    const struct counts *counts = has_own ? translation->counts : of_job;
    const uint64_t job_cpus = option_number(job_gpu_option("cpus-per-gpu"));
    const uint64_t job_mem = option_number(job_gpu_option("mem-per-gpu"));
    const uint64_t cpus = given_cpus_per_gpu(options);
    const uint64_t mem = given_mem_per_gpu(options);

    if (cpus > 0 && cpus != job_cpus) {
        if (translate_cpus(translation, counts, cpus, error) < 0)
            return -1;
    } else if (job_cpus > 0 && (has_own || slurm_option_isset(options->slurm, "exact"))) {
        (void)translate_cpus(translation, counts, job_cpus, NULL);
    }
    if (mem > 0)
        return translate_memory(translation, counts, mem, error);
    if (job_mem > 0 && has_own)
        (void)translate_memory(translation, counts, job_mem, NULL);
    return 0;
}

int gpu_translate_step(struct cli_options *options, struct job_request *request,
                       const struct job_request *of_job, uint32_t job_nodes, sycldev_error *error)
{
    if (!translation_is_needed(options))
        return 0;
    struct translation translation = translation_start(options);
    struct counts job_counts = {0};

    if (of_job->count > 0)
        job_counts.in[of_job->per] = gres_parts_untyped(of_job->count);
    translation.size.nodes = step_nodes(&translation, job_nodes);
    if (translation.ntasks_per_gpu > 0 && counts_given(translation.counts) == 0 &&
        !option_is_own(options, "ntasks", "SLURM_NTASKS")) {
        *translation.counts = job_counts;
        translation.counts->changed = true;
    }
    if (gpu_count_to_per_node(translation.counts, COUNT_PER_JOB, translation.size, error) < 0 ||
        translate_ntasks(&translation, error) < 0 ||
        translate_step_counts(&translation, error) < 0 ||
        translate_step_shares(&translation, &job_counts, error) < 0 ||
        translate_binding(&translation, request,
                          of_job->has_bind ? of_job->bind : options->gres.settings->bind,
                          error) < 0)
        return -1;
    translation_finish(options);
    return 0;
}

static bool is_as_in_job(const struct cli_options *options, enum count_option option)
{
    const char *value = options->gres.values[option];

    return value != NULL && span_equals_nocase(job_gpu_option(count_option_name(option)), value);
}

void gpu_drop_inherited(struct cli_options *options, const struct job_request *request)
{
    const char *gres = options->gres.values[OPTION_GRES];
    const bool refuses = count_options_refuse_gres(&options->gres);
    bool has_own_count = gres_option_may_have(gres, "gpu") || gres_option_may_have(gres, "sycl");

    if (!gres_types_have_only_sycl(options->gres.gres_types))
        return;
    for (enum count_option option = OPTION_GPUS; option < OPTION_COUNT; option++)
        if (options->gres.values[option] != NULL && !is_as_in_job(options, option))
            has_own_count = true;
    /* Slurm copies nothing to a step that names another GRES, and terms may need the count. */
    if (!has_own_count && !refuses && (gres != NULL || job_request_has_terms(request)) &&
        getenv("SLURM_HET_SIZE") == NULL)
        return;
    for (enum count_option option = OPTION_GPUS; option < OPTION_COUNT; option++) {
        if (refuses || is_as_in_job(options, option)) {
            slurm_option_reset(options->slurm, count_option_name(option));
            SLURM_FREE(options->gres.values[option]);
        }
    }
}
