/* SPDX-License-Identifier: BSD-3-Clause */
/* What srun asks slurmctld about the job, or the component of one, that its step belongs to. */
#ifndef SLURM_OWN_JOB_H
#define SLURM_OWN_JOB_H

#include "match/step_counts.h"
#include "slurm/compat.h"
#include "slurm/host_list.h"

/* Start from {.id = ..., .offset = ...}. */
struct own_job {
    uint32_t id;
    unsigned offset;
    job_info_msg_t *msg;
    const job_info_t *info; /* NULL until loaded, and if there is no such job, which srun reports */
};

/* Asks only once. Returns 0 or -1. */
int own_job_load(struct own_job *job, sycldev_error *error);
void own_job_fini(struct own_job *job);

/* Whether the loaded job holds nodes. If so, it fills *step_job. */
bool own_job_describe(const struct own_job *job, const char *gres_name, struct held_gres *held);
/* Adds its nodes that are in step_nodes, or all if that is NULL. Returns 0 or -1. */
int own_job_add_nodes(const struct own_job *job, struct hostlist *step_nodes,
                      struct step_gres *step_gres, sycldev_error *error);

#endif
