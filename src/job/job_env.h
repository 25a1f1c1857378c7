/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The variables that carry a job's request from the command line to the controller and the tasks.
 * Queued jobs hold these names across upgrades: never change their meaning.
 *
 * Where                   Name                       From -> to
 * client's environment    SLURM_SYCL_OPTION_REQUEST  --sycl and --sycl-bind, as typed: spank ->
 *                         SLURM_SYCL_OPTION_BIND     cli_filter, which uses them up for each
 *                         SLURM_SYCL_OPTION_PREFER   component. Without it they reach the tasks.
 *                                                    The last holds every --sycl-prefer so far.
 * job's SPANK variables   SYCL_ORDER                 cli_filter -> job_submit, which otherwise
 *                                                    reads Slurm's copies of the two options,
 *                         SYCL_PREFER                and this: Slurm keeps only an option's last
 *                         SYCL_GPUS                  cli_filter -> job_submit: the counts that no
 *                                                    option can hold, as "job=gpu:4 task=gpu:1"
 * job's environment       SLURM_SYCL_ORDER           cli_filter and job_submit -> the batch script
 *                                                    and the cli_filter of each step
 *                         SLURM_SYCL_GPU_OPTIONS     cli_filter -> that of each step: the job's GPU
 *                                                    options, as "gpus=4 mem-per-gpu=2G"
 * step's environment      SLURM_SYCL_ORDER_<n>       cli_filter -> the tasks of srun's component
 *                                                    n: the job's request, narrowed by the step's
 *                         SLURM_SYCL_INHERIT         cli_filter -> the tasks: set if no component
 *                                                    names a GRES, or refuses them
 * one component's tasks   SLURM_SYCL_COMPONENT       n, through --export; absent for the first
 *
 * Names that start with SLURM survive --export. Steps of a heterogeneous job, and steps started
 * from outside their job, take the job's request from its AdminComment.
 */
#ifndef JOB_JOB_ENV_H
#define JOB_JOB_ENV_H

#include "job/job_request.h"

#define JOB_ENV_SUBMIT "SYCL_ORDER"
#define JOB_ENV_SUBMIT_PREFER "SYCL_PREFER"
#define JOB_ENV_SUBMIT_GPUS "SYCL_GPUS"
#define JOB_ENV_GPU_OPTIONS "SLURM_SYCL_GPU_OPTIONS"
#define JOB_ENV_SPANK_REQUEST "_SLURM_SPANK_OPTION_sycl_sycl"
#define JOB_ENV_SPANK_BIND JOB_ENV_SPANK_REQUEST "_bind"
#define JOB_ENV_REQUEST "SLURM_SYCL_ORDER"
#define JOB_ENV_INHERIT "SLURM_SYCL_INHERIT"
#define JOB_ENV_COMPONENT "SLURM_SYCL_COMPONENT"
/* Set if srun has --gpu-freq. In 22.05 nothing else tells slurmstepd so before the fork. */
#define JOB_ENV_HAS_FREQUENCY "SLURM_SYCL_HAS_GPU_FREQ"

/* The value of a variable, which lies in the NULL-terminated list of NAME=VALUE, or NULL. */
const char *environment_find(char *const *environment, const char *name);
/* Whether NAME=VALUE is one of the environment variables above that hold a request. */
bool job_env_owns(const char *entry);

/* Whether the first of a list such as JobSubmitPlugins, which may be NULL, is this project's. */
bool plugin_list_starts_with_ours(const char *plugins);
/* The same for the last of a list that has ours. */
bool plugin_list_ends_with_ours(const char *plugins);

/* Each function below that takes an error returns 0 or -1. */

/* Read the request of a task's job, and of its step or batch script. Either may be empty. */
int job_env_read_job(struct job_request *request, char *const *environment, sycldev_error *error);
int job_env_read_step(struct job_request *request, char *const *environment, sycldev_error *error);

/* For the SPANK plugin in a client, which must be named "sycl". */

/*
 * Call in slurm_spank_init in the local and allocator contexts. It drops what the process inherited
 * and must not pass on. new_job: sbatch, salloc, or srun without SLURM_JOB_ID.
 */
void job_env_client_start(bool new_job);
/* Call from the options' callbacks when not remote; remote values mean nothing. All check. */
int job_env_note_request(const char *text, sycldev_error *error);
int job_env_note_bind(const char *text, sycldev_error *error);
/* Writes all preferences so far to all, as a request's text. Empty text drops the earlier ones. */
int job_env_note_preference(const char *text, char all[JOB_REQUEST_TEXT_MAX], sycldev_error *error);

/* For the cli_filter. */

/* Whether this process has the environment of that job, and not only its id. */
bool job_env_is_inside(uint32_t job_id);
/* Drops Slurm's copies of our options, which sbatch would apply to its next component too. */
void job_env_drop_copies(void);
/* Moves the noted options from this process's environment to a new request. */
int job_env_take_options(struct job_request *request, sycldev_error *error);
/* For a later component of sbatch or salloc, which shares the first one's environment. */
int job_env_share_binding(struct job_request *request, sycldev_error *error);
/* Set the variables in this process's environment. An empty request unsets the job's. */
int job_env_give_job(const struct job_request *request, sycldev_error *error);
int job_env_give_step(const struct job_request *request, unsigned component, sycldev_error *error);

#endif
