/* SPDX-License-Identifier: BSD-3-Clause */
/* What nodes and explain share: the cluster, and its classes of devices as text and as JSON. */
#ifndef CLI_NODES_H
#define CLI_NODES_H

#include "cli/cli.h"
#include "placement/stock.h"

/* Asks the controller, and warns of nodes that cannot be read. Exits if it fails. */
struct snapshot *cluster_read(const struct settings *settings);
/* How a job that was submitted from this environment would see a card. */
struct outlook outlook_here(const struct settings *settings);
/* The set as a host list, for the caller to free. */
char *nodes_text(const struct snapshot *snapshot, const uint64_t *set);

/* What to call the class: its GRES type, else its devices' name. */
const char *stock_label(const struct stock *stock);

/* The classes to show: those that serve the demand, or with everything set, all. */
struct class_listing {
    const struct snapshot *snapshot;
    const struct stock_list *list;
    const struct demand *demand;
    bool everything;
};

size_t classes_count(const struct class_listing *listing);
void classes_print(const struct class_listing *listing);
/* Adds the array "classes". */
void classes_put(struct json_object *parent, const struct class_listing *listing, bool *failed);
/* Adds "nodes", a host list, and "node_count". */
void nodes_put(struct json_object *parent, const struct snapshot *snapshot, const uint64_t *set,
               bool *failed);

#endif
