/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres metrics: this node's cards, for Prometheus. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/classes.h"
#include "cli/metrics_jobs.h"
#include "node/spool.h"
#include "node/tile_set.h"
#include "usage/totals.h"

enum {
    HELPER_TIMEOUT_MILLISECONDS = 20000
};

static const struct metric {
    const char *name, *type, *key;
    int decimals; /* the places by which the JSON member's unit is smaller */
    const char *help;
} metrics[] = {
    {"held", "gauge", "held", 0, "Whether a job holds the card, or a part of it."},
    {"busy_ratio", "gauge", "busy_percent", 2, "The share of a second in which the card was busy."},
    {"memory_used_bytes", "gauge", "memory_used_bytes", 0, "The memory that processes hold on it."},
    {"memory_bytes", "gauge", "memory_bytes", 0, "The card's memory."},
    {"power_watts", "gauge", "power_microwatts", 6, "The power that the card draws."},
    {"energy_joules_total", "counter", "energy_microjoules", 6,
     "The driver's count of its energy."},
};

struct measurement {
    const struct sycldev_inventory *inventory;
    size_t count;
    size_t inventory_cards[CARDS_MAX];
    struct usage_card cards[CARDS_MAX];
    struct card_totals card_totals[CARDS_MAX];
    struct energy_reading first[CARDS_MAX], last[CARDS_MAX];
    struct task_totals all_processes;
    struct totals totals;
};

static void add_cards(struct measurement *measurement, const struct sycldev_inventory *inventory)
{
    measurement->inventory = inventory;
    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        struct stat file;

        if (!card_is_schedulable(card) || card->pci[0] == '\0')
            continue;
        measurement->inventory_cards[measurement->count] = index;
        measurement->cards[measurement->count++] =
            usage_card_of(inventory, index, stat(card->file, &file) == 0 ? file.st_rdev : 0,
                          card_tiles(card), false);
    }
}

static void measure(struct measurement *measurement)
{
    struct totals *totals = &measurement->totals;
    struct reader *reader =
        cli_need(reader_new(measurement->cards, measurement->count, getenv("LD_LIBRARY_PATH"),
                            HELPER_TIMEOUT_MILLISECONDS));
    sycldev_error problem = {""};
    const struct reading *reading = reader_read(reader, NULL, &problem);

    measurement->all_processes.is_alive = true;
    totals->start = reading->time;
    totals->cards = measurement->cards;
    totals->card_totals = measurement->card_totals;
    totals->card_count = measurement->count;
    totals->tasks = &measurement->all_processes;
    totals->task_count = 1;
    totals->starts_at_first_reading = true;
    totals_add(totals, reading, NULL, NULL);
    for (size_t card = 0; card < measurement->count; card++)
        measurement->first[card] = reading->cards[card].energy;
    sleep(1);
    reading = reader_read(reader, NULL, &problem);
    totals_add(totals, reading, NULL, NULL);
    for (size_t card = 0; card < measurement->count; card++)
        measurement->last[card] = reading->cards[card].energy;
    if (problem.text[0] != '\0')
        cli_warn("%s", problem.text);
    reader_free(reader);
}

static void put_jobs(struct json_object *card, const struct node_jobs *jobs, const char *pci)
{
    struct json_object *holders = cli_need(json_put_array(card, "jobs"));

    for (size_t i = 0; i < jobs->count; i++) {
        if (!node_job_holds_card(jobs, &jobs->jobs[i], pci))
            continue;
        struct json_object *job = json_put_object(holders, NULL);

        json_put_number(job, "id", jobs->jobs[i].id);
        cli_put_user(job, jobs->jobs[i].user);
    }
    json_put_flag(card, "held", json_object_array_length(holders) > 0);
}

static uint64_t memory_of(const struct sycldev_inventory *inventory, size_t card)
{
    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);
    uint64_t memory = 0;

    for (size_t i = 0; i < count; i++)
        if (devices[i].memory > memory)
            memory = devices[i].memory;
    return memory;
}

