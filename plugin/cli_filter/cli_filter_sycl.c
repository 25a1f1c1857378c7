/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes requests out of the options of srun, sbatch and salloc, where Slurm would refuse them, and
 * passes them on. It runs in every one of those commands, so it reads no file and makes no RPC
 * until it has a reason.
 */
#include "gpu.h"
#include "match/submission.h"
#include "node/gres_mode.h"
#include "slurm/cluster_state.h"
#include "slurm/compat.h"
#include "slurm/host_list.h"
#include "step.h"

PLUGIN_IDENTITY("SYCL device requests", "cli_filter/sycl");

static bool started;

struct eligible_nodes {
    const struct cli_options *options;
    struct cluster_state cluster;
    char *partitions;
    struct hostlist *listed, *excluded; /* may be NULL */
};

/* It fails where the site hides its nodes from users, and the job then keeps its GRES. */
static const struct node_table *load_nodes(void *context)
{
    struct eligible_nodes *nodes = context;

    if (cluster_state_load(&nodes->cluster, nodes->options->gres.settings, NULL) < 0)
        return NULL;
    nodes->partitions = slurm_option_get(nodes->options->slurm, "partition");
    nodes->listed = cli_options_host_list(nodes->options, "nodelist");
    nodes->excluded = cli_options_host_list(nodes->options, "exclude");
    return &nodes->cluster.table;
}

static const char *name_if_eligible(size_t node, const void *context)
{
    const struct eligible_nodes *nodes = context;
    const char *name = nodes->cluster.nodes->node_array[node].name;

    if (name == NULL || !cluster_state_in_partitions(&nodes->cluster, node, nodes->partitions) ||
        (nodes->listed != NULL && !host_list_has(nodes->listed, name)) ||
        (nodes->excluded != NULL && host_list_has(nodes->excluded, name)))
        return NULL;
    return name;
}

/* This is decided here, since srun's own step fails if the controller takes a GRES away. */
static bool needs_gres(const struct cli_options *options, const struct job_request *request)
{
    struct eligible_nodes nodes = {.options = options};
    const bool needs = submission_needs_gres(request, options->gres.settings, load_nodes, &nodes,
                                             (struct node_filter){name_if_eligible, &nodes});

    cluster_state_fini(&nodes.cluster);
    SLURM_FREE(nodes.partitions);
    host_list_free(nodes.listed);
    host_list_free(nodes.excluded);
    return needs;
}

/* The count stays in Slurm's own option, where the site's filters and limits see it. */
static int split_request(struct cli_options *options, struct job_request *request,
                         sycldev_error *error)
{
    struct counts *counts = &options->gres.counts;

    if (!job_request_chooses_devices(request) && !count_options_mention_sycl(&options->gres) &&
        !gpu_options_given(options))
        return 0;
    if (cli_options_read_counts(options, request, error) < 0 ||
        gpu_translate_job(options, request, error) < 0)
        return -1;
    if (!job_request_chooses_devices(request) && !counts->spelled_sycl)
        return cli_options_write_counts(options, error);
    if (gres_mode(options->gres.settings)->uses_gres_gpu &&
        (slurm_option_isset(options->slurm, "ntasks-per-gpu") ||
         slurm_option_isset(options->slurm, "ntasks-per-tres")))
        counts->is_implied_by_slurm = true;
    const bool had_units = counts_have_units(counts);

    counts_copy_to_request(counts, request);
    cli_options_read_hierarchy(options, request);
    counts_complete(counts, request, needs_gres(options, request));
    if ((!had_units || options->is_translated) && counts_have_units(counts) &&
        count_options_refuse_gres(&options->gres))
        return error_set(error, "--gres=none leaves no device to meet the request");
    return cli_options_write_counts(options, error);
}

static int give_controller(const struct job_request *request, bool had_options,
                           sycldev_error *error)
{
    static bool in_use;
    char text[JOB_REQUEST_TEXT_MAX];

    /* Slurm repeats an earlier component's SPANK options, so an empty request has to say so. */
    in_use = in_use || had_options || !job_request_is_empty(request);
    if (!in_use)
        return 0;
    job_request_format(request, text);
    if (spank_set_job_env(JOB_ENV_SUBMIT, text, 1) != 0)
        return error_set(error, "cannot add the request to the job");
    return 0;
}

