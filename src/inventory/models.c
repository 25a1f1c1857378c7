/* SPDX-License-Identifier: BSD-3-Clause */
#include "inventory/models.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/*
 * Drivers rename cards ("Graphics [0x0bd5]" until they learn the model), so PCI ids decide. Sites
 * hold these names in slurm.conf: never change a row, and add none for a card already on sale,
 * which is known by its id or its name.
 */
static const struct {
    uint16_t vendor_id;
    uint16_t device_id;
    char name[10];
} known_models[] = {
    {VENDOR_INTEL, 0x0bd5, "max1550"},   {VENDOR_INTEL, 0x0bd6, "max1550"},
    {VENDOR_INTEL, 0x0bd4, "max1550vg"}, {VENDOR_INTEL, 0x0b69, "max1450"},
    {VENDOR_INTEL, 0x0bd7, "max1350"},   {VENDOR_INTEL, 0x0bd8, "max1350"},
    {VENDOR_INTEL, 0x0bd9, "max1100"},   {VENDOR_INTEL, 0x0bda, "max1100"},
    {VENDOR_INTEL, 0x0bdb, "max1100"},   {VENDOR_INTEL, 0x0b6e, "max1100c"},
    {VENDOR_INTEL, 0x56c0, "flex170"},   {VENDOR_INTEL, 0x56c1, "flex140"},
    {VENDOR_INTEL, 0x56c2, "flex170v"},  {VENDOR_INTEL, 0x56a0, "a770"},
    {VENDOR_INTEL, 0x56a1, "a750"},      {VENDOR_INTEL, 0x56a2, "a580"},
    {VENDOR_INTEL, 0x56a5, "a380"},      {VENDOR_INTEL, 0x56a6, "a310"},
    {VENDOR_INTEL, 0x56b1, "a40"},       {VENDOR_INTEL, 0x56b3, "a60"},
    {VENDOR_INTEL, 0x5690, "a770m"},     {VENDOR_INTEL, 0xe209, "b580"},
    {VENDOR_INTEL, 0xe20b, "b580"},      {VENDOR_INTEL, 0xe20c, "b570"},
    {VENDOR_INTEL, 0xe211, "b60"},       {VENDOR_INTEL, 0xe212, "b50"},
    {VENDOR_INTEL, 0xe222, "b65"},       {VENDOR_INTEL, 0xe223, "b70"},
    {VENDOR_INTEL, 0x4680, "uhd770"},    {VENDOR_INTEL, 0x4690, "uhd770"},
    {VENDOR_INTEL, 0xa780, "uhd770"},    {VENDOR_INTEL, 0x4682, "uhd730"},
    {VENDOR_INTEL, 0x4692, "uhd730"},    {VENDOR_INTEL, 0xa782, "uhd730"},
    {VENDOR_INTEL, 0x9a40, "irisxe"},    {VENDOR_INTEL, 0x9a49, "irisxe"},
    {VENDOR_INTEL, 0x46a6, "irisxe"},    {VENDOR_INTEL, 0x46a8, "irisxe"},
    {VENDOR_INTEL, 0xa7a0, "irisxe"},    {VENDOR_INTEL, 0xa7a1, "irisxe"},
    {VENDOR_AMD, 0x738c, "mi100"},       {VENDOR_AMD, 0x7408, "mi250x"},
    {VENDOR_AMD, 0x740c, "mi250"},       {VENDOR_AMD, 0x740f, "mi210"},
    {VENDOR_AMD, 0x74a0, "mi300a"},      {VENDOR_AMD, 0x74a1, "mi300x"},
};

/* What is added to the name where cards of one model differ: the first that tells all apart. */
enum suffix {
    SUFFIX_NONE,
    SUFFIX_TILES,
    SUFFIX_COMPUTE_UNITS,
    SUFFIX_MEMORY,
    SUFFIX_ORDINAL,
};

enum {
    BASE_MAX = WORD_MAX / 2,
    GIBIBYTE = 1 << 30,
    /* Like cards report slightly different sizes, for retired pages and the driver's reserves. */
    MEMORY_TOLERANCE_PARTS = 32,
};

