/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres report: what jobs did with their cards, from slurmdbd. */
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/classes.h"
#include "cli/report_cards.h"
#include "cli/report_text.h"
#include "node/gres_mode.h"
#include "slurm/jobs.h"

#define DEFAULT_SINCE "1d"

struct report {
    bool only_idle;
    struct report_cards *cards;
    struct json_object *jobs;
    uint64_t measured_jobs, unit_seconds, joules;
    uint64_t measured_unit_seconds, busy_ms;
};

static void put_figure(struct json_object *object, const char *key, uint64_t figure)
{
    if (figure != NOT_MEASURED)
        json_put_number(object, key, (int64_t)figure);
}

static void add_to(uint64_t *sum, uint64_t figure)
{
    if (figure != NOT_MEASURED)
        *sum = *sum != NOT_MEASURED ? *sum + figure : figure;
}

static void put_card(struct json_object *object, struct report_cards *cards,
                     const struct accounted_job *job)
{
    const struct report_card card = report_cards_find(cards, job);
    const struct report_card smaller = report_cards_find_smaller(cards, card, &job->figures);
    const uint64_t needed = job_units_needed(&job->figures, card.unit_memory);

    if (card.type != NULL || job->type[0] != '\0')
        json_put_text(object, "gres_type", card.type != NULL ? card.type : job->type);
    if (card.type != NULL)
        put_figure(object, "card_memory", card.memory);
    if (needed < job->figures.units)
        put_figure(object, "fewer_units", needed);
    if (smaller.type != NULL)
        json_put_text(object, "smaller_type", smaller.type);
}

static void put_job(const struct accounted_job *job, void *context)
{
    struct report *report = context;
    const struct job_figures *figures = &job->figures;
    const uint64_t busy = job_busy_percent(figures);
    const uint64_t unit_seconds =
        figures->units != NOT_MEASURED ? figures->units * figures->seconds : NOT_MEASURED;

    if (report->only_idle && !job_is_idle(figures))
        return;
    struct json_object *object = cli_need(json_put_object(report->jobs, NULL));

    json_put_text(object, "job", job->label);
    if (job->user[0] != '\0')
        json_put_text(object, "user", job->user);
    else
        cli_put_user(object, job->uid);
    json_put_text(object, "account", job->account);
    json_put_text(object, "name", job->name);
    json_put_text(object, "state", job->state);
    json_put_flag(object, "is_running", job->is_running);
    json_put_number(object, "start", job->start);
    put_figure(object, "steps", job->step_count);
    put_figure(object, "units", figures->units);
    put_figure(object, "unit_seconds", unit_seconds);
    put_figure(object, "busy_percent", busy);
    put_figure(object, "peak_memory", figures->card_memory);
    put_figure(object, "joules", figures->joules);
    put_card(object, report->cards, job);
    add_to(&report->unit_seconds, unit_seconds);
    add_to(&report->joules, figures->joules);
    if (busy == NOT_MEASURED)
        return;
    json_put_flag(object, "is_idle", job_is_idle(figures));
    report->measured_jobs++;
    report->measured_unit_seconds += unit_seconds;
    report->busy_ms += minimum(figures->busy_ms, 1000 * unit_seconds);
}

static void put_total(struct json_object *result, const struct report *report)
{
    struct json_object *total = json_put_object(result, "total");
    const struct job_figures all = {
        .seconds = report->measured_unit_seconds, .units = 1, .busy_ms = report->busy_ms};

    put_figure(total, "jobs", json_object_array_length(report->jobs));
    put_figure(total, "measured_jobs", report->measured_jobs);
    put_figure(total, "unit_seconds", report->unit_seconds);
    put_figure(total, "busy_percent", job_busy_percent(&all));
    put_figure(total, "joules", report->joules);
}

static int by_most_hours(const void *left, const void *right)
{
    return COMPARE(json_number(*(struct json_object *const *)right, "unit_seconds"),
                   json_number(*(struct json_object *const *)left, "unit_seconds"));
}

