/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of sycl-gres check. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/node_line.h"
#include "slurm/controller.h"

enum severity {
    SEVERITY_SETUP, /* wants mending, but the node's jobs get what they were promised */
    SEVERITY_FAULT, /* jobs would fail here, or break the promise: --drain drains for it */
};

struct finding {
    enum severity severity;
    sycldev_error problem;
    const char *remedy;
};

struct checkup {
    const struct settings *settings;
    const struct sycldev_inventory *inventory;
    const struct node_line *line;
    size_t count;
    struct finding *findings;
};

/* remedy must outlive the checkup. */
void checkup_add(struct checkup *checkup, enum severity severity, const char *remedy,
                 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Drivers, cards and device files; needs no Slurm. */
void check_devices(struct checkup *checkup);
/* The devices against what the controller believes of them. */
void check_record(struct checkup *checkup, const struct node_record *record);
/* Plugins and configuration. */
void check_setup(struct checkup *checkup, const struct controller_config *config);

#endif
