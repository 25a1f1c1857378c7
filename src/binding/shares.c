/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Divides devices among tasks. The pieces are first cut into blocks, each with seats for tasks;
 * then the tasks take their seats, those with the least choice first. The cost for each task
 * depends on the number of pieces alone.
 */
#include "binding/binding.h"

#include <string.h>

#include "binding/cpus.h"

enum {
    PIECES_MAX = CARDS_MAX * TILES_MAX,
};

struct piece {
    uint16_t card;
    uint16_t tiles;
};

/* Cards that have the same nearest CPUs. */
struct region {
    const char *list;
    cpu_set_t cpus;
    size_t pieces; /* that are in no block yet */
    size_t tasks;  /* on those CPUs, that have no seat yet */
};

struct block {
    struct share share;
    uint32_t seats;
};

struct division {
    size_t piece_count, region_count, block_count;
    cpu_set_t near_any;
    struct piece pieces[PIECES_MAX];
    struct block blocks[PIECES_MAX];
    struct region regions[CARDS_MAX];
    uint8_t region_of_card[CARDS_MAX];
};

enum closeness {
    FAR,
    NEAR_SOME,     /* of the block's pieces */
    NEAR_ALL,      /* and perhaps near other regions too */
    NEAR_ONLY_THIS /* region */
};

static size_t list_pieces(const struct binding *binding, const struct tile_set *part,
                          struct piece *pieces)
{
    const bool by_tile = binding->step->bind.grain == BIND_TILE;
    size_t count = 0;

    for (size_t card = 0; card < binding->step->inventory->card_count; card++) {
        unsigned left = binding->usable.tiles[card] & (part != NULL ? part->tiles[card] : ~0U);

        while (left != 0) {
            const unsigned tiles = by_tile ? left & -left : left;
            pieces[count++] = (struct piece){(uint16_t)card, (uint16_t)tiles};
            left &= ~tiles;
        }
    }
    return count;
}

static struct region *piece_region(struct division *division, size_t piece)
{
    return &division->regions[division->region_of_card[division->pieces[piece].card]];
}

static void find_regions(struct division *division, const struct sycldev_inventory *inventory,
                         const cpu_set_t *cpus, size_t tasks)
{
    division->region_count = 0;
    CPU_ZERO(&division->near_any);
    for (size_t piece = 0; piece < division->piece_count; piece++) {
        const size_t card = division->pieces[piece].card;
        const char *list = inventory->cards[card].cpus;
        size_t index = 0;

        while (index < division->region_count && strcmp(division->regions[index].list, list) != 0)
            index++;
        struct region *region = &division->regions[index];
        if (index == division->region_count) {
            division->region_count++;
            *region = (struct region){.list = list};
            cpus_parse(list, &region->cpus);
            CPU_OR(&division->near_any, &division->near_any, &region->cpus);
            for (size_t task = 0; task < tasks; task++)
                region->tasks += cpus == NULL || cpus_overlap(&cpus[task], &region->cpus);
        }
        division->region_of_card[card] = (uint8_t)index;
        region->pieces++;
    }
}

/*
 * Where the split is uneven, some blocks get one more piece, or one more seat. It goes where the
 * region has more pieces than its tasks would otherwise take, or more tasks than seats.
 */
static void cut_blocks(struct division *division, size_t tasks)
{
    const bool crowded = tasks > division->piece_count;
    const size_t blocks = crowded ? division->piece_count : tasks;
    const size_t things = crowded ? tasks : division->piece_count;
    const size_t each = things / blocks;
    size_t extras = things % blocks;
    size_t next = 0;

    for (size_t index = 0; index < blocks; index++) {
        struct region *region = piece_region(division, next);
        const bool wanted =
            crowded ? region->tasks > region->pieces * each : region->pieces > region->tasks * each;
        const bool extra = extras > 0 && (wanted || extras == blocks - index);
        const size_t pieces = crowded ? 1 : each + extra;
        const size_t seats = crowded ? each + extra : 1;

        division->blocks[index] =
            (struct block){{(uint16_t)next, (uint16_t)pieces}, (uint32_t)seats};
        extras -= extra;
        region->tasks -= seats < region->tasks ? seats : region->tasks;
        for (const size_t end = next + pieces; next < end; next++)
            piece_region(division, next)->pieces--;
    }
    division->block_count = blocks;
}

static enum closeness closeness(struct division *division, struct share share,
                                const cpu_set_t *cpus)
{
    const struct region *previous = NULL;
    bool some = false;
    bool all = true;
    bool only = true;
    cpu_set_t telling;

    CPU_AND(&telling, cpus, &division->near_any);
    for (size_t piece = share.first; piece < (size_t)share.first + share.count; piece++) {
        const struct region *region = piece_region(division, piece);

        if (region == previous)
            continue;
        previous = region;
        const bool near = cpus_overlap(&telling, &region->cpus);
        some |= near;
        all &= near;
        only &= near && cpus_within(&telling, &region->cpus);
    }
    if (all)
        return only ? NEAR_ONLY_THIS : NEAR_ALL;
    return some ? NEAR_SOME : FAR;
}

static void take_seats(struct division *division, enum closeness least, const cpu_set_t *cpus,
                       size_t tasks, struct share *shares)
{
    for (size_t task = 0; task < tasks; task++) {
        for (size_t index = 0; shares[task].count == 0 && index < division->block_count; index++) {
            struct block *block = &division->blocks[index];

            if (block->seats > 0 &&
                (least == FAR || closeness(division, block->share, &cpus[task]) >= least)) {
                block->seats--;
                shares[task] = block->share;
            }
        }
    }
}

void binding_divide(const struct binding *binding, const struct tile_set *part,
                    const cpu_set_t *cpus, size_t tasks, struct share *shares)
{
    struct division division;

    division.piece_count = list_pieces(binding, part, division.pieces);
    const bool undivided = binding->step->bind.grain == BIND_NONE || tasks <= 1;
    for (size_t task = 0; task < tasks; task++)
        shares[task] = (struct share){0, undivided ? (uint16_t)division.piece_count : 0};
    if (undivided || division.piece_count == 0)
        return;

    find_regions(&division, binding->step->inventory, cpus, tasks);
    cut_blocks(&division, tasks);
    for (enum closeness least = NEAR_ONLY_THIS; cpus != NULL && least != FAR; least--)
        take_seats(&division, least, cpus, tasks, shares);
    take_seats(&division, FAR, cpus, tasks, shares);
}

void binding_share(const struct binding *binding, const struct tile_set *part, struct share share,
                   struct tile_set *tile_set)
{
    struct piece pieces[PIECES_MAX];
    const size_t count = list_pieces(binding, part, pieces);

    *tile_set = (struct tile_set){0};
    for (size_t piece = share.first; piece < count && piece - share.first < share.count; piece++)
        tile_set->tiles[pieces[piece].card] |= pieces[piece].tiles;
}
