/* SPDX-License-Identifier: BSD-3-Clause */
/* Questions to slurmctld, through libslurm. Each makes RPCs, so none may run under its locks. */
#ifndef SLURM_CONTROLLER_H
#define SLURM_CONTROLLER_H

#include "config/settings.h"

/*
 * For commands, once, before anything below: loads Slurm's configuration and checks that a
 * controller answers. Plugins must not call it.
 */
int controller_connect(sycldev_error *error);

/* Asks once, with no retry. The primary is number 0. */
bool controller_answers(int number);

/* What the controller has on record for a node. No string is NULL. */
struct node_record {
    char *name;
    char *features; /* AvailableFeatures */
    char *gres;     /* as scontrol shows it: "sycl:max1550:2(S:0-1)" */
    char *state;    /* "idle", "mixed+drain", "idle+cloud+powered_down" */
    char *reason;
    unsigned cpus;
    bool drained; /* or draining */
    bool down;
    bool cloud;
};

/* Returns 1, or 0 if the controller shows no such node, or -1. Clear the record after a 1. */
int controller_read_node(struct node_record *record, const char *name, sycldev_error *error);
void node_record_fini(struct node_record *record);

/* Starts the reason of a drain that is ours to undo. */
#define DRAIN_MARK "sycl-gres: "

/* Drains the node with a reason, or resumes it if reason is NULL. */
int controller_set_drain(const char *name, const char *reason, sycldev_error *error);

/* A value of the controller's configuration by its name in `scontrol show config`. */
struct controller_config;
struct controller_config *controller_read_config(sycldev_error *error);
/* NULL if it is unset. The text lives as long as config. */
const char *controller_config_value(const struct controller_config *config, const char *key);
void controller_config_free(struct controller_config *config);

#endif
