/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The planner against brute force, on small clusters drawn from seeds. The oracle has its own table
 * of what meets each request, and its own model of the nodes and units that Slurm could pick.
 */
#include <stdlib.h>

#include "base/hosts.h"
#include "fixture.h"
#include "main.h"
#include "site.h"

enum {
    BATCHES = 8,
    CLUSTERS = 250, /* in each batch */
    JOBS = 25,      /* on each cluster */
    NODES_MAX = 5,
    NODE_CARDS_MAX = 4,
    MODELS = 5,
    UNTYPED = MODELS, /* as a type's number */
    LIST_MAX = 64,
};

#define EACH_NODE(node, set)                                                                       \
    for (unsigned(node) = 0; (node) < NODES_MAX; (node)++)                                         \
        if ((set) >> (node)&1)

static const char *const models[MODELS] = {"max1550", "max1100", "a770", "b580", "h200"};
static const char *const site_words[MODELS] = {"red", "green", "blue", "grey", "pink"};

static const struct wish {
    const char *text;
    bool met_by[MODELS];
} wishes[] = {
    {"", {1, 1, 1, 1, 1}},
    {"gpu+fp64", {1, 1, 0, 1, 1}},
    {"vendor=intel;aspect=fp64", {1, 1, 0, 1, 0}},
    {"mem>=40G", {1, 1, 0, 0, 1}},
    {"subgroup=8", {0, 0, 1, 0, 0}},
    {"backend=level_zero;tiles=1", {0, 1, 1, 1, 0}},
    {"arch=pvc", {1, 1, 0, 0, 0}},
    {"name=Arc", {0, 0, 1, 1, 0}},
    {"b580", {0, 0, 0, 1, 0}},
};

/* Sets of nodes are bits. */
struct world {
    struct site_policy policy;
    unsigned all, drained, reserved, partitions[2];
    struct {
        unsigned cards, weight;
        unsigned model[NODE_CARDS_MAX], type[NODE_CARDS_MAX];
        bool used[NODE_CARDS_MAX];
    } nodes[NODES_MAX];
};

struct wanted {
    const struct wish *wish;
    unsigned count, min_nodes, max_nodes;
    bool per_job, in_reservation;
    unsigned partitions, required, excluded;
};

/* A count for each type, or for UNTYPED alone. Under gres=none, the job's count stands there. */
struct gres {
    unsigned count[MODELS + 1];
};

static uint64_t state;

static unsigned below(unsigned limit)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(state >> 33) % limit;
}

static unsigned some_of(unsigned set, unsigned one_in)
{
    unsigned subset = 0;

    EACH_NODE (node, set)
        subset |= (unsigned)(below(one_in) == 0) << node;
    return subset;
}

static const char *type_word(const struct world *world, unsigned type)
{
    return (world->policy.gres == GRES_GPU ? site_words : models)[type];
}

static struct world draw_world(void)
{
    static const enum gres_mode modes[] = {GRES_SYCL, GRES_SYCL, GRES_SYCL, GRES_GPU, GRES_NONE};
    struct world world = {.policy.gres = modes[below(COUNT_OF(modes))]};

    world.all = (2U << below(NODES_MAX)) - 1;
    world.policy.always_typed = world.policy.gres != GRES_NONE && below(4) == 0;
    world.drained = some_of(world.all, 8);
    world.reserved = some_of(world.all, 6);
    world.partitions[0] = world.all & ~some_of(world.all, 5);
    world.partitions[1] = some_of(world.all, 2);
    EACH_NODE (n, world.all) {
        const bool untyped = world.policy.gres == GRES_GPU && below(4) == 0;
        unsigned model = below(MODELS);

        world.nodes[n].weight = below(3);
        world.nodes[n].cards = below(NODE_CARDS_MAX + 1);
        for (unsigned card = 0; card < world.nodes[n].cards; card++) {
            model = below(2) ? model : below(MODELS);
            world.nodes[n].model[card] = model;
            /* A site's own types may cut across the models. */
            world.nodes[n].type[card] = untyped                                          ? UNTYPED
                                        : world.policy.gres == GRES_GPU && below(4) == 0 ? below(2)
                                                                                         : model;
            world.nodes[n].used[card] = world.policy.gres != GRES_NONE && below(4) == 0;
        }
    }
    return world;
}

static struct wanted draw_job(const struct world *world)
{
    struct wanted job = {.wish = &wishes[below(COUNT_OF(wishes))]};

    job.per_job = world->policy.gres != GRES_NONE && below(5) == 0;
    job.count = 1 + below(1 + below(job.per_job ? 6 : NODE_CARDS_MAX));
    job.partitions = below(2) ? 1 : 1 + below(3);
    job.in_reservation = world->reserved && below(4) == 0;
    job.excluded = some_of(world->all, 10);
    job.required = below(5) ? 0 : some_of(world->all, 3);
    job.min_nodes = job.required ? (unsigned)__builtin_popcount(job.required) : 1 + !below(3);
    job.max_nodes = job.min_nodes + (job.required ? 0 : below(3));
    if (job.per_job && job.count < job.min_nodes)
        job.count = job.min_nodes;
    return job;
}

