/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes requests out of the options of srun, sbatch and salloc, where Slurm would refuse them, and
 * hands them on. It runs in every one of those commands, so it reads no file and makes no RPC
 * until it has a reason.
 */
#include <stdlib.h>
#include <string.h>

#include "cli_filter_sycl_step.h"
#include "slurm_compat.h"

PLUGIN_IDENTITY("SYCL device requests", "cli_filter/sycl");

static bool started;

/* Slurm checks these in the client, against a count of GPUs that must then stay there. */
static bool depends_on_gpu_count(const struct client *client)
{
    static const char *const names[] = {"cpus-per-gpu", "mem-per-gpu", "ntasks-per-gpu",
                                        "ntasks-per-tres"};

    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (client->settings->gres == GRES_GPU && slurm_option_isset(client->options, names[index]))
            return true;
    return false;
}

/*
 * Srun's own step inherits the GRES that the controller writes only if it names none itself.
 * Sbatch and salloc keep their --gpus options, which scripts find in variables.
 */
static bool hands_on_count(const struct client *client, const struct order *order)
{
    const struct counts *counts = &client->counts;

    if (client->settings->gres == GRES_NONE)
        return true;
    const bool has_total = client->is_srun && counts->in[COUNT_PER_JOB].count == 1;

    return counts_need_plan(counts, order, client->settings) &&
           (counts_given(counts) == 1 || (counts_given(counts) == 2 && has_total)) &&
           counts_type(counts) == NULL && (counts->spelled_sycl || client->is_srun) &&
           !depends_on_gpu_count(client);
}

/* Of --gpus and another count, the other one leads. Srun would have derived its tasks from both. */
static int hand_on_total(struct client *client, struct order *order, sycldev_error *error)
{
    char tasks[WORD_MAX] = "";

    order->total = client->counts.in[COUNT_PER_JOB].part[0].count;
    client->counts.in[COUNT_PER_JOB].count = 0;
    counts_lead(&client->counts, order);
    if (order->per != COUNT_PER_TASK || order->count == 0 || order->total < order->count ||
        slurm_option_isset(client->options, "ntasks"))
        return 0;
    text_append(tasks, sizeof(tasks), "%u", order->total / order->count);
    return client_set(client, "ntasks", tasks, error);
}

static int take_request(struct client *client, struct order *order, sycldev_error *error)
{
    const bool asked = order->request[0] != '\0' || client_mentions(client, "sycl");

    /* Under gres=gpu and typed=always, srun's plain count of GPUs is handed on as well. */
    if (!asked && !(client->is_srun && client_mentions(client, "gpu")))
        return 0;
    if (client_read_settings(client, error) != 0)
        return -1;
    if (!asked && !client->settings->always_typed)
        return 0;
    if (client_take_counts(client, order, error) != 0)
        return -1;
    counts_lead(&client->counts, order);
    if (!client->counts.spelled_sycl &&
        !counts_need_plan(&client->counts, order, client->settings)) {
        order->count = 0; /* the site's own GPUs, which need not be SYCL devices */
        return 0;
    }
    client_find_hierarchy(client, order);
    if (!hands_on_count(client, order)) {
        const bool moved = client->is_srun && client_move_gpus_per_node(client);

        return moved || client->counts.spelled_sycl ? client_put_counts(client, error) : 0;
    }

    if (counts_given(&client->counts) == 2 && client->settings->gres == GRES_GPU &&
        hand_on_total(client, order, error) != 0)
        return -1;
    client->counts = (struct counts){0};
    if (client_put_counts(client, error) != 0)
        return -1;
    if (order->count > 0 && order->per == COUNT_PER_TASK && client->settings->gres != GRES_NONE)
        return client_bind_per_task(client, order->count, error);
    return 0;
}

/* The components of sbatch and salloc share one environment, which holds the first one's order. */
static int share_binding(struct order *order, sycldev_error *error)
{
    const char *text = getenv(HANDOFF_JOB);
    struct order first = {0};

    if (text != NULL && order_parse(&first, text, error) != 0)
        return -1;
    if (order->has_bind &&
        (!first.has_bind || first.bind.grain != order->bind.grain ||
         first.bind.mask != order->bind.mask || first.bind.verbose != order->bind.verbose))
        return error_set(error, "the first component's --sycl-bind holds for the whole job: "
                                "give a different one to srun");
    order->has_bind = first.has_bind;
    order->bind = first.bind;
    return 0;
}

static int give_controller(const struct order *order, sycldev_error *error)
{
    static bool in_use;
    char text[ORDER_TEXT_MAX];

    /* Slurm repeats an earlier component's SPANK options, so an empty order has to say so. */
    in_use = in_use || !order_is_empty(order);
    if (!in_use)
        return 0;
    order_format(order, text);
    if (spank_set_job_env(HANDOFF_SUBMIT, text, 1) != 0)
        return error_set(error, "cannot add the request to the job");
    return 0;
}

static int filter_job(struct client *client, unsigned offset, sycldev_error *error)
{
    struct order order = {0};

    if (handoff_take_options(&order, error) != 0)
        return -1;
    if (offset > 0 && !client->is_srun && share_binding(&order, error) != 0)
        return -1;
    if (take_request(client, &order, error) != 0)
        return -1;
    if (give_controller(&order, error) != 0 ||
        (offset == 0 && handoff_give_job(&order, error) != 0))
        return -1;
    return client->is_srun ? client_give_step(client, &order, error) : 0;
}

/* Slurm calls this before it reads each component's options, except inside a job's srun. */
int cli_filter_p_setup_defaults(void *options, bool early)
{
    (void)options;
    (void)early;
    if (started)
        handoff_drop_copies();
    else
        handoff_client_start(true);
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
        handoff_client_start(false);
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
