/* SPDX-License-Identifier: BSD-3-Clause */
/* check --config: what the settings of a plugstack.conf would do here, if it went live. */
#include <string.h>

#include "cli/check.h"
#include "slurm/host_list.h"

static bool names_a_node(const node_info_msg_t *nodes, const char *names)
{
    struct hostlist *list = host_list_new(names, NULL);
    bool found = list == NULL;

    for (size_t i = 0; i < nodes->record_count && !found; i++)
        found = nodes->node_array[i].name != NULL && host_list_has(list, nodes->node_array[i].name);
    host_list_free(list);
    return found;
}

static void check_names(struct check_report *report, const node_info_msg_t *nodes, const char *key,
                        const char *names)
{
    if (names[0] != '\0' && !names_a_node(nodes, names))
        check_report_add(report, SEVERITY_SETUP, "use the names that slurm.conf has",
                         "setting \"%s=\": the controller has none of the nodes %.*s", key,
                         QUOTE_MAX, names);
}

static void check_node_lists(struct check_report *report)
{
    const struct settings *settings = report->settings;
    node_info_msg_t *nodes = NULL;

    if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_FUTURE) != SLURM_SUCCESS)
        return;
    check_names(report, nodes, "nodes", settings->nodes);
    for (size_t i = 0; i < settings->exclude_count; i++)
        check_names(report, nodes, "exclude", settings->excludes[i].nodes);
    slurm_free_node_info_msg(nodes);
}

/* Slurm does not accept a node with fewer units than slurm.conf gives it. */
static void check_units(struct check_report *report, struct invocation *invocation)
{
    struct node_record record = {0};
    struct node_line line;
    sycldev_error error;
    struct sycldev_inventory *inventory = cli_discover(&invocation->settings, false, NULL);

    if (inventory != NULL && !inventory->incomplete && !invocation->settings.is_outside_pilot &&
        node_record_load(&record, inventory->node, NULL) == 0 && record.exists) {
        if (node_line_init(&line, inventory, true, invocation, &error) < 0)
            cli_exit("%s", error.text);
        report->inventory = inventory;
        report->line = &line;
        (void)check_gres(report, &record);
        report->inventory = NULL;
        report->line = NULL;
        node_line_fini(&line);
    }
    node_record_fini(&record);
    sycldev_inventory_free(inventory);
}

bool check_config(struct check_report *report, struct invocation *invocation)
{
    slurm_conf_t *config =
        controller_connect(report->client, NULL) == 0 ? controller_load_config(NULL) : NULL;

    check_settings(report);
    check_spank_plugin(report, config != NULL ? config->plugindir : NULL);
    if (config == NULL)
        return false;
    slurm_free_conf(config);
    check_node_lists(report);
    if (!settings_have_mistake(report->settings))
        check_units(report, invocation);
    return true;
}
