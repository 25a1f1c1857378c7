/* SPDX-License-Identifier: BSD-3-Clause */
/* gres=sycl: the units are those of GRES sycl, which gres_sycl reports to slurmd. */
#include <string.h>

#include "node/gres_mode.h"
#include "node/node_state.h"

/* One attempt to give each GRES index a unit. */
struct filling {
    struct node_state *state;
    const struct gres_conf *conf;
    const struct gpu_cards *gpus;
    const char *types[UNITS_MAX]; /* by GRES index; empty for any */
    struct gres_bitmap taken;     /* of the available units */
};

static bool type_admits(const char *type, const char *model)
{
    return type == NULL || type[0] == '\0' || strcmp(type, model) == 0;
}

/* Returns the card that the index had, or NULL if it had none that is of its present type. */
static const struct unit_card *former_card(const struct filling *filling, size_t index)
{
    const struct unit_cards *former = &filling->state->numbering->former;

    if (index >= former->count || former->units[index].key[0] == '\0' ||
        !type_admits(filling->types[index], former->units[index].model))
        return NULL;
    return &former->units[index];
}

/* Gives the index the first free unit of its type; if wanted is not NULL, only that one. */
static void fill(struct filling *filling, size_t index, const struct unit_card *wanted)
{
    const struct sycldev_inventory *inventory = filling->state->inventory;
    struct node_config *config = &filling->state->config;

    for (size_t i = 0; i < config->available.unit_count; i++) {
        const struct unit unit = config->available.units[i];

        if (!filling->taken.set[i] && filling->gpus->types[unit.card] == NULL &&
            type_admits(filling->types[index], inventory->cards[unit.card].model) &&
            (wanted == NULL || unit_card_is(wanted, inventory, unit))) {
            filling->taken.set[i] = true;
            config->gres_devices.units[index] = unit;
            return;
        }
    }
}

enum freedom {
    ANY_ORDER,       /* the former indices do not count */
    MAY_REPLACE,     /* an index whose card has gone may get another */
    KEEP_ALL_FORMER, /* it stays lost */
};

/* Returns whether each index has a unit. */
static bool fill_all(struct filling *filling, enum freedom freedom)
{
    struct gres_devices *configured = &filling->state->config.gres_devices;

    filling->taken = (struct gres_bitmap){0};
    for (size_t index = 0; index < configured->unit_count; index++) {
        configured->units[index] = (struct unit){CARD_LOST, WHOLE_CARD};
        if (freedom != ANY_ORDER && former_card(filling, index) != NULL)
            fill(filling, index, former_card(filling, index));
    }
    for (size_t index = 0; index < configured->unit_count; index++)
        if (configured->units[index].card == CARD_LOST &&
            (freedom != KEEP_ALL_FORMER || former_card(filling, index) == NULL))
            fill(filling, index, NULL);
    return node_lost_unit_count(filling->state) == 0;
}

/*
 * After a boot a whole node starts afresh. Until the next, a card keeps its index. A card that
 * seems new may be an old one that a failed probe left without its address, so it replaces another
 * only if that makes the node whole.
 */
static void choose_units(struct filling *filling)
{
    if (!filling->state->numbering->former.is_in_force) {
        if (!fill_all(filling, ANY_ORDER))
            (void)fill_all(filling, MAY_REPLACE);
    } else if (!fill_all(filling, MAY_REPLACE)) {
        (void)fill_all(filling, KEEP_ALL_FORMER);
    }
}

static bool is_described(const struct unit_cards *cards, const char *pci)
{
    for (size_t index = 0; index < cards->count; index++)
        if (strcmp(cards->units[index].on_bus.pci, pci) == 0)
            return true;
    return false;
}

/* For an index that has never had a card: one on the bus that is like a unit of its type. */
static void guess_card(const struct filling *filling, size_t index)
{
    const struct sycldev_inventory *inventory = filling->state->inventory;
    struct unit_cards *now = &filling->state->numbering->now;

    for (size_t other = 0; other < now->count; other++) {
        const struct unit_card *like = &now->units[other];

        if (like->key[0] == '\0' || !type_admits(filling->types[index], like->model))
            continue;
        TEXT_COPY(now->units[index].model, like->model);
        for (size_t i = 0; i < inventory->unclaimed_count; i++) {
            const struct unclaimed_card *card = &inventory->unclaimed[i];

            if (card->vendor_id == like->on_bus.vendor_id &&
                card->device_id == like->on_bus.device_id && !is_described(now, card->pci)) {
                now->units[index].on_bus = *card;
                return;
            }
        }
    }
}

