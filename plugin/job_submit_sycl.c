/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns a job's request into a GRES and nodes to exclude. Slurm calls job_submit from many threads
 * and under its locks, so nothing here waits or makes an RPC.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "cluster/record.h"
#include "job_submit_sycl_job.h"
#include "job_submit_sycl_update.h"
#include "site_settings.h"

PLUGIN_IDENTITY("SYCL device requests", "job_submit/sycl");

static struct settings settings;
static struct cache *cache;
static sycldev_error start_error; /* why there is no cache */
static atomic_bool keeps_control;

static void log_line(enum cache_log_level level, const char *text)
{
    if (level == CACHE_LOG_ERROR)
        slurm_error("sycl: %s", text);
    else if (level == CACHE_LOG_INFO)
        slurm_info("sycl: %s", text);
    else
        slurm_debug("sycl: %s", text);
}

/*
 * A failed reconfigure clears control_time too. A primary is still in charge then, and so is a
 * backup that is sent a job.
 */
static int controller_in_charge(void)
{
    if (&control_time == NULL)
        return 0;
    if (control_time == 0)
        return keeps_control ? backup_inx : CACHE_ON_STANDBY;
    keeps_control = backup_inx == 0;
    return backup_inx;
}

/* An error from here would stop slurmctld, and with it the jobs that ask for no device. */
int init(void)
{
    static const struct cache_hooks hooks = {.log = log_line, .controller = controller_in_charge};

    if (cache != NULL)
        return SLURM_SUCCESS;
    if (site_settings_read(&settings, &start_error) == 0)
        cache = cache_start(&settings, &hooks, &start_error);
    if (cache == NULL)
        slurm_error("sycl: refusing all requests: %s", start_error.text);
    return SLURM_SUCCESS;
}

int fini(void)
{
    cache_stop(cache);
    cache = NULL;
    return SLURM_SUCCESS;
}

/* Adds a line to what other plugins have to tell the user. */
static void tell_user(char **message, const sycldev_error *error)
{
    char *text = NULL;

    if (message == NULL || asprintf(&text, "%s%ssycl: %s", *message != NULL ? *message : "",
                                    *message != NULL ? "\n" : "", error->text) < 0)
        return;
    job_put_text(message, text);
    free(text);
}

static int apply_plan(job_desc_msg_t *job, struct counts *counts, const struct demand *demand,
                      const struct plan *plan, sycldev_error *error)
{
    char *comment = record_write(job->admin_comment, demand, plan);

    if (comment == NULL)
        return error_no_memory(error);
    job_put_text(&job->admin_comment, comment);
    free(comment);
    job_put_text(&job->exc_nodes, plan->excluded);
    counts_assign(counts, demand->scope, &plan->gres);
    return job_put_counts(job, counts, &settings, error);
}

static int plan_job(job_desc_msg_t *job, struct counts *counts, const struct order *order,
                    sycldev_error *error)
{
    struct demand demand = job_demand(job, counts, order, &settings);
    struct plan plan;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        if (counts->in[scope].count > 1) {
            error_write(error, "a request cannot go with several GRES types");
            return ESLURM_INVALID_GRES;
        }
    }
    struct sycldev_request *request = request_parse(order->request, REQUEST_FOR_JOB, error);
    if (request == NULL)
        return ESLURM_INVALID_GRES;
    demand.request = request;

    enum plan_status status = cache_plan(cache, &demand, &plan, error);
    if (status == PLAN_MADE && apply_plan(job, counts, &demand, &plan, error) != 0)
        status = PLAN_RETRY;
    plan_clear(&plan);
    sycldev_request_free(request);
    if (status == PLAN_MADE)
        return SLURM_SUCCESS;
    return status == PLAN_RETRY ? EAGAIN : ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
}

static int serve_job(job_desc_msg_t *job, struct order *order, sycldev_error *error)
{
    struct counts counts = {0};

    if (cache == NULL) {
        error_write(error, "the controller's plugin could not start: %s", start_error.text);
        return ESLURM_INVALID_GRES;
    }
    if (job_take_counts(job, &counts, order, &settings, error) != 0)
        return ESLURM_INVALID_GRES;
    /* A count that only the order holds was taken out of the job by its client. */
    if (counts_need_plan(&counts, order, &settings) ||
        (order->count > 0 && counts_given(&counts) == 0))
        return plan_job(job, &counts, order, error);
    if (settings.gres == GRES_NONE)
        counts = (struct counts){0};
    else if (!counts.spelled_sycl)
        order->count = 0; /* the site's own GPUs, which need not be SYCL devices */
    return job_put_counts(job, &counts, &settings, error) == 0 ? SLURM_SUCCESS : EAGAIN;
}

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    struct order order;
    sycldev_error error;
    int status =
        job_read_order(description, &order, &error) == 0 ? SLURM_SUCCESS : ESLURM_INVALID_GRES;

    if (&control_time != NULL && control_time == 0)
        keeps_control = true;
    if (status == SLURM_SUCCESS &&
        (order.count > 0 || order.request[0] != '\0' || job_needs_reading(description, &settings)))
        status = serve_job(description, &order, &error);
    if (status == SLURM_SUCCESS) {
        job_put_order(description, &order);
    } else {
        slurm_verbose("sycl: refused a job of user %u: %s", uid, error.text);
        tell_user(message, &error);
    }
    return status;
}

#if SLURM_AT_LEAST(23, 2)
int job_modify(job_desc_msg_t *description, void *job, uint32_t uid, char **message)
{
#else
int job_modify(job_desc_msg_t *description, void *job, uint32_t uid)
{
    char **const message = NULL;
#endif
    sycldev_error error;

    if (check_update(description, job, &settings, cache, &error) == 0) {
        /* Without accounting, Slurm takes whatever errno holds for the result of a new partition.
         */
        errno = 0;
        return SLURM_SUCCESS;
    }
    slurm_info("sycl: refused an update by user %u: %s", uid, error.text);
    tell_user(message, &error);
    return ESLURM_NOT_SUPPORTED;
}
