/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/search.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>

#include "placement/room.h"

enum {
    CLAIMED_COPIES_MAX = 256
};

static size_t count_in(const uint64_t *set, const struct kind *kind)
{
    return set_count(set, kind->first, kind->end);
}

void search_confine(struct search *search, const struct node_group *partition)
{
    for (size_t word = 0; word < set_words(search->snapshot->node_count); word++) {
        const uint64_t within = partition ? partition->nodes[word] : UINT64_MAX;

        search->usable[word] = search->reach.usable[word] & within;
        search->open[word] = search->reach.open[word] & within;
    }
    for (size_t i = 0; i < search->standing_count; i++) {
        struct standing *standing = &search->standings[i];

        standing->usable = count_in(search->usable, standing->kind);
        standing->open = count_in(search->open, standing->kind);
    }
}

static bool prefers_hosted(const struct search *search)
{
    int best_unit = 0, best_hosted = 0;

    for (size_t i = 0; i < search->standing_count; i++) {
        const struct standing *standing = &search->standings[i];

        if (standing->usable && standing->fit.best_unit > best_unit)
            best_unit = standing->fit.best_unit;
        if (standing->usable && standing->fit.best_hosted > best_hosted)
            best_hosted = standing->fit.best_hosted;
    }
    return best_hosted > best_unit;
}

void search_size(struct search *search, bool hosted)
{
    const struct demand *demand = search->demand;
    const bool by_task = demand->scope == COUNT_PER_TASK;

    search->hosted = hosted;
    search->count = demand->count ? demand->count : 1;
    search->min_nodes = demand->min_nodes ? demand->min_nodes : 1;
    if (search->min_nodes < search->reach.required_count)
        search->min_nodes = search->reach.required_count;
    search->max_nodes = demand->max_nodes ? demand->max_nodes : SIZE_MAX;
    if (demand->tasks && demand->tasks < search->max_nodes)
        search->max_nodes = demand->tasks;
    if (search->max_nodes < search->min_nodes)
        search->max_nodes = search->min_nodes;
    search->each = demand->scope == COUNT_PER_JOB ? 1 : search->count;
    search->total = demand->scope == COUNT_PER_JOB ? search->count
                    : by_task && demand->tasks     ? (uint64_t)search->count * demand->tasks
                                                   : (uint64_t)search->count * search->min_nodes;
    if (search->hosted)
        search->total = search->each = 0;
}

enum plan_status search_begin(struct search *search, const struct snapshot *snapshot,
                              const struct demand *demand, sycldev_error *error)
{
    const size_t words = set_words(snapshot->node_count);

    *search = (struct search){.snapshot = snapshot, .demand = demand};
    const enum plan_status status = reach_find(&search->reach, snapshot, demand, error);

    if (status != PLAN_MADE)
        return status;
    search->plain = request_is_plain(demand->request, &snapshot->policy);
    search->standings = reallocarray(NULL, snapshot->kind_count + 1, sizeof(struct standing));
    search->usable = reallocarray(NULL, 2 * words, sizeof(uint64_t));
    if (!search->standings || !search->usable) {
        error_no_memory(error);
        return PLAN_RETRY;
    }
    search->open = search->usable + words;
    for (size_t number = 0; number < snapshot->kind_count; number++) {
        const struct kind *kind = &snapshot->kinds[number];
        struct standing *standing = &search->standings[search->standing_count];

        *standing = (struct standing){
            .kind = kind,
            .number = number,
            .scope = count_in(search->reach.scope, kind),
            .required = search->reach.required_count ? count_in(search->reach.required, kind) : 0,
        };
        if (standing->scope) {
            kind_fit(&standing->fit, kind, demand, &snapshot->policy);
            search->standing_count++;
        }
    }
    search_confine(search, NULL);
    search_size(search, prefers_hosted(search));
    return PLAN_MADE;
}

