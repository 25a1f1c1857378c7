/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres explain: reads the question from the command line or from a job. */
#include "cli/explain.h"

#include "job/gres_option.h"
#include "job/job_request.h"
#include "node/gres_mode.h"

enum {
    OPTION_JOB = OPTION_OWN
};

static enum status answer(const struct invocation *invocation, struct question *question)
{
    struct json_object *result = explain_answer(question);
    sycldev_error refusal;

    TEXT_COPY(refusal.text, json_text(result, "refusal"));
    cli_print_result(invocation, result, explain_print);
    return refusal.text[0] == '\0' ? STATUS_GOOD : cli_fail(STATUS_UNMET, "%s", refusal.text);
}

static const char *name_in_partitions(size_t node, const void *context)
{
    const struct question *question = context;

    return cluster_state_in_partitions(question->cluster, node, question->partitions)
               ? question->cluster->nodes->node_array[node].name
               : NULL;
}

/* As cli_filter decides it. */
static bool would_have_gres(const struct question *question)
{
    const struct node_table *table = &question->cluster->table;
    const struct device_need *need = &question->need;

    return gres_mode(table->settings)->is_scheduled &&
           request_host_device_use(need->request) != HOST_DEVICE_ONLY &&
           !refusal_leaves_host_devices(table, need->request, need->granularity,
                                        (struct node_filter){name_in_partitions, question});
}

static void allow_host_devices(struct device_need *need, const struct settings *settings)
{
    need->host_device = request_host_device_use(need->request) != HOST_DEVICE_NEVER;
    need->only_host_device = need->host_device && gres_mode(settings)->is_scheduled;
}

static enum status explain_request(const struct invocation *invocation, const char *count_text,
                                   const char *partitions)
{
    const struct settings *settings = &invocation->settings;
    struct cluster_state cluster;
    sycldev_error error;
    uint64_t count = 1;

    if (count_text != NULL &&
        (!span_number(span_of(count_text), GRES_COUNT_MAX, &count) || count == 0))
        cli_exit("the count \"%.*s\" is not a number from 1 to %d", QUOTE_MAX, count_text,
                 GRES_COUNT_MAX);
    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_JOB);

    cli_load_cluster(&cluster, invocation);
    struct question question = {
        .cluster = &cluster,
        .partitions = cluster_state_find_partitions(&cluster, partitions, &error),
        .need = {.request = request,
                 .granularity = cli_job_granularity(request, settings),
                 .per_node = (unsigned)count},
        .count = (unsigned)count,
        .per = COUNT_PER_NODE,
    };

    if (question.partitions == NULL)
        cli_exit("%s", error.text);
    if (!would_have_gres(&question))
        allow_host_devices(&question.need, settings);

    const enum status status = answer(invocation, &question);

    cluster_state_fini(&cluster);
    sycldev_request_free(request);
    return status;
}

/* Of several counts, the one to show is that of the scope which the user gave, or else the first.
 */
static void add_count(struct question *question, unsigned count, enum count_scope per,
                      const struct job_request *submitted)
{
    struct device_need *need = &question->need;
    const uint32_t tasks = question->job->info->num_tasks;
    uint64_t total = count;

    if (count == 0)
        return;
    if (question->count == 0 || per == submitted->per) {
        question->count = count;
        question->per = per;
    }
    if (per == COUNT_PER_TASK && tasks < NO_VAL)
        total *= tasks;
    if (total > need->total)
        need->total = total;
    if (per != COUNT_PER_JOB && count > need->per_node)
        need->per_node = count;
}

/* scontrol update can change Slurm's counts, so the submitted one is used only without a GRES. */
static void read_counts(struct question *question, const struct job_request *submitted,
                        const struct gres_mode *mode, char type[TYPE_NAME_MAX])
{
    if (!mode->is_scheduled) {
        add_count(question, submitted->count, submitted->per, submitted);
        return;
    }
    for (enum count_scope per = 0; per <= COUNT_PER_SOCKET; per++) {
        struct gres_parts gres;
        unsigned count = 0;

        gres_parts_read(&gres, job_info_tres(question->job->info, per), mode->gres_name);
        for (size_t part = 0; part < gres.count; part++)
            count += gres.part[part].count;
        if (gres.count == 1 && gres.part[0].type[0] != '\0') {
            span_copy(type, TYPE_NAME_MAX, span_of(gres.part[0].type));
            question->need.type = type;
        }
        add_count(question, count, per, submitted);
    }
}

static enum status explain_job(const struct invocation *invocation, struct cluster_state *cluster,
                               const struct job *job)
{
    const struct settings *settings = &invocation->settings;
    struct question question = {
        .cluster = cluster,
        .job = job,
        .partitions = text_or_empty(job->info->partition),
        .need.nodes = job->info->num_nodes < NO_VAL ? job->info->num_nodes : 0,
    };
    struct job_request submitted;
    char type[TYPE_NAME_MAX];
    sycldev_error error;

    if (admin_comment_read(&submitted, job->info->admin_comment, &error) < 0)
        cli_exit("job %s: %s", job->label, error.text);
    read_counts(&question, &submitted, gres_mode(settings), type);
    if (question.count == 0 && !job_request_has_terms(&submitted))
        return cli_fail(STATUS_UNMET, "job %s asks for no SYCL device", job->label);

    struct sycldev_request *request = request_parse(submitted.terms, REQUEST_FOR_JOB, &error);
    if (request == NULL)
        cli_exit("job %s: %s", job->label, error.text);
    question.need.request = request;
    question.need.granularity = job_request_granularity(&submitted, request, settings);
    if (question.count == 0 || !gres_mode(settings)->is_scheduled)
        allow_host_devices(&question.need, settings);
    if (question.count == 0)
        question.count = 1;

    const enum status status = answer(invocation, &question);

    sycldev_request_free(request);
    return status;
}

static enum status explain_job_id(const struct invocation *invocation, const char *id)
{
    struct cluster_state cluster;
    sycldev_error error;
    struct job job;

    if (job_number(id) == 0)
        cli_exit("\"%.*s\" is not a job ID, such as 12, 12_3 or 12+1", QUOTE_MAX, id);
    cli_load_cluster(&cluster, invocation);
    if (job_read(&job, id, gres_mode(&invocation->settings)->gres_name, &error) < 0)
        cli_exit("%s", error.text);

    const enum status status = explain_job(invocation, &cluster, &job);

    job_fini(&job);
    cluster_state_fini(&cluster);
    return status;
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
    const char *count = NULL, *partitions = NULL, *job_id = NULL;

    for (int option; (option = cli_next_option(invocation, "n:p:", options)) != -1;) {
        if (option == 'n')
            count = optarg;
        else if (option == 'p')
            partitions = optarg;
        else
            job_id = optarg;
    }
    const bool has_request = optind < invocation->argc;

    if (job_id == NULL && !has_request)
        cli_exit("explain takes one request, or --job");
    if (job_id == NULL)
        return explain_request(invocation, count, partitions);
    if (has_request || count != NULL || partitions != NULL)
        cli_exit("--job takes the request, count and partition from the job");
    return explain_job_id(invocation, job_id);
}

const struct command explain_command = {
    .name = "explain",
    .synopsis = "REQUEST [-n COUNT] [-p PARTITION] [--json]\n"
                "   or: sycl-gres explain --job ID [--json]",
    .summary = "show term by term what meets a request, and why a job waits",
    .help = "  -n, --count COUNT    units on each node (1)\n"
            "  -p, --partition LIST instead of the default partition\n"
            "      --job ID         a job's own request, and why it waits or what it holds\n",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