static void describe_units(const struct filling *filling)
{
    const struct node_state *state = filling->state;
    const struct gres_devices *configured = &state->config.gres_devices;
    struct unit_cards *now = &state->numbering->now;

    now->count = configured->unit_count;
    for (size_t index = 0; index < now->count; index++) {
        const struct unit_card *former = former_card(filling, index);

        now->units[index] = (struct unit_card){0};
        TEXT_COPY(now->units[index].model, filling->types[index]);
        if (configured->units[index].card != CARD_LOST)
            now->units[index] = unit_card_of(state->inventory, configured->units[index]);
        else if (former != NULL)
            now->units[index] = *former;
    }
    for (size_t index = 0; index < now->count; index++)
        if (now->units[index].key[0] == '\0')
            guess_card(filling, index);
}

static bool has_gpu_of_type(const struct filling *filling, const char *type)
{
    const struct gres_devices *available = &filling->state->config.available;

    for (size_t i = 0; i < available->unit_count; i++) {
        const size_t card = available->units[i].card;

        if (filling->gpus->types[card] != NULL &&
            type_admits(type, filling->state->inventory->cards[card].model))
            return true;
    }
    return false;
}

/* Returns 0, or -1 if the node has fewer units of some type than it is configured with. */
static int check_counts(const struct filling *filling, sycldev_error *error)
{
    const struct gres_devices *configured = &filling->state->config.gres_devices;

    for (size_t i = 0; i < filling->conf->type_count; i++) {
        const struct gres_count *wanted = &filling->conf->counts[i];
        size_t found = 0;

        for (size_t index = 0; index < configured->unit_count; index++)
            if (filling->types[index] == wanted->type && configured->units[index].card != CARD_LOST)
                found++;
        if (found < wanted->count)
            return error_set(error, "the node is configured with sycl:%s%s%zu but has %zu%s",
                             wanted->type, wanted->type[0] != '\0' ? ":" : "", wanted->count, found,
                             has_gpu_of_type(filling, wanted->type)
                                 ? ", since a device cannot be both GRES gpu and GRES sycl"
                                 : "");
    }
    return 0;
}

/* gres/gpu writes the variables of the vendors whose cards it allocates. */
static void leave_vendors_of_gpus(struct node_state *state, const struct gpu_cards *gpus)
{
    const struct sycldev_inventory *inventory = state->inventory;
    struct gres_devices *configured = &state->config.gres_devices;

    for (size_t gpu = 0; gpu < inventory->card_count; gpu++) {
        if (gpus->types[gpu] == NULL)
            continue;
        for (size_t card = 0; card < inventory->card_count; card++)
            if (inventory->cards[card].vendor_id == inventory->cards[gpu].vendor_id &&
                !gres_devices_has_card(configured, card))
                configured->unmanaged[card] = true;
    }
}

/* The indices follow the node's Gres, as the controller assumes before the node has registered. */
static int number_units(struct node_state *state, const struct gres_conf *conf,
                        sycldev_error *error)
{
    struct gres_devices *configured = &state->config.gres_devices;
    struct gpu_cards gpus;
    struct filling filling = {.state = state, .conf = conf, .gpus = &gpus};

    gres_conf_find_gpus(conf, state->inventory, true, &gpus);
    *configured = state->config.available;
    configured->unit_count = 0;
    for (size_t i = 0; i < conf->type_count; i++)
        for (size_t n = 0; n < conf->counts[i].count && configured->unit_count < UNITS_MAX; n++)
            filling.types[configured->unit_count++] = conf->counts[i].type;
    choose_units(&filling);
    describe_units(&filling);
    if (conf->type_count == 0)
        gres_devices_mark_unmanaged(configured, state->inventory);
    leave_vendors_of_gpus(state, &gpus);
    return check_counts(&filling, error);
}

static int read_allocation(const struct node_state *state, struct gpu_report step,
                           struct gres_bitmap *allocation, sycldev_error *error)
{
    (void)step;
    (void)error;
    *allocation = state->gres_bit_alloc;
    return 0;
}

static bool read_usable_gres(const struct node_state *state, const struct gres_bitmap *allocation,
                             bool step_uses_local_index, struct gpu_report task,
                             struct usable_gres *usable)
{
    (void)allocation;
    (void)step_uses_local_index;
    (void)task;
    *usable = state->usable_gres;
    return state->task_is_bound;
}

const struct gres_mode gres_mode_sycl = {
    .gres_name = "sycl",
    .is_scheduled = true,
    .defines_gres = true,
    .number_units = number_units,
    .read_allocation = read_allocation,
    .read_usable_gres = read_usable_gres,
};
