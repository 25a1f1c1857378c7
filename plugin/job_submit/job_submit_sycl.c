/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Records a job's request in its AdminComment, for the select wrapper, and says why no device meets
 * it. Slurm calls job_submit from many threads and under its locks, so nothing here makes an RPC.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu_desc.h"
#include "job/job_env.h"
#include "node/gres_mode.h"
#include "slurm/job_record.h"
#include "slurm/node_records.h"
#include "slurm/select_wrapper.h"
#include "slurm/site_settings.h"
#include "slurm/submit_limits.h"
#include "slurm/typed_limits.h"
#include "slurm/wrapper_query.h"

PLUGIN_IDENTITY("SYCL device requests", "job_submit/sycl");

static struct settings settings;
static sycldev_error settings_error;
static struct node_records records_without_wrapper = NODE_RECORDS_INITIALIZER(&settings);

struct new_job {
    job_desc_msg_t *desc;
    struct job_request request;
    struct counts counts;
    struct job_nodes nodes;
    struct node_records *records;
    enum wrapper_status wrapper;
    sycldev_error wrapper_error;
};

/* An error from here would stop slurmctld, and with it the jobs that ask for no device. */
int init(void)
{
    settings_error.text[0] = '\0';
    if (site_settings_read(&settings, &settings_error) < 0) {
        slurm_error("sycl: refusing all requests: %s", settings_error.text);
        settings.always_typed = false; /* or plain counts of GRES gpu would be refused too */
    } else if (settings_have_mistake(&settings)) {
        slurm_error("sycl: %s", settings.mistake.text);
    }
    return SLURM_SUCCESS;
}

int fini(void)
{
    node_records_fini(&records_without_wrapper);
    return SLURM_SUCCESS;
}

/* Adds a line to what other plugins have to tell the user. */
static void tell_user(char **message, const sycldev_error *error)
{
    char *text = NULL;

    if (message != NULL && asprintf(&text, "%.*s%ssycl: %s", SPAN_ARG(span_of(*message)),
                                    *message != NULL ? "\n" : "", error->text) >= 0)
        job_desc_set(message, text, NULL);
}

static const struct node_table *load_nodes(void *context)
{
    struct node_records *records = context;

    return node_records_read_all(records, NULL) == 0 ? &records->usual : NULL;
}

/* For a count that the site's plugins would not find, if they ran before this one. */
static int check_runs_first(sycldev_error *error)
{
    if (plugin_list_starts_with_ours(slurm_conf.job_submit_plugins))
        return 0;
    return error_set(error,
                     "the site's job_submit plugins must see the count as GRES %s: give it so, or "
                     "have an admin put sycl first in JobSubmitPlugins",
                     gres_mode(&settings)->gres_name);
}

/* Does for slurmrestd, scrontab and the C API what the cli_filter does for the commands. */
static int complete_counts(struct new_job *job, sycldev_error *error)
{
    const struct gres_mode *mode = gres_mode(&settings);
    const bool has_gres = counts_ask_for_gres(&job->counts);
    const bool site_saw_gres =
        has_gres && !job->counts.spelled_gpu && !(mode->uses_gres_gpu && job->counts.spelled_sycl);
    /* A count that the cli_filter left must stay, since srun's own step asks for it. */
    const bool needs_gres = (mode->is_scheduled && has_gres && job_desc_was_filtered(job->desc)) ||
                            submission_needs_gres(&job->request, &settings, load_nodes,
                                                  job->records, job_nodes_listed(&job->nodes));

    counts_complete(&job->counts, &job->request, needs_gres);
    return counts_ask_for_gres(&job->counts) && !site_saw_gres ? check_runs_first(error) : 0;
}

/* A GRES type such as gfx1100 keeps its meaning, though the word is an architecture too. */
static void keep_cluster_type(struct new_job *job)
{
    if (!job_request_has_terms(&job->request) || !counts_have_units(&job->counts) ||
        counts_type(&job->counts) != NULL)
        return;
    struct sycldev_request *terms = request_parse(job->request.terms, REQUEST_FOR_JOB, NULL);
    const char *type = NULL;

    if (terms != NULL && request_may_be_gres_type(terms) &&
        node_records_read_some(job->records, NULL) == 0)
        type = need_type_named(&job->records->usual, terms);
    if (type != NULL)
        counts_set_type(&job->counts, type);
    sycldev_request_free(terms);
}

/* Under typed=always only the wrapper holds an untyped count to the limits. */
static int check_typed_always(const struct counts *counts, sycldev_error *error)
{
    if (!settings.always_typed || !counts_ask_for_gres(counts) || counts_type(counts) != NULL)
        return 0;
    struct node_records *records = NULL;

    return select_wrapper_status(&records, error) == WRAPPER_WORKS ? 0 : -1;
}

