/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of sycl-gres check. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include <limits.h>

#include "cli/node_line.h"
#include "slurm/controller.h"

enum severity {
    SEVERITY_SETUP, /* wants mending, but the node's jobs get what they were promised */
    SEVERITY_FAULT, /* jobs would fail here, or break the promise: --drain drains for it */
};

enum {
    REMEDY_MAX = 1024
};

struct finding {
    enum severity severity;
    sycldev_error problem;
    char remedy[REMEDY_MAX];
};

struct check_report {
    const struct settings *settings;
    const struct sycldev_inventory *inventory;
    const struct node_line *line;
    bool is_health_check; /* --drain */
    size_t count;
    struct finding *findings;
};

void check_report_add(struct check_report *check_report, enum severity severity, const char *remedy,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Drivers, cards and device files; needs no Slurm. */
void check_devices(struct check_report *check_report);
/* The devices against what the controller believes of them. */
void check_record(struct check_report *check_report, const struct node_record *record);
/* Plugins and configuration. */
void check_setup(struct check_report *check_report, const struct controller_config *config);
/* Whether this host has each directory of PluginDir. Without one, libslurm ends the process. */
bool check_plugin_dir(struct check_report *check_report);
void check_confinement(struct check_report *check_report, const struct controller_config *config);
void check_wrapper(struct check_report *check_report, const struct controller_config *config);

/* Whether the plugin at path was built for the Slurm that is installed; adds a finding if not. */
bool check_plugin_release(struct check_report *check_report, const char *directories,
                          const char *path, uint32_t built, enum severity severity);

#endif