uint32_t gres_type_hash(const char *type)
{
    uint32_t sum = 0;
    for (size_t i = 0; type[i] != '\0'; i++)
        sum += (uint32_t)type[i] << (i % 4 * 8);
    return sum;
}

static bool devices_differ(const struct sycldev_device *a, const struct sycldev_device *b,
                           uint64_t aspects)
{
    const uint64_t gap = a->memory > b->memory ? a->memory - b->memory : b->memory - a->memory;

    return a->backend != b->backend || a->tile != b->tile ||
           ((a->aspects ^ b->aspects) & aspects) != 0 || a->subgroups != b->subgroups ||
           a->compute_units != b->compute_units || gap > a->memory / MEMORY_TOLERANCE_PARTS ||
           strcmp(a->name, b->name) != 0 ||
           strcmp(device_platform(a)->name, device_platform(b)->name) != 0;
}

bool cards_differ(const struct sycldev_inventory *inventory, size_t a, size_t b, uint64_t aspects)
{
    const struct card *x = &inventory->cards[a];
    const struct card *y = &inventory->cards[b];
    size_t count = 0;
    size_t other_count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, a, &count);
    const struct sycldev_device *others = inventory_card_devices(inventory, b, &other_count);

    if (x->type != y->type || x->vendor_id != y->vendor_id || x->tiles != y->tiles ||
        x->integrated != y->integrated || x->emulator != y->emulator ||
        strcmp(x->arch, y->arch) != 0 || count != other_count)
        return true;
    for (size_t i = 0; i < count; i++)
        if (devices_differ(&devices[i], &others[i], aspects))
            return true;
    return false;
}

static const struct sycldev_device *first_device(const struct sycldev_inventory *inventory,
                                                 size_t card)
{
    size_t count = 0;
    return inventory_card_devices(inventory, card, &count);
}

/* The first word with a digit: "NVIDIA H100 80GB" gives h100, and "GeForce RTX 4090" rtx4090. */
static void model_from_name(const char *name, char base[BASE_MAX])
{
    struct span previous = {"", 0};
    struct span word = {"", 0};
    bool has_digit = false;

    while (*name != '\0' && !has_digit) {
        size_t length = 0;
        for (; ascii_is_alnum(name[length]); length++)
            has_digit |= ascii_is_digit(name[length]);
        if (length != 0) {
            previous = word;
            word = (struct span){name, length};
        }
        name += length != 0 ? length : 1;
    }
    if (!ascii_is_digit(word.start[0]))
        previous.length = 0;
    base[0] = '\0';
    text_append(base, BASE_MAX, "%.*s%.*s", SPAN_ARG(previous), SPAN_ARG(word));
    for (; *base != '\0'; base++)
        *base = ascii_lower(*base);
}

static void set_base_model(struct card *card, const struct sycldev_device *device)
{
    char base[BASE_MAX];

    for (size_t i = 0; i < COUNT_OF(known_models); i++) {
        if (known_models[i].vendor_id == card->vendor_id &&
            known_models[i].device_id == card->device_id) {
            TEXT_COPY(card->model, known_models[i].name);
            return;
        }
    }
    if (card->vendor_id == VENDOR_INTEL && card->device_id != 0) {
        text_append(card->model, WORD_MAX, "intel_%04" PRIx32, card->device_id);
        return;
    }

    model_from_name(device->name, base);
    const struct span word = span_of(base);
    if (base[0] == '\0' || ascii_is_digit(base[0]) || type_find(word) >= 0 ||
        backend_find(word) >= 0 || aspect_find(word) >= 0)
        text_append(card->model, WORD_MAX, "%s_", vendor_word(card->vendor_id));
    text_append(card->model, WORD_MAX, "%s", base[0] != '\0' ? base : type_names[card->type]);
}

