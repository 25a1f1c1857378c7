/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres check: runs the checks, reports, and drains or resumes the node. */
#include "cli/check.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "discovery/discovery.h"
#include "util/json.h"

enum {
    OPTION_DRAIN = OPTION_OWN
};

static const char *const severity_names[] = {"setup", "fault"};

void check_report_add(struct check_report *check_report, enum severity severity, const char *remedy,
                      const char *format, ...)
{
    check_report->findings = cli_need(reallocarray(check_report->findings, check_report->count + 1,
                                                   sizeof(*check_report->findings)));

    struct finding *finding = &check_report->findings[check_report->count++];
    finding->severity = severity;
    TEXT_COPY(finding->remedy, remedy);
    text_make_printable(finding->remedy);

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding->problem.text, sizeof(finding->problem.text), format, arguments);
    va_end(arguments);
    text_make_printable(finding->problem.text);
}

static void update_drain(struct check_report *check_report, const struct node_record *record)
{
    char reason[sizeof(DRAIN_MARK) + sizeof(sycldev_error)] = "";
    sycldev_error error;

    for (size_t i = 0; i < check_report->count && !reason[0]; i++)
        if (check_report->findings[i].severity == SEVERITY_FAULT)
            text_append(reason, sizeof(reason), "%s%s", DRAIN_MARK,
                        check_report->findings[i].problem.text);

    const bool ours =
        record->drained && strncmp(record->reason, DRAIN_MARK, strlen(DRAIN_MARK)) == 0;
    /* Replacing another's reason would make their drain ours, and we would later undo it. */
    if (!ours && (record->drained || record->down || !reason[0]))
        return;
    if (ours && strcmp(record->reason, reason) == 0)
        return;
    if (controller_set_drain(record->name, reason[0] ? reason : NULL, &error) < 0)
        check_report_add(check_report, SEVERITY_SETUP, "run --drain as root or as SlurmUser", "%s",
                         error.text);
    else
        cli_warn("%s node %s", reason[0] ? "drained" : "resumed", record->name);
}

static void check_with_controller(struct check_report *check_report)
{
    const char *name = check_report->inventory->node;
    struct controller_config *config = NULL;
    struct node_record record;
    sycldev_error error;
    int found = -1;

    if (!check_plugin_dir(check_report))
        return;
    if (controller_connect(&error) == 0)
        config = controller_read_config(&error);
    if (config) {
        check_setup(check_report, config);
        check_confinement(check_report, config);
        check_wrapper(check_report, config);
        controller_config_free(config);
        found = controller_read_node(&record, name, &error);
    }
    if (found < 0)
        check_report_add(check_report, SEVERITY_SETUP, "start slurmctld, or set SLURM_CONF", "%s",
                         error.text);
    if (found == 0)
        check_report_add(check_report, SEVERITY_SETUP,
                         "set SLURMD_NODENAME to this node's name in slurm.conf",
                         "the controller has no node named %s", name);
    if (found <= 0)
        return;
    check_record(check_report, &record);
    if (check_report->is_health_check)
        update_drain(check_report, &record);
    node_record_fini(&record);
}

static void print_text(const struct check_report *check_report)
{
    const size_t units = check_report->line->gres_devices.unit_count;

    for (size_t i = 0; i < check_report->count; i++) {
        const struct finding *finding = &check_report->findings[i];
        printf("%s: %s\n  fix: %s\n", severity_names[finding->severity], finding->problem.text,
               finding->remedy);
    }
    if (!check_report->count)
        printf("%s is healthy: %zu unit%s, as the controller has on record\n",
               check_report->inventory->node, units, units == 1 ? "" : "s");
    if (!check_report->count && units > 0 && !check_report->is_health_check)
        printf("to prove what a task sees here: srun -w %s --gres=sycl:1 sycl-gres verify\n",
               check_report->inventory->node);
}

static enum status print_json(const struct check_report *check_report)
{
    struct json_object *root = json_object_new_object();

    json_put_text(root, "node", check_report->inventory->node);
    json_put_flag(root, "healthy", !check_report->count);

    struct json_object *findings = json_put_array(root, "findings");
    for (size_t i = 0; i < check_report->count; i++) {
        const struct finding *finding = &check_report->findings[i];
        struct json_object *item = json_put_object(findings, NULL);
        json_put_text(item, "severity", severity_names[finding->severity]);
        json_put_text(item, "problem", finding->problem.text);
        json_put_text(item, "remedy", finding->remedy);
    }
    return cli_print_json(root);
}

static enum status examine(struct check_report *check_report, bool json)
{
    check_devices(check_report);
    check_with_controller(check_report);
    if (!json)
        print_text(check_report);
    else if (print_json(check_report) != STATUS_GOOD)
        return STATUS_USAGE;
    return check_report->count ? STATUS_UNMET : STATUS_GOOD;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"drain", no_argument, NULL, OPTION_DRAIN}, JSON_OPTION, COMMON_OPTIONS};
    const struct settings *settings = &invocation->settings;
    sycldev_error error;
    bool drain = false;

    while (cli_next_option(invocation, "", options) == OPTION_DRAIN)
        drain = true;
    if (optind < invocation->argc)
        return cli_fail(STATUS_USAGE, "check takes no operand, but got \"%s\"",
                        invocation->argv[optind]);

    const struct discovery_options discovery = {.hierarchy = settings->hierarchy,
                                                .timeout = settings->probe_timeout};
    struct sycldev_inventory *inventory = discover(&discovery, &error);
    if (!inventory)
        return cli_fail(STATUS_UNMET, "%s", error.text);

    struct node_line line;
    struct check_report check_report = {
        .settings = settings, .inventory = inventory, .line = &line, .is_health_check = drain};
    const enum status status = node_line_build(&line, inventory, settings, &error) < 0
                                   ? cli_fail(STATUS_USAGE, "%s", error.text)
                                   : examine(&check_report, invocation->json);
    free(check_report.findings);
    node_line_fini(&line);
    sycldev_inventory_free(inventory);
    return status;
}

const struct command check_command = {
    .name = "check",
    .synopsis = "[--drain]",
    .summary = "check this node's set-up and health against the controller's record",
    .help = "      --drain          drain the node for a fault; resume it when that is mended\n",
    .run = run,
};
