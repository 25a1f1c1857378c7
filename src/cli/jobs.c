/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres jobs: the jobs that depend on the plugins, for an admin who wants to roll back. */
#include "slurm/jobs.h"
#include "cli/classes.h"
#include "job/job_request.h"
#include "node/gres_list.h"
#include "slurm/controller.h"

static void put_job(struct json_object *jobs, const struct job *job)
{
    struct job_request request = {0};
    const bool has_request = admin_comment_find(job->info->admin_comment).length > 0;
    const bool has_gres =
        job_info_names_gres(job->info, "sycl") || gres_list_has_name(job->info->gres_total, "sycl");

    if ((!job->pending && !job->allocated) || (!has_request && !has_gres))
        return;
    struct json_object *object = json_put_object(jobs, NULL);

    (void)admin_comment_read(&request, job->info->admin_comment, NULL);
    json_put_text(object, "job", job->label);
    cli_put_user(object, job->info->user_id);
    json_put_text(object, "state", job->state);
    /* A running job is scheduled again only if it is requeued. */
    json_put_flag(object, "needs_wrapper", has_request && job->pending);
    json_put_flag(object, "needs_gres", has_gres);
    json_put_text(object, "request", request.terms);
}

static void print_text(struct json_object *result)
{
    struct table *table = table_new("JOB\tUSER\tSTATE\tNEEDS\tREQUEST");

    JSON_FOR_EACH (job, result, "jobs") {
        table_cell(table, "%s", json_text(job, "job"));
        table_cell(table, "%s", json_text(job, "user"));
        table_cell(table, "%s", json_text(job, "state"));
        table_cell(table, "%s%sspank", json_flag(job, "needs_wrapper") ? "wrapper," : "",
                   json_flag(job, "needs_gres") ? "gres," : "");
        table_cell(table, "%s", text_or_dash(json_text(job, "request")));
    }
    table_print(table);
    table_free(table);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    job_info_msg_t *msg = NULL;
    sycldev_error error;

    cli_next_option(invocation, "", options);
    cli_refuse_operands(invocation);
    if (controller_connect(&invocation->config, &error) < 0 || (msg = jobs_load(&error)) == NULL)
        cli_exit("%s", error.text);

    struct json_object *result = json_object_new_object();
    struct json_object *jobs = cli_need(json_put_array(result, "jobs"));

    for (size_t index = 0; index < msg->record_count; index++) {
        const struct job job = job_describe(msg, index);

        put_job(jobs, &job);
    }

    const bool has_any = json_object_array_length(jobs) > 0;

    cli_print_result(invocation, result, print_text);
    slurm_free_job_info_msg(msg);
    return has_any ? STATUS_UNMET : STATUS_GOOD;
}

const struct command jobs_command = {
    .name = "jobs",
    .synopsis = "[--json]",
    .summary = "list the jobs that depend on the plugins",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
