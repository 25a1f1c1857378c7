/* SPDX-License-Identifier: BSD-3-Clause */
#include "job_submit_sycl_update.h"

#include <stdio.h>
#include <stdlib.h>

#include "cluster/record.h"
#include "job_submit_sycl_job.h"

/* A job without a request cannot get one, since its tasks would never hear of it. */
static int check_plain_job(job_desc_msg_t *update, const struct settings *settings,
                           sycldev_error *error)
{
    struct counts counts = {0};
    struct order order = {0};

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char *list = slurm_xstrdup(*job_list(update, scope));
        const int status =
            list != NULL ? counts_take(&counts, &order, scope, list, settings, error) : 0;

        SLURM_FREE(list);
        if (status != 0)
            return -1;
    }
    counts_lead(&counts, &order);
    if (counts_type(&counts) != NULL || !counts_need_plan(&counts, &order, settings))
        return 0;
    return error_set(error, "an update cannot add a request%s: name a GRES type, or submit again",
                     settings->always_typed ? " or an untyped count" : "");
}

/* Whether Slurm could give the job only matching units in those partitions, whatever its GRES. */
static bool all_match_in(const char *partitions, const struct record *record, struct cache *cache)
{
    struct sycldev_request *request = request_parse(record->request, REQUEST_FOR_JOB, NULL);
    const struct demand demand = {
        .request = request,
        .outlook = record->outlook,
        .count = record->count,
        .scope = record->scope,
        .partitions = partitions,
        .deferred = true,
    };
    const bool safe = request != NULL && cache != NULL && cache_all_match(cache, &demand);

    sycldev_request_free(request);
    return safe;
}

/* The first field of the update that the job's plan rests on, or NULL. */
static const char *field_at_fault(job_desc_msg_t *update, const struct record *record,
                                  const struct settings *settings, struct cache *cache)
{
    if (*job_list(update, record->scope) != NULL || job_mentions(update, "sycl") ||
        job_mentions(update, site_gres_name(settings)))
        return "GRES";
    if (update->exc_nodes != NULL && record->added > 0)
        return "ExcNodeList";
    if (update->partition != NULL && !all_match_in(update->partition, record, cache))
        return "Partition";
    if (update->req_nodes != NULL)
        return "ReqNodeList";
    if (update->reservation != NULL)
        return "Reservation";
    if (update->features != NULL || update->prefer != NULL)
        return "Features";
    return NULL;
}

/* An admin's new AdminComment must not cost the job its record. */
static int keep_record(job_desc_msg_t *update, const char *old_comment, sycldev_error *error)
{
    const struct span record = record_find(old_comment);
    char *comment = NULL;

    if (asprintf(&comment, "%s%s%.*s", update->admin_comment,
                 update->admin_comment[0] != '\0' ? " " : "", SPAN_ARG(record)) < 0)
        return error_no_memory(error);
    job_put_text(&update->admin_comment, comment);
    free(comment);
    return 0;
}

int check_update(job_desc_msg_t *update, const struct job_start *job,
                 const struct settings *settings, struct cache *cache, sycldev_error *error)
{
    struct record record;

    if (job->magic != JOB_START_MAGIC)
        return error_set(error, "the plugin does not fit this build of Slurm");
    /* Only admins get this far with a comment. One with a record is a new plan. */
    if (record_find(update->admin_comment).length > 0)
        return 0;

    const int found = record_read(&record, job->admin_comment, error);
    if (found == 0)
        return job_needs_reading(update, settings) ? check_plain_job(update, settings, error) : 0;
    if (found < 0)
        return -1;

    const char *field = field_at_fault(update, &record, settings, cache);
    if (field != NULL)
        error_write(error,
                    "this job's %s cannot be changed, since its devices were planned for the "
                    "request \"%s\": cancel it and submit again",
                    field, record.request);
    record_clear(&record);
    if (field != NULL)
        return -1;
    return update->admin_comment != NULL ? keep_record(update, job->admin_comment, error) : 0;
}
