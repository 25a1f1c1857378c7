/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres check: runs the checks, and prints what they find. */
#include "cli/check.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "slurm/site_settings.h"

enum {
    OPTION_DRAIN = OPTION_OWN,
    OPTION_CONFIG,
};

/* A probe can fail merely because jobs keep the devices busy, or through one failed card. */
static bool has_unexplained_probe_failure(const struct check_report *report,
                                          const struct node_record *record, time_t probed_at)
{
    /* If slurmd has met the same failure, the controller sends no job that needs that driver. */
    return report->inventory->incomplete && report->units != NULL &&
           !report->units->is_incomplete && report->cards_are_present && record->idle &&
           record->last_busy < probed_at;
}

static void check_own_node(struct check_report *report, const slurm_conf_t *config,
                           const struct node_record *record, time_t probed_at, bool is_health_check)
{
    struct card_health health;
    struct node_report units;

    card_health_init(&health, config, record->name);
    report->health = &health;
    check_read_report(report, record, &units);
    check_device_files(report);
    if (report->units != NULL)
        check_cards(report, record);
    report->probe_has_failed = has_unexplained_probe_failure(report, record, probed_at);
    /* Once is not enough: slurmd runs the health check before it sends its new report. */
    check_probes(report, report->probe_has_failed && health.history.probe_has_failed);
    if (!settings_have_mistake(report->settings))
        check_slurmd(report, record);
    if (is_health_check)
        check_drain(report, record);
    report->health = NULL;
    report->units = NULL;
}

static void check_without_record(struct check_report *report)
{
    check_device_files(report);
    check_probes(report, true);
}

/* Returns -1 if the controller cannot be asked. */
static int check_with_controller(struct check_report *report, time_t probed_at,
                                 bool is_health_check, sycldev_error *error)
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
    if (!record.exists)
        check_report_add(report, SEVERITY_SETUP,
                         "set SLURMD_NODENAME to this node's name in slurm.conf",
                         "the controller has no node named %s", report->inventory->node);
    /* One mistake in the settings must not drain every node. */
    if (record.exists && !report->settings->is_outside_pilot &&
        site_settings_check_counting(report->settings, NULL) == 0)
        check_own_node(report, config, &record, probed_at, is_health_check);
    else
        check_without_record(report);
    cluster_state_fini(&cluster);
    node_record_fini(&record);
    slurm_free_conf(config);
    return 0;
}

static void print_findings(struct json_object *result)
{
    JSON_FOR_EACH (finding, result, "findings") {
        cli_print_line("%s: %s", json_text(finding, "severity"), json_text(finding, "problem"));
        cli_print_line("  fix: %s", json_text(finding, "remedy"));
    }
}

static void print_node(struct json_object *result)
{
    print_findings(result);
    if (!json_flag(result, "in_pilot"))
        cli_print_line("%s is outside the pilot of nodes=, so the plugins leave it alone",
                       json_text(result, "node"));
    else if (json_flag(result, "healthy"))
        cli_print_line("%s is healthy: it has the %s unit%s that Slurm expects",
                       json_text(result, "node"), json_text(result, "units"),
                       json_number(result, "units") == 1 ? "" : "s");
}

static void print_config(struct json_object *result)
{
    print_findings(result);
    if (json_flag(result, "healthy"))
        cli_print_line("%s is good%s", json_text(result, "config"),
                       json_flag(result, "has_controller")
                           ? ""
                           : ", but no controller answers, so it was not compared with slurm.conf");
}

/* The caller frees it, and result owns the findings. */
static struct check_report *report_new(const struct invocation *invocation,
                                       struct json_object *result)
{
    struct check_report *report = cli_need(calloc(1, sizeof(*report)));

    report->client = &invocation->config;
    report->settings = &invocation->settings;
    report->findings = cli_need(json_put_array(result, "findings"));
    return report;
}

/* Releases the report and the result. */
static enum status finish(const struct invocation *invocation, struct check_report *report,
                          struct json_object *result, void (*print_text)(struct json_object *))
{
    const bool healthy = json_object_array_length(report->findings) == 0;

