/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and changes jobs through slurmctld. Never call these under the controller's locks. */
#ifndef SLURM_JOBS_H
#define SLURM_JOBS_H

#include "placement/plan.h"

/* Strings belong to the list, and may be NULL but for state and reason. */
struct job {
    uint32_t id;
    char label[WORD_MAX]; /* as squeue names it: "12", "12_3", "12_[4-9]", "12+1" */
    uint32_t priority;
    bool pending;
    const char *state;
    const char *reason;
    const char *comment;           /* AdminComment */
    const char *nodes;             /* that it has */
    const char *tres[SCOPE_COUNT]; /* tres_per_node and the others, by enum count_scope */
    struct demand demand;          /* as far as Slurm knows it; excluded is the whole ExcNodeList */
};

struct job_list {
    size_t count;
    struct job *jobs;
    void *answer;
};

/*
 * With an id, reads that job, or all of that array or heterogeneous job. With 0, reads every
 * unfinished job that has a record. *list is always left fit for job_list_clear.
 */
int job_list_read(struct job_list *list, uint32_t id, sycldev_error *error);
void job_list_clear(struct job_list *list);

/* A change to a pending job. NULL leaves a list of TRES as it is. */
struct job_change {
    uint32_t id;
    char *comment;
    char *excluded; /* NULL for none */
    char *tres[SCOPE_COUNT];
};

/* Returns 0, also if the job has started or ended meanwhile, or -1. */
int job_change_send(const struct job_change *change, sycldev_error *error);
/* Requeues a running batch job, unless its user or the site has forbidden that. */
int job_put_back(uint32_t id, sycldev_error *error);
/* Before 24.11, Slurm refuses a new GRES for a pending job, or holds the job for ever. */
bool job_gres_can_change(void);

#endif
