/* SPDX-License-Identifier: BSD-3-Clause */
/* What sycl-gres metrics asks Slurm. It runs on every node every minute, so it asks little. */
#ifndef CLI_METRICS_JOBS_H
#define CLI_METRICS_JOBS_H

#include "cli/cli.h"
#include "node/node_report.h"
#include "slurm/controller.h"

struct node_jobs {
    char spool[PATH_MAX]; /* slurmd's directory, or empty */
    struct node_report report;
    size_t count;
    struct node_job {
        uint32_t id, user;
        bool holds[UNITS_MAX]; /* by GRES index */
    } * jobs;
};

/* Finds the jobs that hold this node's units. Returns 0 or -1, and needs node_jobs_fini either way.
 */
int node_jobs_load(struct node_jobs *jobs, const struct invocation *invocation,
                   sycldev_error *error);
void node_jobs_fini(struct node_jobs *jobs);

bool node_job_holds_card(const struct node_jobs *jobs, const struct node_job *job, const char *pci);

#endif
