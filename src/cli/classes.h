/* SPDX-License-Identifier: BSD-3-Clause */
/* The cluster's device classes, for nodes and explain. Each function exits if it fails. */
#ifndef CLI_CLASSES_H
#define CLI_CLASSES_H

#include "cli/cli.h"
#include "cli/table.h"
#include "match/class_totals.h"
#include "slurm/cluster_state.h"

/* Connects, fills *cluster, and warns of the nodes whose devices are unknown. */
void cli_load_cluster(struct cluster_state *cluster, const struct invocation *invocation);
/* Returns how a job that was submitted from this environment would see a card. */
struct device_granularity cli_job_granularity(const struct sycldev_request *request,
                                              const struct settings *settings);
/* Adds the nodes whose flag in set is true, as a host list. Returns how many they are. */
size_t cli_put_nodes(struct json_object *parent, const char *key,
                     const struct cluster_state *cluster, const bool *set);

/* Adds "user": the name, or the number if this host knows no name for it. */
void cli_put_user(struct json_object *parent, uint32_t uid);

/* Fills *totals from the cluster's eligible nodes. */
void classes_sum(struct class_totals *totals, const struct cluster_state *cluster,
                 const struct device_need *need);
/* Adds the array "classes": all, or those that can serve the job. Returns how many it has. */
size_t classes_put(struct json_object *parent, const struct cluster_state *cluster,
                   const struct class_totals *totals, struct device_granularity granularity,
                   bool all);
/* Returns that array as a table. */
struct table *classes_table_new(struct json_object *parent);

#endif
