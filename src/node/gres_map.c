/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/gres_map.h"

#include <string.h>

static bool quota_takes(const struct quota *quota, const struct card *card)
{
    return quota->type[0] == '\0' || strcmp(quota->type, card->model) == 0;
}

static int report_unfilled(const struct sycldev_inventory *inventory, const struct offer *offer,
                           const struct quota *quota, size_t found, const bool *foreign,
                           sycldev_error *error)
{
    bool twice = false;

    for (size_t unit = 0; unit < offer->unit_count; unit++) {
        const size_t card = offer->units[unit].card;
        twice |= foreign[card] && quota_takes(quota, &inventory->cards[card]);
    }
    return error_set(error, "the node is configured with sycl:%s%s%zu but has %zu%s", quota->type,
                     quota->type[0] != '\0' ? ":" : "", quota->count, found,
                     twice ? ", since a device cannot be both GRES gpu and GRES sycl" : "");
}

/* A vendor's variables belong to whoever hands out its cards, so ours keep out of the way. */
static void leave_foreign(struct allotment *allotment, const struct sycldev_inventory *inventory,
                          const bool *foreign)
{
    for (size_t card = 0; card < inventory->card_count; card++) {
        for (size_t other = 0; foreign[card] && other < inventory->card_count; other++)
            allotment->unmanaged[other] |=
                inventory->cards[other].vendor_id == inventory->cards[card].vendor_id;
    }
    for (size_t bit = 0; bit < allotment->count; bit++)
        allotment->unmanaged[allotment->units[bit].card] = false;
}

int allotment_fill(struct allotment *allotment, const struct sycldev_inventory *inventory,
                   const struct offer *offer, const struct quota *quotas, size_t quota_count,
                   const bool foreign[CARDS_MAX], sycldev_error *error)
{
    struct bits taken = {0};
    int result = 0;

    *allotment = (struct allotment){0};
    for (size_t index = 0; index < quota_count; index++) {
        size_t found = 0;

        for (size_t unit = 0; unit < offer->unit_count && found < quotas[index].count; unit++) {
            const size_t card = offer->units[unit].card;

            if (!taken.set[unit] && !foreign[card] &&
                quota_takes(&quotas[index], &inventory->cards[card])) {
                taken.set[unit] = true;
                allotment->units[allotment->count++] = offer->units[unit];
                found++;
            }
        }
        if (found < quotas[index].count && result == 0)
            result = report_unfilled(inventory, offer, &quotas[index], found, foreign, error);
    }
    if (quota_count == 0)
        allotment_leave_rest(allotment, inventory, offer);
    leave_foreign(allotment, inventory, foreign);
    return result;
}

void allotment_leave_rest(struct allotment *allotment, const struct sycldev_inventory *inventory,
                          const struct offer *offer)
{
    for (size_t card = 0; card < inventory->card_count; card++)
        allotment->unmanaged[card] = !offer->excluded[card];
    for (size_t bit = 0; bit < allotment->count; bit++) {
        if (allotment->units[bit].card < CARDS_MAX)
            allotment->unmanaged[allotment->units[bit].card] = false;
    }
}

size_t bits_count(const struct bits *bits)
{
    size_t count = 0;

    for (size_t bit = 0; bit < UNITS_MAX; bit++)
        count += bits->set[bit];
    return count;
}

bool bits_parse(struct bits *bits, const char *list)
{
    struct span rest = span_of(list);
    struct span item;

    *bits = (struct bits){0};
    while (list != NULL && span_next(&rest, ',', &item)) {
        uint64_t bit = 0;
        if (!span_number(item, UNITS_MAX - 1, &bit))
            return false;
        bits->set[bit] = true;
    }
    return true;
}

void bits_spread(struct bits *bits, const struct bits *among)
{
    const struct bits places = *bits;
    size_t place = 0;

    for (size_t bit = 0; bit < UNITS_MAX; bit++)
        bits->set[bit] = among->set[bit] && places.set[place++];
}

int allotment_resolve(const struct allotment *allotment, const struct sycldev_inventory *inventory,
                      const struct bits *bits, struct silicon *silicon, sycldev_error *error)
{
    *silicon = (struct silicon){0};
    for (size_t bit = 0; bit < UNITS_MAX; bit++) {
        if (!bits->set[bit])
            continue;
        if (bit >= allotment->count)
            return error_set(error, "unit %zu was granted, but this node has only %zu", bit,
                             allotment->count);
        if (allotment->units[bit].card == CARD_LOST)
            return error_set(error, "no driver shows the granted GPU %zu", bit);
        if (allotment->units[bit].card != CARD_UNKNOWN)
            silicon_add(silicon, inventory, allotment->units[bit]);
    }
    return 0;
}
