/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres check: runs the checks, reports, and drains or resumes the node. */
#include "cli/check.h"

#include <stdarg.h>
#include <string.h>

#include "node/gres_mode.h"

enum {
    OPTION_DRAIN = OPTION_OWN
};

void check_report_add(struct check_report *report, enum severity severity, const char *remedy,
                      const char *format, ...)
{
    struct json_object *finding = json_put_object(report->findings, NULL);
    sycldev_error problem;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem.text, sizeof(problem.text), format, arguments);
    va_end(arguments);
    text_make_printable(problem.text);
    json_put_text(finding, "severity", severity == SEVERITY_FAULT ? "fault" : "setup");
    json_put_text(finding, "problem", problem.text);
    json_put_text(finding, "remedy", remedy);
    if (severity == SEVERITY_FAULT && report->first_fault.text[0] == '\0')
        report->first_fault = problem;
}

static void update_drain(struct check_report *report, const struct node_record *record)
{
    const bool has_fault = report->first_fault.text[0] != '\0';
    const bool is_our_drain =
        record->drained && strncmp(record->reason, DRAIN_MARK, strlen(DRAIN_MARK)) == 0;
    char reason[sizeof(DRAIN_MARK) + sizeof(sycldev_error)] = "";
    sycldev_error error;

    text_append(reason, sizeof(reason), DRAIN_MARK "%s", report->first_fault.text);
    /* Replacing someone else's reason would make their drain ours, and we would later undo it. */
    if (!is_our_drain && (record->drained || record->down || !has_fault))
        return;
    if (has_fault && is_our_drain && strcmp(record->reason, reason) == 0)
        return;
    if (controller_set_drain(record->name, has_fault ? reason : NULL, &error) < 0)
        check_report_add(report, SEVERITY_SETUP, "run --drain as root or as SlurmUser", "%s",
                         error.text);
    else
        cli_warn("%s node %s", has_fault ? "drained" : "resumed", record->name);
}

/* Returns -1 if the controller cannot be asked. */
static int check_with_controller(struct check_report *report, bool is_health_check,
                                 sycldev_error *error)
{
    struct cluster_state cluster = {0};
    struct node_record record;

    if (controller_connect(report->client, error) < 0)
        return -1;
    slurm_conf_t *config = controller_load_config(error);
    if (config == NULL)
        return -1;
    if (node_record_load(&record, report->inventory->node, error) < 0) {
        slurm_free_conf(config);
        return -1;
    }

    /* A health check runs on every node, and must not read all the others each time. */
    const bool has_cluster =
        !is_health_check && cluster_state_load(&cluster, report->settings, NULL) == 0;

    check_plugins(report, config, has_cluster ? &cluster : NULL);
    check_setup(report, config, has_cluster ? &cluster : NULL, &record);
    if (record.exists)
        check_node_record(report, &record);
    else
        check_report_add(report, SEVERITY_SETUP,
                         "set SLURMD_NODENAME to this node's name in slurm.conf",
                         "the controller has no node named %s", report->inventory->node);
    if (record.exists && is_health_check)
        update_drain(report, &record);
    cluster_state_fini(&cluster);
    node_record_fini(&record);
    slurm_free_conf(config);
    return 0;
}

static void print_text(struct json_object *result)
{
    JSON_FOR_EACH (finding, result, "findings") {
        cli_print_line("%s: %s", json_text(finding, "severity"), json_text(finding, "problem"));
        cli_print_line("  fix: %s", json_text(finding, "remedy"));
    }
    if (json_flag(result, "healthy"))
        cli_print_line("%s is healthy: it has the %s unit%s that Slurm expects",
                       json_text(result, "node"), json_text(result, "units"),
                       json_number(result, "units") == 1 ? "" : "s");
}

static enum status check_node(const struct invocation *invocation,
                              const struct sycldev_inventory *inventory,
                              const struct node_line *line, bool is_health_check)
{
    const size_t units = line->gres_devices.unit_count;
    struct json_object *result = json_object_new_object();
    struct check_report report = {
        .client = &invocation->config,
        .settings = &invocation->settings,
        .inventory = inventory,
        .line = line,
    };
    sycldev_error error;

    json_put_text(result, "node", inventory->node);
    json_put_number(result, "units", (int64_t)units);
    report.findings = cli_need(json_put_array(result, "findings"));
    check_devices(&report);
    if (invocation->config.state == CONFIG_INVALID)
        check_report_add(&report, SEVERITY_FAULT,
                         "fix that, or no Slurm program starts here; note that each directory of "
                         "PluginDir must exist on every host",
                         "%s", invocation->config.problem.text);
    else if (check_with_controller(&report, is_health_check, &error) < 0)
        check_report_add(&report, SEVERITY_SETUP, "start slurmctld, or set SLURM_CONF", "%s",
                         error.text);

    const bool healthy = json_object_array_length(report.findings) == 0;

    json_put_flag(result, "healthy", healthy);
    cli_print_result(invocation, result, print_text);
    if (healthy && units > 0 && !is_health_check && !invocation->json)
        cli_print_line("to test what a task sees here: srun -w %s --gres=%s:1 sycl-gres verify",
                       inventory->node, gres_mode(report.settings)->gres_name);
    return healthy ? STATUS_GOOD : STATUS_UNMET;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {
        {"drain", no_argument, NULL, OPTION_DRAIN}, JSON_OPTION, COMMON_OPTIONS};
    struct node_line line;
    sycldev_error error;
    bool drain = false;

    while (cli_next_option(invocation, "", options) == OPTION_DRAIN)
        drain = true;
    cli_refuse_operands(invocation);

    struct sycldev_inventory *inventory = cli_discover(&invocation->settings, false, &error);
    if (inventory == NULL)
        return cli_fail(STATUS_UNMET, "%s", error.text);
    if (node_line_init(&line, inventory, true, invocation, &error) < 0)
        cli_exit("%s", error.text);

    const enum status status = check_node(invocation, inventory, &line, drain);

    node_line_fini(&line);
    sycldev_inventory_free(inventory);
    return status;
}

const struct command check_command = {
    .name = "check",
    .synopsis = "[--drain] [--json]",
    .summary = "check this node's devices, plugins and configuration",
    .help = "      --drain          drain the node for a fault; resume it when that is fixed\n",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
