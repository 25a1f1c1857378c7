/* SPDX-License-Identifier: BSD-3-Clause */
#include "placement/room.h"

/* What the job still lacks. */
struct lack {
    uint64_t nodes, units, cpus;
};

unsigned room_capacity(const struct search *search, unsigned units)
{
    if (search->hosted || search->demand->scope == COUNT_PER_NODE)
        return search->each;
    return units - units % search->each;
}

static unsigned free_units(const struct standing *standing, const struct node *node)
{
    unsigned units = 0;

    for (size_t pool = 0; pool < standing->kind->pool_count; pool++)
        if (standing->pools >> pool & 1)
            units += node->free[pool];
    return units;
}

static unsigned cpus_on_each(const struct search *search)
{
    return search->demand->cpus ? search->demand->cpus : 1;
}

bool room_beside_devices(const struct search *search, const struct node *node)
{
    return node->free_cpus >= (search->reach.exclusive ? node->cpus : cpus_on_each(search)) &&
           node->free_memory >= search->demand->memory && (!node->memory || node->free_memory);
}

static bool node_has_room(const struct search *search, const struct trial *trial,
                          const struct standing *standing, const struct node *node)
{
    if (!room_beside_devices(search, node))
        return false;
    for (size_t i = 0; trial->part_count > 1 && i < trial->part_count; i++)
        if (node->free[kind_pool(standing->kind, trial->parts[i].hash)] < trial->parts[i].count)
            return false;
    return free_units(standing, node) >= search->each;
}

/* Spares a full cluster a walk over its nodes. */
static bool kind_may_have_room(const struct search *search, const struct standing *standing)
{
    unsigned units = 0;

    for (size_t pool = 0; pool < standing->kind->pool_count; pool++)
        if (standing->pools >> pool & 1)
            units += standing->kind->pools[pool].most_free;
    return standing->open && lesser(units, standing->kind->most_free) >= search->each;
}

/* Moves the cursor to the next node with room that is not a required one. */
static void advance(const struct search *search, const struct trial *trial,
                    struct standing *standing, size_t from)
{
    const size_t end = standing->kind->end;
    size_t place = set_next(search->open, from, end);

    while (place < end &&
           (set_has(search->reach.required, place) ||
            !node_has_room(search, trial, standing, &search->snapshot->nodes[place])))
        place = set_next(search->open, place + 1, end);
    standing->cursor = place;
}

static struct standing *lightest(const struct search *search)
{
    struct standing *best = NULL;
    const struct node *best_node = NULL;

    for (size_t i = 0; i < search->standing_count; i++) {
        struct standing *standing = &search->standings[i];

        if (standing->cursor == standing->kind->end)
            continue;
        const struct node *node = &search->snapshot->nodes[standing->cursor];

        if (!best_node || node->weight < best_node->weight ||
            (node->weight == best_node->weight && node->number < best_node->number)) {
            best = standing;
            best_node = node;
        }
    }
    return best;
}

static void take_units(const struct trial *trial, const struct standing *standing,
                       struct node *node, struct kind *kind, uint64_t units)
{
    for (size_t pool = 0; pool < kind->pool_count; pool++) {
        uint64_t share = standing->pools >> pool & 1 ? lesser(units, node->free[pool]) : 0;

        for (size_t i = 0; trial->part_count > 1 && i < trial->part_count; i++)
            if (trial->parts[i].hash == kind->pools[pool].hash)
                share = trial->parts[i].count;
        node->free[pool] -= (uint16_t)share;
        kind->pools[pool].claimed += (double)share;
        units -= share;
    }
}

/* Gives the job as much of the node as leaves a share for each node that it still lacks. */
static void use_node(const struct search *search, const struct trial *trial,
                     const struct standing *standing, size_t place, struct snapshot *taken,
                     struct lack *lack)
{
    const struct node *node = &search->snapshot->nodes[place];

    lack->nodes -= lesser(lack->nodes, 1);
    const uint64_t spare_units = lack->units - lesser(lack->units, lack->nodes * search->each);
    const uint64_t spare_cpus = lack->cpus - lesser(lack->cpus, lack->nodes * cpus_on_each(search));
    const uint64_t units = lesser(room_capacity(search, free_units(standing, node)),
                                  spare_units > search->each ? spare_units : search->each);
    const uint64_t cpus = lesser(
        node->free_cpus, spare_cpus > cpus_on_each(search) ? spare_cpus : cpus_on_each(search));

    lack->units -= lesser(lack->units, units);
    lack->cpus -= lesser(lack->cpus, cpus);
    if (!taken)
        return;
    const bool whole = search->reach.exclusive || (taken->policy.gres == GRES_NONE && units);
    struct node *changed = &taken->nodes[place];

    take_units(trial, standing, changed, &taken->kinds[standing->number], units);
    changed->free_cpus = whole ? 0 : (uint16_t)(changed->free_cpus - cpus);
    changed->free_memory -= search->demand->memory;
}

static bool use_required_nodes(const struct search *search, const struct trial *trial,
                               struct snapshot *taken, struct lack *lack, uint64_t *weight)
{
    for (size_t i = 0; search->reach.required_count && i < search->standing_count; i++) {
        const struct standing *standing = &search->standings[i];
        const size_t end = standing->kind->end;

        for (size_t place = set_next(search->reach.required, standing->kind->first, end);
             place < end; place = set_next(search->reach.required, place + 1, end)) {
            const struct node *node = &search->snapshot->nodes[place];

            if (!set_has(search->open, place) || !node_has_room(search, trial, standing, node))
                return false;
            use_node(search, trial, standing, place, taken, lack);
            *weight = node->weight > *weight ? node->weight : *weight;
        }
    }
    return true;
}

bool room_find(struct search *search, const struct trial *trial, struct snapshot *taken,
               uint64_t *weight)
{
    struct lack lack = {search->min_nodes, search->total, search->demand->total_cpus};

    *weight = 0;
    if (!use_required_nodes(search, trial, taken, &lack, weight))
        return false;
    for (size_t i = 0; i < search->standing_count; i++) {
        struct standing *standing = &search->standings[i];

        standing->cursor = standing->kind->end;
        if (standing->verdict == SERVES && kind_may_have_room(search, standing))
            advance(search, trial, standing, standing->kind->first);
    }
    for (size_t used = search->reach.required_count; lack.nodes || lack.units || lack.cpus;) {
        struct standing *standing = lightest(search);

        if (!standing || used == search->max_nodes)
            return false;
        const struct node *node = &search->snapshot->nodes[standing->cursor];
        const uint64_t slots = search->max_nodes - used;

        /* With few nodes allowed, one that cannot hold its share would only waste a place. */
        if (slots > lack.units + lack.cpus ||
            (room_capacity(search, free_units(standing, node)) * slots >= lack.units &&
             node->free_cpus * slots >= lack.cpus)) {
            use_node(search, trial, standing, standing->cursor, taken, &lack);
            *weight = node->weight > *weight ? node->weight : *weight;
            used++;
        }
        if (lack.nodes || lack.units || lack.cpus)
            advance(search, trial, standing, standing->cursor + 1);
    }
    return true;
}
