/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/receipt.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RECEIPT_VERSION "1"

enum field {
    FIELD_VERSION,
    FIELD_HOST,
    FIELD_SELECTOR,
    FIELD_BINDING,
    FIELD_HIERARCHY,
    FIELD_CARDS,
    FIELD_COUNT,
};

/* FNV-1a. */
static uint32_t hash_more(uint32_t hash, const char *text)
{
    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * UINT32_C(16777619);
    return hash;
}

static uint32_t hash_of(const char *text)
{
    return hash_more(UINT32_C(2166136261), text);
}

static uint32_t full_hash(const struct card *card)
{
    return hash_more(hash_of(card->pci), card->uuid[0] != '\0' ? card->uuid : card->file);
}

/* A Max card's UUID comes from a file that only root may read, and for others from its address. */
static uint32_t card_hash(const struct card *card)
{
    return card->vendor_id == VENDOR_INTEL && card->pci[0] != '\0' ? hash_of(card->pci)
                                                                   : full_hash(card);
}

/* Cards that nothing tells apart are adjacent, and go by their order. */
static uint32_t card_key(const struct sycldev_inventory *inventory, size_t card)
{
    const uint32_t hash = card_hash(&inventory->cards[card]);
    size_t first = card;

    while (first > 0 && card_hash(&inventory->cards[first - 1]) == hash)
        first--;
    return hash + (uint32_t)(card - first);
}

void receipt_write(struct environment *environment, const struct binding *binding,
                   const struct task *task, const char *selector)
{
    static const char *const grains[] = {
        [BIND_NONE] = "none",
        [BIND_CARD] = "card",
        [BIND_TILE] = "tile",
    };
    const struct step *step = binding->step;
    const bool named = request_hierarchy(step->request, HIERARCHY_FLAT) ==
                       request_hierarchy(step->request, HIERARCHY_COMPOSITE);
    const char *plus = "";

    if (task->scope == SCOPE_JOB)
        environment_unset(environment, STEP_RECEIPT_VARIABLE);
    environment_begin(environment,
                      task->scope == SCOPE_JOB ? JOB_RECEIPT_VARIABLE : STEP_RECEIPT_VARIABLE);
    environment_append(environment, RECEIPT_VERSION "/%" PRIx32 "/%" PRIx32 "/%s%s/%s%s/",
                       hash_of(task->host), selector != NULL ? hash_of(selector) : 0,
                       grains[step->bind.grain], step->bind.mask ? ",mask" : "",
                       hierarchy_name(binding->outlook.hierarchy), named ? "!" : "");
    for (size_t card = 0; card < step->inventory->card_count; card++) {
        if (binding->usable.tiles[card] == 0)
            continue;
        environment_append(environment, "%s%" PRIx32 ".%x.%x.%x", plus,
                           card_key(step->inventory, card), binding->usable.tiles[card],
                           task->share.tiles[card], binding->backends[card]);
        plus = "+";
    }
}

static bool split_fields(const char *receipt, struct span fields[FIELD_COUNT])
{
    struct span rest = span_of(receipt);

    for (size_t field = 0; field < FIELD_COUNT; field++) {
        if (!span_next(&rest, '/', &fields[field]))
            return false;
    }
    return span_is(fields[FIELD_VERSION], RECEIPT_VERSION);
}

static bool read_hex(struct span span, uint32_t *number)
{
    char digits[9];

    if (span.length == 0 || !span_copy(digits, sizeof(digits), span) ||
        strspn(digits, "0123456789abcdef") != span.length)
        return false;
    *number = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

bool receipt_gave_selector(const char *receipt, const char *selector)
{
    struct span fields[FIELD_COUNT];
    uint32_t hash = 0;

    return selector != NULL && split_fields(receipt, fields) &&
           read_hex(fields[FIELD_SELECTOR], &hash) && hash == hash_of(selector);
}

static int report_damage(sycldev_error *error)
{
    return error_set(error, "the job's receipt is damaged, or from a newer release");
}

static int read_card(struct span entry, struct step *step, struct silicon *share,
                     sycldev_error *error)
{
    enum {
        KEY,
        STEP,
        SHARE,
        BACKENDS,
        NUMBERS
    };
    const struct sycldev_inventory *inventory = step->inventory;
    uint32_t numbers[NUMBERS] = {0};

    for (size_t index = 0; index < NUMBERS; index++) {
        struct span number;
        if (!span_next(&entry, '.', &number) || !read_hex(number, &numbers[index]))
            return report_damage(error);
    }
    for (size_t card = 0; card < inventory->card_count; card++) {
        /* Running jobs may hold a key that was made from an Intel card's UUID. */
        if (!card_is_schedulable(&inventory->cards[card]) ||
            (card_key(inventory, card) != numbers[KEY] &&
             full_hash(&inventory->cards[card]) != numbers[KEY]))
            continue;
        if ((numbers[STEP] & ~(uint32_t)card_tiles(&inventory->cards[card])) ||
            (numbers[SHARE] & ~numbers[STEP]))
            return report_damage(error);
        step->grant.tiles[card] = (uint16_t)numbers[STEP];
        step->barred[card] = (uint8_t)~numbers[BACKENDS];
        share->tiles[card] = (uint16_t)numbers[SHARE];
        return 0;
    }
    return numbers[SHARE] == 0
               ? 0
               : error_set(error, "no driver here shows a device that this job was granted");
}

int receipt_read(const char *receipt, const char *host, struct step *step, struct silicon *share,
                 sycldev_error *error)
{
    struct span fields[FIELD_COUNT];
    struct span piece;
    char binding[32];
    uint32_t host_hash = 0;

    if (!split_fields(receipt, fields) || !read_hex(fields[FIELD_HOST], &host_hash) ||
        !span_copy(binding, sizeof(binding), fields[FIELD_BINDING]) ||
        bind_option_parse(binding, &step->bind, NULL) < 0 ||
        !span_next(&fields[FIELD_HIERARCHY], '!', &piece) ||
        hierarchy_parse(piece, &step->site_hierarchy, NULL) < 0)
        return report_damage(error);
    if (host_hash != hash_of(host))
        return error_set(error, "this environment holds the grant of another node: start remote "
                                "processes through srun, or an mpirun that uses it");
    if (span_next(&fields[FIELD_HIERARCHY], '!', &piece))
        step->user_hierarchy = NULL;

    step->grant = *share = (struct silicon){0};
    while (span_next(&fields[FIELD_CARDS], '+', &piece)) {
        if (piece.length > 0 && read_card(piece, step, share, error) < 0)
            return -1;
    }
    return 0;
}
