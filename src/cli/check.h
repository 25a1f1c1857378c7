/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of sycl-gres check. Each check_ function adds its findings to the report. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/cli.h"
#include "cli/node_line.h"
#include "slurm/cluster_state.h"
#include "slurm/controller.h"

enum severity {
    SEVERITY_SETUP, /* needs fixing, but the node's jobs get what they asked for */
    SEVERITY_FAULT, /* jobs would fail here or get wrong devices, so --drain drains for it */
};

struct check_report {
    const struct client_config *client;
    const struct settings *settings;
    const struct sycldev_inventory *inventory;
    const struct node_line *line;
    struct json_object *findings; /* the array that sycl-gres(1) describes */
    sycldev_error first_fault;    /* empty if there is none */
};

void check_report_add(struct check_report *report, enum severity severity, const char *remedy,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Drivers, cards and device files. It needs no Slurm. */
void check_devices(struct check_report *report);
/* The devices against the node's Gres and Features. */
void check_node_record(struct check_report *report, const struct node_record *record);

/* For these, config is the controller's. cluster is NULL if the other nodes were not read. */
void check_plugins(struct check_report *report, const slurm_conf_t *config,
                   const struct cluster_state *cluster);
void check_setup(struct check_report *report, const slurm_conf_t *config,
                 const struct cluster_state *cluster, const struct node_record *record);

#endif
