/* SPDX-License-Identifier: BSD-3-Clause */
/* The options of srun, sbatch and salloc that count devices. */
#ifndef PLUGIN_CLI_FILTER_SYCL_OPTIONS_H
#define PLUGIN_CLI_FILTER_SYCL_OPTIONS_H

#include "counts.h"

enum count_option {
    OPTION_GRES,
    OPTION_TRES_PER_TASK,
    OPTION_GPUS,
    OPTION_GPUS_PER_NODE,
    OPTION_GPUS_PER_SOCKET,
    OPTION_GPUS_PER_TASK,
    OPTION_COUNT,
};

/* One component of a job or a step. */
struct client {
    void *options; /* Slurm's */
    bool is_srun;
    char *values[OPTION_COUNT]; /* NULL where not given */

    const struct settings *settings; /* NULL until client_read_settings */

    /* Filled by client_take_counts. */
    struct counts counts;
    enum count_option source[SCOPE_COUNT]; /* where each count was given */
    bool names_other_gres;
    bool steered; /* a step's counts have since been given types */
};

/* Reads the values, and nothing that takes time. */
void client_open(struct client *client, void *options, bool is_srun, bool is_step);
void client_close(struct client *client);

/* Whether a value contains the word. */
bool client_mentions(const struct client *client, const char *word);
bool client_refuses_gres(const struct client *client);

int client_read_settings(struct client *client, sycldev_error *error);
/* Reads the counts, whose requests narrow the order. It needs the settings. */
int client_take_counts(struct client *client, struct order *order, sycldev_error *error);
/* Writes client->counts back as plain counts, and removes those that are gone: under
 * gres=none, all. */
int client_put_counts(struct client *client, sycldev_error *error);
/*
 * Makes a count from --gpus-per-node one from --gres, and returns whether there was one. From
 * 24.11, srun adds the former to the typed count that the controller returns, and refuses the mix.
 */
bool client_move_gpus_per_node(struct client *client);
/* Sets the binding that Slurm would have implied for a count for each task. */
int client_bind_per_task(struct client *client, unsigned count, sycldev_error *error);
/* Sets the order's hierarchy to the one that the tasks will find in their environment, if any. */
void client_find_hierarchy(const struct client *client, struct order *order);
/* Makes the tasks of srun's next component read the order. */
int client_give_step(struct client *client, const struct order *order, sycldev_error *error);

/* slurm_option_set, where NULL and "" remove the option. */
int client_set(struct client *client, const char *name, const char *value, sycldev_error *error);

#endif
