/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/report_text.h"

#include <inttypes.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/table.h"
#include "request/mismatch.h"

enum {
    NAME_WIDTH = 24,
    SECONDS_PER_HOUR = 3600,
};

static bool has(struct json_object *object, const char *key)
{
    return json_object_object_get_ex(object, key, NULL);
}

static void add_name(struct table *table, const char *name)
{
    size_t length = strnlen(name, NAME_WIDTH + 1);

    if (length <= NAME_WIDTH) {
        table_cell(table, "%s", text_or_dash(name));
        return;
    }
    /* As sacct cuts a name, but not inside a UTF-8 character. */
    for (length = NAME_WIDTH - 1; (name[length] & 0xc0) == 0x80;)
        length--;
    table_cell(table, "%.*s+", (int)length, name);
}

static void add_memory(struct table *table, struct json_object *row)
{
    char peak[WORD_MAX] = "-", size[WORD_MAX] = "";

    if (has(row, "peak_memory")) {
        memory_describe((uint64_t)json_number(row, "peak_memory"), peak, sizeof(peak));
        if (has(row, "card_memory"))
            memory_describe((uint64_t)json_number(row, "card_memory"), size, sizeof(size));
    }
    table_cell(table, "%s%s%s", peak, size[0] != '\0' ? " of " : "", size);
}

static void add_energy(struct table *table, struct json_object *row)
{
    const int64_t joules = json_number(row, "joules");
    const double watt_hours = (double)joules / SECONDS_PER_HOUR;

    if (!has(row, "joules"))
        table_cell(table, "-");
    else if (joules < SECONDS_PER_HOUR)
        table_cell(table, "%" PRId64 "J", joules);
    else if (watt_hours < 1000)
        table_cell(table, "%.1fWh", watt_hours);
    else
        table_cell(table, "%.1fkWh", watt_hours / 1000);
}

static void add_figures(struct table *table, struct json_object *row)
{
    const int64_t seconds = json_number(row, "unit_seconds");

    if (has(row, "unit_seconds"))
        table_cell(table, "%" PRId64 ":%02d:%02d", seconds / SECONDS_PER_HOUR,
                   (int)(seconds / 60 % 60), (int)(seconds % 60));
    else
        table_cell(table, "-");
    if (has(row, "busy_percent"))
        table_cell(table, "%" PRId64 "%%", json_number(row, "busy_percent"));
    else
        table_cell(table, "-");
    add_memory(table, row);
    add_energy(table, row);
}

static void add_note(struct table *table, struct json_object *job, const char *unit)
{
    const int64_t fewer = json_number(job, "fewer_units");
    const char *smaller = json_text(job, "smaller_type");

    if (json_flag(job, "is_running"))
        table_cell(table, "still runs: see sstat");
    else if (json_number(job, "steps") == 0)
        table_cell(table, "ran no step");
    else if (json_flag(job, "is_idle"))
        table_cell(table, "left its %s%s idle", unit, json_number(job, "units") > 1 ? "s" : "");
    else if (fewer > 0)
        table_cell(table, "%" PRId64 " %s%s would have done", fewer, unit, fewer > 1 ? "s" : "");
    else if (smaller[0] != '\0')
        table_cell(table, "%s would have done", smaller);
    else
        table_cell(table, "%s", "");
}

static void add_job(struct table *table, struct json_object *job, const char *unit)
{
    const char *type = json_text(job, "gres_type");

    table_cell(table, "%s", json_text(job, "job"));
    table_cell(table, "%s", json_text(job, "user"));
    add_name(table, json_text(job, "name"));
    if (has(job, "units"))
        table_cell(table, "%" PRId64 "%s%s", json_number(job, "units"), type[0] != '\0' ? " " : "",
                   type);
    else
        table_cell(table, "-");
    add_figures(table, job);
    add_note(table, job, unit);
}

void report_print_text(struct json_object *result)
{
    struct json_object *total = json_object_object_get(result, "total");
    const char *unit = json_text(result, "unit");
    const char *heading = strcmp(unit, "tile") == 0 ? "TILE" : "CARD";
    char headings[TEXT_MAX] = "";

    text_append(headings, sizeof(headings),
                "JOB\tUSER\tNAME\t%sS\t>%s-HOURS\t>BUSY\t>MEMORY\t>ENERGY\tNOTE", heading, heading);
    struct table *table = table_new(headings);

    JSON_FOR_EACH (job, result, "jobs")
        add_job(table, job, unit);
    if (json_number(total, "jobs") > 1) {
        const int64_t unmeasured = json_number(total, "jobs") - json_number(total, "measured_jobs");

        table_cell(table, "total");
        for (size_t blank = 0; blank < 3; blank++)
            table_cell(table, "%s", "");
        add_figures(table, total);
        if (unmeasured > 0)
            table_cell(table, "%" PRId64 " of %" PRId64 " jobs not measured", unmeasured,
                       json_number(total, "jobs"));
        else
            table_cell(table, "%s", "");
    }
    table_print(table);
    table_free(table);
}
