/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists the GRES that could serve a job, and chooses among them. */
#include "placement/plan.h"

#include <stdlib.h>
#include <string.h>

#include "placement/search.h"

enum {
    /* Slurm spends about a microsecond on each excluded node, for every job that it looks at. */
    CHEAP_EXCLUSIONS = 64,
    LISTS_PER_KIND_MAX = 256,
    REMEMBERED_TRIALS = 64,
};

struct contest {
    struct search search;
    const struct node_group *partition; /* that the search is confined to */
    size_t tried_count;
    uint64_t tried[REMEMBERED_TRIALS];
    bool has_winner;
    struct trial winner;
    struct outcome outcome;
    const struct node_group *winning_partition;
};

/* How much of an array the plan could run at once. */
static uint64_t array_width(const struct search *search, const struct outcome *outcome)
{
    const uint64_t wanted = search->demand->copies * search->total;

    return search->demand->copies < 2 ? 0 : outcome->units < wanted ? outcome->units : wanted;
}

/* Negative if a is the better plan. doc/scheduling.md gives the reasons for this order. */
static int compare_outcomes(const struct search *search, const struct outcome *a,
                            const struct outcome *b)
{
    const bool now = a->prospect == STARTS_NOW;
    const int orders[] = {
        a->prospect > WAITS_FOR_JOBS || b->prospect > WAITS_FOR_JOBS
            ? COMPARE(a->prospect, b->prospect)
            : 0,
        COMPARE(a->miscounted, b->miscounted),
        COMPARE(array_width(search, b), array_width(search, a)),
        COMPARE(a->prospect, b->prospect),
        now ? 0 : COMPARE(a->queue, b->queue),
        COMPARE(a->weight, b->weight),
        now ? COMPARE(b->rank, a->rank) : 0,
        COMPARE(a->exclusions > CHEAP_EXCLUSIONS, b->exclusions > CHEAP_EXCLUSIONS),
        COMPARE(b->units, a->units),
        COMPARE(a->exclusions, b->exclusions),
    };

    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* Many kinds offer the same GRES. Forgetting one costs only time. */
static bool was_tried(struct contest *contest, const struct trial *trial)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < trial->part_count; i++) {
        const uint64_t part = ((uint64_t)trial->parts[i].hash << 32 | trial->parts[i].count) *
                              UINT64_C(0x9e3779b97f4a7c15);

        digest += (part ^ part >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    }
    for (size_t i = 0; i < contest->tried_count && i < REMEMBERED_TRIALS; i++)
        if (contest->tried[i] == digest)
            return true;
    contest->tried[contest->tried_count++ % REMEMBERED_TRIALS] = digest;
    return false;
}

static void enter(struct contest *contest, const struct trial *trial)
{
    struct outcome outcome;

    if (was_tried(contest, trial) || !search_try(&contest->search, trial, &outcome))
        return;
    const int order =
        contest->has_winner ? compare_outcomes(&contest->search, &outcome, &contest->outcome) : -1;

    if (order < 0 || (order == 0 && trial->part_count == 1 && contest->winner.part_count != 1)) {
        contest->has_winner = true;
        contest->winner = *trial;
        contest->outcome = outcome;
        contest->winning_partition = contest->partition;
    }
}

static void add_part(struct trial *trial, const char *type, uint32_t hash, unsigned count)
{
    trial->parts[trial->part_count].type = type;
    trial->parts[trial->part_count].hash = hash;
    trial->parts[trial->part_count++].count = count;
}

/* Spreads count over pools from first on, the earlier ones first. Returns what does not fit. */
static unsigned fill(const struct pool *const *pools, unsigned *counts, size_t first, size_t end,
                     unsigned count)
{
    for (size_t i = first; i < end; i++) {
        counts[i] = count < pools[i]->units ? count : pools[i]->units;
        count -= counts[i];
    }
    return count;
}

/* Steps to the next way of taking the same number of units, as an odometer that counts down. */
static bool next_list(const struct pool *const *pools, unsigned *counts, size_t end)
{
    unsigned later = 0, room = 0;

    for (size_t i = end; i-- > 0;) {
        if (counts[i] && later < room) {
            counts[i]--;
            fill(pools, counts, i + 1, end, later + 1);
            return true;
        }
        later += counts[i];
        room += pools[i]->units;
    }
    return false;
}