    sycldev_inventory_free(report->second_inventory);
    free(report);
    json_put_flag(result, "healthy", healthy);
    cli_print_result(invocation, result, print_text);
    return healthy ? STATUS_GOOD : STATUS_UNMET;
}

static enum status check_node(const struct invocation *invocation,
                              const struct sycldev_inventory *inventory,
                              const struct node_line *line, time_t probed_at, bool is_health_check)
{
    const size_t units = line->gres_devices.unit_count;
    const bool in_pilot = !invocation->settings.is_outside_pilot;
    struct json_object *result = json_object_new_object();
    sycldev_error error;

    json_put_text(result, "node", inventory->node);
    json_put_flag(result, "in_pilot", in_pilot);
    json_put_number(result, "units", (int64_t)units);
    struct check_report *report = report_new(invocation, result);

    report->inventory = inventory;
    report->line = line;
    check_settings(report);
    if (invocation->config.state == CONFIG_INVALID) {
        check_without_record(report);
        check_report_add(report, SEVERITY_FAULT,
                         "fix that, or no Slurm program starts here; note that each directory of "
                         "PluginDir must exist on every host",
                         "%s", invocation->config.problem.text);
    } else if (check_with_controller(report, probed_at, is_health_check, &error) < 0) {
        check_without_record(report);
        check_report_add(report, SEVERITY_SETUP, "start slurmctld, or set SLURM_CONF", "%s",
                         error.text);
    }

    const enum status status = finish(invocation, report, result, print_node);

    if (status == STATUS_GOOD && units > 0 && in_pilot && !is_health_check && !invocation->json)
        cli_print_line("to test what a task sees here: srun -w %s --gres=%s:1 sycl-gres verify",
                       inventory->node, gres_mode(&invocation->settings)->gres_name);
    return status;
}

static enum status check_file(struct invocation *invocation, const char *path)
{
    struct settings *settings = &invocation->settings;
    struct json_object *result = json_object_new_object();

    /* To Slurm a missing file is one without lines. */
    if (access(path, R_OK) < 0)
        cli_exit("%s: %s", path, strerror(errno));
    settings_init(settings);
    (void)settings_read(settings, path, NULL);
    (void)site_settings_check(settings, NULL);

    json_put_text(result, "config", path);
    struct check_report *report = report_new(invocation, result);

    json_put_flag(result, "has_controller", check_config(report, invocation));
    return finish(invocation, report, result, print_config);
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {{"drain", no_argument, NULL, OPTION_DRAIN},
                                            {"config", required_argument, NULL, OPTION_CONFIG},
                                            JSON_OPTION,
                                            COMMON_OPTIONS};
    const char *file = NULL;
    struct node_line line;
    sycldev_error error;
    bool drain = false;

    for (int option; (option = cli_next_option(invocation, "", options)) != -1;) {
        if (option == OPTION_DRAIN)
            drain = true;
        else
            file = optarg;
    }
    cli_refuse_operands(invocation);
    if (file != NULL && (drain || invocation->override_count > 0))
        cli_exit("--config tests a file as it is, so it goes with neither --drain nor --set");
    if (file != NULL)
        return check_file(invocation, file);

    const time_t probed_at = time(NULL);
    struct sycldev_inventory *inventory = cli_discover(&invocation->settings, false, &error);
    if (inventory == NULL)
        return cli_fail(STATUS_UNMET, "%s", error.text);
    if (node_line_init(&line, inventory, true, invocation, &error) < 0)
        cli_exit("%s", error.text);

    const enum status status = check_node(invocation, inventory, &line, probed_at, drain);

    node_line_fini(&line);
    sycldev_inventory_free(inventory);
    return status;
}

const struct command check_command = {
    .name = "check",
    .synopsis = "[--drain | --config FILE] [--json]",
    .summary = "check this node's devices, plugins and configuration",
    .help = "      --drain          drain a faulty card or node; resume it when that is fixed\n"
            "      --config FILE    test a plugstack.conf before it goes live\n",
    .slurm_use = USES_CONTROLLER,
    .run = run,
};
