/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres cards: each unit of the cluster, its state, and the jobs that hold it. */
#include <stdlib.h>
#include <string.h>

#include "cli/classes.h"
#include "node/card_drain.h"
#include "node/gres_list.h"
#include "node/gres_mode.h"
#include "slurm/unit_holders.h"

struct listing {
    struct cluster_state cluster;
    struct unit_holders holders;
    const char *gres_name;
    struct json_object *cards;
};

/* One node, with its report if that tells its units. */
struct listed_node {
    const node_info_t *info;
    const struct node_status *status;
    const struct node_class *class;
    const struct node_report *report;
};

static void put_jobs(struct json_object *card, const struct listing *listing,
                     const struct listed_node *node, unsigned index)
{
    struct json_object *jobs = json_put_array(card, "jobs");
    size_t count = 0;
    const struct unit_holder *holders =
        unit_holders_of(&listing->holders, node->info->name, &count);

    for (size_t i = 0; i < count; i++) {
        if (!gres_list_has_index(holders[i].gres, listing->gres_name, index))
            continue;
        struct json_object *job = json_put_object(jobs, NULL);

        json_put_number(job, "id", holders[i].job->job_id);
        cli_put_user(job, holders[i].job->user_id);
    }
}

static void put_state(struct json_object *card, const struct listing *listing,
                      const struct listed_node *node, unsigned index)
{
    const bool is_busy = json_object_array_length(json_object_object_get(card, "jobs")) > 0 ||
                         gres_list_has_index(node->status->gres_used, listing->gres_name, index) ||
                         (node->class->unit_count == 0 && node->status->has_jobs);
    const char *state = is_busy ? "busy" : "free", *reason = "";
    struct card_drain drain;

    if (card_drains_find(node->info->comment, node->report, index, &drain)) {
        state = is_busy ? "draining" : "drained";
        reason = drain.reason;
    } else if (node->report != NULL && node->report->units[index].state == UNIT_LOST) {
        state = "lost";
        reason = "no driver shows it, or the site excludes it";
    } else if (node->status->drained) {
        state = is_busy ? "draining" : "node_drained";
        reason = text_or_empty(node->info->reason);
    } else if (node->status->reserved && !is_busy) {
        state = "reserved";
    }
    json_put_text(card, "state", state);
    json_put_text(card, "reason", reason);
}

static const char *model_of(const struct listed_node *node, unsigned index)
{
    const struct node_class *class = node->class;

    if (node->report != NULL && node->report->units[index].state == UNIT_WORKING)
        return class->configured.inventory->cards[node->report->units[index].card].model;
    return index < class->unit_count ? class->types[class->type_of_unit[index]].name : "";
}

/* Under gres=none each of the report's device classes stands as a type, with its number as id. */
static bool is_matched(const struct listed_node *node, unsigned types, unsigned index)
{
    if (index < node->class->unit_count)
        return types_have(types, node->class->type_of_unit[index]);
    return node->report != NULL && node->report->units[index].state == UNIT_WORKING &&
           (node->class->types_of_card[node->report->units[index].card] & types) != 0;
}

static void put_node(const struct listing *listing, size_t number, unsigned types, bool shows_all)
{
    const node_info_t *info = &listing->cluster.nodes->node_array[number];
    const struct node_class *class = node_table_class(&listing->cluster.table, number);
    const char *text = node_info_facts(info).report;
    struct node_report report;
    struct listed_node node = {info, &listing->cluster.statuses[number], class, NULL};

    if (text != NULL && class->fault == NULL && node_report_parse_units(&report, text, NULL) == 0 &&
        report.unit_count >= class->unit_count)
        node.report = &report;

    const size_t count = node.report != NULL ? report.unit_count : class->unit_count;

    for (unsigned index = 0; index < count; index++) {
        if (!shows_all && !is_matched(&node, types, index))
            continue;
        struct json_object *card = json_put_object(listing->cards, NULL);

        json_put_text(card, "node", info->name);
        json_put_number(card, "index", index);
        json_put_text(card, "pci", node.report != NULL ? report.units[index].pci : "");
        json_put_text(card, "model", model_of(&node, index));
        put_jobs(card, listing, &node, index);
        put_state(card, listing, &node, index);
    }
}

static void add_job_cell(struct table *table, struct json_object *card, const char *key)
{
    char text[TEXT_MAX] = "";

    JSON_FOR_EACH (job, card, "jobs")
        text_append(text, sizeof(text), "%s%s", text[0] != '\0' ? "," : "", json_text(job, key));
    table_cell(table, "%s", text_or_dash(text));
}

static void print_text(struct json_object *result)
{
    static const char *const keys[] = {"node", "index", "pci", "model", "state"};
    struct table *table = table_new("NODE\t>INDEX\tADDRESS\tMODEL\tSTATE\tJOB\tUSER\tREASON");

    JSON_FOR_EACH (card, result, "cards") {
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            table_cell(table, "%s", text_or_dash(json_text(card, keys[i])));
        add_job_cell(table, card, "id");
        add_job_cell(table, card, "user");
        table_cell(table, "%s", text_or_dash(json_text(card, "reason")));
    }
    table_print(table);
    table_free(table);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};

    cli_next_option(invocation, "", options);

    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_JOB);
    const bool shows_all = optind == invocation->argc;
    struct json_object *result = json_object_new_object();
    struct listing listing = {
        .gres_name = gres_mode(&invocation->settings)->gres_name,
        .cards = cli_need(json_put_array(result, "cards")),
    };
    const struct node_table *table = &listing.cluster.table;
    sycldev_error error;

    cli_load_cluster(&listing.cluster, invocation);
    if (unit_holders_load(&listing.holders, &error) < 0)
        cli_exit("%s", error.text);

    struct class_match *matches = cli_need(
        node_table_match(table, request, cli_job_granularity(request, &invocation->settings)));

    for (size_t node = 0; node < table->node_count; node++)
        if (listing.cluster.statuses[node].eligible)
            put_node(&listing, node, matches[table->class_of[node]].types, shows_all);

    const bool has_any = json_object_array_length(listing.cards) > 0;

    cli_print_result(invocation, result, print_text);
    free(matches);
    unit_holders_fini(&listing.holders);
    cluster_state_fini(&listing.cluster);
    sycldev_request_free(request);
    if (has_any)
        return STATUS_GOOD;
    return cli_fail(STATUS_UNMET, shows_all
                                      ? "the cluster has no card"
                                      : "no card meets the request: 'sycl-gres explain' says why");
}

const struct command cards_command = {
    .name = "cards",
    .synopsis = "[REQUEST] [--json]",
    .summary = "list the cluster's cards, their states and their jobs",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
