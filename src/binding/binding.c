/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/binding.h"

#include "binding/cpus.h"
#include "request/mismatch.h"

enum hierarchy step_hierarchy(const struct step *step)
{
    enum hierarchy hierarchy = step->site_hierarchy;

    hierarchy_from_variable(span_of(step->user_hierarchy), &hierarchy);
    return request_hierarchy(step->request, hierarchy);
}

static struct device_granularity step_granularity(const struct step *step)
{
    const struct sycldev_inventory *inventory = step->inventory;
    struct device_granularity granularity = {
        .hierarchy = step_hierarchy(step),
        .by_tile = step->unit_is_tile || step->bind.grain == BIND_TILE,
    };

    for (size_t card = 0; card < inventory->card_count; card++) {
        const uint16_t tiles = step->allocation.tiles[card];
        granularity.by_tile |= tiles != 0 && tiles != card_tiles(&inventory->cards[card]);
    }
    return granularity;
}

static uint8_t matching_backends(const struct binding *binding, size_t card)
{
    const struct step *step = binding->step;

    if (step->gres_devices->excluded[card])
        return 0;

    const unsigned backends =
        request_card_backends(step->request, step->inventory, card, binding->granularity);
    return (uint8_t)(backends & ~(unsigned)step->denied_backends[card]);
}

static size_t count_units(const struct step *step, const struct tile_set *tile_set)
{
    size_t count = 0;

    for (size_t unit = 0; unit < step->gres_devices->unit_count; unit++) {
        if (tile_set_touches(tile_set, step->inventory, step->gres_devices->units[unit]))
            count++;
    }
    return count;
}

/* Whether a host device meets the request. A CPU device goes before an emulator. */
static bool find_host_device(struct binding *binding)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        if (card_is_schedulable(&inventory->cards[card]))
            continue;
        binding->backends[card] = matching_backends(binding, card);
        if (binding->backends[card] != 0 && binding->host_device != SYCLDEV_TYPE_CPU)
            binding->host_device = inventory->cards[card].type;
    }
    return binding->host_device != SYCLDEV_TYPE_ALL;
}

static int report_shortfall(const struct binding *binding, size_t matching, sycldev_error *error)
{
    const struct step *step = binding->step;
    const struct sycldev_inventory *inventory = step->inventory;
    const size_t granted = count_units(step, &step->allocation);
    struct mismatch mismatch = {0};

    for (size_t card = 0; card < inventory->card_count; card++) {
        const bool candidate = card_is_schedulable(&inventory->cards[card])
                                   ? step->allocation.tiles[card] != 0
                                   : matching == 0;
        if (candidate && binding->backends[card] == 0 && !step->gres_devices->excluded[card])
            mismatch_consider_card(&mismatch, step->request, inventory, card, binding->granularity);
    }
    if (mismatch.closest != NULL && mismatch.failed_terms > 0) {
        mismatch_report(&mismatch, step->request, error);
        if (matching > 0)
            error_prefix(error, "%zu of the %zu units asked for meet the request; of the rest",
                         matching, step->least_units);
        return -1;
    }
    if (granted == 0 && request_term_count(step->request) > 0)
        return error_set(error, "no device meets \"%s\": none was granted here",
                         request_text(step->request));
    return error_set(error, "%zu usable units were granted here, but %zu are needed", matching,
                     step->least_units);
}

int binding_prepare(struct binding *binding, const struct step *step, sycldev_error *error)
{
    *binding = (struct binding){.step = step, .granularity = step_granularity(step)};

    for (size_t card = 0; card < step->inventory->card_count; card++) {
        if (step->allocation.tiles[card] != 0)
            binding->backends[card] = matching_backends(binding, card);
        if (binding->backends[card] != 0)
            binding->matching.tiles[card] = step->allocation.tiles[card];
    }

    const size_t matching = count_units(step, &binding->matching);
    const bool has_request = request_term_count(step->request) > 0;
    if (matching == 0 && has_request && find_host_device(binding))
        return 0;
    if (matching < step->least_units || (matching == 0 && has_request))
        return report_shortfall(binding, matching, error);
    return 0;
}

static void describe_card(const struct card *card, unsigned tiles, char *buffer, size_t size)
{
    const char *separator = tile_count(tiles) > 1 ? " tiles " : " tile ";

    text_append(buffer, size, "%s%s%s", card->model, card->pci[0] != '\0' ? " " : "", card->pci);
    for (unsigned tile = 0; card->tiles > 1 && tile < card->tiles; tile++) {
        if (tiles & BIT(tile)) {
            text_append(buffer, size, "%s%u", separator, tile);
            separator = "+";
        }
    }
}

void binding_describe(const struct binding *binding, const struct tile_set *share, unsigned rank,
                      const cpu_set_t *cpus, char *buffer, size_t size)
{
    const struct sycldev_inventory *inventory = binding->step->inventory;
    const char *separator = ": ";

    buffer[0] = '\0';
    text_append(buffer, size, "rank %u: cores ", rank);
    cpus_append(buffer, size, cpus);
    for (size_t index = 0; index < inventory->card_count; index++) {
        const struct card *card = &inventory->cards[index];
        cpu_set_t local;

        if (share->tiles[index] == 0)
            continue;
        text_append(buffer, size, "%s", separator);
        separator = ", ";
        describe_card(card, share->tiles[index], buffer, size);
        cpus_parse(card->cpus, &local);
        if (CPU_COUNT(&local) > 0 && CPU_COUNT(cpus) > 0 && !cpus_overlap(&local, cpus))
            text_append(buffer, size, " (NUMA mismatch: it is beside cores %s)", card->cpus);
    }
    if (tile_set_is_empty(share))
        text_append(buffer, size, ": %s",
                    binding->host_device == SYCLDEV_TYPE_ALL ? "no device"
                                                             : type_names[binding->host_device]);
}
