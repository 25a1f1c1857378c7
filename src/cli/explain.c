/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/explain.h"

#include <stdlib.h>
#include <string.h>

#include "cluster/aim.h"
#include "request/gres_option.h"

enum {
    OPTION_JOB = OPTION_OWN
};

struct question {
    const char *request;
    const char *count;
    const char *partitions;
    const char *job;
};

static enum status report(struct explanation *explanation, enum plan_status status, bool json)
{
    enum status result = STATUS_GOOD;

    explanation->matches = (struct class_listing){
        explanation->snapshot, &explanation->analysis.classes, explanation->demand, false};
    if (status == PLAN_MADE)
        explanation->refusal.text[0] = '\0';
    if (status != PLAN_MADE && status != PLAN_REFUSED)
        result = cli_fail(STATUS_USAGE, "%s", explanation->refusal.text);
    else if (json)
        result = explanation_print_json(explanation);
    else
        explanation_print(explanation);
    if (result == STATUS_GOOD && status == PLAN_REFUSED)
        result = cli_fail(STATUS_UNMET, "%s", explanation->refusal.text);
    analysis_clear(&explanation->analysis);
    plan_clear(&explanation->plan);
    plan_clear(&explanation->better);
    return result;
}

/* As the controller does before it plans. Slurm may hide other users' jobs from us. */
static void count_pending_jobs(struct snapshot *snapshot)
{
    struct review review = {.may_change_gres = job_gres_can_change()};
    struct job_list list;
    sycldev_error error;

    if (job_list_read(&list, 0, &error) < 0)
        cli_warn("%s", error.text);
    review_jobs(&review, &list, snapshot);
    review_drop_changes(&review);
    job_list_clear(&list);
}

static enum status explain_request(const struct invocation *invocation,
                                   const struct question *question)
{
    uint64_t count = 1;
    sycldev_error error;

    if (question->count &&
        (!span_number(span_of(question->count), GRES_COUNT_MAX, &count) || !count))
        return cli_fail(STATUS_USAGE, "the count \"%.*s\" is not a number from 1 to %d", QUOTE_MAX,
                        question->count, GRES_COUNT_MAX);
    struct sycldev_request *request = request_parse(question->request, REQUEST_FOR_JOB, &error);

    if (!request)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    struct snapshot *snapshot = cluster_read(&invocation->settings);
    const struct demand demand = {
        .request = request,
        .outlook = outlook_here(&invocation->settings),
        .count = (unsigned)count,
        .partitions = question->partitions,
    };
    struct explanation explanation = {.snapshot = snapshot, .demand = &demand};
    enum plan_status status =
        analysis_make(&explanation.analysis, snapshot, &demand, &explanation.refusal);

    if (status == PLAN_MADE) {
        count_pending_jobs(snapshot);
        status = plan_make(&explanation.plan, snapshot, &demand, &explanation.refusal);
    }
    const enum status result = report(&explanation, status, invocation->json);

    snapshot_free(snapshot);
    sycldev_request_free(request);
    return result;
}

/* A job that waits is judged by the nodes as they are: Slurm's reason tells of the jobs ahead. */
static enum plan_status judge_job(struct explanation *explanation, const struct aim *aim)
{
    struct plan *plan = &explanation->plan;
    const struct job *job = explanation->job;
    enum plan_status status = PLAN_MADE;

    if (job->pending) {
        status =
            plan_keep(plan, explanation->snapshot, &aim->demand, &aim->gres, &explanation->refusal);
        explanation->has_better = (status == PLAN_MADE || status == PLAN_REFUSED) &&
                                  aim_find_better(&explanation->better, plan, status == PLAN_MADE,
                                                  aim, explanation->snapshot);
        explanation->can_move = job_gres_can_change() && record_find(job->comment).length;
    }
    plan->gres = aim->gres;
    free(plan->excluded);
    plan->excluded = job->demand.excluded ? cli_need(strdup(job->demand.excluded)) : NULL;
    return status;
}

