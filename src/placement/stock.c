/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/stock.h"

#include <stdlib.h>
#include <string.h>

const char *const use_names[USES] = {"free", "busy", "reserved", "drained"};

static unsigned undescribed_units(const struct kind *kind, size_t pool,
                                  const struct site_policy *policy)
{
    unsigned units = kind->pools[pool].described ? 0 : kind->pools[pool].units;

    for (size_t card = 0; card < kind_card_count(kind); card++)
        if (kind->pools_of_card[card] >> pool & 1)
            units -= lesser(units, kind_card_units(kind, card, policy));
    return units;
}

bool lot_next(struct lot *lot, size_t *cursor, const struct site_policy *policy)
{
    const struct kind *kind = lot->kind;

    if (*cursor < kind_card_count(kind)) {
        const size_t card = (*cursor)++;
        const char *type = kind->shape.classes[card].gres_type;

        *lot = (struct lot){kind, card, type[0] ? type : kind->shape.inventory->cards[card].model,
                            kind->pools_of_card[card], kind_card_units(kind, card, policy)};
        lot->units += lot_is_hosted(lot);
        return true;
    }
    while (*cursor < kind_card_count(kind) + kind->pool_count) {
        const size_t pool = (*cursor)++ - kind_card_count(kind);

        *lot = (struct lot){kind, NO_CARD, kind->pools[pool].type, 1U << pool,
                            undescribed_units(kind, pool, policy)};
        if (lot->units)
            return true;
    }
    return false;
}

bool lot_is_hosted(const struct lot *lot)
{
    return lot->card != NO_CARD &&
           !card_is_schedulable(&lot->kind->shape.inventory->cards[lot->card]);
}

bool lot_meets(const struct lot *lot, const struct demand *demand, const struct site_policy *policy)
{
    struct fit fit;

    if (lot->card != NO_CARD)
        return request_card_backends(demand->request, lot->kind->shape.inventory, lot->card,
                                     demand_outlook(demand, policy));
    kind_fit(&fit, lot->kind, demand, policy);
    return fit.pools & lot->pools;
}

const struct sycldev_device *lot_view(const struct lot *lot, struct outlook outlook)
{
    const struct sycldev_device *best = NULL;
    size_t count = 0;

    if (lot->card == NO_CARD)
        return NULL;
    const struct sycldev_device *views =
        inventory_card_devices(lot->kind->shape.inventory, lot->card, &count);

    for (size_t i = 0; i < count; i++)
        if (outlook_shows(outlook, &views[i]) &&
            (!best || best_backend(1U << best->backend | 1U << views[i].backend) != best->backend))
            best = &views[i];
    return best ? best : views;
}

/* A platform's name changes with a card's neighbours, so it parts two only if a term tests it. */
static bool views_are_alike(const struct sycldev_device *a, const struct sycldev_device *b,
                            const struct sycldev_request *request)
{
    for (size_t term = 0; term < request_term_count(request); term++)
        if (request_term_holds(request, term, a, HIERARCHY_FLAT) !=
            request_term_holds(request, term, b, HIERARCHY_FLAT))
            return false;
    return a->backend == b->backend && a->tile == b->tile && a->memory == b->memory &&
           a->compute_units == b->compute_units && a->aspects == b->aspects &&
           a->subgroups == b->subgroups && strcmp(a->name, b->name) == 0 &&
           strcmp(a->driver_version, b->driver_version) == 0;
}

static bool lots_are_alike(const struct lot *a, const struct lot *b,
                           const struct sycldev_request *request)
{
    size_t count = 0, other_count = 0;

    if (strcmp(a->type, b->type) != 0 || (a->card == NO_CARD) != (b->card == NO_CARD))
        return false;
    if (a->card == NO_CARD)
        return true;
    const struct sycldev_device *views =
        inventory_card_devices(a->kind->shape.inventory, a->card, &count);
    const struct sycldev_device *others =
        inventory_card_devices(b->kind->shape.inventory, b->card, &other_count);
    const struct card *x = device_card(views), *y = device_card(others);
    bool alike = count == other_count && x->type == y->type && x->vendor_id == y->vendor_id &&
                 x->tiles == y->tiles && strcmp(x->arch, y->arch) == 0 &&
                 strcmp(x->model, y->model) == 0;

    for (size_t i = 0; alike && i < count; i++)
        alike = views_are_alike(&views[i], &others[i], request);
    return alike;
}

