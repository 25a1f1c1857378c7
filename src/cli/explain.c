/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres explain: reads the question from the command line or from a job. */
#include <string.h>

#include "cli/explanation.h"
#include "job/gres_option.h"
#include "job/job_request.h"
#include "node/gres_mode.h"

enum {
    OPTION_JOB = OPTION_OWN
};

struct arguments {
    const char *request;
    const char *count;
    const char *partitions;
    const char *job;
};

static enum status report(struct explanation *explanation, bool json)
{
    enum status status = STATUS_GOOD;

    explanation_find(explanation);
    if (json)
        status = explanation_print_json(explanation);
    else
        explanation_print(explanation);
    if (status == STATUS_GOOD && explanation->refusal.text[0] != '\0')
        status = cli_fail(STATUS_UNMET, "%s", explanation->refusal.text);
    explanation_fini(explanation);
    return status;
}

static const char *name_in_partitions(size_t node, const void *context)
{
    const struct explanation *explanation = context;

    return cluster_state_in_partitions(&explanation->cluster->state, node, explanation->partitions)
               ? cluster_node_name(explanation->cluster, node)
               : NULL;
}

/* As cli_filter decides it. */
static bool would_have_gres(const struct explanation *explanation)
{
    const struct node_table *table = &explanation->cluster->state.table;
    const struct device_need *need = &explanation->need;

    return gres_mode(table->settings)->is_scheduled &&
           request_host_device_use(need->request) != HOST_DEVICE_ONLY &&
           !refusal_leaves_host_devices(table, need->request, need->granularity,
                                        (struct node_filter){name_in_partitions, explanation});
}

static void allow_host_devices(struct device_need *need, const struct settings *settings)
{
    need->host_device = request_host_device_use(need->request) != HOST_DEVICE_NEVER;
    need->only_host_device = need->host_device && gres_mode(settings)->is_scheduled;
}

static enum status explain_request(const struct invocation *invocation,
                                   const struct arguments *arguments)
{
    const struct settings *settings = &invocation->settings;
    enum status status = STATUS_GOOD;
    struct cluster cluster;
    sycldev_error error;
    uint64_t count = 1;

    if (arguments->count != NULL &&
        (!span_number(span_of(arguments->count), GRES_COUNT_MAX, &count) || count == 0))
        return cli_fail(STATUS_USAGE, "the count \"%.*s\" is not a number from 1 to %d", QUOTE_MAX,
                        arguments->count, GRES_COUNT_MAX);
    struct sycldev_request *request = request_parse(arguments->request, REQUEST_FOR_JOB, &error);

    if (request == NULL)
        return cli_fail(STATUS_USAGE, "%s", error.text);
    cluster_open(&cluster, settings);

    struct explanation explanation = {
        .cluster = &cluster,
        .partitions = cluster_state_find_partitions(&cluster.state, arguments->partitions, &error),
        .need = {.request = request,
                 .granularity = granularity_here(request, settings),
                 .per_node = (unsigned)count},
        .count = (unsigned)count,
        .per = COUNT_PER_NODE,
    };

    if (explanation.partitions == NULL) {
        status = cli_fail(STATUS_USAGE, "%s", error.text);
    } else {
        if (!would_have_gres(&explanation))
            allow_host_devices(&explanation.need, settings);
        status = report(&explanation, invocation->json);
    }
    cluster_fini(&cluster);
    sycldev_request_free(request);
    return status;
}

/* The first count is the one to show, unless the job was submitted with another scope. */
static void add_count(struct explanation *explanation, unsigned count, enum count_scope per,
                      const struct job_request *recorded)
{
    struct device_need *need = &explanation->need;
    const uint32_t tasks = explanation->job->info->num_tasks;
    uint64_t total = count;

    if (count == 0)
        return;
    if (explanation->count == 0 || per == recorded->per) {
        explanation->count = count;
        explanation->per = per;
    }
    if (per == COUNT_PER_TASK && tasks < NO_VAL)
        total *= tasks;
    if (total > need->total)
        need->total = total;
    if (per != COUNT_PER_JOB && count > need->per_node)
        need->per_node = count;
}

