/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes requests out of the options of srun, sbatch and salloc, where Slurm would refuse them, and
 * hands them on. It runs in every one of those commands, so it reads no file and makes no RPC
 * until it has a reason.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/hosts.h"
#include "match/refusal.h"
#include "node/gres_mode.h"
#include "slurm/cluster_state.h"
#include "slurm/compat.h"
#include "step.h"

PLUGIN_IDENTITY("SYCL device requests", "cli_filter/sycl");

static bool started;

struct node_options {
    const struct cluster_state *cluster;
    char *partitions, *nodelist, *exclude;
};

/* --nodelist and --exclude may also name a file. */
static bool lists_nodes(const char *value)
{
    return value != NULL && value[0] != '\0' && strchr(value, '/') == NULL;
}

static const char *name_for_job(size_t node, const void *context)
{
    const struct node_options *options = context;
    const char *name = options->cluster->nodes->node_array[node].name;

    if (name == NULL || !cluster_state_in_partitions(options->cluster, node, options->partitions) ||
        (lists_nodes(options->nodelist) && !hosts_contain(span_of(options->nodelist), name)) ||
        (lists_nodes(options->exclude) && hosts_contain(span_of(options->exclude), name)))
        return NULL;
    return name;
}

/* A site that hides its nodes from users gets the count, as does a controller that is down. */
static bool only_host_devices_match(const struct client *client, const struct job_request *request,
                                    const struct sycldev_request *terms)
{
    struct cluster_state cluster;
    struct node_options options = {
        .cluster = &cluster,
        .partitions = slurm_option_get(client->options, "partition"),
        .nodelist = slurm_option_get(client->options, "nodelist"),
        .exclude = slurm_option_get(client->options, "exclude"),
    };
    const bool only =
        cluster_state_load(&cluster, client->settings, NULL) == 0 &&
        refusal_leaves_host_devices(&cluster.table, terms,
                                    job_request_granularity(request, terms, client->settings),
                                    (struct node_filter){name_for_job, &options});

    cluster_state_fini(&cluster);
    SLURM_FREE(options.partitions);
    SLURM_FREE(options.nodelist);
    SLURM_FREE(options.exclude);
    return only;
}

/* This is decided here, since srun's own step fails if the controller takes a GRES away. */
static bool needs_no_gres(const struct client *client, const struct job_request *request)
{
    if (!gres_mode(client->settings)->is_scheduled)
        return true;
    struct sycldev_request *terms = request_parse(request->terms, REQUEST_FOR_JOB, NULL);
    const enum host_device_use use =
        terms != NULL ? request_host_device_use(terms) : HOST_DEVICE_NEVER;
    const bool none = use == HOST_DEVICE_ONLY || (use == HOST_DEVICE_POSSIBLE &&
                                                  only_host_devices_match(client, request, terms));

    sycldev_request_free(terms);
    return none;
}

/* Slurm derives a count of GPUs from these itself. */
static bool has_tasks_per_gpu(const struct client *client)
{
    return gres_mode(client->settings)->uses_gres_gpu &&
           (slurm_option_isset(client->options, "ntasks-per-gpu") ||
            slurm_option_isset(client->options, "ntasks-per-tres"));
}

/* The count stays in Slurm's own option, where the site's filters and limits see it. */
static int take_request(struct client *client, struct job_request *request, sycldev_error *error)
{
    if (!job_request_has_terms(request) && !client_mentions(client, "sycl"))
        return 0;
    if (client_read_settings(client, error) != 0 || client_take_counts(client, request, error) != 0)
        return -1;
    if (!job_request_has_terms(request) && !client->counts.spelled_sycl)
        return 0;
    counts_lead(&client->counts, request);
    client_find_hierarchy(client, request);
    if (needs_no_gres(client, request)) {
        client->counts = (struct counts){0};
    } else if (job_request_has_terms(request) && request->count == 0 &&
               !client->counts.is_implied_by_slurm && !has_tasks_per_gpu(client)) {
        if (client_imply_count(client, request, error) != 0)
            return -1;
    } else if (!client->counts.spelled_sycl) {
        return 0;
    }
    return client_put_counts(client, error);
}

/* The components of sbatch and salloc share one environment, which holds the first one's request.
 */
static int share_binding(struct job_request *request, sycldev_error *error)
{
    struct job_request first;

    if (job_env_read_job(&first, environ, error) != 0)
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

static int give_controller(const struct job_request *request, sycldev_error *error)
{
    static bool in_use;
    char text[JOB_REQUEST_TEXT_MAX];

    /* Slurm repeats an earlier component's SPANK options, so an empty request has to say so. */
    in_use = in_use || !job_request_is_empty(request);
    if (!in_use)
        return 0;
    job_request_format(request, text);
    if (spank_set_job_env(JOB_ENV_SUBMIT, text, 1) != 0)
        return error_set(error, "cannot add the request to the job");
    return 0;
}

static int filter_job(struct client *client, unsigned offset, sycldev_error *error)
{
    struct job_request request = {0};

    if (job_env_take_options(&request, error) != 0)
        return -1;
    if (offset > 0 && !client->is_srun && share_binding(&request, error) != 0)
        return -1;
    if (take_request(client, &request, error) != 0)
        return -1;
    if (give_controller(&request, error) != 0 ||
        (offset == 0 && job_env_give_job(&request, error) != 0))
        return -1;
    return client->is_srun ? client_give_step(client, &request, error) : 0;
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
    /* Scrontab has no SPANK variables. Its requests stay in the GRES, where job_submit looks too.
     */
    if (spank_set_job_env == NULL)
        return SLURM_SUCCESS;
    if (!started)
        job_env_client_start(false);
    started = true;

    char *job = slurm_option_get(options, "jobid"); /* only srun has one, or "unset" */
    uint64_t job_id = 0;
    const bool is_step = span_number(span_of(job), UINT32_MAX, &job_id);
    const unsigned component = offset > 0 ? (unsigned)offset : 0;
    struct client client;
    sycldev_error error;

    client_open(&client, options, job != NULL, is_step);
    const int status = is_step ? filter_step(&client, (uint32_t)job_id, component, &error)
                               : filter_job(&client, component, &error);
    client_close(&client);
    SLURM_FREE(job);
    if (status != 0)
        slurm_error("sycl: %s", error.text);
    return status == 0 ? SLURM_SUCCESS : SLURM_ERROR;
}

void cli_filter_p_post_submit(int offset, uint32_t job_id, uint32_t step_id)
{
    (void)offset;
    (void)job_id;
    (void)step_id;
}
