/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>
#include <time.h>

#include "cli/explain.h"

static const char *const availability_texts[NODE_UNSUITED] = {
    [NODE_FREE] = "free",
    [NODE_DEVICES_BUSY] = "busy: devices",
    [NODE_CPUS_BUSY] = "busy: CPUs",
    [NODE_RESERVED] = "reserved for others",
    [NODE_DRAINED] = "drained or down",
};

static void print_start(struct json_object *job)
{
    const time_t start = json_number(job, "expected_start");
    const char *nodes = json_text(job, "expected_nodes");
    char text[WORD_MAX];
    struct tm local;

    if (start == 0 || localtime_r(&start, &local) == NULL ||
        strftime(text, sizeof(text), "%FT%T", &local) == 0)
        cli_print_line("Start     Slurm has no estimate");
    else
        cli_print_line("Start     Slurm expects %s%s%s", text, nodes[0] != '\0' ? ", on " : "",
                       nodes);
}

static void print_job(struct json_object *job)
{
    const char *id = json_text(job, "id"), *state = json_text(job, "state");
    const char *nodes = json_text(job, "nodes");

    if (!json_flag(job, "pending")) {
        cli_print_line("Job       %s is %s%s%s", id, state, nodes[0] != '\0' ? " on " : "", nodes);
        return;
    }
    cli_print_line("Job       %s is %s, and Slurm's reason is: %s", id, state,
                   json_text(job, "reason"));
    JSON_FOR_EACH (limit, job, "limits") {
        char use[WORD_MAX] = "";

        if (json_text(limit, "in_use")[0] != '\0')
            text_append(use, sizeof(use), ", with %s in use", json_text(limit, "in_use"));
        cli_print_line("Limit     %s has %s %s=%s%s", json_text(limit, "owner"),
                       json_text(limit, "limit"), json_text(limit, "tres"),
                       json_text(limit, "value"), use);
    }
    print_start(job);
}

static void print_request(struct json_object *answer)
{
    const char *request = json_text(answer, "request"), *per = json_text(answer, "per");
    char nodes[WORD_MAX] = "";

    if (json_number(answer, "min_nodes") > 1)
        text_append(nodes, sizeof(nodes), ", on %s nodes", json_text(answer, "min_nodes"));
    cli_print_line("Request   %s (%s for %s %s%s)", request[0] != '\0' ? request : "any device",
                   json_text(answer, "count"),
                   strcmp(per, scope_names[COUNT_PER_JOB]) == 0 ? "the" : "each", per, nodes);
}

/* Prints an empty line and the table, if it has rows, and frees it. */
static void print_section(struct table *table)
{
    if (table_has_rows(table))
        putchar('\n');
    table_print(table);
    table_free(table);
}

static struct table *holds_table_new(struct json_object *job)
{
    struct table *table = table_new("ALLOCATED ON\tGRES\tINDICES");

    JSON_FOR_EACH (held, job, "holds") {
        char indices[TEXT_MAX] = "";

        JSON_FOR_EACH (index, held, "indices")
            text_append(indices, sizeof(indices), "%s%s", indices[0] != '\0' ? "," : "",
                        json_object_get_string(index));
        table_cell(table, "%s", json_text(held, "node"));
        table_cell(table, "%s", text_or_dash(json_text(held, "gres_type")));
        table_cell(table, "%s", indices);
    }
    return table;
}

static struct table *stages_table_new(struct json_object *answer)
{
    struct table *table = table_new("LEFT AFTER\t>UNITS\t>NODES\t");
    long long before = 0;

    JSON_FOR_EACH (stage, answer, "stages") {
        const long long units = json_number(stage, "units");

        table_cell(table, "%s", json_text(stage, "stage"));
        table_cell(table, "%lld", units);
        table_cell(table, "%s", json_text(stage, "node_count"));
        if (before > 0 && units == 0)
            table_cell(table, "<- rules out the last %lld", before);
        else
            table_cell(table, "%s", "");
        before = units;
    }
    return table;
}

static struct table *misses_table_new(struct json_object *answer)
{
    struct table *table = table_new("CLOSEST MISSES\t>UNITS\tFAILS\tBECAUSE IT\tNODES");

    JSON_FOR_EACH (miss, answer, "misses") {
        bool is_first = true;

        JSON_FOR_EACH (fail, miss, "fails") {
            table_cell(table, "%s", is_first ? json_text(miss, "class") : "");
            table_cell(table, "%s", is_first ? json_text(miss, "units") : "");
            table_cell(table, "%s", json_text(fail, "term"));
            table_cell(table, "%s", json_text(fail, "actual"));
            table_cell(table, "%s", is_first ? json_text(miss, "nodes") : "");
            is_first = false;
        }
    }
    return table;
}

static struct table *nodes_table_new(struct json_object *answer)
{
    struct json_object *nodes = json_object_object_get(answer, "nodes");
    struct json_object *counts = json_object_object_get(answer, "node_counts");
    struct table *table = table_new("SUITABLE NODES\t>COUNT\tNODES");

    for (size_t i = 0; i < NODE_UNSUITED; i++) {
        if (json_number(counts, availability_keys[i]) == 0)
            continue;
        table_cell(table, "%s", availability_texts[i]);
        table_cell(table, "%s", json_text(counts, availability_keys[i]));
        table_cell(table, "%s", json_text(nodes, availability_keys[i]));
    }
    return table;
}

void explain_print(struct json_object *answer)
{
    struct json_object *job = json_object_object_get(answer, "job");

    if (job != NULL)
        print_job(job);
    print_request(answer);
    print_section(holds_table_new(job));
    print_section(stages_table_new(answer));
    print_section(misses_table_new(answer));
    print_section(classes_table_new(answer));
    if (job == NULL || json_flag(job, "pending"))
        print_section(nodes_table_new(answer));
}