static void enter_types_of(struct contest *contest, const struct standing *standing)
{
    const struct search *search = &contest->search;
    const struct pool *pools[POOLS_MAX];
    unsigned counts[POOLS_MAX];
    size_t end = 0;

    for (size_t i = 0; i < standing->kind->pool_count; i++) {
        const struct pool *pool = &standing->kind->pools[i];
        struct trial trial = {0};

        if (!(standing->fit.pools >> i & 1) || !pool->type[0])
            continue;
        pools[end++] = pool;
        add_part(&trial, pool->type, pool->hash, search->count);
        if (pool->units >= search->each)
            enter(contest, &trial);
    }
    if (search->demand->scope != COUNT_PER_NODE || search->demand->one_type || end < 2 ||
        search->count < 2 || fill(pools, counts, 0, end, search->count))
        return;
    for (size_t lists = 0; lists < LISTS_PER_KIND_MAX; lists++) {
        struct trial trial = {0};

        for (size_t i = 0; i < end; i++)
            if (counts[i])
                add_part(&trial, pools[i]->type, pools[i]->hash, counts[i]);
        enter(contest, &trial);
        if (!next_list(pools, counts, end))
            break;
    }
}

static bool needs_gres(const struct search *search)
{
    return !search->hosted && search->snapshot->policy.gres != GRES_NONE;
}

/* With a GRES given, tries that one alone. */
static void enter_all(struct contest *contest, const struct trial *given)
{
    const struct search *search = &contest->search;

    contest->tried_count = 0;
    if (given || !needs_gres(search)) {
        enter(contest, given && needs_gres(search) ? given : &(struct trial){0});
        return;
    }
    if (!search->snapshot->policy.always_typed)
        enter(contest, &(struct trial){0});
    for (size_t i = 0; i < search->standing_count; i++)
        if (search->standings[i].usable)
            enter_types_of(contest, &search->standings[i]);
}

static void hold(struct contest *contest, const struct trial *given)
{
    struct search *search = &contest->search;
    struct span rest = span_of(search->reach.partitions), name;
    const bool one_node =
        search->max_nodes == 1 || (search->min_nodes == 1 && search->total <= search->each &&
                                   search->demand->total_cpus <= 1);

    if (one_node || !strchr(search->reach.partitions, ',')) {
        enter_all(contest, given);
        return;
    }
    while (span_next(&rest, ',', &name)) {
        if (name.length == 0)
            continue;
        contest->partition = snapshot_group(search->snapshot, name, false);
        search_confine(search, contest->partition);
        enter_all(contest, given);
    }
    search_confine(search, contest->winning_partition);
}

/* A powered-down node that Slurm hides may still have what a plain request names. */
static bool trust_hidden_nodes(struct contest *contest, const struct trial *given)
{
    const struct search *search = &contest->search;
    const char *type = request_gres_type(search->demand->request);
    bool any_hidden = false;

    for (size_t i = 0; i < search->standing_count; i++)
        any_hidden |= search->standings[i].kind->opaque && search->standings[i].usable;
    if (!any_hidden || !search->plain || (!type && !given && search->snapshot->policy.always_typed))
        return false;
    contest->winner = given ? *given : (struct trial){0};
    if (type && !given)
        add_part(&contest->winner, type, pool_hash(span_of(type)), search->count);
    return true;
}

static int list_exclusions(struct plan *plan, const struct search *search, sycldev_error *error)
{
    const char *own = search->demand->excluded ? search->demand->excluded : "";
    char *added = NULL;

    if (plan->excluded_count) {
        uint64_t *set = calloc(set_words(search->snapshot->node_count), sizeof(uint64_t));

        if (!set)
            return error_no_memory(error);
        for (size_t i = 0; i < search->standing_count; i++) {
            const struct standing *standing = &search->standings[i];

            for (size_t place = standing->kind->first;
                 standing->verdict == WRONG && place < standing->kind->end; place++)
                if (set_has(search->reach.scope, place))
                    set_add(set, place);
        }
        added = snapshot_fold(search->snapshot, set);
        free(set);
        if (!added)
            return error_no_memory(error);
    }
    plan->excluded = added;
    if (own[0]) {
        if (asprintf(&plan->excluded, "%s%s%s", own, added ? "," : "", added ? added : "") < 0)
            plan->excluded = NULL;
        free(added);
    }
    return own[0] && !plan->excluded ? error_no_memory(error) : 0;
}

