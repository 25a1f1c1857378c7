/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The work that planning.sh times, on the cluster that SLURM_CONF names:
 *
 *   planning submit GRES      prints the median microseconds of submitting a held job
 *   planning plan REQUEST     those of parsing and planning it, and the snapshot's bytes
 */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/census.h"
#include "slurm/controller.h"
#include "slurm/libslurm.h"

enum {
    RUNS = 501
};

typedef int timed_work(char *text, struct snapshot *snapshot, sycldev_error *error);

static double microseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static int print_median(timed_work *work, char *text, struct snapshot *snapshot,
                        sycldev_error *error)
{
    double times[RUNS];

    for (size_t run = 0; run < RUNS; run++) {
        const double start = microseconds();

        if (work(text, snapshot, error) < 0)
            return -1;
        times[run] = microseconds() - start;
    }
    qsort(times, RUNS, sizeof(*times), compare_times);
    printf("%.1f\n", times[RUNS / 2]);
    return 0;
}

static int submit(char *gres, struct snapshot *snapshot, sycldev_error *error)
{
    char script[] = "#!/bin/sh\n", folder[] = "/", variable[] = "A=b";
    submit_response_msg_t *response = NULL;
    job_desc_msg_t job;

    (void)snapshot;
    slurm_init_job_desc_msg(&job);
    job.user_id = getuid();
    job.group_id = getgid();
    job.script = script;
    job.work_dir = folder;
    job.environment = (char *[]){variable, NULL};
    job.env_size = 1;
    job.tres_per_node = gres;
    job.priority = 0;
    if (slurm_submit_batch_job(&job, &response) != SLURM_SUCCESS)
        return rpc_failed("submit", error);
    slurm_free_submit_response_response_msg(response);
    return 0;
}

static int plan(char *text, struct snapshot *snapshot, sycldev_error *error)
{
    struct sycldev_request *request = request_parse(text, REQUEST_FOR_JOB, error);
    const struct demand demand = {.request = request, .count = 2};
    struct plan made = {0};
    const bool planned = request && plan_issue(&made, snapshot, &demand, error) == PLAN_MADE;

    plan_clear(&made);
    sycldev_request_free(request);
    return planned ? 0 : -1;
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static int time_plans(char *request, sycldev_error *error)
{
    struct snapshot *snapshot = NULL;
    time_t stamp = 0;

    if (census_take(&snapshot, &stamp, &(struct site_policy){.gres = GRES_SYCL}, error) < 0)
        return -1;
    const int result = print_median(plan, request, snapshot, error);
    const size_t with_snapshot = heap_in_use();

    snapshot_free(snapshot);
    printf("%zu\n", with_snapshot - heap_in_use());
    return result;
}

int main(int argc, char **argv)
{
    sycldev_error error = {"usage: planning submit GRES | plan REQUEST"};

    if (argc == 3 && controller_connect(&error) == 0 &&
        (strcmp(argv[1], "plan") == 0 ? time_plans(argv[2], &error)
                                      : print_median(submit, argv[2], NULL, &error)) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.text);
    return EXIT_FAILURE;
}