void search_end(struct search *search)
{
    reach_clear(&search->reach);
    free(search->standings);
    free(search->usable);
}

static enum verdict judge_typed(const struct search *search, const struct trial *trial,
                                struct standing *standing)
{
    const struct kind *kind = standing->kind;

    for (size_t i = 0; i < trial->part_count; i++) {
        const size_t pool = kind_pool(kind, trial->parts[i].hash);
        const unsigned needed = trial->part_count > 1 ? trial->parts[i].count : search->each;

        if (pool == NO_POOL || kind->pools[pool].units < needed)
            return OUT_OF_REACH;
        standing->pools |= 1U << pool;
        standing->units += kind->pools[pool].units;
    }
    return standing->pools & ~standing->fit.pools ? WRONG : SERVES;
}

static enum verdict judge(const struct search *search, const struct trial *trial,
                          struct standing *standing)
{
    const struct kind *kind = standing->kind;

    standing->pools = standing->units = 0;
    if (search->hosted)
        return standing->fit.best_hosted ? SERVES : WRONG;
    /* Slurm's own word on a type is all that a plain request asks of a node that it hides. */
    if (kind->opaque)
        return search->plain && (trial->part_count || !request_gres_type(search->demand->request))
                   ? OUT_OF_REACH
                   : WRONG;
    if (trial->part_count)
        return judge_typed(search, trial, standing);
    standing->pools = standing->fit.pools;
    standing->units = standing->fit.units;
    if (search->snapshot->policy.gres == GRES_NONE)
        return standing->units >= search->each ? SERVES : WRONG;
    unsigned all = 0;

    for (size_t pool = 0; pool < kind->pool_count; pool++)
        all += kind->pools[pool].units;
    return all < search->each ? OUT_OF_REACH : all == standing->units ? SERVES : WRONG;
}

/* The most units that the job could hold: on its required nodes, then on the fullest. */
static uint64_t most_units(const struct search *search, bool only_open)
{
    size_t slots = search->max_nodes - search->reach.required_count;
    uint64_t units = 0;

    for (unsigned ceiling = UINT_MAX, next = 0; ceiling; ceiling = next, next = 0) {
        for (size_t i = 0; i < search->standing_count; i++) {
            const struct standing *standing = &search->standings[i];
            const size_t nodes = only_open ? standing->open : standing->usable;

            if (standing->verdict != SERVES || nodes < standing->required)
                continue;
            const unsigned capacity = room_capacity(search, standing->units);
            const size_t others =
                nodes - standing->required < slots ? nodes - standing->required : slots;

            if (capacity == ceiling) {
                units += (uint64_t)capacity * (standing->required + others);
                slots -= others;
            } else if (capacity < ceiling && capacity > next) {
                next = capacity;
            }
        }
    }
    return units;
}

static bool can_hold(const struct search *search, bool only_open)
{
    const uint64_t *set = only_open ? search->open : search->usable;
    size_t nodes = 0, required = 0;

    for (size_t i = 0; i < search->standing_count; i++) {
        if (search->standings[i].verdict == SERVES) {
            nodes += only_open ? search->standings[i].open : search->standings[i].usable;
            required += search->standings[i].required;
        }
    }
    if (nodes < search->min_nodes || required < search->reach.required_count)
        return false;
    for (size_t word = 0; required && word < set_words(search->snapshot->node_count); word++)
        if (search->reach.required[word] & ~set[word])
            return false;
    return search->total <= (uint64_t)search->each * search->min_nodes ||
           most_units(search, only_open) >= search->total;
}

static double queue_of(const struct standing *standing)
{
    double claimed = 0;

    for (size_t pool = 0; pool < standing->kind->pool_count; pool++)
        if (standing->pools >> pool & 1)
            claimed += standing->kind->pools[pool].claimed;
    return claimed > 0 ? claimed / (double)(standing->units * standing->kind->live_nodes) : 0;
}

