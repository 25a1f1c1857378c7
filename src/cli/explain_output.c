/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints an explanation, for people and as JSON. doc/scheduling.md lists the fields. */
#include <stdarg.h>
#include <stdlib.h>

#include "base/json.h"
#include "cli/explain.h"
#include "cli/table.h"

struct wording {
    const char *key, *text;
};

static const struct wording vacancies[VACANCIES] = {
    [VACANT] = {"free", "free"},
    [DEVICES_TAKEN] = {"busy", "busy: devices"},
    [CPUS_TAKEN] = {"short_of_cpus", "busy: CPUs or memory"},
    [RESERVED] = {"reserved", "reserved for others"},
    [DRAINED] = {"drained", "drained or down"},
};

static const struct wording prospects[] = {
    [STARTS_NOW] = {"now", "There is room for it now."},
    [WAITS_FOR_JOBS] = {"after_jobs", "It has to wait for other jobs to end."},
    [WAITS_FOR_NODES] = {"after_nodes",
                         "It has to wait for nodes that are drained, down or reserved."},
    [LACKS_CPUS] = {"never", "The nodes with matching devices have too few CPUs for it."},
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

static bool waits(const struct explanation *explanation)
{
    return !explanation->job || explanation->job->pending;
}

static bool is_refused(const struct explanation *explanation)
{
    return explanation->refusal.text[0];
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void gres_text(const struct explanation *explanation, const struct plan *plan,
                      char text[GRES_TEXT_MAX])
{
    gres_parts_format(&plan->gres, gres_mode_name(explanation->snapshot->policy.gres), text);
}

static void print_heading(const struct explanation *explanation)
{
    const struct demand *demand = explanation->demand;
    const struct job *job = explanation->job;
    const char *request = request_text(demand->request);
    char nodes[WORD_MAX] = "";

    if (job && job->pending)
        print_field("Job", "%s is %s, and Slurm's reason is: %s", job->label, job->state,
                    job->reason);
    else if (job)
        print_field("Job", "%s is %s%s%s", job->label, job->state,
                    or_empty(job->nodes)[0] ? " on " : "", or_empty(job->nodes));
    if (demand->min_nodes > 1)
        text_append(nodes, sizeof(nodes), ", on %u nodes", demand->min_nodes);
    print_field("Request", "%s (%u for %s %s%s)", request[0] ? request : "any device",
                demand->count, demand->scope == COUNT_PER_JOB ? "the" : "each",
                scope_names[demand->scope], nodes);
}

static void print_stages(const struct analysis *analysis)
{
    struct table *table = table_new("LEFT AFTER\t>UNITS\t>NODES\t");

    for (size_t i = 0; i < analysis->stage_count; i++) {
        const struct stage *stage = &analysis->stages[i];
        const size_t lost = i ? stage[-1].units - stage->units : 0;

        table_cell(table, "%s", stage->text);
        table_cell(table, "%zu", stage->units);
        table_cell(table, "%zu", stage->nodes);
        if (lost && !stage->units)
            table_cell(table, "<- rules out the last %zu", lost);
        else
            table_cell(table, "%s", "");
    }
    putchar('\n');
    table_print(table);
}

/* Moves *term to the next one that the miss fails, and says what it has instead. */
static bool next_fault(const struct explanation *explanation, const struct miss *miss, size_t *term,
                       char text[TEXT_MAX])
{
    const struct sycldev_request *request = explanation->demand->request;

    while (*term < request_term_count(request) &&
           request_term_holds(request, *term, miss->closest, miss->hierarchy))
        ++*term;
    if (*term == request_term_count(request))
        return false;
    term_describe(request, *term, miss->closest, miss->hierarchy, text, TEXT_MAX);
    return true;
}

static void print_misses(const struct explanation *explanation)
{
    struct table *table = table_new("CLOSEST MISSES\t>UNITS\tFAILS\tBECAUSE IT\tNODES");
    char text[TEXT_MAX];

    for (size_t i = 0; i < explanation->analysis.miss_count; i++) {
        const struct near_miss *near = &explanation->analysis.misses[i];
        char *nodes = nodes_text(explanation->snapshot, near->stock->nodes);

        for (size_t term = 0; next_fault(explanation, &near->miss, &term, text); term++) {
            const bool first = term == near->miss.first_failed_term;

            table_cell(table, "%s", first ? stock_label(near->stock) : "");
            table_cell(table, "%.0zu", first ? near->stock->units : 0);
            table_cell(table, "%.*s",
                       SPAN_ARG(request_term_text(explanation->demand->request, term)));
            table_cell(table, "%s", text);
            table_cell(table, "%s", first ? nodes : "");
        }
        free(nodes);
    }
    putchar('\n');
    table_print(table);
}

static size_t count_nodes(const struct explanation *explanation, size_t vacancy)
{
    return set_count(explanation->analysis.nodes[vacancy], 0, explanation->snapshot->node_count);
}

static void print_vacancies(const struct explanation *explanation)
{
    struct table *table = NULL;

    for (size_t i = 0; i < VACANCIES; i++) {
        if (!count_nodes(explanation, i))
            continue;
        char *nodes = nodes_text(explanation->snapshot, explanation->analysis.nodes[i]);

        table = table ? table : table_new("NODES THAT SUIT\t>COUNT\tNODES");
        table_cell(table, "%s", vacancies[i].text);
        table_cell(table, "%zu", count_nodes(explanation, i));
        table_cell(table, "%s", nodes);
        free(nodes);
    }
    if (table) {
        putchar('\n');
        table_print(table);
    }
}

static void print_plan(const struct explanation *explanation, const char *label,
                       const struct plan *plan)
{
    const char *excluded = or_empty(plan->excluded);
    char gres[GRES_TEXT_MAX];

    gres_text(explanation, plan, gres);
    print_field(label, "%s%s%s%s", gres[0] ? "GRES " : "no GRES", gres,
                excluded[0] ? ", excluding " : "", excluded);
}

static void print_conclusion(const struct explanation *explanation)
{
    putchar('\n');
    if (is_refused(explanation) && !explanation->job)
        return;
    print_plan(explanation, "Plan", &explanation->plan);
    if (is_refused(explanation))
        print_field("", "It can no longer be met.");
    else if (waits(explanation))
        print_field("", "%s", prospects[explanation->plan.prospect].text);
    if (!explanation->has_better)
        return;
    print_plan(explanation, "Sooner", &explanation->better);
    print_field("", "%s",
                explanation->can_move ? "The controller will re-aim the job."
                                      : "The job cannot be re-aimed: submit it again to get this.");
}

void explanation_print(const struct explanation *explanation)
{
    print_heading(explanation);
    print_stages(&explanation->analysis);
    if (explanation->analysis.miss_count)
        print_misses(explanation);
    if (classes_count(&explanation->matches)) {
        putchar('\n');
        classes_print(&explanation->matches);
    }
    if (waits(explanation))
        print_vacancies(explanation);
    print_conclusion(explanation);
}

static void put_job(struct json_object *root, const struct job *job, bool *failed)
{
    struct json_object *object = json_put(root, "job", json_object_new_object(), failed);

    json_put_text(object, "id", job->label, failed);
    json_put_text(object, "state", job->state, failed);
    json_put_text(object, "reason", job->reason, failed);
    json_put_text(object, "nodes", or_empty(job->nodes), failed);
}

static void put_stages(struct json_object *root, const struct analysis *analysis, bool *failed)
{
    struct json_object *stages = json_put(root, "stages", json_object_new_array(), failed);

    for (size_t i = 0; i < analysis->stage_count; i++) {
        const struct stage *stage = &analysis->stages[i];
        struct json_object *object = json_put(stages, NULL, json_object_new_object(), failed);

        json_put_text(object, "stage", stage->text, failed);
        json_put_flag(object, "is_term", stage->is_term, failed);
        json_put_number(object, "units", (int64_t)stage->units, failed);
        json_put_number(object, "node_count", (int64_t)stage->nodes, failed);
    }
}

static void put_miss(struct json_object *misses, const struct explanation *explanation,
                     const struct near_miss *near, bool *failed)
{
    struct json_object *object = json_put(misses, NULL, json_object_new_object(), failed);
    char text[TEXT_MAX];

    json_put_text(object, "class", stock_label(near->stock), failed);
    json_put_number(object, "units", (int64_t)near->stock->units, failed);
    nodes_put(object, explanation->snapshot, near->stock->nodes, failed);
    struct json_object *faults = json_put(object, "fails", json_object_new_array(), failed);

    for (size_t term = 0; next_fault(explanation, &near->miss, &term, text); term++) {
        struct json_object *fault = json_put(faults, NULL, json_object_new_object(), failed);
        const struct span words = request_term_text(explanation->demand->request, term);

        json_put(fault, "term", json_object_new_string_len(words.start, (int)words.length), failed);
        json_put_text(fault, "actual", text, failed);
    }
}

static struct json_object *put_plan(struct json_object *root, const char *key,
                                    const struct explanation *explanation, const struct plan *plan,
                                    bool *failed)
{
    struct json_object *object = json_put(root, key, json_object_new_object(), failed);
    char gres[GRES_TEXT_MAX];

    gres_text(explanation, plan, gres);
    json_put_text(object, "gres", gres, failed);
    json_put_text(object, "exclude", or_empty(plan->excluded), failed);
    if (waits(explanation) && (plan == &explanation->better || !is_refused(explanation)))
        json_put_text(object, "starts", prospects[plan->prospect].key, failed);
    return object;
}

enum status explanation_print_json(const struct explanation *explanation)
{
    const struct analysis *analysis = &explanation->analysis;
    struct json_object *root = cli_need(json_object_new_object());
    bool failed = false;

    if (explanation->job)
        put_job(root, explanation->job, &failed);
    json_put_text(root, "request", request_text(explanation->demand->request), &failed);
    json_put_number(root, "count", explanation->demand->count, &failed);
    json_put_text(root, "per", scope_names[explanation->demand->scope], &failed);
    json_put_text(root, "partitions", analysis->partitions, &failed);
    put_stages(root, analysis, &failed);
    struct json_object *misses = json_put(root, "misses", json_object_new_array(), &failed);

    for (size_t i = 0; i < analysis->miss_count; i++)
        put_miss(misses, explanation, &analysis->misses[i], &failed);
    classes_put(root, &explanation->matches, &failed);
    struct json_object *nodes = json_put(root, "nodes", json_object_new_object(), &failed);

    for (size_t i = 0; i < VACANCIES; i++) {
        char *text = nodes_text(explanation->snapshot, analysis->nodes[i]);

        json_put_text(nodes, vacancies[i].key, text, &failed);
        free(text);
    }
    if (explanation->job || !is_refused(explanation))
        put_plan(root, "plan", explanation, &explanation->plan, &failed);
    if (explanation->has_better)
        json_put_flag(put_plan(root, "sooner", explanation, &explanation->better, &failed),
                      "automatic", explanation->can_move, &failed);
    if (is_refused(explanation))
        json_put_text(root, "refusal", explanation->refusal.text, &failed);
    return cli_print_json(cli_need(failed ? NULL : root));
}
