/* SPDX-License-Identifier: BSD-3-Clause */
#include "select_timer.h"

int64_t stock_nanoseconds;

int select_p_job_test(struct job_record_head *job, bitstr_t *nodes, uint32_t min_nodes,
                      uint32_t max_nodes, uint32_t req_nodes, uint16_t mode,
                      slurm_list preemptee_candidates, slurm_list *preemptees,
                      JOB_TEST_LAST_PARAMETERS)
{
    static __typeof__(select_p_job_test) *next;

    if (next == NULL)
        *(void **)&next = dlsym(RTLD_NEXT, "select_p_job_test");
    const int64_t start = thread_nanoseconds();
    const int result = next(job, nodes, min_nodes, max_nodes, req_nodes, mode, preemptee_candidates,
                            preemptees, JOB_TEST_LAST_ARGUMENTS);

    stock_nanoseconds += thread_nanoseconds() - start;
    return result;
}
