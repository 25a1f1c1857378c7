/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres explain: reads the question from the command line or from a job. */
#include "cli/explain.h"

#include <string.h>

#include "job/job_request.h"
#include "node/gres_mode.h"

enum {
    OPTION_JOB = OPTION_OWN,
    OPTION_GRES,
};

/* The command line. What it lacks is NULL. */
struct arguments {
    const char *request, *count, *nodes, *partitions, *job_id;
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

static unsigned read_number(struct span text, const char *what)
{
    uint64_t number = 0;

    if (!span_number(text, GRES_COUNT_MAX, &number) || number == 0)
        cli_exit("the %s \"%.*s\" is not a number from 1 to %d", what,
                 SPAN_ARG(span_cut(text, QUOTE_MAX)), GRES_COUNT_MAX);
    return (unsigned)number;
}

/* Of Slurm's MIN-MAX, a job can do with the first. */
static unsigned read_nodes(const char *text)
{
    const char *dash = strchr(text, '-');
    const unsigned least =
        read_number(span_cut(span_of(text), strcspn(text, "-")), "number of nodes");

    if (dash != NULL && read_number(span_of(dash + 1), "number of nodes") < least)
        cli_exit("the range of nodes \"%.*s\" runs backwards", QUOTE_MAX, text);
    return least;
}

static enum status explain_request(const struct invocation *invocation,
                                   const struct arguments *arguments)
{
    const struct settings *settings = &invocation->settings;
    const unsigned nodes = arguments->nodes != NULL ? read_nodes(arguments->nodes) : 0;
    struct cluster_state cluster;
    struct pasted pasted;
    sycldev_error error;

    cli_load_cluster(&cluster, invocation);
    pasted_read(&pasted, arguments->request, settings);
    if (arguments->count != NULL && pasted.has_count)
        cli_exit("the count is given twice: after the request, and with --count");

    const unsigned count =
        arguments->count != NULL ? read_number(span_of(arguments->count), "count") : pasted.count;
    struct sycldev_request *request = request_parse(pasted.request, REQUEST_FOR_JOB, &error);
    if (request == NULL)
        cli_exit("%s", error.text);

    struct question question = {
        .cluster = &cluster,
        .partitions = cluster_state_find_partitions(&cluster, arguments->partitions, &error),
        .need = {.request = request,
                 .granularity = cli_job_granularity(request, settings),
                 .type = pasted.type[0] != '\0' ? pasted.type : NULL,
                 .per_node = count,
                 .nodes = nodes},
        .count = count,
        .per = COUNT_PER_NODE,
    };

    if (question.partitions == NULL)
        cli_exit("%s", error.text);
    if (question.need.type == NULL)
        question.need.type = need_type_named(&cluster.table, request);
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

static void take_request(struct arguments *arguments, const char *text)
{
    if (arguments->request != NULL)
        cli_exit("explain takes one request: join the terms with ';' and quote them");
    arguments->request = text;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"count", required_argument, NULL, 'n'},
        {"nodes", required_argument, NULL, 'N'},
        {"partition", required_argument, NULL, 'p'},
        {"gres", required_argument, NULL, OPTION_GRES},
        {"job", required_argument, NULL, OPTION_JOB},
        JSON_OPTION,
        COMMON_OPTIONS,
    };
    struct arguments arguments = {0};

    for (int option; (option = cli_next_option(invocation, "n:N:p:", options)) != -1;) {
        if (option == 'n')
            arguments.count = optarg;
        else if (option == 'N')
            arguments.nodes = optarg;
        else if (option == 'p')
            arguments.partitions = optarg;
        else if (option == OPTION_GRES)
            take_request(&arguments, optarg);
        else
            arguments.job_id = optarg;
    }
    for (int i = optind; i < invocation->argc; i++) {
        /* No request of a job starts with a digit. */
        if (arguments.job_id == NULL && arguments.request == NULL &&
            ascii_is_digit(invocation->argv[i][0]))
            arguments.job_id = invocation->argv[i];
        else
            take_request(&arguments, invocation->argv[i]);
    }
    if (arguments.job_id == NULL && arguments.request == NULL)
        cli_exit("explain takes one request, or a job ID");
    if (arguments.job_id == NULL)
        return explain_request(invocation, &arguments);
    if (arguments.request != NULL || arguments.count != NULL || arguments.nodes != NULL ||
        arguments.partitions != NULL)
        cli_exit("--job takes the request, count, nodes and partition from the job");
    return explain_job_id(invocation, arguments.job_id);
}

const struct command explain_command = {
    .name = "explain",
    .synopsis = "REQUEST[:COUNT] [-n COUNT] [-N NODES] [-p PARTITION] [--json]\n"
                "   or: sycl-gres explain [--job] ID [--json]",
    .summary = "show term by term what meets a request, and why a job waits",
    .help = "      --gres GRES      the request as sbatch takes it, such as sycl:fp64:2\n"
            "  -n, --count COUNT    units on each node (1)\n"
            "  -N, --nodes NODES    how many such nodes (1)\n"
            "  -p, --partition LIST instead of the default partition\n"
            "      --job ID         a job's own request, and why it waits or what it holds\n",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