static int write_plan(struct plan *plan, const struct contest *contest, sycldev_error *error)
{
    const struct search *search = &contest->search;
    const struct trial *winner = &contest->winner;

    plan->excluded_count = contest->outcome.exclusions;
    plan->nodes = contest->outcome.nodes;
    plan->units = contest->outcome.units;
    plan->prospect = contest->outcome.prospect;
    if (needs_gres(search)) {
        plan->gres.count = winner->part_count ? winner->part_count : 1;
        plan->gres.part[0].count = search->count;
    }
    for (size_t i = 0; i < winner->part_count; i++) {
        TEXT_COPY(plan->gres.part[i].type, winner->parts[i].type);
        plan->gres.part[i].count = winner->parts[i].count;
    }
    return list_exclusions(plan, search, error);
}

static struct trial trial_of(const struct gres_parts *gres)
{
    struct trial trial = {0};

    for (size_t i = 0; i < gres->count; i++)
        if (gres->part[i].type[0])
            add_part(&trial, gres->part[i].type, pool_hash(span_of(gres->part[i].type)),
                     gres->part[i].count);
    return trial;
}

static bool suits(const struct search *search, const struct gres_parts *gres)
{
    uint64_t count = 0;

    for (size_t i = 0; i < gres->count; i++)
        count += gres->part[i].count;
    return count == (needs_gres(search) ? search->count : 0);
}

static enum plan_status choose(struct contest *contest, sycldev_error *error)
{
    const char *type = contest->search.demand->type;
    struct trial typed = {0};
    const struct trial *given = type && type[0] ? &typed : NULL;

    if (given)
        add_part(&typed, type, pool_hash(span_of(type)), contest->search.count);
    hold(contest, given);
    return contest->has_winner || trust_hidden_nodes(contest, given)
               ? PLAN_MADE
               : search_refuse(&contest->search, error);
}

/* Leaves the GRES as the winner even if it cannot serve, for the sake of its exclusions. */
static enum plan_status keep(struct contest *contest, const struct gres_parts *gres,
                             sycldev_error *error)
{
    struct search *search = &contest->search;
    const struct trial given = trial_of(gres);

    if (search->snapshot->policy.gres != GRES_NONE)
        search_size(search, gres->count == 0);
    contest->winner = given;
    if (!suits(search, gres)) {
        error_write(error, "the job's GRES is not the count that it asked for");
        return PLAN_REFUSED;
    }
    hold(contest, &given);
    return contest->has_winner || trust_hidden_nodes(contest, &given)
               ? PLAN_MADE
               : search_refuse(search, error);
}

/* Fills in *plan unless it is NULL, and claims the job's room in taken unless that is. */
static enum plan_status run(struct plan *plan, const struct snapshot *snapshot,
                            struct snapshot *taken, const struct demand *demand,
                            const struct gres_parts *gres, sycldev_error *error)
{
    struct contest contest = {0};
    enum plan_status status = search_begin(&contest.search, snapshot, demand, error);

    if (plan)
        *plan = (struct plan){0};
    if (status == PLAN_MADE)
        status = gres ? keep(&contest, gres, error) : choose(&contest, error);
    if (status == PLAN_MADE || (status == PLAN_REFUSED && gres)) {
        if (!search_try(&contest.search, &contest.winner, &contest.outcome))
            contest.outcome.prospect = WAITS_FOR_NODES;
        if (plan && write_plan(plan, &contest, error) < 0)
            status = PLAN_RETRY;
    }
    if (status == PLAN_MADE && taken && contest.has_winner)
        search_claim(&contest.search, &contest.winner, taken);
    search_end(&contest.search);
    return status;
}

enum plan_status plan_make(struct plan *plan, const struct snapshot *snapshot,
                           const struct demand *demand, sycldev_error *error)
{
    return run(plan, snapshot, NULL, demand, NULL, error);
}

enum plan_status plan_keep(struct plan *plan, const struct snapshot *snapshot,
                           const struct demand *demand, const struct gres_parts *gres,
                           sycldev_error *error)
{
    return run(plan, snapshot, NULL, demand, gres, error);
}

void plan_claim(const struct plan *plan, struct snapshot *snapshot, const struct demand *demand)
{
    run(NULL, snapshot, snapshot, demand, &plan->gres, NULL);
}

enum plan_status plan_issue(struct plan *plan, struct snapshot *snapshot,
                            const struct demand *demand, sycldev_error *error)
{
    return run(plan, snapshot, snapshot, demand, NULL, error);
}

void plan_clear(struct plan *plan)
{
    free(plan->excluded);
    *plan = (struct plan){0};
}