/* Whether the wrapper must choose the job's devices, or under gres=none its nodes. */
static bool has_request(const struct new_job *job)
{
    return gres_mode(&settings)->is_scheduled ? job_request_chooses_devices(&job->request)
                                              : job_request_wants_devices(&job->request);
}

/* A later plugin could still give the job another QOS or partition. */
static bool may_be_denied(const struct new_job *job)
{
    return (has_request(job) || settings.always_typed) && limits_are_enforced() &&
           plugin_list_ends_with_ours(slurm_conf.job_submit_plugins) &&
           counts_have_units(&job->counts) && counts_type(&job->counts) == NULL;
}

/*
 * Slurm has the last word on all but a job that no node of the cluster can serve. It knows what we
 * do not, such as an alternate partition. So *message may be written though the job passes.
 */
static int check_devices(const struct new_job *job, const struct submission *submission,
                         sycldev_error *message)
{
    if (submission_check_nodes(submission, message) < 0 && !submission_fits_cluster(submission))
        return ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    if (job->wrapper == WRAPPER_WORKS ||
        (job->wrapper == WRAPPER_MISSING && !submission_needs_wrapper(submission)))
        return SLURM_SUCCESS;
    *message = job->wrapper_error;
    return ESLURM_NOT_SUPPORTED;
}

/* A script may prefer what only another cluster has, so its job runs. But it may be a typo. */
static void warn_of_preferences(const struct new_job *job, const struct submission *submission,
                                sycldev_error *message)
{
    if (job->wrapper == WRAPPER_WORKS) {
        (void)submission_check_preferences(submission, &job->request, message);
    } else {
        *message = job->wrapper_error;
        error_prefix(message, "--sycl-prefer has no effect");
    }
}

static int check_job_on(const struct new_job *job, const struct node_table *table,
                        sycldev_error *message)
{
    struct submission submission;
    int status = SLURM_SUCCESS;

    message->text[0] = '\0';
    if (submission_init(&submission, &job->request, &job->counts,
                        job_nodes_for_submission(&job->nodes, table), message) < 0)
        status = ESLURM_INVALID_GRES;
    else if (has_request(job))
        status = check_devices(job, &submission, message);
    if (message->text[0] == '\0' && job->request.preference_count > 0)
        warn_of_preferences(job, &submission, message);
    if (status == SLURM_SUCCESS && may_be_denied(job) &&
        submit_limits_check(&submission, &job->nodes, &job->counts, message) < 0)
        status = ESLURM_ACCOUNTING_POLICY;
    submission_fini(&submission);
    return status;
}

/* No job is refused for a passing fault, or because a node has yet to report. */
static int check_job(const struct new_job *job, sycldev_error *message)
{
    const struct node_records *records = job->records;
    const int status = check_job_on(job, &records->usual, message);
    sycldev_error now;

    if (status != ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE || job->wrapper != WRAPPER_WORKS)
        return status;
    if (records->current.incomplete_nodes > 0 &&
        check_job_on(job, &records->current, &now) == SLURM_SUCCESS) {
        *message = now;
        return SLURM_SUCCESS;
    }
    if (!node_records_await_reports(records))
        return status;
    error_prefix(message, "some nodes have yet to report their devices; so far");
    return SLURM_SUCCESS;
}

/* The table may lag behind Slurm's nodes, so it is brought up to date before any complaint. */
static int check_job_on_latest_nodes(const struct new_job *job, sycldev_error *message)
{
    struct node_records *records = job->records;

    if (node_records_read_some(records, message) < 0)
        return ESLURM_NOT_SUPPORTED;
    const int status = check_job(job, message);
    const uint64_t changes = records->current.changes;

    if (message->text[0] != '\0' && node_records_read_all(records, message) < 0)
        return ESLURM_NOT_SUPPORTED;
    return records->current.changes != changes ? check_job(job, message) : status;
}

