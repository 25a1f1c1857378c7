/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of sycl-gres check. Each check_ function adds its findings to the report. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/cli.h"
#include "cli/node_line.h"
#include "slurm/card_health.h"
#include "slurm/cluster_state.h"

enum severity {
    SEVERITY_SETUP, /* needs fixing, but the node's jobs get what they asked for */
    SEVERITY_FAULT, /* jobs would fail here or get wrong devices, so --drain drains for it */
};

struct check_report {
    const struct client_config *client;
    const struct settings *settings;
    const struct sycldev_inventory *inventory;
    const struct node_line *line;
    const struct node_report *units; /* slurmd's report; NULL if there is none to read */
    struct card_health *health;      /* if there are units */

    struct json_object *findings;   /* the array that sycl-gres(1) describes */
    sycldev_error first_fault;      /* of the whole node; empty if there is none */
    struct card_faults card_faults; /* of those cards that are among the units */
    bool probe_has_failed;          /* and neither a job nor a card explains that */

    /* From check_cards, by GRES index. */
    bool is_sound[UNITS_MAX]; /* known to work; a card may have no fault and still not be */
    bool has_errors[UNITS_MAX];
    struct fatal_errors errors[UNITS_MAX];
    bool cards_are_present;                     /* each is on the bus, and none has a fault */
    struct sycldev_inventory *second_inventory; /* NULL unless needed; the report owns it */
};

void check_report_add(struct check_report *report, enum severity severity, const char *remedy,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));
/* These two add a fault for which one card is drained, and not the node. */
void check_report_add_unit(struct check_report *report, size_t index, const char *remedy,
                           const char *problem);
void check_report_add_card(struct check_report *report, const char *pci, const char *remedy,
                           const char *problem);
bool check_report_has_card(const struct check_report *report, const char *pci);

/* These need no Slurm. check_probes takes whether a failed probe is sure to be the node's fault. */
void check_settings(struct check_report *report);
void check_device_files(struct check_report *report);
void check_probes(struct check_report *report, bool failure_is_fault);
/* Whether the settings exclude whatever card is at that address. */
bool check_excludes_address(const struct check_report *report, const char *pci);

/* Sets report->units to units, if the record has a report that can be read. */
void check_read_report(struct check_report *report, const struct node_record *record,
                       struct node_report *units);
/* The health of each card of report->units. Call it after check_device_files. */
void check_cards(struct check_report *report, const struct node_record *record);
/* The devices against slurm.conf and slurmd's report. Call it after check_cards. */
void check_slurmd(struct check_report *report, const struct node_record *record);
/* The part of that for the node's Gres. Returns whether that is as it should be. */
bool check_gres(struct check_report *report, const struct node_record *record);

/* For these, config is the controller's. cluster is NULL if the other nodes were not read. */
void check_plugins(struct check_report *report, const slurm_conf_t *config,
                   const struct cluster_state *cluster);
void check_setup(struct check_report *report, const slurm_conf_t *config,
                 const struct cluster_state *cluster, const struct node_record *record);
/* A part of check_plugins. directories is PluginDir, or NULL if that is unknown. */
void check_spank_plugin(struct check_report *report, const char *directories);

/* For --drain, after all checks. */
void check_drain(struct check_report *report, const struct node_record *record);
/* For --config, in place of the others. Returns whether a controller has answered. */
bool check_config(struct check_report *report, struct invocation *invocation);

#endif
