/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/cluster.h"

#include <stdlib.h>
#include <unistd.h>

#include "binding/task_allocation.h"
#include "config/hosts.h"
#include "job/job_request.h"
#include "slurm/controller.h"

int cluster_load(struct cluster *cluster, const struct settings *settings, sycldev_error *error)
{
    cluster->statuses = NULL;
    if (cluster_state_load(&cluster->state, settings, error) < 0)
        return -1;
    cluster->statuses =
        cli_need(calloc(cluster_node_count(cluster) + 1, sizeof(*cluster->statuses)));
    for (size_t node = 0; node < cluster_node_count(cluster); node++)
        cluster->statuses[node] = cluster_state_node_status(&cluster->state, node);
    return 0;
}

void cluster_fini(struct cluster *cluster)
{
    free(cluster->statuses);
    cluster_state_fini(&cluster->state);
}

static void warn_of_class(const struct cluster *cluster, size_t index)
{
    const struct node_table *table = &cluster->state.table;
    const char *reason = node_class_unknown_reason(&table->entries[index].class);

    if (reason == NULL || table->entries[index].nodes == 0)
        return;
    bool *set = cluster_new_set(cluster);

    for (size_t node = 0; node < table->node_count; node++)
        set[node] = table->class_of[node] == index;
    char *nodes = cluster_set_text(cluster, set);

    cli_warn("passing over %.*s: %s", QUOTE_MAX, nodes, reason);
    free(nodes);
    free(set);
}

void cluster_open(struct cluster *cluster, const struct settings *settings)
{
    sycldev_error error;

    if (controller_connect(&error) < 0 || cluster_load(cluster, settings, &error) < 0)
        exit(cli_fail(STATUS_USAGE, "%s", error.text));
    for (size_t index = 0; index < cluster->state.table.class_count; index++)
        warn_of_class(cluster, index);

    const size_t hidden = cluster_state_hidden_nodes(&cluster->state);

    if (hidden > 0)
        cli_warn("Slurm hides %zu node%s, which jobs can still get; before 23.02 it shows "
                 "powered-down cloud nodes only with PrivateData=cloud",
                 hidden, hidden == 1 ? "" : "s");
}

bool *cluster_new_set(const struct cluster *cluster)
{
    return cli_need(calloc(cluster_node_count(cluster) + 1, sizeof(bool)));
}

size_t cluster_set_count(const struct cluster *cluster, const bool *set)
{
    size_t count = 0;

    for (size_t node = 0; node < cluster_node_count(cluster); node++)
        count += set[node];
    return count;
}

char *cluster_set_text(const struct cluster *cluster, const bool *set)
{
    const char **names = cli_need(calloc(cluster_node_count(cluster) + 1, sizeof(*names)));
    size_t count = 0;

    for (size_t node = 0; node < cluster_node_count(cluster); node++)
        if (set[node])
            names[count++] = cluster_node_name(cluster, node);
    char *text = cli_need(hosts_fold(names, count));

    free(names);
    return text;
}

struct device_granularity granularity_here(const struct sycldev_request *request,
                                           const struct settings *settings)
{
    struct job_request job = {0};
    char buffer[TEXT_MAX];
    const char *hierarchy = task_allocation_user_value(environ, WRITTEN_HIERARCHY, buffer);

    job.has_hierarchy = hierarchy_from_variable(span_of(hierarchy), &job.hierarchy);
    return job_request_granularity(&job, request, settings);
}
