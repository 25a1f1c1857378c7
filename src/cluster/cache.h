/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The controller's knowledge of its cluster. An RPC from job_submit would deadlock on slurmctld's
 * locks, so a thread makes them: it keeps a snapshot fresh and re-aims pending jobs.
 */
#ifndef CLUSTER_CACHE_H
#define CLUSTER_CACHE_H

#include "placement/plan.h"

struct cache;

enum cache_log_level {
    CACHE_LOG_ERROR,
    CACHE_LOG_INFO,
    CACHE_LOG_DEBUG,
};

enum {
    CACHE_ON_STANDBY = -1
};

/* Called from the cache's thread. Either may be NULL. */
struct cache_hooks {
    void (*log)(enum cache_log_level level, const char *text);
    /* The host's place among the SlurmctldHost lines while it is in charge, or CACHE_ON_STANDBY. */
    int (*controller)(void);
};

/* Starts the thread and returns at once. Copies what it needs of its arguments. */
struct cache *cache_start(const struct settings *settings, const struct cache_hooks *hooks,
                          sycldev_error *error);
/* Ends the thread, after any RPC that it is making, and frees all. Accepts NULL. */
void cache_stop(struct cache *cache);

/*
 * plan_make and plan_claim on the latest snapshot, from any thread. It makes no RPC and waits for
 * none. PLAN_RETRY stands for EAGAIN: the cache is cold or stale, or has not yet looked for a name
 * that it does not know.
 */
enum plan_status cache_plan(struct cache *cache, const struct demand *demand, struct plan *plan,
                            sycldev_error *error);
/* Whether every device that Slurm could pick for the demand meets it, whatever the job's GRES. */
bool cache_all_match(struct cache *cache, const struct demand *demand);

#endif
