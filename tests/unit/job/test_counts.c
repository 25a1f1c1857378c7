/* SPDX-License-Identifier: BSD-3-Clause */
#include "job/counts.h"
#include "main.h"

static const struct {
    unsigned given[SCOPE_COUNT];
    struct job_size size;
    uint64_t nodes, units;
} jobs[] = {
    {{[COUNT_PER_NODE] = 2}, {0}, .nodes = 1, .units = 2},
    {{[COUNT_PER_NODE] = 2}, {.nodes = 3}, .nodes = 3, .units = 6},
    {{[COUNT_PER_NODE] = 2}, {.tasks = 5, .tasks_per_node = 2}, .nodes = 3, .units = 6},
    {{[COUNT_PER_JOB] = 4}, {.nodes = 2}, .nodes = 2, .units = 4},
    {{[COUNT_PER_JOB] = 4, [COUNT_PER_NODE] = 2}, {0}, .nodes = 2, .units = 4},
    {{[COUNT_PER_TASK] = 2}, {.nodes = 2, .tasks = 3}, .nodes = 2, .units = 6},
    {{[COUNT_PER_TASK] = 1}, {.nodes = 2, .tasks_per_node = 4}, .nodes = 2, .units = 8},
    {{[COUNT_PER_SOCKET] = 1}, {.nodes = 3, .sockets_per_node = 2}, .nodes = 3, .units = 6},
};

START_TEST(the_least_nodes_and_units_follow_from_the_counts_and_the_jobs_size)
{
    struct counts counts = {0};

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        if (jobs[_i].given[scope] > 0)
            counts.in[scope] = gres_parts_untyped(jobs[_i].given[scope]);
    ck_assert_uint_eq(counts_least_nodes(&counts, jobs[_i].size), jobs[_i].nodes);
    ck_assert_uint_eq(counts_least_units(&counts, jobs[_i].size), jobs[_i].units);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, the_least_nodes_and_units_follow_from_the_counts_and_the_jobs_size, jobs);
}