static void add_serving(struct outcome *outcome, const struct search *search,
                        const struct standing *standing)
{
    const size_t first = set_next(search->usable, standing->kind->first, standing->kind->end);

    outcome->nodes += standing->usable;
    outcome->units += standing->usable * standing->units;
    if (search->snapshot->nodes[first].weight < outcome->weight)
        outcome->weight = search->snapshot->nodes[first].weight;
    if (standing->open && queue_of(standing) < outcome->queue)
        outcome->queue = queue_of(standing);
    for (size_t pool = 0; pool < standing->kind->pool_count; pool++)
        if (standing->pools >> pool & 1 && standing->fit.rank[pool] < outcome->rank)
            outcome->rank = standing->fit.rank[pool];
}

static bool is_miscounted(const struct search *search, const struct trial *trial,
                          const struct kind *kind)
{
    if (trial->part_count || !search->reach.exclusive ||
        !search->snapshot->policy.miscounts_whole_nodes)
        return false;
    for (size_t pool = 0; pool < kind->pool_count; pool++)
        if (kind->pools[pool].units < search->each)
            return true;
    return false;
}

bool search_try(struct search *search, const struct trial *trial, struct outcome *outcome)
{
    uint64_t cpus = 0, weight = 0;

    *outcome = (struct outcome){.weight = UINT64_MAX, .queue = DBL_MAX, .rank = INT_MAX};
    for (size_t i = 0; i < search->standing_count; i++) {
        struct standing *standing = &search->standings[i];

        standing->verdict = judge(search, trial, standing);
        if (standing->verdict == WRONG)
            outcome->exclusions += standing->scope;
        if (standing->verdict == SERVES && standing->usable) {
            add_serving(outcome, search, standing);
            outcome->miscounted |= is_miscounted(search, trial, standing->kind);
            cpus += (uint64_t)standing->kind->most_cpus *
                    (standing->usable < search->max_nodes ? standing->usable : search->max_nodes);
        }
    }
    if (!outcome->nodes || !can_hold(search, false))
        return false;
    if (cpus < search->demand->total_cpus)
        outcome->prospect = LACKS_CPUS;
    else if (!can_hold(search, true))
        outcome->prospect = WAITS_FOR_NODES;
    else
        outcome->prospect = room_find(search, trial, NULL, &weight) ? STARTS_NOW : WAITS_FOR_JOBS;
    if (outcome->prospect == STARTS_NOW)
        outcome->weight = weight;
    return true;
}

/* Waiting jobs will start wherever there is room first, so each pool gets its part of them. */
static void queue_up(const struct search *search, struct snapshot *snapshot, uint64_t copies)
{
    double units = 0;

    for (size_t i = 0; i < search->standing_count; i++)
        if (search->standings[i].verdict == SERVES)
            units += (double)(search->standings[i].open * search->standings[i].units);
    for (size_t i = 0; i < search->standing_count; i++) {
        const struct standing *standing = &search->standings[i];
        struct kind *kind = &snapshot->kinds[standing->number];

        for (size_t pool = 0; pool < kind->pool_count; pool++)
            if (standing->verdict == SERVES && standing->open && standing->pools >> pool & 1)
                kind->pools[pool].claimed += (double)copies * (double)search->total *
                                             (double)(standing->open * kind->pools[pool].units) /
                                             units;
    }
}

void search_claim(struct search *search, const struct trial *trial, struct snapshot *snapshot)
{
    uint64_t copies = search->demand->copies ? search->demand->copies : 1, weight = 0;
    /* Each search for room starts from the lightest node, so a huge array must not make many. */
    const uint64_t left_to_queue = copies > CLAIMED_COPIES_MAX ? copies - CLAIMED_COPIES_MAX : 0;

    if (search->demand->deferred)
        return;
    for (; copies > left_to_queue && room_find(search, trial, NULL, &weight); copies--)
        room_find(search, trial, snapshot, &weight);
    if (copies)
        queue_up(search, snapshot, copies);
}
