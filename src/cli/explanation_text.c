/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints an explanation for people. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "cli/explanation.h"
#include "cli/table.h"

static const char *const availability_texts[NODE_UNSUITED] = {
    [NODE_FREE] = "free",
    [NODE_DEVICES_BUSY] = "busy: devices",
    [NODE_CPUS_BUSY] = "busy: CPUs",
    [NODE_RESERVED] = "reserved for others",
    [NODE_DRAINED] = "drained or down",
};

/* A job's fields are its owner's text, which must not drive the reader's terminal. */
static void __attribute__((format(printf, 2, 3)))
print_field(const char *label, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);

    va_end(arguments);
    text_make_printable(cli_need(length < 0 ? NULL : text));
    printf("%-10s%s\n", label, text);
    free(text);
}

static void print_limit(const struct limit *limit)
{
    char use[WORD_MAX] = "";

    if (limit->has_use)
        text_append(use, sizeof(use), ", with %" PRIu64 " in use", limit->in_use);
    print_field("Limit", "%s has %s %s=%" PRIu64 "%s", limit->owner, limit->name, limit->tres,
                limit->value, use);
}

static void print_start(const job_info_t *job)
{
    const struct span nodes = span_of(job->sched_nodes);
    char text[WORD_MAX];
    struct tm local;

    if (job->start_time == 0 || localtime_r(&job->start_time, &local) == NULL ||
        strftime(text, sizeof(text), "%FT%T", &local) == 0)
        print_field("Start", "Slurm has no estimate");
    else
        print_field("Start", "Slurm expects %s%s%.*s", text, nodes.length > 0 ? ", on " : "",
                    SPAN_ARG(nodes));
}

static void print_job(const struct job *job, const struct limit_list *limits)
{
    const struct span nodes = span_of(job->info->nodes);

    if (!job->pending) {
        print_field("Job", "%s is %s%s%.*s", job->label, job->state, nodes.length > 0 ? " on " : "",
                    SPAN_ARG(nodes));
        return;
    }
    print_field("Job", "%s is %s, and Slurm's reason is: %s", job->label, job->state, job->reason);
    for (size_t i = 0; i < limits->count; i++)
        print_limit(&limits->limits[i]);
    print_start(job->info);
}

static void print_request(const struct explanation *explanation)
{
    const char *request = request_text(explanation->need.request);
    char nodes[WORD_MAX] = "";

    if (explanation->need.nodes > 1)
        text_append(nodes, sizeof(nodes), ", on %zu nodes", explanation->need.nodes);
    print_field("Request", "%s (%u for %s %s%s)", request[0] != '\0' ? request : "any device",
                explanation->count, explanation->per == COUNT_PER_JOB ? "the" : "each",
                scope_names[explanation->per], nodes);
}

/* NULL stands for a table without rows. */
static void print_table(struct table *table)
{
    if (table == NULL)
        return;
    putchar('\n');
    table_print(table);
}

static void add_held_row(const char *node, const struct held_units *held, size_t type,
                         void *context)
{
    const char *name = held->node_class->types[type].name;
    struct table **table = context;
    char indices[TEXT_MAX] = "";

    for (unsigned index = 0; held_units_find(held, type, &index); index++)
        text_append(indices, sizeof(indices), "%s%u", indices[0] != '\0' ? "," : "", index);
    if (*table == NULL)
        *table = table_new("HOLDS ON\tGRES\tINDICES");
    table_cell(*table, "%s", node);
    table_cell(*table, "%s", name[0] != '\0' ? name : "-");
    table_cell(*table, "%s", indices);
}

static void print_held(const struct explanation *explanation)
{
    struct table *table = NULL;

    explanation_visit_held(explanation, add_held_row, &table);
    print_table(table);
}

static void print_stages(const struct stages *stages)
{
    struct table *table = table_new("LEFT AFTER\t>UNITS\t>NODES\t");
    size_t before = 0;

    for (size_t i = 0; i < stages->count; i++) {
        const struct stage *stage = &stages->stage[i];

        table_cell(table, "%s", stage->text);
        table_cell(table, "%zu", stage->units);
        table_cell(table, "%zu", stage->nodes);
        if (before > 0 && stage->units == 0)
            table_cell(table, "<- rules out the last %zu", before);
        else
            table_cell(table, "%s", "");
        before = stage->units;
    }
    print_table(table);
}

static void print_misses(const struct explanation *explanation)
{
    if (explanation->miss_count == 0)
        return;
    struct table *table = table_new("CLOSEST MISSES\t>UNITS\tFAILS\tBECAUSE IT\tNODES");
    char actual[TEXT_MAX];

    for (size_t i = 0; i < explanation->miss_count; i++) {
        const struct class_total *total = explanation->misses[i];
        char *nodes = cluster_set_text(explanation->cluster, total->nodes);

        for (size_t term = 0;
             explanation_find_failed_term(explanation, &total->mismatch, &term, actual); term++) {
            const bool first = term == total->mismatch.first_failed_term;

            table_cell(table, "%s", first ? class_label(total) : "");
            table_cell(table, "%.0zu", first ? total->units : 0);
            table_cell(table, "%.*s", SPAN_ARG(request_term_text(explanation->need.request, term)));
            table_cell(table, "%s", actual);
            table_cell(table, "%s", first ? nodes : "");
        }
        free(nodes);
    }
    print_table(table);
}

static void print_nodes(const struct explanation *explanation)
{
    struct table *table = NULL;

    for (size_t i = 0; i < COUNT_OF(explanation->nodes); i++) {
        const size_t count = cluster_set_count(explanation->cluster, explanation->nodes[i]);

        if (count == 0)
            continue;
        char *nodes = cluster_set_text(explanation->cluster, explanation->nodes[i]);

        if (table == NULL)
            table = table_new("NODES THAT SUIT\t>COUNT\tNODES");
        table_cell(table, "%s", availability_texts[i]);
        table_cell(table, "%zu", count);
        table_cell(table, "%s", nodes);
        free(nodes);
    }
    print_table(table);
}

void explanation_print(const struct explanation *explanation)
{
    if (explanation->job != NULL)
        print_job(explanation->job, &explanation->limits);
    print_request(explanation);
    print_held(explanation);
    print_stages(&explanation->stages);
    print_misses(explanation);
    if (class_table_rows(&explanation->classes) > 0) {
        putchar('\n');
        class_table_print(&explanation->classes);
    }
    if (explanation_is_of_waiting(explanation))
        print_nodes(explanation);
}