/* Of the records that one number can stand for, the one that the user most likely means. */
static const struct job *choose_job(const struct job_list *list, const char *name,
                                    const struct site_policy *policy)
{
    const char *suffix = name + strcspn(name, "_+");
    const struct job *best = NULL;
    int best_score = -1;

    for (size_t i = 0; i < list->count; i++) {
        const struct job *job = &list->jobs[i];
        struct aim aim;

        if (suffix[0] && strcmp(job->label, name) == 0)
            return job;
        /* Tasks that have not started share one record. */
        if (suffix[0] && (suffix[0] != '_' || !strchr(job->label, '[')))
            continue;
        const int score = 2 * (aim_read_any(&aim, job, policy, NULL) != 0) + job->pending;

        aim_clear(&aim);
        if (score > best_score) {
            best = job;
            best_score = score;
        }
    }
    return best;
}

static enum status explain_listed_job(const struct job *job, const struct snapshot *snapshot,
                                      bool json)
{
    struct aim aim;
    struct explanation explanation = {.snapshot = snapshot, .demand = &aim.demand, .job = job};
    const int found = aim_read_any(&aim, job, &snapshot->policy, &explanation.refusal);
    enum status result = STATUS_GOOD;

    if (found < 0) {
        result = cli_fail(STATUS_USAGE, "job %s: %s", job->label, explanation.refusal.text);
    } else if (found == 0) {
        result = cli_fail(STATUS_UNMET, "job %s asks for no SYCL device", job->label);
    } else {
        const enum plan_status status =
            analysis_make(&explanation.analysis, snapshot, &aim.demand, &explanation.refusal);

        result = report(&explanation, status == PLAN_MADE ? judge_job(&explanation, &aim) : status,
                        json);
    }
    aim_clear(&aim);
    return result;
}

static enum status explain_job(const struct invocation *invocation, const char *name)
{
    const struct span whole = span_of(name), first = span_cut(whole, strcspn(name, "_+"));
    uint64_t id = 0, part = 0;
    struct job_list list;
    sycldev_error error;

    if (!span_number(first, INT32_MAX, &id) || id == 0 ||
        (first.length < whole.length &&
         !span_number(span_skip(whole, first.length + 1), UINT32_MAX, &part)))
        return cli_fail(STATUS_USAGE, "\"%.*s\" is no job id, such as 12, 12_3 or 12+1", QUOTE_MAX,
                        name);
    struct snapshot *snapshot = cluster_read(&invocation->settings);
    const bool was_read = job_list_read(&list, (uint32_t)id, &error) == 0;
    const struct job *job = choose_job(&list, name, &snapshot->policy);
    const enum status result = !was_read ? cli_fail(STATUS_USAGE, "%s", error.text)
                               : !job    ? cli_fail(STATUS_USAGE, "there is no job %s", name)
                                         : explain_listed_job(job, snapshot, invocation->json);

    job_list_clear(&list);
    snapshot_free(snapshot);
    return result;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"count", required_argument, NULL, 'n'},
        {"partition", required_argument, NULL, 'p'},
        {"job", required_argument, NULL, OPTION_JOB},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    struct question question = {0};

    for (int option; (option = cli_next_option(invocation, "n:p:", options)) != -1;)
        *(option == 'n'   ? &question.count
          : option == 'p' ? &question.partitions
                          : &question.job) = optarg;
    question.request = invocation->argv[optind];
    if (question.job && (question.request || question.count || question.partitions))
        return cli_fail(STATUS_USAGE, "--job takes the request, count and partition from the job");
    if (question.job)
        return explain_job(invocation, question.job);
    if (invocation->argc - optind != 1)
        return cli_fail(STATUS_USAGE,
                        "explain takes --job, or one request: join terms with ';' and quote them");
    return explain_request(invocation, &question);
}

const struct command explain_command = {
    .name = "explain",
    .synopsis = "REQUEST [-n COUNT] [-p PARTITION] [--json]\n"
                "   or: sycl-gres explain --job ID [--json]",
    .summary = "show term by term what meets a request, and why a job waits",
    .help = "  -n, --count COUNT    units on each node (1)\n"
            "  -p, --partition LIST in place of the default partition\n"
            "      --job ID         a job's own request and limits\n",
    .run = run,
};
