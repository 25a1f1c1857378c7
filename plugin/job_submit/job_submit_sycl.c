/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Records a job's request in its AdminComment, for the select wrapper, and says why no device meets
 * it. Slurm calls job_submit from many threads and under its locks, so nothing here makes an RPC.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "job_desc.h"
#include "node/gres_mode.h"
#include "slurm/site_settings.h"
#include "slurm/typed_limits.h"
#include "update.h"

PLUGIN_IDENTITY("SYCL device requests", "job_submit/sycl");

static struct settings settings;
static sycldev_error settings_error;
static struct node_records records = {.table.settings = &settings};
static pthread_mutex_t records_lock = PTHREAD_MUTEX_INITIALIZER;

/* An error from here would stop slurmctld, and with it the jobs that ask for no device. */
int init(void)
{
    settings_error.text[0] = '\0';
    if (site_settings_read(&settings, &settings_error) != 0)
        slurm_error("sycl: refusing all requests: %s", settings_error.text);
    return SLURM_SUCCESS;
}

int fini(void)
{
    node_table_fini(&records.table);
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

static bool is_this_plugin(struct span name)
{
    return span_equals_nocase(span_trim(name), "sycl") ||
           span_equals_nocase(span_trim(name), "job_submit/sycl");
}

static bool runs_first(void)
{
    const char *plugins = slurm_conf.job_submit_plugins;

    return is_this_plugin((struct span){plugins, strcspn(plugins, ",")});
}

/* A later plugin could still give the job another QOS or partition. */
static bool runs_last(void)
{
    const char *comma = strrchr(slurm_conf.job_submit_plugins, ',');

    return comma == NULL || is_this_plugin(span_of(comma + 1));
}

/* Does for slurmrestd, scrontab and the C API what the cli_filter does for the commands. */
static int complete_counts(const job_desc_msg_t *job, struct counts *counts,
                           struct job_request *request, sycldev_error *error)
{
    const bool has_count = counts_have_units(counts) || counts->is_implied_by_slurm;
    bool adds_devices = gres_mode(&settings)->uses_gres_gpu && counts->spelled_sycl;

    /* A count that the cli_filter left must stay, since srun's own step asks for it. */
    if (!gres_mode(&settings)->is_scheduled ||
        ((!has_count || !job_was_filtered(job)) && check_needs_no_gres(&records, job, request))) {
        *counts = (struct counts){0};
        return 0;
    }
    if (!has_count && (job_request_has_terms(request) || request->count > 0)) {
        counts_imply(counts, request);
        adds_devices = true;
    }
    if (adds_devices && !runs_first())
        return error_set(error,
                         "the site's job_submit plugins must see the count as GRES %s: give it so, "
                         "or have an admin put sycl first in JobSubmitPlugins",
                         gres_mode(&settings)->gres_name);
    return 0;
}

static int record_request(job_desc_msg_t *job, const struct job_request *request)
{
    char *comment = admin_comment_write(job->admin_comment, request);

    if (comment == NULL)
        return -1;
    job_put_text(&job->admin_comment, comment);
    free(comment);
    return 0;
}

static int serve_job(job_desc_msg_t *job, struct job_request *request, sycldev_error *message)
{
    struct counts counts = {0};
    int status = SLURM_SUCCESS;

    if (settings_error.text[0] != '\0') {
        error_write(message, "the controller's plugin could not start: %s", settings_error.text);
        return ESLURM_INVALID_GRES;
    }
    if (job_take_counts(job, &counts, request, &settings, message) != 0 ||
        complete_counts(job, &counts, request, message) != 0)
        return ESLURM_INVALID_GRES;
    if (check_typed_limits(&counts, &settings, message) != 0)
        return ESLURM_NOT_SUPPORTED;

    const bool selects = job_request_has_terms(request) ||
                         (!gres_mode(&settings)->is_scheduled && request->count > 0);

    if (selects)
        status = check_request(&records, job, &counts, request, message);
    if (status == SLURM_SUCCESS && (selects || settings.always_typed) && limits_are_enforced() &&
        runs_last() && counts_have_units(&counts) && counts_type(&counts) == NULL &&
        check_denying_limits(&records, job, &counts, request, message) != 0)
        return ESLURM_ACCOUNTING_POLICY;
    if (!selects && gres_mode(&settings)->uses_gres_gpu)
        request->count = 0; /* the site's own GPUs, which need not be SYCL devices */
    if (status == SLURM_SUCCESS && (job_put_counts(job, &counts, &settings, message) != 0 ||
                                    (selects && record_request(job, request) != 0))) {
        (void)error_no_memory(message);
        return ESLURM_INTERNAL;
    }
    return status;
}

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    struct job_request request;
    sycldev_error error = {""};
    int status =
        job_read_request(description, &request, &error) == 0 ? SLURM_SUCCESS : ESLURM_INVALID_GRES;

    if (status == SLURM_SUCCESS && (request.count > 0 || job_request_has_terms(&request) ||
                                    job_needs_reading(description, &settings))) {
        pthread_mutex_lock(&records_lock);
        status = serve_job(description, &request, &error);
        pthread_mutex_unlock(&records_lock);
    }
    if (status == SLURM_SUCCESS)
        job_put_request(description, &request);
    if (error.text[0] != '\0') {
        slurm_verbose("sycl: a job of user %u: %s", uid, error.text);
        tell_user(message, &error);
    }
    return status;
}

int job_modify(job_desc_msg_t *description, void *job, uint32_t uid JOB_MODIFY_MESSAGE_PARAMETER)
{
    sycldev_error error;

    if (check_update(description, job, &settings, &error) == 0) {
        /* Without accounting, Slurm takes what errno holds for the result of a new partition. */
        errno = 0;
        return SLURM_SUCCESS;
    }
    slurm_info("sycl: refused an update by user %u: %s", uid, error.text);
    tell_user(JOB_MODIFY_MESSAGE, &error);
    return ESLURM_NOT_SUPPORTED;
}