/* The partitions of an AMD GPU, from first to before end, are one card here. */
static void put_figures(struct json_object *card, const struct measurement *measurement,
                        size_t first, size_t end)
{
    const struct totals *totals = &measurement->totals;
    const double elapsed = (double)(totals->time - totals->start);
    const struct energy_reading *before = &measurement->first[first];
    const struct energy_reading *now = &measurement->last[first];
    bool knows_busy = true, knows_memory = true;
    uint64_t used = 0, memory = 0;
    double busy = 0;

    for (size_t part = first; part < end; part++) {
        knows_busy = knows_busy && totals_know(totals, part, FIGURE_BUSY);
        knows_memory = knows_memory && totals_know(totals, part, FIGURE_MEMORY);
        busy += totals->card_totals[part].busy / measurement->cards[part].tiles;
        used += totals->card_totals[part].memory;
        memory += memory_of(measurement->inventory, measurement->inventory_cards[part]);
    }
    if (knows_busy)
        json_put_number(card, "busy_percent", (int64_t)(100 * busy / elapsed + 0.5));
    if (knows_memory)
        json_put_number(card, "memory_used_bytes", (int64_t)used);
    json_put_number(card, "memory_bytes", (int64_t)memory);
    if (now->microwatts <= INT64_MAX)
        json_put_number(card, "power_microwatts", (int64_t)now->microwatts);
    if (now->microjoules > INT64_MAX)
        return;
    if (before->microjoules <= now->microjoules)
        json_put_number(
            card, "power_microwatts",
            (int64_t)((double)(now->microjoules - before->microjoules) * NANOSECONDS / elapsed));
    json_put_number(card, "energy_microjoules", (int64_t)now->microjoules);
}

static void print_escaped(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            putchar('\\');
        putchar((unsigned char)*text < ' ' ? '?' : *text);
    }
}

static void print_job_label(struct json_object *card, const char *name, const char *key)
{
    const char *separator = "";

    printf(",%s=\"", name);
    JSON_FOR_EACH (job, card, "jobs") {
        printf("%s", separator);
        print_escaped(json_text(job, key));
        separator = ",";
    }
    putchar('"');
}

/* Prometheus gives each target a label "job" of its own, hence job_id. */
static void print_sample(const struct metric *metric, struct json_object *card)
{
    const int64_t value = json_number(card, metric->key);
    int64_t one = 1;

    for (int place = 0; place < metric->decimals; place++)
        one *= 10;
    printf("sycl_card_%s{pci=\"%s\",model=\"", metric->name, json_text(card, "pci"));
    print_escaped(json_text(card, "model"));
    putchar('"');
    print_job_label(card, "job_id", "id");
    print_job_label(card, "user", "user");
    printf("} %" PRId64, value / one);
    if (metric->decimals > 0)
        printf(".%0*" PRId64, metric->decimals, value % one);
    putchar('\n');
}

static void print_text(struct json_object *result)
{
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        bool has_head = false;

        JSON_FOR_EACH (card, result, "cards") {
            if (json_object_object_get(card, metric->key) == NULL)
                continue;
            if (!has_head)
                printf("# HELP sycl_card_%s %s\n# TYPE sycl_card_%s %s\n", metric->name,
                       metric->help, metric->name, metric->type);
            has_head = true;
            print_sample(metric, card);
        }
    }
}

/* jobs is NULL if they are unknown. */
static struct json_object *describe(const struct measurement *measurement,
                                    const struct node_jobs *jobs)
{
    struct json_object *result = json_object_new_object();
    struct json_object *cards = json_put_array(result, "cards");

    for (size_t first = 0, end = 0; first < measurement->count; first = end) {
        const struct card *own =
            &measurement->inventory->cards[measurement->inventory_cards[first]];
        struct json_object *card = json_put_object(cards, NULL);

        while (end < measurement->count && strcmp(measurement->cards[end].pci, own->pci) == 0)
            end++;
        json_put_text(card, "pci", own->pci);
        json_put_text(card, "model", own->model);
        if (jobs != NULL)
            put_jobs(card, jobs, own->pci);
        put_figures(card, measurement, first, end);
    }
    return result;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct sycldev_inventory *inventory = NULL;
    struct node_jobs jobs;
    sycldev_error error;

    cli_next_option(invocation, "", options);
    cli_refuse_operands(invocation);

    const bool has_jobs = node_jobs_load(&jobs, invocation, &error) == 0;

    if (!has_jobs)
        cli_warn("the jobs are unknown: %s", error.text);
    /* To ask the drivers for their devices every minute would disturb the jobs. */
    if (jobs.spool[0] != '\0')
        inventory = spool_read_inventory(jobs.spool);
    if (inventory == NULL)
        inventory = cli_discover(&invocation->settings, false, &error);
    if (inventory == NULL) {
        node_jobs_fini(&jobs);
        return cli_fail(STATUS_UNMET, "%s", error.text);
    }

    struct measurement *measurement = cli_need(calloc(1, sizeof(*measurement)));

    add_cards(measurement, inventory);
    if (measurement->count > 0)
        measure(measurement);
    cli_print_result(invocation, describe(measurement, has_jobs ? &jobs : NULL), print_text);
    free(measurement);
    sycldev_inventory_free(inventory);
    node_jobs_fini(&jobs);
    return STATUS_GOOD;
}

const struct command metrics_command = {
    .name = "metrics",
    .synopsis = "[--json]",
    .summary = "print the usage of this node's cards for Prometheus",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
