/* SPDX-License-Identifier: BSD-3-Clause */
#include "cluster/cache.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/aim.h"
#include "cluster/census.h"
#include "cluster/controller.h"

/* Times are in microseconds. */
static const int64_t second = 1000000;
static const int64_t busy_period = second / 4; /* between rounds, while requests come or wait */
static const int64_t idle_period = second;
static const int64_t busy_span = 10 * second;   /* after a request */
static const int64_t lull = second / 10;        /* in which a planned job reaches the queue */
static const int64_t patience = 2 * second;     /* with a snapshot, for the sake of its claims */
static const int64_t full_period = 30 * second; /* reservations begin and end with no RPC to tell */
static const int64_t stale_after = 60 * second; /* of failed rounds */
static const int64_t credit = 20 * second;      /* of rest that a quiet time can save up */
static const int64_t knock_period = second / 100; /* until the controller is in charge */

enum {
    /*
     * Rest for each unit of this thread's CPU time. The controller spends less on answering than
     * the thread on reading, so the two together stay under one percent.
     */
    REST_FACTOR = 250,
    DOUBTS_MAX = 16,
};

/* A name that a job used and the snapshot lacked: it may only be newer than the snapshot. */
struct doubt {
    uint64_t digest;
    int64_t since;
};

struct cache {
    struct site_policy policy;
    struct cache_hooks hooks;
    pthread_t thread;

    /* Held for one plan or one swap, and never across an RPC. */
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
    struct snapshot *snapshot;
    int64_t taken_at;   /* when the round began that last found the snapshot true */
    int64_t planned_at; /* the latest plan */
    int64_t failing_since;
    sycldev_error fault;
    struct doubt doubts[DOUBTS_MAX];

    /* The thread's own. */
    struct review review;
    time_t stamp;
    int64_t full_at;
    int64_t rest_until;
    bool has_jobs;
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return time.tv_sec * second + time.tv_nsec / 1000;
}

static int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void say(const struct cache *cache, enum cache_log_level level, const char *text)
{
    if (cache->hooks.log)
        cache->hooks.log(level, text);
}

static int own_controller(const struct cache *cache)
{
    return cache->hooks.controller ? cache->hooks.controller() : 0;
}

static bool is_stopping(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    const bool stopping = cache->stopping;

    pthread_mutex_unlock(&cache->lock);
    return stopping;
}

static void send_changes(struct cache *cache)
{
    struct review *review = &cache->review;
    sycldev_error error;

    if (own_controller(cache) == CACHE_ON_STANDBY)
        return;
    for (size_t i = 0; i < review->change_count && !is_stopping(cache); i++) {
        const uint32_t id = review->changes[i].id;

        if (job_change_send(&review->changes[i], &error) < 0) {
            review->spared[id % SPARED_MAX] = id;
            say(cache, CACHE_LOG_INFO, error.text);
        }
    }
}

/* A job that starts between the reading of jobs and that of nodes would be counted twice. */
static bool jobs_have_started(const struct cache *cache)
{
    struct job_list list;
    size_t pending = 0;

    if (!cache->review.any_startable)
        return false;
    job_list_read(&list, 0, NULL);
    for (size_t i = 0; i < list.count; i++)
        pending += list.jobs[i].pending;
    job_list_clear(&list);
    return pending != cache->review.pending;
}

/*
 * A reading that raced with plans or starts has the claims wrong, so a young snapshot is better
 * than it. Returns the snapshot that is no longer needed.
 */
static struct snapshot *publish(struct cache *cache, struct snapshot *fresh, int64_t began,
                                bool raced)
{
    pthread_mutex_lock(&cache->lock);
    raced |= cache->planned_at > began - lull;
    if (!cache->snapshot || !raced || now() - cache->taken_at > patience) {
        struct snapshot *old = cache->snapshot;

        cache->snapshot = fresh;
        cache->taken_at = began;
        fresh = old;
    }
    pthread_mutex_unlock(&cache->lock);
    return fresh;
}