static struct stock *stock_of(struct stock_list *list, const struct lot *lot,
                              const struct sycldev_request *request, size_t words)
{
    for (size_t i = 0; i < list->count; i++)
        if (lots_are_alike(&list->stocks[i].sample, lot, request))
            return &list->stocks[i];
    list->stocks[list->count] =
        (struct stock){.sample = *lot, .nodes = list->sets + list->count * words};
    return &list->stocks[list->count++];
}

/* Slurm counts by pool, so where lots share one, the earlier lot is taken to be the free one. */
static void count_node(struct stock *stock, const struct lot *lot, const struct node *node,
                       unsigned earlier_units, bool is_open)
{
    unsigned known = lot_is_hosted(lot), idle = known && node->free_cpus;

    for (size_t pool = 0; pool < lot->kind->pool_count; pool++) {
        if (lot->pools >> pool & 1) {
            known += lot->kind->pools[pool].units;
            idle += node->free[pool];
        }
    }
    known = node->unavailable ? 0 : lesser(known - lesser(known, earlier_units), lot->units);
    idle = lesser(idle - lesser(idle, earlier_units), known);
    stock->units += lot->units;
    stock->by_use[is_open ? USE_FREE : USE_RESERVED] += idle;
    stock->by_use[USE_BUSY] += known - idle;
    stock->by_use[USE_DRAINED] += lot->units - known;
}

static unsigned units_before(const struct lot *lot, size_t end, const struct site_policy *policy)
{
    struct lot earlier = {.kind = lot->kind};
    unsigned units = 0;

    for (size_t cursor = 0; lot_next(&earlier, &cursor, policy) && cursor < end;)
        units += earlier.pools & lot->pools ? earlier.units : 0;
    return units;
}

static int compare_stocks(const void *left, const void *right)
{
    const struct stock *a = left, *b = right;
    int order = COMPARE(lot_is_hosted(&a->sample), lot_is_hosted(&b->sample));

    if (!order)
        order = COMPARE(b->units, a->units);
    if (!order)
        order = strcmp(a->sample.type, b->sample.type);
    return order ? order : COMPARE(a->sample.kind->first, b->sample.kind->first);
}

int stock_list_take(struct stock_list *list, const struct snapshot *snapshot,
                    const struct sycldev_request *request, const uint64_t *set,
                    const uint64_t *open, sycldev_error *error)
{
    const size_t words = set_words(snapshot->node_count);
    size_t most = 1;

    for (size_t number = 0; number < snapshot->kind_count; number++)
        most += kind_card_count(&snapshot->kinds[number]) + snapshot->kinds[number].pool_count;
    *list = (struct stock_list){.stocks = calloc(most, sizeof(struct stock)),
                                .sets = calloc(most, words * sizeof(uint64_t))};
    if (!list->stocks || !list->sets)
        return error_no_memory(error);
    for (size_t number = 0; number < snapshot->kind_count; number++) {
        const struct kind *kind = &snapshot->kinds[number];
        struct lot lot = {.kind = kind};

        if (set && !set_count(set, kind->first, kind->end))
            continue;
        for (size_t cursor = 0; lot_next(&lot, &cursor, &snapshot->policy);) {
            struct stock *stock = stock_of(list, &lot, request, words);
            const unsigned earlier_units = units_before(&lot, cursor, &snapshot->policy);

            for (size_t place = kind->first; place < kind->end; place++) {
                if (set && !set_has(set, place))
                    continue;
                stock->node_count += !set_has(stock->nodes, place);
                set_add(stock->nodes, place);
                count_node(stock, &lot, &snapshot->nodes[place], earlier_units,
                           open ? set_has(open, place) : !set_has(snapshot->reserved, place));
            }
        }
    }
    qsort(list->stocks, list->count, sizeof(*list->stocks), compare_stocks);
    return 0;
}

void stock_list_clear(struct stock_list *list)
{
    free(list->sets);
    free(list->stocks);
    *list = (struct stock_list){0};
}
