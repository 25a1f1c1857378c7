/* SPDX-License-Identifier: BSD-3-Clause */
/* A call of Slurm's own select_p_job_test, which the wrapper may make several times. */
#ifndef SELECT_STOCK_H
#define SELECT_STOCK_H

#include "slurm/slurmctld.h"

struct job_test {
    struct job_record_head *job;
    bitstr_t *nodes; /* those on offer, and after a success those chosen */
    uint32_t min_nodes, max_nodes, req_nodes;
    uint16_t mode;
    slurm_list preemptee_candidates;
    slurm_list *preemptees;
    void *last_arguments[2];
};

static inline enum select_mode job_test_mode(const struct job_test *test)
{
    return (enum select_mode)(test->mode & SELECT_MODE_MASK);
}

int stock_job_test(const struct job_test *test);

#endif
