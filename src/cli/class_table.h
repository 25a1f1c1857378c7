/* SPDX-License-Identifier: BSD-3-Clause */
/* Classes of devices as a table and as JSON, for nodes and explain. */
#ifndef CLI_CLASS_TABLE_H
#define CLI_CLASS_TABLE_H

#include "cli/cluster.h"

struct class_table {
    const struct cluster *cluster;
    struct class_totals list;
    struct device_granularity granularity;
    bool shows_all; /* or else only those that serve the job */
};

/* Sums over the cluster's eligible nodes. Exits without memory. */
struct class_table class_table_sum(const struct cluster *cluster, const struct device_need *need);
size_t class_table_rows(const struct class_table *classes);
void class_table_print(const struct class_table *classes);
/* Adds the array "classes". */
void class_table_put(const struct class_table *classes, struct json_object *parent);

/* What to call a class: its GRES type, else its devices' name. */
const char *class_label(const struct class_total *total);
/* Adds "nodes", a host list, and "node_count". */
void class_put_nodes(const struct cluster *cluster, const struct class_total *total,
                     struct json_object *parent);

#endif
