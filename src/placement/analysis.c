/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "placement/room.h"

/* The tests that a lot and its nodes must have passed by some stage. */
struct sieve {
    const uint64_t *nodes; /* NULL for all */
    size_t terms;
    bool all; /* the whole request and the GRES type */
    unsigned each;
};

static bool has_type(const struct demand *demand)
{
    return demand->type && demand->type[0];
}

bool lot_serves(const struct lot *lot, const struct demand *demand,
                const struct site_policy *policy)
{
    return lot_meets(lot, demand, policy) &&
           (!has_type(demand) || strcmp(lot->type, demand->type) == 0);
}

static bool is_candidate(const struct lot *lot, const struct demand *demand)
{
    return lot->card == NO_CARD ||
           request_offers(demand->request, lot->kind->shape.inventory, lot->card);
}

/* How many terms from the first on hold, on one backend, for all that a task would see. */
static size_t terms_passed(const struct lot *lot, const struct search *search)
{
    const struct demand *demand = search->demand;
    const struct outlook outlook = demand_outlook(demand, &search->snapshot->policy);
    const size_t terms = request_term_count(demand->request);
    size_t count = 0, most = 0;

    if (lot->card == NO_CARD)
        return lot_meets(lot, demand, &search->snapshot->policy) ? terms : 0;
    const struct sycldev_device *views =
        inventory_card_devices(lot->kind->shape.inventory, lot->card, &count);

    /* A token gives all tiles of a card the same values, so one view speaks for its backend. */
    for (size_t i = 0; i < count; i++) {
        size_t passed = 0;

        while (passed < terms && outlook_shows(outlook, &views[i]) &&
               request_term_holds(demand->request, passed, &views[i], outlook.hierarchy))
            passed++;
        most = passed > most ? passed : most;
    }
    return most;
}

static unsigned units_left(const struct kind *kind, const struct search *search,
                           const struct sieve *sieve)
{
    const struct site_policy *policy = &search->snapshot->policy;
    struct lot lot = {.kind = kind};
    unsigned units = 0;

    for (size_t cursor = 0; lot_next(&lot, &cursor, policy);)
        if (sieve->all
                ? lot_serves(&lot, search->demand, policy)
                : is_candidate(&lot, search->demand) && terms_passed(&lot, search) >= sieve->terms)
            units += lot.units;
    return units < sieve->each ? 0 : units;
}

static struct stage *add_stage(struct analysis *analysis, const struct search *search,
                               const struct sieve *sieve, const char *text)
{
    struct stage *stage = &analysis->stages[analysis->stage_count++];

    *stage = (struct stage){0};
    TEXT_COPY(stage->text, text);
    for (size_t i = 0; i < search->snapshot->kind_count; i++) {
        const struct kind *kind = &search->snapshot->kinds[i];
        const unsigned units = units_left(kind, search, sieve);
        const size_t nodes = sieve->nodes ? set_count(sieve->nodes, kind->first, kind->end)
                                          : kind->end - kind->first;

        stage->units += nodes * units;
        stage->nodes += units ? nodes : 0;
    }
    return stage;
}

/* A limit of the job's that rules nothing out is not worth a line. */
static void add_limit(struct analysis *analysis, const struct search *search,
                      const struct sieve *sieve, const char *text)
{
    const struct stage *stage = add_stage(analysis, search, sieve, text);

    analysis->stage_count -= stage->units == stage[-1].units;
}

static void add_stages(struct analysis *analysis, const struct search *search)
{
    const struct demand *demand = search->demand;
    struct sieve sieve = {0};

    add_stage(analysis, search, &sieve, "the cluster");
    sieve.nodes = search->reach.scope;
    struct stage *stage = add_stage(analysis, search, &sieve, "partition ");

    text_append(stage->text, sizeof(stage->text), "%.*s%s", QUOTE_MAX, analysis->partitions,
                demand->excluded && demand->excluded[0] ? ", less --exclude" : "");
    sieve.nodes = search->reach.placed;
    add_limit(analysis, search, &sieve, "its reservation and node list");
    sieve.nodes = search->reach.usable;
    add_limit(analysis, search, &sieve, "its features, CPUs and memory");
    while (sieve.terms < request_term_count(demand->request)) {
        const struct span term = request_term_text(demand->request, sieve.terms++);

        stage = add_stage(analysis, search, &sieve, "");
        stage->is_term = true;
        span_copy(stage->text, sizeof(stage->text), term);
    }
    sieve.all = true;
    add_limit(analysis, search, &sieve, "its GRES type");
    sieve.each = search->each;
    if (sieve.each > 1) {
        stage = add_stage(analysis, search, &sieve, "");
        text_append(stage->text, sizeof(stage->text), "%u on one node", sieve.each);
    }
}