static int read_cluster(struct cache *cache, bool has_new_plans, sycldev_error *error)
{
    const int64_t began = now();
    const bool is_due = !cache->snapshot || began - cache->full_at > full_period;
    const bool is_full = is_due || has_new_plans || cache->review.pending;
    struct snapshot *fresh = NULL;
    struct job_list list = {0};
    time_t stamp = is_full ? 0 : cache->stamp;
    /* A running job can be requeued. Without any, only a plan brings a job with a record. */
    int result =
        !cache->snapshot || has_new_plans || cache->has_jobs ? job_list_read(&list, 0, error) : 0;

    if (is_due) {
        cache->full_at = began;
        memset(cache->review.spared, 0, sizeof(cache->review.spared));
    }
    if (result == 0)
        result = census_take(&fresh, &stamp, &cache->policy, error);
    if (result >= 0)
        cache->has_jobs = list.count > 0;
    if (result > 0)
        review_jobs(&cache->review, &list, fresh);
    job_list_clear(&list);
    if (result == 0) {
        pthread_mutex_lock(&cache->lock);
        cache->taken_at = began;
        pthread_mutex_unlock(&cache->lock);
    } else if (result > 0) {
        const bool raced = now() - cache->taken_at <= patience && jobs_have_started(cache);
        struct snapshot *unwanted = publish(cache, fresh, began, raced);

        cache->stamp = unwanted == fresh ? 0 : stamp;
        if (unwanted != fresh)
            send_changes(cache);
        snapshot_free(unwanted);
        review_drop_changes(&cache->review);
    }
    return result;
}

static void run_round(struct cache *cache, bool has_new_plans)
{
    const int64_t began = now(), cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const bool was_cold = !cache->snapshot;
    sycldev_error error = {""};
    const int result = read_cluster(cache, has_new_plans, &error);
    const bool failed = result < 0;
    const int64_t cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;

    if (!was_cold)
        cache->rest_until = later(cache->rest_until, began - credit) + cost * REST_FACTOR;
    /* The first rounds fail as a rule: the controller is not listening yet. */
    if (failed && !cache->failing_since)
        say(cache, was_cold ? CACHE_LOG_DEBUG : CACHE_LOG_ERROR, error.text);
    pthread_mutex_lock(&cache->lock);
    cache->failing_since = !failed ? 0 : cache->failing_since ? cache->failing_since : began;
    cache->fault = error;
    pthread_mutex_unlock(&cache->lock);
    if (!failed && was_cold)
        say(cache, CACHE_LOG_INFO, "ready to plan requests");
    if (result > 0 && cache->taken_at >= began) {
        error_write(&error, "refreshed %zu nodes and %zu pending jobs in %" PRId64 " us of CPU",
                    cache->snapshot ? cache->snapshot->node_count : 0, cache->review.pending, cost);
        say(cache, CACHE_LOG_DEBUG, error.text);
    }
}

/* With the lock held. */
static int64_t next_round(const struct cache *cache, int64_t last_round)
{
    const bool is_busy =
        !cache->snapshot || cache->review.pending || last_round - cache->planned_at < busy_span;
    const int64_t due =
        later(last_round + (is_busy ? busy_period : idle_period), cache->rest_until);
    const int64_t quiet = cache->planned_at + lull, overdue = cache->taken_at + patience;

    return later(due, quiet < overdue ? quiet : overdue);
}

/*
 * Any RPC but a ping would sleep for a second if it came before the controller listens, and for
 * half of SlurmctldTimeout if it met one on standby.
 */
static void await_control(struct cache *cache)
{
    const struct timespec pause = {.tv_nsec = knock_period * 1000};
    int64_t limit = now() + patience;

    while (!is_stopping(cache)) {
        const int number = own_controller(cache);

        if (number == CACHE_ON_STANDBY)
            limit = now() + patience;
        else if (controller_answers(number) || now() >= limit)
            return;
        nanosleep(&pause, NULL);
    }
}

/* What a backup has read will be old by the time that it takes over again. */
static void stand_by(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct snapshot *old = cache->snapshot;

    cache->snapshot = NULL;
    pthread_mutex_unlock(&cache->lock);
    snapshot_free(old);
    await_control(cache);
}

