/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/kind.h"

#include <stdlib.h>
#include <string.h>

#include "inventory/models.h"
#include "node/gres_list.h"
#include "request/selection.h"

uint32_t pool_hash(struct span type)
{
    char text[WORD_MAX];

    span_copy(text, sizeof(text), type);
    return gres_type_hash(text);
}

size_t kind_pool(const struct kind *kind, uint32_t hash)
{
    for (size_t pool = 0; pool < kind->pool_count; pool++)
        if (kind->pools[pool].hash == hash)
            return pool;
    return NO_POOL;
}

const char *kind_blind_spot(const struct kind *kind)
{
    if (kind->fault)
        return kind->fault;
    if (kind->opaque)
        return "Slurm hides it; powered-down nodes need PrivateData=cloud";
    return kind->pool_count && !kind_card_count(kind) ? "its features describe no SYCL device"
                                                      : NULL;
}

unsigned kind_card_units(const struct kind *kind, size_t card, const struct site_policy *policy)
{
    const struct card *model = &kind->shape.inventory->cards[card];

    if (!card_is_schedulable(model))
        return 0;
    return kind->shape.classes[card].cards * (policy->unit_is_tile ? model->tiles : 1);
}

static bool add_units(struct kind *kind, struct span type, uint32_t hash, unsigned units)
{
    size_t index = kind_pool(kind, hash);

    if (index == NO_POOL) {
        if (kind->pool_count == POOLS_MAX || type.length >= WORD_MAX)
            return false;
        index = kind->pool_count++;
        kind->pools[index].hash = hash;
        span_copy(kind->pools[index].type, WORD_MAX, type);
    }
    struct pool *pool = &kind->pools[index];

    pool->merged |= !span_is(type, pool->type);
    pool->units =
        pool->units + units < GRES_ITEM_COUNT_MAX ? pool->units + units : GRES_ITEM_COUNT_MAX;
    return true;
}

static bool read_pools(struct kind *kind, const char *gres, const struct site_policy *policy)
{
    struct span rest = span_of(gres);
    struct gres_item entry;

    while (gres_list_next(&rest, &entry))
        if (entry.count && span_is(entry.name, gres_mode_name(policy->gres)) &&
            !add_units(kind, entry.type, pool_hash(entry.type), entry.count))
            return false;
    return true;
}

/* Without a GRES, each class of cards stands for a pool. */
static bool imagine_pools(struct kind *kind, const struct site_policy *policy)
{
    for (size_t card = 0; card < kind_card_count(kind); card++) {
        const unsigned units = kind_card_units(kind, card, policy);
        const char *model = kind->shape.inventory->cards[card].model;

        if (units && !add_units(kind, span_of(model), (uint32_t)card, units))
            return false;
    }
    return true;
}

static size_t named_pool(const struct kind *kind, size_t card, const struct site_policy *policy)
{
    if (policy->gres == GRES_NONE)
        return kind_pool(kind, (uint32_t)card);
    const size_t pool = kind_pool(kind, gres_type_hash(kind->shape.classes[card].gres_type));

    return pool != NO_POOL ? pool : kind_pool(kind, gres_type_hash(""));
}

/*
 * Where Slurm detects the types itself, tokens name none. Such cards may be in any pool that the
 * named ones do not fill.
 */
static void assign_cards(struct kind *kind, const struct site_policy *policy)
{
    unsigned named[POOLS_MAX] = {0}, unnamed = 0, unfilled_pools = 0, unfilled = 0;

    for (size_t card = 0; card < kind_card_count(kind); card++) {
        const unsigned units = kind_card_units(kind, card, policy);
        const size_t pool = named_pool(kind, card, policy);

        if (units && pool != NO_POOL) {
            kind->pools_of_card[card] = 1U << pool;
            named[pool] += units;
        } else if (!kind->shape.classes[card].gres_type[0]) {
            unnamed += units;
        }
    }
    for (size_t pool = 0; pool < kind->pool_count; pool++) {
        if (named[pool] < kind->pools[pool].units) {
            unfilled_pools |= 1U << pool;
            unfilled += kind->pools[pool].units - named[pool];
        }
    }
    for (size_t pool = 0; pool < kind->pool_count; pool++)
        kind->pools[pool].described = !(unfilled_pools >> pool & 1) || unnamed >= unfilled;
    for (size_t card = 0; card < kind_card_count(kind); card++)
        if (kind_card_units(kind, card, policy) && !kind->pools_of_card[card] &&
            !kind->shape.classes[card].gres_type[0])
            kind->pools_of_card[card] = unfilled_pools;
}