/* As sbatch --gres=none overrides a script's --gres. Slurm does not say which option came last. */
static void drop_request_for_gres_none(const struct cli_options *options,
                                       struct job_request *request)
{
    if (!count_options_refuse_gres(&options->gres) || !job_request_chooses_devices(request))
        return;
    char *wrap = slurm_option_get(options->slurm, "wrap"); /* only sbatch has it */
    const bool is_sbatch = strcmp(text_or_empty(wrap), "invalid-context") != 0;
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, NULL);

    if (is_sbatch && terms != NULL && request_host_device_use(terms) == HOST_DEVICE_NEVER &&
        !count_options_mention_gpu(&options->gres) && !count_options_mention_sycl(&options->gres)) {
        slurm_info("sycl: --gres=none overrides the request: this job gets no device");
        *request = (struct job_request){0};
    }
    sycldev_request_free(terms);
    SLURM_FREE(wrap);
}

/* Scrontab has no SPANK variables. Its requests stay in the GRES, for job_submit. */
static int filter_cron_job(struct cli_options *options, sycldev_error *error)
{
    struct job_request request = {0};

    if (!gpu_options_given(options) || count_options_mention_sycl(&options->gres))
        return 0;
    if (cli_options_read_counts(options, &request, error) < 0 ||
        gpu_translate_job(options, &request, error) < 0)
        return -1;
    if (request.has_bind ||
        (job_request_has_terms(&request) && counts_type(&options->gres.counts) == NULL))
        return error_set(error, "scrontab cannot pass on these GPU options: use --gres=sycl");
    return cli_options_write_counts(options, error);
}

static int filter_job(struct cli_options *options, unsigned offset, sycldev_error *error)
{
    struct job_request request = {0};

    if (job_env_take_options(&request, error) < 0)
        return -1;
    const bool had_options = !job_request_is_empty(&request);

    drop_request_for_gres_none(options, &request);
    options->shares_binding = offset > 0 && !options->is_srun;
    if (options->shares_binding && job_env_share_binding(&request, error) < 0)
        return -1;
    if (split_request(options, &request, error) < 0 ||
        give_controller(&request, had_options, error) < 0)
        return -1;
    if (gpu_give_job(options, offset, error) < 0 ||
        (offset == 0 && job_env_give_job(&request, error) < 0))
        return -1;
    return options->is_srun ? cli_options_give_step(options, &request, error) : 0;
}

/* Slurm calls this before it reads each component's options, except inside a job's srun. */
int cli_filter_p_setup_defaults(void *options, bool early)
{
    (void)options;
    (void)early;
    if (started)
        job_env_drop_copies();
    else
        job_env_client_start(true);
    started = true;
    return SLURM_SUCCESS;
}

int cli_filter_p_pre_submit(void *options, int offset)
{
    if (!started && spank_set_job_env != NULL)
        job_env_client_start(false);
    started = true;

    char *job = slurm_option_get(options, "jobid"); /* only srun has one, or "unset" */
    uint64_t job_id = 0;
    const bool is_step = span_number(span_of(job), UINT32_MAX, &job_id);
    const unsigned component = offset > 0 ? (unsigned)offset : 0;
    struct cli_options own;
    sycldev_error error;
    int status = 0;

    cli_options_init(&own, options, job != NULL, is_step);
    if (spank_set_job_env == NULL)
        status = filter_cron_job(&own, &error);
    else if (is_step)
        status = filter_step(&own, (uint32_t)job_id, component, &error);
    else
        status = filter_job(&own, component, &error);
    cli_options_fini(&own);
    SLURM_FREE(job);
    if (status < 0)
        slurm_error("sycl: %s", error.text);
    return status < 0 ? SLURM_ERROR : SLURM_SUCCESS;
}

void cli_filter_p_post_submit(int offset, uint32_t job_id, uint32_t step_id)
{
    (void)offset;
    (void)job_id;
    (void)step_id;
}
