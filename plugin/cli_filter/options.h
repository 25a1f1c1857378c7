/* SPDX-License-Identifier: BSD-3-Clause */
/* The options of srun, sbatch and salloc that count devices. */
#ifndef CLI_FILTER_OPTIONS_H
#define CLI_FILTER_OPTIONS_H

#include "job/counts.h"
#include "job/job_env.h"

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
/* Reads the counts, whose terms narrow the request. It needs the settings. */
int client_take_counts(struct client *client, struct job_request *request, sycldev_error *error);
/* Writes client->counts back as plain counts, and removes those that are gone: under
 * gres=none, all. */
int client_put_counts(struct client *client, sycldev_error *error);
/* Adds the count that a request without one stands for. client_put_counts writes it. */
int client_imply_count(struct client *client, struct job_request *request, sycldev_error *error);
/* Sets the request's hierarchy to the one that the tasks will find in their environment, if any. */
void client_find_hierarchy(const struct client *client, struct job_request *request);
/* Makes the tasks of srun's next component read the request. */
int client_give_step(struct client *client, const struct job_request *request,
                     sycldev_error *error);

/* slurm_option_set, where NULL and "" remove the option. */
int client_set(struct client *client, const char *name, const char *value, sycldev_error *error);

#endif
