/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads jobs through slurmctld. Never call these under the controller's locks. */
#ifndef SLURM_JOBS_H
#define SLURM_JOBS_H

#include "job/gres_counts.h"
#include "slurm/libslurm.h"

/* The job's tres_per_node, or its list for another scope. It may be NULL. */
const char *job_info_tres(const job_info_t *job, enum count_scope scope);
/* Whether any of those lists has an entry for the GRES. */
bool job_info_names_gres(const job_info_t *job, const char *gres_name);

struct job {
    const job_info_t *info;
    char label[WORD_MAX]; /* as squeue names it: "12", "12_3", "12_[4-9]", "12+1" */
    const char *state;
    const char *reason;
    bool pending;
    bool allocated;      /* running or suspended */
    job_info_msg_t *msg; /* owns all of the above */
};

/* Returns all jobs that Slurm shows, for the caller to slurm_free_job_info_msg, or NULL. */
job_info_msg_t *jobs_load(sycldev_error *error);
/* The same for the job with that number, and any others of its array or heterogeneous job. */
job_info_msg_t *jobs_load_one(uint32_t number, sycldev_error *error);
/* Returns one of them. It points into msg. */
struct job job_describe(job_info_msg_t *msg, size_t index);

/*
 * Reads the job with a name such as "12", "12_3" or "12+1". Where a number stands for several, it
 * takes one that asks for devices, and a pending one first. Returns 0 or -1, and needs job_fini
 * either way.
 */
int job_read(struct job *job, const char *name, const char *gres_name, sycldev_error *error);
void job_fini(struct job *job);
/* Returns the number at the start of such a name, or 0 if the name is malformed. */
uint32_t job_number(const char *name);

#endif
