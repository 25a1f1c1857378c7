/* SPDX-License-Identifier: BSD-3-Clause */
/* From a node's devices to its features and its Gres. */
#include "node/features.h"

#include <stdlib.h>
#include <string.h>

#include "inventory/models.h"
#include "node/token.h"

/* The aspects that people choose nodes by. */
static const sycldev_aspect main_aspects[] = {
    SYCLDEV_ASPECT_FP64,
    SYCLDEV_ASPECT_FP16,
    SYCLDEV_ASPECT_ATOMIC64,
    SYCLDEV_ASPECT_USM_SHARED_ALLOCATIONS,
    SYCLDEV_ASPECT_USM_SYSTEM_ALLOCATIONS,
    SYCLDEV_ASPECT_EXT_INTEL_MATRIX,
};

struct node {
    const struct sycldev_inventory *inventory;
    const struct gres_devices *gres_devices;
};

bool feature_is_ours(struct span feature)
{
    return span_equals_nocase(span_cut(feature, strlen("sycl_")), "sycl_");
}

bool feature_is_token(struct span feature)
{
    const size_t length = strlen(TOKEN_PREFIX);
    return feature.length > length && span_equals_nocase(span_cut(feature, length), TOKEN_PREFIX) &&
           ascii_is_digit(feature.start[length]);
}

static void put_word(FILE *out, const char *word)
{
    (void)fprintf(out, "%ssycl_%s", ftell(out) > 0 ? "," : "", word);
}

/* Returns the word that all have had so far, or "" once two differ. so_far is NULL at first. */
static const char *shared_word(const char *so_far, const char *next)
{
    return so_far == NULL || strcmp(so_far, next) == 0 ? next : "";
}

/* The words that hold for every unit. An aspect counts on the backend that a plain job gets. */
static void put_common_words(FILE *out, const struct node *node)
{
    const char *type = NULL;
    const char *vendor = NULL;
    const char *arch = NULL;
    unsigned backends = EVERY_BACKEND;
    uint64_t aspects = UINT64_MAX;

    for (size_t u = 0; u < node->gres_devices->unit_count; u++) {
        const struct card *card = &node->inventory->cards[node->gres_devices->units[u].card];
        size_t count = 0;
        const struct sycldev_device *devices =
            inventory_card_devices(node->inventory, node->gres_devices->units[u].card, &count);
        unsigned present = 0;
        for (size_t i = 0; i < count; i++)
            present |= 1U << devices[i].backend;
        for (size_t i = 0; i < count; i++)
            if (devices[i].backend == best_backend(present))
                aspects &= devices[i].aspects;
        backends &= present;
        type = shared_word(type, type_names[card->type]);
        vendor = shared_word(vendor, vendor_word(card->vendor_id));
        arch = shared_word(arch, card->arch);
    }
    if (type == NULL)
        return;
    if (type[0] != '\0')
        put_word(out, type);
    for (size_t i = 0; i < COUNT_OF(main_aspects); i++)
        if (aspects & BIT(main_aspects[i]))
            put_word(out, aspect_names[main_aspects[i]]);
    for (size_t i = 0; i < BACKEND_COUNT; i++)
        if (backends & BIT(i))
            put_word(out, backend_names[i]);
    if (vendor[0] != '\0' && strcmp(vendor, "other") != 0)
        put_word(out, vendor);
    /* The word for an architecture such as "v100" would be read as a token. */
    if (arch[0] != '\0' && strcmp(arch, "unknown") != 0 &&
        !(arch[0] == 'v' && ascii_is_digit(arch[1])))
        put_word(out, arch);
}

static bool has_cpu_device(const struct node *node)
{
    for (size_t i = 0; i < node->inventory->card_count; i++)
        if (node->inventory->cards[i].type == SYCLDEV_TYPE_CPU && !node->gres_devices->excluded[i])
            return true;
    return false;
}

/* The host's memory shifts a little with each kernel, which must not make a node fall short. */
static uint64_t token_mebibytes(const struct sycldev_device *device)
{
    const struct card *card = device_card(device);
    const uint64_t exact = device->memory >> 20;
    const uint64_t rounded = (exact - exact / 64) / 1024 * 1024;

    return (card->integrated || !card_is_schedulable(card)) && rounded > 0 ? rounded : exact;
}