static int64_t read_since(const char *text)
{
    static const char *const suffixes[] = {"m", "h", "d", "w"};
    static const uint64_t seconds[] = {60, 3600, 86400, 604800};
    const struct span whole = span_of(text), digits = span_cut(whole, strspn(text, "0123456789"));
    const int unit = span_find(span_skip(whole, digits.length), suffixes, COUNT_OF(suffixes));
    const uint64_t now = (uint64_t)time(NULL);
    uint64_t count = 0;

    if (unit < 0 || !span_number(digits, UINT32_MAX, &count) || count == 0)
        cli_exit("--since takes a time such as 30m, 12h, 7d or 4w, not \"%.*s\"", QUOTE_MAX, text);
    /* To Slurm, 0 means the last midnight. */
    return (int64_t)(now - minimum(count * seconds[unit], now - 1));
}

static void read_user(const char *name, char uid[WORD_MAX])
{
    const struct passwd *user = getpwnam(name);
    uint64_t number = user != NULL ? user->pw_uid : 0;

    if (user == NULL && !span_number(span_of(name), UINT32_MAX, &number))
        cli_exit("there is no user \"%.*s\"", QUOTE_MAX, name);
    uid[0] = '\0';
    text_append(uid, WORD_MAX, "%u", (unsigned)number);
}

static void read_options(struct invocation *invocation, struct accounting_query *query,
                         char uid[WORD_MAX], bool *only_idle)
{
    enum {
        OPTION_SINCE = OPTION_OWN,
        OPTION_IDLE,
    };
    static const struct option options[] = {{"since", required_argument, NULL, OPTION_SINCE},
                                            {"user", required_argument, NULL, 'u'},
                                            {"idle", no_argument, NULL, OPTION_IDLE},
                                            JSON_OPTION,
                                            COMMON_OPTIONS};

    for (int option; (option = cli_next_option(invocation, "u:", options)) != -1;) {
        if (option == OPTION_SINCE)
            query->since = read_since(optarg);
        else if (option == OPTION_IDLE)
            *only_idle = true;
        else
            read_user(optarg, uid);
    }
    query->uid = uid[0] != '\0' ? uid : NULL;
    query->gres_name = gres_mode(&invocation->settings)->gres_name;
    query->jobs = invocation->argv + optind;
    query->job_count = (size_t)(invocation->argc - optind);
    for (size_t i = 0; i < query->job_count; i++)
        if (job_number(query->jobs[i]) == 0)
            cli_exit("\"%.*s\" is no job, such as 12, 12_3 or 12+1", QUOTE_MAX, query->jobs[i]);
    if (query->job_count == 0 && query->since == 0)
        query->since = read_since(DEFAULT_SINCE);
}

static enum status run(struct invocation *invocation)
{
    struct report report = {.unit_seconds = NOT_MEASURED, .joules = NOT_MEASURED};
    struct accounting_query query = {.visit = put_job, .context = &report, .warn = cli_warn};
    enum status status = STATUS_GOOD;
    char uid[WORD_MAX] = "";
    sycldev_error error;

    read_options(invocation, &query, uid, &report.only_idle);
    if (accounting_init(&invocation->config, &error) < 0)
        cli_exit("%s", error.text);
    bool *has_run = cli_need(calloc(query.job_count + 1, sizeof(*has_run)));
    struct json_object *result = json_object_new_object();

    json_put_text(result, "unit", invocation->settings.unit_is_tile ? "tile" : "card");
    report.jobs = cli_need(json_put_array(result, "jobs"));
    report.cards = report_cards_new(&invocation->settings);
    if (accounting_visit(&query, has_run, &error) < 0)
        cli_exit("%s", error.text);
    if (report.only_idle)
        json_object_array_sort(report.jobs, by_most_hours);
    put_total(result, &report);
    if (json_object_array_length(report.jobs) == 0 && query.job_count == 0 && !invocation->json)
        cli_warn("no job %s in that time",
                 report.only_idle ? "left its cards idle" : "held a card");
    cli_print_result(invocation, result, report_print_text);
    for (size_t i = 0; i < query.job_count; i++)
        if (!has_run[i])
            status = cli_fail(STATUS_UNMET, "slurmdbd shows no run of job %s that held a card",
                              query.jobs[i]);
    report_cards_free(report.cards);
    free(has_run);
    return status;
}

const struct command report_command = {
    .name = "report",
    .synopsis = "[JOB...] [--since=TIME] [--user=NAME] [--idle] [--json]",
    .summary = "show what jobs did with their cards",
    .help = "      --since=TIME     the jobs of the last 30m, 12h, 7d or 4w; without a "
            "JOB, " DEFAULT_SINCE "\n"
            "  -u, --user=NAME      only that user's jobs\n"
            "      --idle           only the jobs that left their cards idle, the largest first\n",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