/* An update can change the counts, so the recorded one serves only where there is no GRES. */
static void read_counts(struct explanation *explanation, const struct job_request *recorded,
                        const struct settings *settings, char type[WORD_MAX])
{
    struct gres_parts gres;

    if (!gres_mode(settings)->is_scheduled) {
        add_count(explanation, recorded->count, recorded->per, recorded);
        return;
    }
    for (enum count_scope per = 0; per <= COUNT_PER_SOCKET; per++) {
        unsigned count = 0;

        gres_parts_read(&gres, job_info_tres(explanation->job->info, per),
                        gres_mode(settings)->gres_name);
        for (size_t part = 0; part < gres.count; part++)
            count += gres.part[part].count;
        if (gres.count == 1 && gres.part[0].type[0] != '\0') {
            span_copy(type, WORD_MAX, span_of(gres.part[0].type));
            explanation->need.type = type;
        }
        add_count(explanation, count, per, recorded);
    }
}

static enum status explain_job(const struct invocation *invocation, struct cluster *cluster,
                               const struct job *job)
{
    const struct settings *settings = &invocation->settings;
    struct explanation explanation = {
        .cluster = cluster,
        .job = job,
        .partitions = job->info->partition != NULL ? job->info->partition : "",
        .need.nodes = job->info->num_nodes < NO_VAL ? job->info->num_nodes : 0,
    };
    struct sycldev_request *request = NULL;
    struct job_request recorded;
    char type[WORD_MAX];
    sycldev_error error;

    if (admin_comment_read(&recorded, job->info->admin_comment, &error) < 0)
        return cli_fail(STATUS_USAGE, "job %s: %s", job->label, error.text);
    read_counts(&explanation, &recorded, settings, type);
    if (explanation.count == 0 && !job_request_has_terms(&recorded))
        return cli_fail(STATUS_UNMET, "job %s asks for no SYCL device", job->label);
    request = request_parse(recorded.terms, REQUEST_FOR_JOB, &error);
    if (request == NULL)
        return cli_fail(STATUS_USAGE, "job %s: %s", job->label, error.text);
    explanation.need.request = request;
    explanation.need.granularity = job_request_granularity(&recorded, request, settings);
    if (explanation.count == 0 || !gres_mode(settings)->is_scheduled)
        allow_host_devices(&explanation.need, settings);
    if (explanation.count == 0)
        explanation.count = 1;

    const enum status status = report(&explanation, invocation->json);

    sycldev_request_free(request);
    return status;
}

static enum status explain_named_job(const struct invocation *invocation, const char *name)
{
    struct cluster cluster;
    sycldev_error error;
    struct job job;

    if (job_number(name) == 0)
        return cli_fail(STATUS_USAGE, "\"%.*s\" is no job id, such as 12, 12_3 or 12+1", QUOTE_MAX,
                        name);
    cluster_open(&cluster, &invocation->settings);

    const enum status status =
        job_read(&job, name, gres_mode(&invocation->settings)->gres_name, &error) == 0
            ? explain_job(invocation, &cluster, &job)
            : cli_fail(STATUS_USAGE, "%s", error.text);

    job_fini(&job);
    cluster_fini(&cluster);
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
    struct arguments arguments = {0};

    for (int option; (option = cli_next_option(invocation, "n:p:", options)) != -1;) {
        if (option == 'n')
            arguments.count = optarg;
        else if (option == 'p')
            arguments.partitions = optarg;
        else
            arguments.job = optarg;
    }
    arguments.request = invocation->argv[optind];
    if (arguments.job != NULL &&
        (arguments.request != NULL || arguments.count != NULL || arguments.partitions != NULL))
        return cli_fail(STATUS_USAGE, "--job takes the request, count and partition from the job");
    if (arguments.job != NULL)
        return explain_named_job(invocation, arguments.job);
    if (invocation->argc - optind != 1)
        return cli_fail(STATUS_USAGE,
                        "explain takes --job, or one request: join terms with ';' and quote them");
    return explain_request(invocation, &arguments);
}

const struct command explain_command = {
    .name = "explain",
    .synopsis = "REQUEST [-n COUNT] [-p PARTITION] [--json]\n"
                "   or: sycl-gres explain --job ID [--json]",
    .summary = "show term by term what meets a request, and why a job waits",
    .help = "  -n, --count COUNT    units on each node (1)\n"
            "  -p, --partition LIST in place of the default partition\n"
            "      --job ID         a job's own request, and why it waits or what it holds\n",
    .run = run,
};