static const char *host_list(char text[LIST_MAX], unsigned set)
{
    text[0] = '\0';
    EACH_NODE (node, set)
        text_append(text, LIST_MAX, "%sn%u", text[0] ? "," : "", node);
    return text;
}

static struct snapshot *describe(const struct world *world)
{
    char names[NODES_MAX][LIST_MAX], lists[3][LIST_MAX];
    char cards[NODES_MAX][LIST_MAX] = {""}, types[NODES_MAX][LIST_MAX] = {""};
    char used[NODES_MAX][2 * LIST_MAX] = {""};
    struct site_nodes nodes[NODES_MAX + 1] = {{0}};

    EACH_NODE (n, world->all) {
        for (unsigned card = 0; card < world->nodes[n].cards; card++) {
            const unsigned type = world->nodes[n].type[card];

            text_append(cards[n], LIST_MAX, " %s", models[world->nodes[n].model[card]]);
            text_append(types[n], LIST_MAX, "%s%s", card ? " " : "",
                        type == UNTYPED ? "-" : type_word(world, type));
            if (world->nodes[n].used[card])
                text_append(used[n], sizeof(used[n]), "%s:%s:1(IDX:%u),",
                            gres_mode_name(world->policy.gres),
                            type == UNTYPED ? "(null)" : type_word(world, type), card);
        }
        nodes[n] = (struct site_nodes){
            .names = host_list(names[n], 1U << n),
            .models = cards[n],
            .types = world->policy.gres == GRES_GPU && types[n][0] ? types[n] : NULL,
            .used = used[n],
            .weight = world->nodes[n].weight,
            .drained = world->drained >> n & 1,
        };
    }
    return site_snapshot(world->policy, nodes,
                         GROUPS({.name = "a", .nodes = host_list(lists[0], world->partitions[0])},
                                {.name = "b", .nodes = host_list(lists[1], world->partitions[1])},
                                {"r", host_list(lists[2], world->reserved), .is_reservation = true,
                                 .active = true}));
}

struct offer_of_node {
    unsigned units; /* that the job could draw on; 0 if Slurm cannot meet the GRES here */
    bool wrong;     /* whether one of them fails the request */
};

static struct offer_of_node look_at(const struct world *world, const struct wanted *job,
                                    const struct gres *gres, unsigned n, bool now)
{
    struct offer_of_node offer = {0};
    unsigned have[MODELS + 1] = {0};

    for (unsigned card = 0; card < world->nodes[n].cards; card++) {
        const unsigned type = gres->count[UNTYPED] ? UNTYPED : world->nodes[n].type[card];
        const bool meets = job->wish->met_by[world->nodes[n].model[card]];

        /* Without a GRES, the node hides from the job what does not match. */
        if (!gres->count[type] || (now && world->nodes[n].used[card]) ||
            (world->policy.gres == GRES_NONE && !meets))
            continue;
        have[type]++;
        offer.units++;
        offer.wrong |= !meets;
    }
    for (unsigned type = 0; type <= MODELS; type++)
        if (gres->count[type] && have[type] < (job->per_job ? 1 : gres->count[type]))
            return (struct offer_of_node){.wrong = world->policy.gres == GRES_NONE};
    return offer;
}

static unsigned partition_nodes(const struct world *world, unsigned which)
{
    return (which & 1 ? world->partitions[0] : 0) | (which & 2 ? world->partitions[1] : 0);
}

static unsigned wrong_nodes(const struct world *world, const struct wanted *job,
                            const struct gres *gres)
{
    unsigned wrong = 0;

    EACH_NODE (n, partition_nodes(world, job->partitions))
        wrong |= (unsigned)look_at(world, job, gres, n, false).wrong << n;
    return wrong;
}

/* Tries every set of nodes. */
static bool can_run(const struct world *world, const struct wanted *job, const struct gres *gres,
                    unsigned excluded, bool now)
{
    const unsigned outside = job->in_reservation ? ~world->reserved : now ? world->reserved : 0;
    const unsigned barred = excluded | outside | (now ? world->drained : 0);

    for (unsigned set = 1; set <= world->all; set++) {
        const unsigned size = (unsigned)__builtin_popcount(set);
        unsigned units = 0;
        bool fits = !(set & barred) && !(job->required & ~set) && size >= job->min_nodes &&
                    size <= job->max_nodes &&
                    (!(set & ~partition_nodes(world, job->partitions & 1)) ||
                     !(set & ~partition_nodes(world, job->partitions & 2)));

        EACH_NODE (n, fits ? set : 0) {
            units += look_at(world, job, gres, n, now).units;
            fits &= look_at(world, job, gres, n, now).units > 0;
        }
        if (fits && units >= job->count)
            return true;
    }
    return false;
}