static int admit(struct new_job *job, sycldev_error *message)
{
    job_desc_msg_t *desc = job->desc;

    if (settings_error.text[0] != '\0') {
        error_write(message, "the controller's plugin could not start: %s", settings_error.text);
        return ESLURM_INVALID_GRES;
    }
    if (job_desc_read_counts(desc, &job->counts, &job->request, &settings, message) < 0 ||
        gpu_desc_translate(desc, &job->counts, &job->request, &settings, message) < 0 ||
        (job->request.preference_count > 0 && job_request_check(&job->request, message) < 0) ||
        complete_counts(job, message) < 0)
        return ESLURM_INVALID_GRES;
    keep_cluster_type(job);
    if (check_typed_always(&job->counts, message) < 0)
        return ESLURM_NOT_SUPPORTED;
    if (has_request(job) || may_be_denied(job)) {
        const int status = check_job_on_latest_nodes(job, message);

        if (status != SLURM_SUCCESS)
            return status;
    }
    if (job_desc_write_counts(desc, &job->counts, &settings, message) < 0)
        return ESLURM_INTERNAL;
    if (has_request(job)) {
        char *comment = admin_comment_write(desc->admin_comment, &job->request);

        if (job_desc_set(&desc->admin_comment, comment, message) < 0)
            return ESLURM_INTERNAL;
    } else if (gres_mode(&settings)->uses_gres_gpu) {
        job->request.count = 0; /* the site's own GPUs, which need not be SYCL devices */
    }
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    struct new_job job = {.desc = description, .records = &records_without_wrapper};
    sycldev_error error = {""};
    int status = SLURM_SUCCESS;

    if (strcmp(text_or_empty(description->name), WRAPPER_QUERY_NAME) == 0)
        return select_wrapper_status(&job.records, NULL) == WRAPPER_WORKS ? WRAPPER_QUERY_YES
                                                                          : WRAPPER_QUERY_NO;
    if (job_desc_read_request(description, &job.request, &error) < 0) {
        status = ESLURM_INVALID_GRES;
    } else if (job_request_wants_devices(&job.request) ||
               job_desc_has_counts(description, &settings) ||
               gpu_desc_given(description, &settings)) {
        job_nodes_init(&job.nodes, description);
        job.wrapper = select_wrapper_status(&job.records, &job.wrapper_error);
        pthread_mutex_lock(&job.records->lock);
        status = admit(&job, &error);
        pthread_mutex_unlock(&job.records->lock);
        job_nodes_fini(&job.nodes);
    }
    if (status == SLURM_SUCCESS)
        job_desc_write_environment(description, &job.request);
    if (error.text[0] != '\0') {
        slurm_verbose("sycl: a job of user %u: %s", uid, error.text);
        tell_user(message, &error);
    }
    return status;
}

/* A new GRES may be a count or a type, as for any job, but not a request. */
static int update_counts(job_desc_msg_t *update, sycldev_error *error)
{
    struct job_request request = {0};
    char type[TYPE_NAME_MAX];
    struct counts counts;

    if (job_desc_read_counts(update, &counts, &request, &settings, error) < 0)
        return -1;
    if (counts.spelled_sycl && !gres_mode(&settings)->defines_gres)
        return error_set(error, "an update cannot ask for GRES sycl at this site");
    if (counts_type(&counts) == NULL && text_is_gres_type(request.terms, true, type))
        counts_set_type(&counts, type);
    if (job_request_has_terms(&request) && counts_type(&counts) == NULL)
        return error_set(error, "an update cannot change the request: give a count or a GRES "
                                "type, or submit again");
    if ((counts.spelled_gpu && check_runs_first(error) < 0) ||
        check_typed_always(&counts, error) < 0)
        return -1;
    return job_desc_write_counts(update, &counts, &settings, error);
}

static int update_job(job_desc_msg_t *update, const struct job_record_head *job,
                      sycldev_error *error)
{
    const struct gres_state_head *gres = job_record_gres(job, &settings);

    /* Slurm would refuse a new count beside the type that the wrapper lends at a limit. */
    if (gres != NULL)
        job_gres_take_type_back(gres);
    if (job_desc_has_counts(update, &settings) && update_counts(update, error) < 0)
        return -1;
    /* Slurm lets only admins write the comment. */
    if (update->admin_comment == NULL)
        return 0;
    if (job->magic != JOB_RECORD_MAGIC)
        return error_set(error, "job_record_t" LAYOUT_FAULT);
    char *comment = admin_comment_update(job->admin_comment, update->admin_comment, error);

    return comment != NULL ? job_desc_set(&update->admin_comment, comment, error) : -1;
}

int job_modify(job_desc_msg_t *description, void *job, uint32_t uid JOB_MODIFY_MESSAGE_PARAMETER)
{
    sycldev_error error;

    if (update_job(description, job, &error) == 0) {
        /* Without accounting, Slurm takes what errno holds for the result of a new partition. */
        errno = 0;
        return SLURM_SUCCESS;
    }
    slurm_info("sycl: refused an update by user %u: %s", uid, error.text);
    tell_user(JOB_MODIFY_MESSAGE, &error);
    return ESLURM_NOT_SUPPORTED;
}
