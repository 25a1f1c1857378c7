/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the first reason, from the devices outward, why no GRES can serve a job. */
#include <inttypes.h>
#include <string.h>

#include "placement/search.h"
#include "request/miss.h"

static bool matches(const struct standing *standing)
{
    return standing->fit.matching || standing->fit.units || standing->fit.best_hosted;
}

/* The first node of the standing's kind in a set, or NULL. */
static const char *first_node(const struct search *search, const struct standing *standing,
                              const uint64_t *set)
{
    const size_t place = set_next(set, standing->kind->first, standing->kind->end);

    return place < standing->kind->end ? snapshot_node_name(search->snapshot, place) : NULL;
}

static void consider_kind(struct miss *miss, const struct search *search, const struct kind *kind)
{
    const struct sycldev_inventory *inventory = kind->shape.inventory;

    for (size_t card = 0; inventory && card < inventory->card_count; card++)
        miss_consider_card(miss, search->demand->request, inventory, card,
                           demand_outlook(search->demand, &search->snapshot->policy));
}

/* Nodes that we know nothing of may be the very ones that the user had in mind. */
static void mention_blind_spot(const struct search *search, const uint64_t *set,
                               sycldev_error *error)
{
    for (size_t i = 0; i < search->standing_count; i++) {
        const struct kind *kind = search->standings[i].kind;
        const char *node = first_node(search, &search->standings[i], set);

        if (!node || !kind_blind_spot(kind))
            continue;
        text_append(error->text, sizeof(error->text), " (node %s was passed over: %s)", node,
                    kind_blind_spot(kind));
        return;
    }
}

static bool refuse_required_node(const struct search *search, sycldev_error *error)
{
    const struct reach *reach = &search->reach;
    const size_t end = search->snapshot->node_count;

    for (size_t place = set_next(reach->required, 0, end); place < end;
         place = set_next(reach->required, place + 1, end)) {
        const char *name = snapshot_node_name(search->snapshot, place);
        const struct kind *kind = &search->snapshot->kinds[search->snapshot->nodes[place].kind];
        struct standing standing = {.kind = kind};
        struct miss miss = {0};

        kind_fit(&standing.fit, kind, search->demand, &search->snapshot->policy);
        if (!set_has(reach->placed, place)) {
            error_write(error, "node %s is excluded, or outside the job's partition or reservation",
                        name);
        } else if (!matches(&standing)) {
            consider_kind(&miss, search, kind);
            miss_report(&miss, search->demand->request, error);
            error_prefix(error, "on node %s", name);
            mention_blind_spot(search, reach->required, error);
        } else if (!set_has(reach->usable, place)) {
            error_write(error, "node %s lacks the job's features, CPUs or memory", name);
        } else if (!search->hosted && standing.fit.matching < search->each) {
            error_write(error, "the job needs %u matching units on each node, and %s has %u",
                        search->each, name, standing.fit.matching);
        } else {
            continue;
        }
        return true;
    }
    return false;
}

/* Points to matching devices that only the job's own limits keep from it. */
static void mention_other_nodes(const struct search *search, sycldev_error *error)
{
    const struct snapshot *snapshot = search->snapshot;

    for (size_t i = 0; i < snapshot->kind_count; i++) {
        struct standing standing = {.kind = &snapshot->kinds[i]};

        kind_fit(&standing.fit, standing.kind, search->demand, &snapshot->policy);
        if (matches(&standing)) {
            text_append(error->text, sizeof(error->text),
                        " (one that does is outside the job's partition, reservation or nodes)");
            return;
        }
    }
    mention_blind_spot(search, search->reach.placed, error);
}

static bool refuse_devices(const struct search *search, sycldev_error *error)
{
    const char *unfit = NULL;
    struct miss miss = {0};

    for (size_t i = 0; i < search->standing_count; i++) {
        const struct standing *standing = &search->standings[i];
        const char *node = first_node(search, standing, search->reach.placed);

        if (standing->usable && matches(standing))
            return false;
        if (node && matches(standing))
            unfit = node;
        else if (node)
            consider_kind(&miss, search, standing->kind);
    }
    if (unfit) {
        error_write(error,
                    "the nodes with matching devices, such as %s, lack the job's features, CPUs or "
                    "memory",
                    unfit);
    } else {
        miss_report(&miss, search->demand->request, error);
        mention_other_nodes(search, error);
    }
    return true;
}

