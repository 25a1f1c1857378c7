/* SPDX-License-Identifier: BSD-3-Clause */
/* Questions to slurmctld, through libslurm. Each makes RPCs, so none may run under its locks. */
#ifndef SLURM_CONTROLLER_H
#define SLURM_CONTROLLER_H

#include "slurm/client_config.h"
#include "slurm/libslurm.h"

/*
 * For commands, once, before any RPC: starts libslurm and checks that a controller answers.
 * Returns 0 or -1. Plugins must not call it.
 */
int controller_connect(const struct client_config *config, sycldev_error *error);

/* Asks once, with no retry. The primary is number 0. */
bool controller_answers(int number);
/* Returns 0 if any controller answers, or -1. */
int controller_ping(sycldev_error *error);

/* Returns the controller's configuration, for the caller to slurm_free_conf, or NULL. */
slurm_conf_t *controller_load_config(sycldev_error *error);

/* What the controller has for one node. */
struct node_record {
    bool exists; /* if so, no string is NULL */
    const char *name;
    const char *features; /* AvailableFeatures */
    const char *gres;     /* as scontrol shows it: "sycl:max1550:2(S:0-1)" */
    const char *gres_used;
    const char *reason;
    const char *comment;
    const char *report; /* the node's own, or empty */
    bool drained;       /* or draining */
    bool down;
    bool invalid; /* Slurm has refused its registration */
    bool cloud;
    bool idle;            /* no job is on it, whether or not it is drained */
    time_t last_busy;     /* when that began */
    node_info_msg_t *msg; /* owns the strings */
};

/* Returns 0, also for a node that does not exist, or -1. */
int node_record_load(struct node_record *record, const char *name, sycldev_error *error);
void node_record_fini(struct node_record *record);

/* Starts the reason of a drain that is ours to undo. */
#define DRAIN_MARK "sycl-gres: "
/* The same for one that only an admin may undo. */
#define LASTING_DRAIN_MARK "sycl-gres, until an admin resumes it: "

/* Drains the node with a reason, or resumes it if reason is NULL. Returns 0 or -1. */
int controller_set_drain(const char *name, const char *reason, sycldev_error *error);

#endif
