/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_bitmap.h"

struct gres_bitmap gres_bitmap_of_node(const struct gres_devices *gres_devices)
{
    struct gres_bitmap bitmap = {0};

    for (size_t index = 0; index < gres_devices->unit_count; index++)
        bitmap.set[index] = gres_devices->units[index].card != CARD_LOST;
    return bitmap;
}

bool gres_bitmap_parse(struct gres_bitmap *bitmap, const char *list)
{
    struct span rest = span_of(list);

    *bitmap = (struct gres_bitmap){0};
    if (list == NULL)
        return true;
    for (struct span item; span_next(&rest, ',', &item);) {
        uint64_t index = 0;

        if (!span_number(item, UNITS_MAX - 1, &index))
            return false;
        bitmap->set[index] = true;
    }
    return true;
}

size_t gres_bitmap_count(const struct gres_bitmap *bitmap)
{
    size_t count = 0;

    for (size_t index = 0; index < UNITS_MAX; index++)
        if (bitmap->set[index])
            count++;
    return count;
}

void gres_bitmap_to_global(struct gres_bitmap *bitmap, const struct gres_bitmap *allocation)
{
    const struct gres_bitmap local = *bitmap;
    size_t local_index = 0;

    *bitmap = (struct gres_bitmap){0};
    for (size_t index = 0; index < UNITS_MAX; index++)
        if (allocation->set[index])
            bitmap->set[index] = local.set[local_index++];
}

int gres_bitmap_get_tiles(const struct gres_bitmap *bitmap, const struct gres_devices *gres_devices,
                          const struct sycldev_inventory *inventory, struct tile_set *tiles,
                          sycldev_error *error)
{
    *tiles = (struct tile_set){0};
    for (size_t index = 0; index < UNITS_MAX; index++) {
        const struct unit unit = gres_devices->units[index];

        if (!bitmap->set[index])
            continue;
        if (index >= gres_devices->unit_count)
            return error_set(error, "unit %zu was granted, but this node has only %zu", index,
                             gres_devices->unit_count);
        if (unit.card == CARD_LOST && gres_devices->mistake.text[0] != '\0')
            return error_set(error, "the granted GPU %zu is withheld: %s", index,
                             gres_devices->mistake.text);
        if (unit.card == CARD_LOST || unit.card == CARD_NO_DRIVER)
            return error_set(error, "no driver shows the granted GPU %zu%s", index,
                             unit.card == CARD_LOST ? ", or the site excludes it" : "");
        if (unit.card != CARD_UNKNOWN)
            tile_set_add(tiles, inventory, unit);
    }
    return 0;
}