/* Adds why a unit of that kind of node does not count. type narrows the choice, unless NULL. */
static bool mention_miss(const struct search *search, const struct kind *kind, const char *type,
                         sycldev_error *error)
{
    const struct sycldev_inventory *inventory = kind->shape.inventory;
    const struct sycldev_request *request = search->demand->request;
    const struct outlook outlook = demand_outlook(search->demand, &search->snapshot->policy);
    struct miss miss = {0};
    char actual[TEXT_MAX];

    for (size_t card = 0; inventory && card < inventory->card_count; card++)
        if ((!type || strcmp(kind->shape.classes[card].gres_type, type) == 0) &&
            !request_card_backends(request, inventory, card, outlook))
            miss_consider_card(&miss, request, inventory, card, outlook);
    if (!miss.closest)
        return false;
    term_describe(request, miss.first_failed_term, miss.closest, miss.hierarchy, actual,
                  sizeof(actual));
    text_append(error->text, sizeof(error->text), " (the %s %s)", device_card(miss.closest)->model,
                actual);
    return true;
}

static void refuse_units(const struct search *search, const struct standing *fullest, unsigned most,
                         sycldev_error *error)
{
    error_write(error, "no node has %u matching units: the most is %u, on %s", search->each, most,
                most ? first_node(search, fullest, search->reach.usable) : "any");
    mention_miss(search, fullest->kind, NULL, error);
}

static void refuse_type(const struct search *search, sycldev_error *error)
{
    const char *type = search->demand->type;

    error_write(error, "too few units of GRES type \"%.*s\" meet the request", QUOTE_MAX, type);
    for (size_t i = 0; i < search->standing_count; i++)
        if (search->standings[i].usable &&
            mention_miss(search, search->standings[i].kind, type, error))
            break;
}

static void refuse_count(const struct search *search, sycldev_error *error)
{
    const struct standing *fullest = &search->standings[0], *stranded = NULL;
    unsigned most = 0;
    size_t nodes = 0;
    uint64_t units = 0;

    for (size_t i = 0; i < search->standing_count; i++) {
        const struct standing *standing = &search->standings[i];
        const struct fit *fit = &standing->fit;

        if (!standing->usable)
            continue;
        if (fit->units > most) {
            most = fit->units;
            fullest = standing;
        }
        if (fit->matching >= search->each && fit->matching > fit->units)
            stranded = standing;
        if (search->hosted ? fit->best_hosted > 0 : fit->units >= search->each) {
            nodes += standing->usable;
            units += standing->usable * fit->units;
        }
    }
    if (stranded && (nodes < search->min_nodes || units < search->total))
        error_write(error,
                    "node %s has matching devices, but no type in its Gres selects them alone",
                    first_node(search, stranded, search->reach.usable));
    else if (most < search->each)
        refuse_units(search, fullest, most, error);
    else if (nodes < search->min_nodes)
        error_write(error, "the job needs %zu nodes, and only %zu can meet its request",
                    search->min_nodes, nodes);
    else if (units < search->total)
        error_write(error, "the job needs %" PRIu64 " matching units, and there are only %" PRIu64,
                    search->total, units);
    else if (search->demand->type && search->demand->type[0])
        refuse_type(search, error);
    else
        error_write(error,
                    "no one GRES selects enough matching devices within the job's number of nodes "
                    "and one partition%s",
                    search->snapshot->policy.always_typed ? ", and this site requires a type" : "");
}

enum plan_status search_refuse(struct search *search, sycldev_error *error)
{
    if (!error)
        return PLAN_REFUSED;
    search_confine(search, NULL);
    if (!refuse_required_node(search, error) && !refuse_devices(search, error))
        refuse_count(search, error);
    return PLAN_REFUSED;
}