/* The cards with the same base name, in classes of like cards. */
struct same_model {
    size_t count;
    size_t cards[CARDS_MAX];
    size_t classes[CARDS_MAX]; /* for each card, an index into first_of_class */
    size_t class_count;
    size_t first_of_class[CARDS_MAX];
};

static void same_model_add(struct same_model *model, const struct sycldev_inventory *inventory,
                           size_t card)
{
    size_t class = 0;

    /* A later aspect, such as a fan's, must not rename a model that slurm.conf already has. */
    while (class < model->class_count &&
           cards_differ(inventory, model->first_of_class[class], card, FIRST_ASPECTS))
        class ++;
    if (class == model->class_count)
        model->first_of_class[model->class_count++] = card;
    model->cards[model->count] = card;
    model->classes[model->count++] = class;
}

static uint64_t suffix_number(const struct sycldev_inventory *inventory,
                              const struct same_model *model, size_t class, enum suffix suffix)
{
    const struct sycldev_device *device = first_device(inventory, model->first_of_class[class]);

    switch (suffix) {
    case SUFFIX_TILES:
        return device_card(device)->tiles;
    case SUFFIX_COMPUTE_UNITS:
        return device->compute_units;
    case SUFFIX_MEMORY:
        return (device->memory + GIBIBYTE / 2) / GIBIBYTE;
    case SUFFIX_ORDINAL:
        return class + 1;
    case SUFFIX_NONE:
        break;
    }
    return 0;
}

static bool suffix_is_unique(const struct sycldev_inventory *inventory,
                             const struct same_model *model, enum suffix suffix)
{
    for (size_t a = 0; a < model->class_count; a++)
        for (size_t b = 0; b < a; b++)
            if (suffix_number(inventory, model, a, suffix) ==
                suffix_number(inventory, model, b, suffix))
                return false;
    return true;
}

static void add_suffixes(struct sycldev_inventory *inventory, const struct same_model *model)
{
    static const char *const units[] = {"", "t", "cu", "g", ""};
    enum suffix suffix = SUFFIX_NONE;

    while (!suffix_is_unique(inventory, model, suffix))
        suffix++;
    if (suffix == SUFFIX_NONE)
        return;
    for (size_t i = 0; i < model->count; i++)
        text_append(inventory->cards[model->cards[i]].model, WORD_MAX, "_%" PRIu64 "%s",
                    suffix_number(inventory, model, model->classes[i], suffix), units[suffix]);
}

/* Lengthens a name until Slurm can tell it from each different name before it. */
static void avoid_hash_clash(struct sycldev_inventory *inventory, size_t card)
{
    char *model = inventory->cards[card].model;

    for (size_t other = 0; other < card;) {
        const char *earlier = inventory->cards[other].model;
        const bool clash =
            gres_type_hash(earlier) == gres_type_hash(model) && strcmp(earlier, model) != 0;

        /* The longer name may clash with one that the shorter did not. */
        if (clash && text_append(model, WORD_MAX, "x"))
            other = 0;
        else
            other++;
    }
}

void models_assign(struct sycldev_inventory *inventory)
{
    bool was_unnamed[CARDS_MAX] = {false};
    bool is_done[CARDS_MAX] = {false};
    struct card *cards = inventory->cards;

    for (size_t i = 0; i < inventory->card_count; i++) {
        was_unnamed[i] = card_is_schedulable(&cards[i]) && cards[i].model[0] == '\0';
        if (was_unnamed[i])
            set_base_model(&cards[i], first_device(inventory, i));
    }
    for (size_t i = 0; i < inventory->card_count; i++) {
        if (!was_unnamed[i] || is_done[i])
            continue;

        struct same_model model = {0};
        for (size_t j = i; j < inventory->card_count; j++) {
            if (was_unnamed[j] && !is_done[j] && strcmp(cards[i].model, cards[j].model) == 0) {
                same_model_add(&model, inventory, j);
                is_done[j] = true;
            }
        }
        add_suffixes(inventory, &model);
    }
    for (size_t i = 0; i < inventory->card_count; i++)
        if (was_unnamed[i])
            avoid_hash_clash(inventory, i);
}
