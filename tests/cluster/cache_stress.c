/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Plans from several threads while the cache's own thread replaces the snapshot, as in slurmctld.
 * Needs a cluster that has fp64. Exits 0 if every answer was right.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/cache.h"
#include "cluster/controller.h"

enum {
    THREADS = 4,
    REFRESHES = 3,
    SECONDS_MAX = 120,
};

static const struct {
    const char *request, *partition;
    enum plan_status status;
} jobs[] = {
    {"gpu+fp64", NULL, PLAN_MADE},
    {"vendor=amd", NULL, PLAN_REFUSED},
    {"gpu", "nowhere", PLAN_UNKNOWN_NAME},
};

/* Relaxed, so that they order nothing that the cache's own lock should. */
static atomic_int refreshes, answers[COUNT_OF(jobs)];

static int add(atomic_int *counter, int amount)
{
    return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void count_refresh(enum cache_log_level level, const char *text)
{
    add(&refreshes, level == CACHE_LOG_DEBUG && strstr(text, "refreshed"));
}

static bool is_done(void)
{
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        if (!add(&answers[i], 0))
            return false;
    return add(&refreshes, 0) >= REFRESHES;
}

static void *submit(void *cache)
{
    for (size_t i = 0; !is_done(); i = (i + 1) % COUNT_OF(jobs)) {
        struct sycldev_request *request = request_parse(jobs[i].request, REQUEST_FOR_JOB, NULL);
        const struct demand demand = {.request = request, .partitions = jobs[i].partition};
        sycldev_error error = {""};
        struct plan plan;
        const enum plan_status status = cache_plan(cache, &demand, &plan, &error);

        if (status != jobs[i].status && status != PLAN_RETRY) {
            fprintf(stderr, "%s: status %d: %s\n", jobs[i].request, (int)status, error.text);
            _exit(EXIT_FAILURE);
        }
        add(&answers[i], status == jobs[i].status);
        plan_clear(&plan);
        sycldev_request_free(request);
        usleep(500);
    }
    return NULL;
}

int main(void)
{
    static struct settings settings;
    pthread_t threads[THREADS];
    sycldev_error error;

    alarm(SECONDS_MAX);
    settings_init(&settings);
    struct cache *cache =
        controller_connect(&error) == 0
            ? cache_start(&settings, &(struct cache_hooks){.log = count_refresh}, &error)
            : NULL;

    if (!cache) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, submit, cache) != 0)
            return EXIT_FAILURE;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cache_stop(cache);
    return EXIT_SUCCESS;
}
