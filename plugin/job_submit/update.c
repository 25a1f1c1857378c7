/* SPDX-License-Identifier: BSD-3-Clause */
#include "update.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "job_desc.h"
#include "node/gres_mode.h"
#include "slurm/job_record.h"

/* A new GRES may be a count or a type, as for any job, but not a request. */
static int check_gres(job_desc_msg_t *update, const struct settings *settings, sycldev_error *error)
{
    struct counts counts = {0};
    struct job_request request = {0};

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        char *list = slurm_xstrdup(*job_list(update, scope));
        const int status = list != NULL ? counts_take(&counts, &request, scope, list, settings,
                                                      slurm_conf.gres_plugins, error)
                                        : 0;

        SLURM_FREE(list);
        if (status != 0)
            return -1;
    }
    if (!gres_mode(settings)->defines_gres && counts.spelled_sycl)
        return error_set(error, "an update cannot ask for GRES sycl at this site");
    if (job_request_has_terms(&request) && counts_type(&counts) == NULL)
        return error_set(error, "an update cannot change the request: give a count or a GRES "
                                "type, or submit again");
    return check_typed_limits(&counts, settings, error);
}

/* Slurm lets only admins write the comment. One that holds a request replaces the job's. */
static int check_comment(job_desc_msg_t *update, const char *old_comment, sycldev_error *error)
{
    struct job_request request, checked = {0};
    const int found = admin_comment_read(&request, update->admin_comment, error);

    if (found != 0)
        return found < 0 ? -1 : job_request_narrow(&checked, request.terms, error);
    const struct span old = admin_comment_find(old_comment);
    char *comment = NULL;

    /* Slurm appends a comment that starts with "+=" to the old one. */
    if (old.length == 0 || strncmp(update->admin_comment, "+=", 2) == 0)
        return 0;
    if (asprintf(&comment, "%s%s%.*s", update->admin_comment,
                 update->admin_comment[0] != '\0' ? " " : "", SPAN_ARG(old)) < 0)
        return error_no_memory(error);
    job_put_text(&update->admin_comment, comment);
    free(comment);
    return 0;
}

/* Slurm would refuse a new count beside the type that the wrapper lends to a job at its limit. */
static void take_lent_type_back(const struct job_record_head *job, const struct settings *settings)
{
    const struct gres_state_head *gres = job_record_gres(job, settings);

    if (gres != NULL)
        job_gres_take_type_back(gres);
}

int check_update(job_desc_msg_t *update, const struct job_record_head *job,
                 const struct settings *settings, sycldev_error *error)
{
    take_lent_type_back(job, settings);
    if (job_needs_reading(update, settings) && check_gres(update, settings, error) != 0)
        return -1;
    if (update->admin_comment == NULL)
        return 0;
    if (job->magic != JOB_RECORD_MAGIC)
        return error_set(error, "job_record_t" LAYOUT_FAULT);
    return check_comment(update, job->admin_comment, error);
}
