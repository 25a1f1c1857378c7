/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Plays slurmd and slurmstepd to gres_sycl and spank_sycl, which it loads as Slurm does. Lists,
 * bits and environments are libslurm's own; discovery answers with fixture inventories.
 */
#ifndef TESTS_UNIT_PLUGIN_NODE_HOST_H
#define TESTS_UNIT_PLUGIN_NODE_HOST_H

#include "slurm/compat.h"

struct host {
    const char *models;  /* what discovery finds; card i is beside CPU i of 2 */
    const char *failure; /* the warning of a failed probe, or NULL */
    unsigned late;       /* how many discoveries find nothing first */
    const char *buses;   /* if not NULL, a digit for each card: "13" for 10:00.0 and 30:00.0 */
    bool hangs;          /* discovery takes all its time */
    unsigned discoveries;
    unsigned timeout; /* of the last one */
    unsigned damage;  /* bytes that slurmstepd misses of each block */
    bool renumbers;   /* gres_use_local_device_index */
    char spool[64];
    char log[4096];
    slurm_list records;
};

extern struct host host;

void host_set_up(void);
void host_tear_down(void);
/* A symbol of the loaded gres_sycl. */
void *host_gres_symbol(const char *name);

/* slurm.conf has the controller load the select wrapper. */
void host_add_wrapper(void);
void host_add_running_step(void);
/* What slurmd has saved is from an earlier boot. */
void host_reboot(void);

void host_forget_records(void);
/* Adds a record as Slurm builds one from its configuration, for the next load. */
void host_configure(const char *name, const char *type, unsigned count, const char *file);
/* slurmd starts, with these words in plugstack.conf. Then host.records holds what it reports. */
void host_load_node(const char *settings);

/* Sets of GRES indices are masks, and 0 stands for no bitmap. */
struct launch {
    const char *variables[4];
    unsigned granted;
    unsigned tasks;
    unsigned usable[4];       /* for each task; the task hook runs if the first is not 0 */
    bool task_hook;           /* or for the sake of another GRES */
    unsigned task_granted;    /* if the task hook is told another allocation than the step's */
    const char *task_gpus[4]; /* what gres/gpu's task hook exports */
    bool without_spank;
    bool without_gres;
};

/* Starts a step. Returns each task's value of a variable, or "FAILED" and what it logged. */
const char *host_launch(const struct launch *launch, const char *variable);

#endif