static void *keep_fresh(void *argument)
{
    struct cache *cache = argument;

    await_control(cache);
    int64_t last_round = now() - busy_period;

    pthread_mutex_lock(&cache->lock);
    while (!cache->stopping) {
        const int64_t due = next_round(cache, last_round);
        const struct timespec until = {due / second, due % second * 1000};

        if (now() < due) {
            pthread_cond_timedwait(&cache->wake, &cache->lock, &until);
            continue;
        }
        const bool has_new_plans = cache->planned_at > cache->taken_at - patience;

        pthread_mutex_unlock(&cache->lock);
        if (own_controller(cache) == CACHE_ON_STANDBY)
            stand_by(cache);
        else
            run_round(cache, has_new_plans);
        last_round = now();
        pthread_mutex_lock(&cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

/* The host's signals are for its own threads. */
static int start_thread(struct cache *cache)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int fault = pthread_create(&cache->thread, NULL, keep_fresh, cache);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!fault)
        pthread_setname_np(cache->thread, "sycl-cache");
    return fault;
}

static void cache_free(struct cache *cache)
{
    snapshot_free(cache->snapshot);
    pthread_cond_destroy(&cache->wake);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

struct cache *cache_start(const struct settings *settings, const struct cache_hooks *hooks,
                          sycldev_error *error)
{
    struct cache *cache = calloc(1, sizeof(*cache));
    pthread_condattr_t attributes;

    if (!cache) {
        error_no_memory(error);
        return NULL;
    }
    cache->policy = site_policy_of(settings);
    cache->hooks = hooks ? *hooks : (struct cache_hooks){0};
    cache->review.may_change_gres = job_gres_can_change();
    cache->planned_at = cache->taken_at = -stale_after;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&cache->wake, &attributes);
    pthread_condattr_destroy(&attributes);
    const int fault = start_thread(cache);

    if (fault) {
        error_write(error, "cannot start a thread: %s", strerror(fault));
        cache_free(cache);
        return NULL;
    }
    return cache;
}

void cache_stop(struct cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_lock(&cache->lock);
    cache->stopping = true;
    pthread_cond_signal(&cache->wake);
    pthread_mutex_unlock(&cache->lock);
    pthread_join(cache->thread, NULL);
    cache_free(cache);
}

/* Whether a round that began after the name first came up has missed it too. */
static bool is_surely_unknown(struct cache *cache, const char *complaint, int64_t time)
{
    const uint64_t digest = name_hash(span_of(complaint));
    struct doubt *doubt = &cache->doubts[digest % DOUBTS_MAX];

    if (doubt->digest != digest || (cache->taken_at > doubt->since + busy_span))
        *doubt = (struct doubt){digest, time};
    return cache->taken_at > doubt->since;
}

enum plan_status cache_plan(struct cache *cache, const struct demand *demand, struct plan *plan,
                            sycldev_error *error)
{
    const int64_t time = now();
    enum plan_status status = PLAN_RETRY;
    sycldev_error reason = {""};

    *plan = (struct plan){0};
    pthread_mutex_lock(&cache->lock);
    if (!cache->snapshot || (cache->failing_since && time - cache->failing_since > stale_after)) {
        error_write(&reason, "the controller has not read its nodes' devices yet%s%s; try again",
                    cache->fault.text[0] ? ": " : "", cache->fault.text);
    } else {
        status = plan_issue(plan, cache->snapshot, demand, &reason);
        if (status == PLAN_UNKNOWN_NAME && !is_surely_unknown(cache, reason.text, time))
            status = PLAN_RETRY;
        if (status == PLAN_MADE)
            cache->planned_at = time;
    }
    pthread_mutex_unlock(&cache->lock);
    if (status != PLAN_MADE && error)
        *error = reason;
    return status;
}

bool cache_all_match(struct cache *cache, const struct demand *demand)
{
    const struct gres_parts ways[] = {{.count = 1, .part = {{.count = demand->count}}}, {0}};
    bool all = false;

    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; cache->snapshot && i < COUNT_OF(ways) && !all; i++) {
        struct plan plan;

        all = plan_keep(&plan, cache->snapshot, demand, &ways[i], NULL) == PLAN_MADE &&
              plan.excluded_count == 0;
        plan_clear(&plan);
    }
    pthread_mutex_unlock(&cache->lock);
    return all;
}