int kind_init(struct kind *kind, const char *tokens, const char *gres,
              const struct site_policy *policy, sycldev_error *error)
{
    sycldev_error fault = {""};

    *kind = (struct kind){.opaque = !gres};
    if (shape_decode(&kind->shape, tokens, &fault) < 0)
        kind->shape = (struct shape){0};
    /* That is no fault of the node's, and must not keep jobs off it. */
    if (error_is_no_memory(&fault))
        return error_no_memory(error);
    if (!(policy->gres == GRES_NONE ? imagine_pools(kind, policy)
                                    : read_pools(kind, gres, policy))) {
        error_write(&fault, "it has more than %d GRES types, or one longer than %d characters",
                    POOLS_MAX, WORD_MAX - 1);
        kind->opaque = true;
        kind->pool_count = 0;
    }
    kind->pools_of_card = calloc(kind_card_count(kind) + 1, sizeof(*kind->pools_of_card));
    kind->fault = fault.text[0] ? strdup(fault.text) : NULL;
    if (!kind->pools_of_card || (fault.text[0] && !kind->fault)) {
        kind_clear(kind);
        return error_no_memory(error);
    }
    assign_cards(kind, policy);
    return 0;
}

void kind_clear(struct kind *kind)
{
    shape_clear(&kind->shape);
    free(kind->pools_of_card);
    free(kind->fault);
    *kind = (struct kind){0};
}

bool request_is_plain(const struct sycldev_request *request, const struct site_policy *policy)
{
    return policy->gres == GRES_SYCL &&
           request_term_count(request) == (request_gres_type(request) ? 1 : 0);
}

struct outlook demand_outlook(const struct demand *demand, const struct site_policy *policy)
{
    return (struct outlook){request_hierarchy(demand->request, demand->outlook.hierarchy),
                            demand->outlook.by_tile || policy->unit_is_tile};
}

/* The default selector's order, then discrete before integrated. */
static int card_rank(const struct card *card)
{
    return default_selector_score(card->type, SYCLDEV_BACKEND_OPENCL) + !card->integrated;
}

static int higher(int a, int b)
{
    return a > b ? a : b;
}

static bool plainly_matches(const struct pool *pool, const struct sycldev_request *request)
{
    const char *type = request_gres_type(request);

    return !type || (!pool->merged && span_is(span_of(type), pool->type));
}

void kind_fit(struct fit *fit, const struct kind *kind, const struct demand *demand,
              const struct site_policy *policy)
{
    const struct sycldev_inventory *inventory = kind->shape.inventory;
    const struct outlook outlook = demand_outlook(demand, policy);
    unsigned spoiled = 0;

    *fit = (struct fit){0};
    for (size_t card = 0; card < kind_card_count(kind); card++) {
        if (!request_card_backends(demand->request, inventory, card, outlook)) {
            spoiled |= kind->pools_of_card[card];
            continue;
        }
        const int rank = card_rank(&inventory->cards[card]);

        if (!card_is_schedulable(&inventory->cards[card]))
            fit->best_hosted = higher(fit->best_hosted, rank);
        fit->matching += kind_card_units(kind, card, policy);
        for (size_t pool = 0; pool < kind->pool_count; pool++)
            if (kind->pools_of_card[card] >> pool & 1)
                fit->rank[pool] = higher(fit->rank[pool], rank);
    }
    for (size_t index = 0; index < kind->pool_count; index++) {
        const struct pool *pool = &kind->pools[index];

        if (pool->described ? spoiled >> index & 1
                            : !request_is_plain(demand->request, policy) ||
                                  !plainly_matches(pool, demand->request))
            continue;
        if (!pool->described)
            fit->rank[index] = card_rank(&(struct card){.type = SYCLDEV_TYPE_GPU});
        fit->pools |= 1U << index;
        fit->units += pool->units;
        fit->best_unit = higher(fit->best_unit, fit->rank[index]);
    }
}