static void token_add_device(struct token *token, const struct sycldev_device *device)
{
    size_t i = 0;
    while (i < token->backend_count && token->backends[i].backend != device->backend)
        i++;

    struct token_backend *entry = &token->backends[i];
    if (i == token->backend_count) {
        token->backend_count++;
        entry->backend = device->backend;
        entry->card_mebibytes = entry->tile_mebibytes = entry->subgroups = entry->aspects =
            UINT64_MAX;
        entry->card_compute_units = entry->tile_compute_units = UINT64_MAX;
        TEXT_COPY(entry->platform, device_platform(device)->name);
        TEXT_COPY(entry->name, device->name);
        TEXT_COPY(entry->driver_version, device->driver_version);
    }

    if (device->tile == WHOLE_CARD) {
        entry->card_mebibytes = minimum(entry->card_mebibytes, token_mebibytes(device));
        entry->card_compute_units = minimum(entry->card_compute_units, device->compute_units);
    } else {
        entry->has_tiles = true;
        entry->tile_mebibytes = minimum(entry->tile_mebibytes, token_mebibytes(device));
        entry->tile_compute_units = minimum(entry->tile_compute_units, device->compute_units);
    }
    entry->subgroups &= device->subgroups;
    entry->aspects &= device->aspects;
    entry->has_first_aspects_only |= device->has_first_aspects_only;
    if (natural_compare(span_of(device->driver_version), span_of(entry->driver_version)) < 0)
        TEXT_COPY(entry->driver_version, device->driver_version);
}

static const char *gres_type_of(const struct sycldev_inventory *inventory,
                                const struct site_types *site_types, size_t card)
{
    return site_types != NULL ? site_types->of_card[card] : inventory->cards[card].model;
}

/* Writes the token of the class that starts at a card, and marks its members done. */
static int put_class(FILE *out, const struct sycldev_inventory *inventory,
                     const struct site_types *site_types, size_t first, bool done[CARDS_MAX],
                     sycldev_error *error)
{
    struct token token = {.card = inventory->cards[first]};
    char text[TOKEN_MAX];

    TEXT_COPY(token.gres_type, gres_type_of(inventory, site_types, first));
    for (size_t card = first; card < inventory->card_count; card++) {
        if (done[card] || strcmp(inventory->cards[card].model, token.card.model) != 0 ||
            strcmp(gres_type_of(inventory, site_types, card), token.gres_type) != 0 ||
            cards_differ(inventory, first, card, STORED_ASPECTS))
            continue;

        size_t count = 0;
        const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);
        for (size_t i = 0; i < count; i++)
            token_add_device(&token, &devices[i]);
        token.cards++;
        done[card] = true;
    }
    for (size_t i = 0; i < token.backend_count; i++) {
        struct token_backend *entry = &token.backends[i];
        if (entry->card_mebibytes == UINT64_MAX) { /* the driver showed only tiles */
            entry->card_mebibytes = entry->tile_mebibytes * token.card.tiles;
            entry->card_compute_units = entry->tile_compute_units * token.card.tiles;
        }
    }
    if (token_write(&token, text, error) < 0)
        return -1;
    (void)fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", text);
    return 0;
}

int features_put_tokens(FILE *out, const struct sycldev_inventory *inventory,
                        const bool omitted[CARDS_MAX], const struct site_types *site_types,
                        size_t token_of_card[CARDS_MAX], sycldev_error *error)
{
    bool done[CARDS_MAX];
    size_t token = 0;

    memcpy(done, omitted, sizeof(done));
    for (size_t first = 0; first < inventory->card_count; first++) {
        if (done[first])
            continue;
        /* This is final for the class's own cards, and a later class overwrites it for the rest. */
        for (size_t card = first; card < inventory->card_count; card++)
            if (!done[card])
                token_of_card[card] = token;
        if (put_class(out, inventory, site_types, first, done, error) < 0)
            return -1;
        token++;
    }
    return 0;
}

char *features_encode(const struct sycldev_inventory *inventory,
                      const struct gres_devices *gres_devices, const struct site_types *site_types,
                      sycldev_error *error)
{
    const struct node node = {inventory, gres_devices};
    size_t token_of_card[CARDS_MAX];
    char *text = NULL;
    size_t size = 0;

    FILE *out = open_memstream(&text, &size);
    if (out == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    put_common_words(out, &node);
    if (has_cpu_device(&node))
        put_word(out, type_names[SYCLDEV_TYPE_CPU]);
    int result = features_put_tokens(out, inventory, gres_devices->excluded, site_types,
                                     token_of_card, error);

    if (stream_finish(out, &text) == NULL && result == 0)
        result = error_no_memory(error);
    if (result == 0)
        return text;
    free(text);
    return NULL;
}

char *gres_encode(const struct sycldev_inventory *inventory,
                  const struct gres_devices *gres_devices, sycldev_error *error)
{
    char text[UNITS_MAX * (WORD_MAX + sizeof("sycl::256,"))];
    size_t count = 0;

    text[0] = '\0';
    /* gres_devices_build keeps the units of a model together. */
    for (size_t index = 0; index < gres_devices->unit_count; index++) {
        const char *model = inventory->cards[gres_devices->units[index].card].model;

        count++;
        if (index + 1 < gres_devices->unit_count &&
            strcmp(inventory->cards[gres_devices->units[index + 1].card].model, model) == 0)
            continue;
        text_append(text, sizeof(text), "%ssycl:%s:%zu", text[0] != '\0' ? "," : "", model, count);
        count = 0;
    }

    char *copy = strdup(text);
    if (copy == NULL)
        (void)error_no_memory(error);
    return copy;
}