static void add_miss(struct analysis *analysis, const struct search *search,
                     const struct stock *stock)
{
    const struct sycldev_request *request = search->demand->request;
    const struct lot *lot = &stock->sample;
    struct near_miss next = {.stock = stock};
    size_t at = 0;

    if (lot->card == NO_CARD || lot_meets(lot, search->demand, &search->snapshot->policy))
        return;
    miss_consider_card(&next.miss, request, lot->kind->shape.inventory, lot->card,
                       demand_outlook(search->demand, &search->snapshot->policy));
    if (!next.miss.closest)
        return;
    for (; at < analysis->miss_count; at++) {
        struct miss nearer = analysis->misses[at].miss;

        miss_consider(&nearer, request, next.miss.closest, next.miss.hierarchy);
        if (nearer.closest == next.miss.closest)
            break;
    }
    if (at == MISSES_MAX)
        return;
    analysis->miss_count += analysis->miss_count < MISSES_MAX;
    memmove(&analysis->misses[at + 1], &analysis->misses[at],
            (analysis->miss_count - 1 - at) * sizeof(next));
    analysis->misses[at] = next;
}

static enum vacancy vacancy_of(const struct search *search, size_t place, unsigned pools)
{
    const struct node *node = &search->snapshot->nodes[place];
    unsigned units = 0;

    for (size_t pool = 0; pool < POOLS_MAX; pool++)
        units += pools >> pool & 1 ? node->free[pool] : 0;
    if (node->unavailable)
        return DRAINED;
    if (!set_has(search->reach.open, place))
        return RESERVED;
    if (units < search->each)
        return DEVICES_TAKEN;
    return room_beside_devices(search, node) ? VACANT : CPUS_TAKEN;
}

static void sort_nodes(struct analysis *analysis, const struct search *search,
                       const struct standing *standing)
{
    const struct kind *kind = standing->kind;
    unsigned pools = 0, units = 0;

    for (size_t pool = 0; pool < kind->pool_count; pool++) {
        if (standing->fit.pools >> pool & 1 &&
            (!has_type(search->demand) ||
             strcmp(kind->pools[pool].type, search->demand->type) == 0)) {
            pools |= 1U << pool;
            units += kind->pools[pool].units;
        }
    }
    if (search->hosted ? !standing->fit.best_hosted : units < search->each)
        return;
    for (size_t place = set_next(search->reach.usable, kind->first, kind->end); place < kind->end;
         place = set_next(search->reach.usable, place + 1, kind->end))
        set_add(analysis->nodes[vacancy_of(search, place, pools)], place);
}

static int analyse(struct analysis *analysis, const struct search *search, sycldev_error *error)
{
    const struct reach *reach = &search->reach;

    analysis->partitions = reach->partitions;
    for (size_t i = 0; i < VACANCIES; i++) {
        analysis->nodes[i] = calloc(set_words(search->snapshot->node_count), sizeof(uint64_t));
        if (!analysis->nodes[i])
            return error_no_memory(error);
    }
    if (stock_list_take(&analysis->classes, search->snapshot, search->demand->request,
                        reach->usable, reach->open, error) < 0)
        return -1;
    add_stages(analysis, search);
    for (size_t i = 0; i < analysis->classes.count; i++)
        add_miss(analysis, search, &analysis->classes.stocks[i]);
    for (size_t i = 0; i < search->standing_count; i++)
        sort_nodes(analysis, search, &search->standings[i]);
    return 0;
}

enum plan_status analysis_make(struct analysis *analysis, const struct snapshot *snapshot,
                               const struct demand *demand, sycldev_error *error)
{
    struct search search;
    enum plan_status status = search_begin(&search, snapshot, demand, error);

    *analysis = (struct analysis){0};
    if (status == PLAN_MADE && analyse(analysis, &search, error) < 0)
        status = PLAN_RETRY;
    search_end(&search);
    return status;
}

void analysis_clear(struct analysis *analysis)
{
    stock_list_clear(&analysis->classes);
    for (size_t i = 0; i < VACANCIES; i++)
        free(analysis->nodes[i]);
    *analysis = (struct analysis){0};
}
