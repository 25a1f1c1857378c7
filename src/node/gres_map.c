/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_map.h"

#include <string.h>

static bool gres_count_takes(const struct gres_count *gres_count, const struct card *card)
{
    return gres_count->type[0] == '\0' || strcmp(gres_count->type, card->model) == 0;
}

static int report_unfilled(const struct sycldev_inventory *inventory,
                           const struct gres_devices *gres_devices,
                           const struct gres_count *gres_count, size_t found, const bool *foreign,
                           sycldev_error *error)
{
    bool twice = false;

    for (size_t unit = 0; unit < gres_devices->unit_count; unit++) {
        const size_t card = gres_devices->units[unit].card;
        twice |= foreign[card] && gres_count_takes(gres_count, &inventory->cards[card]);
    }
    return error_set(error, "the node is configured with sycl:%s%s%zu but has %zu%s",
                     gres_count->type, gres_count->type[0] != '\0' ? ":" : "", gres_count->count,
                     found, twice ? ", since a device cannot be both GRES gpu and GRES sycl" : "");
}

/* A vendor's variables belong to whoever hands out its cards, so ours keep out of the way. */
static void leave_foreign(struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                          const bool *foreign)
{
    for (size_t card = 0; card < inventory->card_count; card++) {
        for (size_t other = 0; foreign[card] && other < inventory->card_count; other++)
            gres_map->unmanaged[other] |=
                inventory->cards[other].vendor_id == inventory->cards[card].vendor_id;
    }
    for (size_t bit = 0; bit < gres_map->count; bit++)
        gres_map->unmanaged[gres_map->units[bit].card] = false;
}

int gres_map_fill(struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                  const struct gres_devices *gres_devices, const struct gres_count *gres_counts,
                  size_t type_count, const bool foreign[CARDS_MAX], sycldev_error *error)
{
    struct gres_bitmap taken = {0};
    int result = 0;

    *gres_map = (struct gres_map){0};
    for (size_t index = 0; index < type_count; index++) {
        size_t found = 0;

        for (size_t unit = 0; unit < gres_devices->unit_count && found < gres_counts[index].count;
             unit++) {
            const size_t card = gres_devices->units[unit].card;

            if (!taken.set[unit] && !foreign[card] &&
                gres_count_takes(&gres_counts[index], &inventory->cards[card])) {
                taken.set[unit] = true;
                gres_map->units[gres_map->count++] = gres_devices->units[unit];
                found++;
            }
        }
        if (found < gres_counts[index].count && result == 0)
            result = report_unfilled(inventory, gres_devices, &gres_counts[index], found, foreign,
                                     error);
    }
    if (type_count == 0)
        gres_map_leave_rest(gres_map, inventory, gres_devices);
    leave_foreign(gres_map, inventory, foreign);
    return result;
}

void gres_map_leave_rest(struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                         const struct gres_devices *gres_devices)
{
    for (size_t card = 0; card < inventory->card_count; card++)
        gres_map->unmanaged[card] = !gres_devices->excluded[card];
    for (size_t bit = 0; bit < gres_map->count; bit++) {
        if (gres_map->units[bit].card < CARDS_MAX)
            gres_map->unmanaged[gres_map->units[bit].card] = false;
    }
}

size_t gres_bitmap_count(const struct gres_bitmap *bits)
{
    size_t count = 0;

    for (size_t bit = 0; bit < UNITS_MAX; bit++)
        count += bits->set[bit];
    return count;
}

bool gres_bitmap_parse(struct gres_bitmap *bits, const char *list)
{
    struct span rest = span_of(list);
    struct span item;

    *bits = (struct gres_bitmap){0};
    while (list != NULL && span_next(&rest, ',', &item)) {
        uint64_t bit = 0;
        if (!span_number(item, UNITS_MAX - 1, &bit))
            return false;
        bits->set[bit] = true;
    }
    return true;
}

void gres_bitmap_spread(struct gres_bitmap *bits, const struct gres_bitmap *among)
{
    const struct gres_bitmap places = *bits;
    size_t place = 0;

    for (size_t bit = 0; bit < UNITS_MAX; bit++)
        bits->set[bit] = among->set[bit] && places.set[place++];
}

int gres_map_get_tiles(const struct gres_map *gres_map, const struct sycldev_inventory *inventory,
                       const struct gres_bitmap *bits, struct tile_set *tile_set,
                       sycldev_error *error)
{
    *tile_set = (struct tile_set){0};
    for (size_t bit = 0; bit < UNITS_MAX; bit++) {
        if (!bits->set[bit])
            continue;
        if (bit >= gres_map->count)
            return error_set(error, "unit %zu was granted, but this node has only %zu", bit,
                             gres_map->count);
        if (gres_map->units[bit].card == CARD_LOST)
            return error_set(error, "no driver shows the granted GPU %zu", bit);
        if (gres_map->units[bit].card != CARD_UNKNOWN)
            tile_set_add(tile_set, inventory, gres_map->units[bit]);
    }
    return 0;
}