/* Tries every way to spread the count over the types from one on. */
static bool any_list_runs(const struct world *world, const struct wanted *job, struct gres gres,
                          unsigned type, unsigned left, bool now)
{
    if (left == 0)
        return can_run(world, job, &gres, job->excluded | wrong_nodes(world, job, &gres), now);
    for (unsigned count = 0; type <= UNTYPED && count <= left; count++) {
        const bool stands_alone = job->per_job || type == UNTYPED;
        const bool allowed =
            type == UNTYPED ? !world->policy.always_typed : world->policy.gres != GRES_NONE;

        gres.count[type] = count;
        if ((count == 0 || (allowed && (!stands_alone || count == job->count))) &&
            any_list_runs(world, job, gres, type + 1, left - count, now))
            return true;
    }
    return false;
}

static struct gres read_gres(const struct world *world, const struct wanted *job,
                             const struct gres_parts *parts)
{
    struct gres gres = {.count[UNTYPED] = parts->count ? 0 : job->count};
    unsigned total = gres.count[UNTYPED];

    ck_assert((parts->count == 0) == (world->policy.gres == GRES_NONE));
    for (size_t i = 0; i < parts->count; i++) {
        unsigned type = 0;

        while (type < MODELS && strcmp(parts->part[i].type, type_word(world, type)) != 0)
            type++;
        ck_assert(type < MODELS || (!parts->part[i].type[0] && !world->policy.always_typed));
        total += gres.count[type] = parts->part[i].count;
    }
    ck_assert_uint_eq(total, job->count);
    return gres;
}

static const char *fault_of(const struct world *world, const struct wanted *job,
                            enum plan_status status, const struct plan *plan)
{
    const bool exists = any_list_runs(world, job, (struct gres){0}, 0, job->count, false);
    unsigned excluded = 0;
    char name[LIST_MAX];

    if (status != PLAN_MADE)
        return status == PLAN_REFUSED && !exists ? NULL : "a plan exists";
    const struct gres gres = read_gres(world, job, &plan->gres);

    EACH_NODE (n, plan->excluded ? world->all : 0)
        excluded |= (unsigned)hosts_contain(span_of(plan->excluded), host_list(name, 1U << n)) << n;
    if (wrong_nodes(world, job, &gres) & ~excluded)
        return "it admits a wrong device";
    if (excluded != (job->excluded | wrong_nodes(world, job, &gres)))
        return "it drops an exclusion of the user's, or adds a needless one";
    if (!can_run(world, job, &gres, excluded, false))
        return "it can never run";
    const bool now = can_run(world, job, &gres, excluded, true);

    if (plan->prospect == STARTS_NOW && !now)
        return "it cannot start now";
    /* A total over several nodes is packed greedily, which may miss room that there is. */
    if (!now && !(job->per_job && job->max_nodes > 1) &&
        any_list_runs(world, job, (struct gres){0}, 0, job->count, true))
        return "another plan could start now";
    return NULL;
}

/* Returns whether there was a plan. */
static bool check_job(const struct world *world, const struct snapshot *snapshot, unsigned seed)
{
    static const char *const partitions[] = {"", "a", "b", "a,b"};
    const struct wanted job = draw_job(world);
    struct sycldev_request *request = fixture_request(job.wish->text);
    char required[LIST_MAX], excluded[LIST_MAX];
    const struct demand demand = {
        .request = request,
        .count = job.count,
        .scope = job.per_job ? COUNT_PER_JOB : COUNT_PER_NODE,
        .partitions = partitions[job.partitions],
        .reservation = job.in_reservation ? "r" : NULL,
        .node_list = host_list(required, job.required),
        .excluded = host_list(excluded, job.excluded),
        .min_nodes = job.min_nodes,
        .max_nodes = job.max_nodes,
    };
    sycldev_error error = {""};
    struct plan plan;
    const enum plan_status status = plan_make(&plan, snapshot, &demand, &error);
    const char *fault = fault_of(world, &job, status, &plan);

    if (fault)
        ck_abort_msg("seed %u, \"%s\", %u for each %s on %u-%u nodes: %s (%s)", seed,
                     job.wish->text, job.count, scope_names[demand.scope], job.min_nodes,
                     job.max_nodes, fault, error.text);
    plan_clear(&plan);
    sycldev_request_free(request);
    return status == PLAN_MADE;
}

START_TEST(plans_agree_with_brute_force)
{
    unsigned plans = 0;

    for (unsigned seed = (unsigned)_i * CLUSTERS; seed < (unsigned)(_i + 1) * CLUSTERS; seed++) {
        state = seed * UINT64_C(0x9e3779b97f4a7c15);
        const struct world world = draw_world();
        struct snapshot *snapshot = describe(&world);

        for (unsigned job = 0; job < JOBS; job++)
            plans += check_job(&world, snapshot, seed);
        snapshot_free(snapshot);
    }
    /* Both answers must be common, or the draw proves little. */
    ck_assert_uint_gt(plans, CLUSTERS * JOBS / 5);
    ck_assert_uint_lt(plans, CLUSTERS * JOBS * 4 / 5);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *batches = getenv("PLAN_BATCHES");

    tcase_add_loop_test(tests, plans_agree_with_brute_force, 0,
                        batches ? (int)strtol(batches, NULL, 10) : BATCHES);
}
