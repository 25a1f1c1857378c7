/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads jobs and their usage from slurmdbd. For commands only. */
#ifndef SLURM_ACCOUNTING_H
#define SLURM_ACCOUNTING_H

#include "inventory/inventory.h"
#include "slurm/client_config.h"
#include "usage/report.h"

/* One run of a job that held or used devices. No text is NULL, and the query owns it all. */
struct accounted_job {
    char label[WORD_MAX]; /* as sacct names it: "12", "12_3", "12+1" */
    uint32_t uid;
    const char *user; /* empty if the job had no association */
    const char *account, *name, *state, *nodes, *admin_comment;
    const char *type; /* the GRES type, if all its units have one that is accounted */
    int64_t start;
    bool is_running;   /* then it has no figures, since slurmdbd gets them when a step ends */
    size_t step_count; /* without the extern step */
    struct job_figures figures;
};

struct accounting_query {
    const char *gres_name;
    size_t job_count;  /* if 0, all jobs that have run since the time */
    char *const *jobs; /* each must have a job_number */
    int64_t since;
    const char *uid; /* in decimal, or NULL */
    void (*visit)(const struct accounted_job *job, void *context);
    void *context;
    void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/* Starts libslurm, and checks that the site has a database. Returns 0 or -1. */
int accounting_init(const struct client_config *config, sycldev_error *error);
/* Sets has_run[i] if the database has a run of query->jobs[i]. Returns 0 or -1. */
int accounting_visit(const struct accounting_query *query, bool *has_run, sycldev_error *error);

#endif
