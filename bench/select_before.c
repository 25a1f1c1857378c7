/* SPDX-License-Identifier: BSD-3-Clause */
/* Logs each call with the job's comment, and the nanoseconds outside and inside stock. */
#include <inttypes.h>

#include "select_timer.h"

int select_p_job_test(struct job_record_head *job, bitstr_t *nodes, uint32_t min_nodes,
                      uint32_t max_nodes, uint32_t req_nodes, uint16_t mode,
                      slurm_list preemptee_candidates, slurm_list *preemptees,
                      JOB_TEST_LAST_PARAMETERS)
{
    static __typeof__(select_p_job_test) *next;

    if (next == NULL)
        *(void **)&next = dlsym(RTLD_NEXT, "select_p_job_test");
    stock_nanoseconds = 0;
    const int64_t start = thread_nanoseconds();
    const int result = next(job, nodes, min_nodes, max_nodes, req_nodes, mode, preemptee_candidates,
                            preemptees, JOB_TEST_LAST_ARGUMENTS);
    const int64_t whole = thread_nanoseconds() - start;

    slurm_info("timed %s %" PRId64 " %" PRId64, job->comment, whole - stock_nanoseconds,
               stock_nanoseconds);
    return result;
}
