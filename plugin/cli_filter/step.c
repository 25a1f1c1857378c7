/* SPDX-License-Identifier: BSD-3-Clause */
#include "step.h"

#include <stdlib.h>
#include <unistd.h>

#include "gpu.h"
#include "node/gres_mode.h"
#include "slurm/own_job.h"

static int read_job_request(struct own_job *job, struct job_request *request, sycldev_error *error)
{
    const bool inside = job_env_is_inside(job->id);
    struct job_request recorded;

    if (inside && job_env_read_job(request, environ, error) < 0)
        return -1;
    if (inside && getenv("SLURM_HET_SIZE") == NULL)
        return 0;
    if (own_job_load(job, error) < 0)
        return -1;
    if (admin_comment_read(&recorded, job->info != NULL ? job->info->admin_comment : NULL, error) <
        0)
        return -1;
    request->count = recorded.count;
    request->per = recorded.per;
    TEXT_COPY(request->terms, recorded.terms);
    return inside ? 0 : job_env_give_job(request, error);
}

static int set_types(struct cli_options *options, const struct own_job *own,
                     const struct held_gres *job, struct job_request *request, sycldev_error *error)
{
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, error);

    if (terms == NULL)
        return -1;
    cli_options_read_hierarchy(options, request);
    struct hostlist *step_nodes = cli_options_host_list(options, "nodelist");
    struct step_gres step_gres = {
        .request = terms,
        .granularity = job_request_granularity(request, terms, options->gres.settings),
        .unit_is_tile = options->gres.settings->unit_is_tile,
        .held = job->held,
    };
    int status = own_job_add_nodes(own, step_nodes, &step_gres, error);

    if (status == 0)
        status = step_counts_set_types(&options->gres, request, job, &step_gres, error);
    host_list_free(step_nodes);
    sycldev_request_free(terms);
    return status;
}

/* Steps never reach the select wrapper, so only a GRES type keeps one from its job's other units.
 */
static int keep_to_request(struct cli_options *options, struct own_job *own,
                           const struct job_request *of_job, struct job_request *request,
                           sycldev_error *error)
{
    /* These get all that the job has on their nodes, whatever their options say. */
    const bool takes_whole_job = slurm_option_isset(options->slurm, "interactive") ||
                                 slurm_option_isset(options->slurm, "external-launcher");
    const int untyped =
        step_counts_inherit(&options->gres, request, of_job, takes_whole_job, error);
    struct held_gres job;

    if (untyped <= 0)
        return untyped;
    if (own_job_load(own, error) < 0)
        return -1;
    if (!own_job_describe(own, gres_mode(options->gres.settings)->gres_name, &job))
        return 0;
    const int needs_types = step_counts_need_types(&job, of_job, request, error);

    return needs_types > 0 ? set_types(options, own, &job, request, error) : needs_types;
}

static int translate_gpus(struct cli_options *options, struct own_job *job,
                          const struct job_request *of_job, struct job_request *request,
                          sycldev_error *error)
{
    if (!gpu_options_given(options))
        return 0;
    /* Inside a job, a variable sets that option. */
    if (!slurm_option_isset(options->slurm, "nodes") && own_job_load(job, error) < 0)
        return -1;
    return gpu_translate_step(options, request, of_job,
                              job->info != NULL ? job->info->num_nodes : 0, error);
}

static int find_request(struct cli_options *options, struct own_job *job,
                        struct job_request *request, sycldev_error *error)
{
    struct job_request of_job = {0};

    if (read_job_request(job, &of_job, error) < 0 || job_env_take_options(request, error) < 0)
        return -1;
    if (request->preference_count > 0)
        return error_set(error, "--sycl-prefer: " STEP_HAS_NO_PREFERENCE);
    gpu_drop_inherited(options, request);
    if (job_request_is_empty(&of_job) && job_request_is_empty(request) &&
        !gpu_options_given(options) && !count_options_mention_sycl(&options->gres))
        return 0;
    if (cli_options_read_counts(options, request, error) < 0 ||
        translate_gpus(options, job, &of_job, request, error) < 0 ||
        keep_to_request(options, job, &of_job, request, error) < 0)
        return -1;
    return cli_options_write_counts(options, error);
}

int filter_step(struct cli_options *options, uint32_t job_id, unsigned offset, sycldev_error *error)
{
    struct own_job job = {.id = job_id, .offset = offset};
    struct job_request request = {0};
    const int status = find_request(options, &job, &request, error);

    own_job_fini(&job);
    return status < 0 ? -1 : cli_options_give_step(options, &request, error);
}
