/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/hints.h"

#include <string.h>

#include "inventory/architectures.h"

enum {
    HINT_MAX = 2 * QUOTE_MAX
};

static bool is_enough(const struct term *term, uint64_t wanted, const struct sycldev_device *device)
{
    const uint64_t actual = keys[term->key].quantity(device);

    return actual > wanted || (actual == wanted && term->relation & EQUAL);
}

/* Writes the term with "80GB" for its "80G" or "80GiB", and returns that size; otherwise 0. */
static uint64_t in_decimal(const struct term *term, char text[HINT_MAX])
{
    struct span start = term->text;
    uint64_t bytes = 0;

    if (term->key != KEY_MEM)
        return 0;
    if (span_equals_nocase(span_skip(start, start.length - 2), "ib"))
        start.length -= 2;
    text_append(text, HINT_MAX, "%.*sB", SPAN_ARG(start));
    return size_parse(span_of(text + (term->values.start - term->text.start)), &bytes, NULL) == 0
               ? bytes
               : 0;
}

/* Cards are sold by decimal sizes, and by the sum of their tiles. */
static bool suggest_quantity(const struct sycldev_request *request, const struct term *term,
                             const struct mismatch *mismatch, char hint[HINT_MAX])
{
    const struct sycldev_device *device = mismatch->closest;
    const struct sycldev_device *card =
        !request->has_hierarchy && !mismatch->by_tile && !device->inventory->visible_only
            ? inventory_find_device(device->inventory, device->card, WHOLE_CARD, device->backend)
            : NULL;
    char decimal[HINT_MAX] = "";
    const uint64_t bytes = in_decimal(term, decimal);

    if ((term->relation & (LESS | GREATER)) != GREATER)
        return false;
    if (bytes > 0 && is_enough(term, bytes, device))
        return text_append(hint, HINT_MAX, "%s", decimal);
    if (card != NULL && is_enough(term, term->quantity, card))
        return text_append(hint, HINT_MAX, "%.*s;hierarchy=composite", QUOTED(term->text));
    return card != NULL && bytes > 0 && is_enough(term, bytes, card) &&
           text_append(hint, HINT_MAX, "%s;hierarchy=composite", decimal);
}

/* Whether the word is the name with a slip, or its start: "max" for max1550, "bmg" for bmg_g21. */
static bool resembles(struct span word, const char *name)
{
    return name[0] != '\0' &&
           (span_nearest_spelling(word, &name, 1) != NULL ||
            (word.length >= 3 && span_contains_nocase(span_cut(span_of(name), word.length), word)));
}

static bool suggest_architecture(const struct term *term, const struct card *card,
                                 char hint[HINT_MAX])
{
    struct span rest = term->values;

    for (struct span word; term->relation == EQUAL && span_next(&rest, ',', &word);) {
        if (architecture_is_known(word))
            continue;
        if (span_equals_nocase(word, card->model) ||
            resembles(architecture_without_prefix(word), card->arch))
            return text_append(hint, HINT_MAX, "arch=%s", card->arch);
    }
    return false;
}

/* Any unknown bare word parses as a GRES type, so this is the first chance to spot a slip. */
static bool suggest_name(const struct card_words *words, const struct card *card,
                         char hint[HINT_MAX])
{
    struct span rest = words->text;

    for (struct span word; words->has_gres_type && span_next(&rest, ',', &word);) {
        if (architecture_is_known(word))
            continue;
        if (resembles(word, card->model))
            return text_append(hint, HINT_MAX, "%s", card->model);
        if (resembles(architecture_without_prefix(word), card->arch))
            return text_append(hint, HINT_MAX, "%s", card->arch);
    }
    return false;
}

static const char *other_word_meant(struct span word)
{
    const char *meant = span_nearest_spelling(word, backend_names + 1, BACKEND_COUNT - 1);

    if (meant == NULL)
        meant = span_nearest_spelling(word, vendor_names, VENDOR_COUNT - 1);
    return meant != NULL ? meant : aspect_nearest(word);
}

/* Writes a hint that the closest device itself would meet. */
static bool suggest(const struct sycldev_request *request, size_t index,
                    const struct mismatch *mismatch, char hint[HINT_MAX])
{
    const struct term *term = &request->terms[index];
    const struct card *card = device_card(mismatch->closest);

    /* The controller comes here for every device, and to compare spellings is slow. */
    if (term->text.length > QUOTE_MAX)
        return false;
    if (term->key == KEY_MEM || term->key == KEY_CU)
        return suggest_quantity(request, term, mismatch, hint);
    if (term->key == KEY_ARCH)
        return suggest_architecture(term, card, hint);

    const struct card_words *words = first_failed_card_words(term, card);
    return words != NULL && suggest_name(words, card, hint);
}

bool hint_would_match(const struct sycldev_request *request, const struct mismatch *mismatch)
{
    char hint[HINT_MAX] = "";

    return suggest(request, mismatch->first_failed_term, mismatch, hint);
}

void hint_append(const struct sycldev_request *request, size_t index,
                 const struct mismatch *mismatch, char *buffer, size_t size)
{
    const struct term *term = &request->terms[index];
    const struct card_words *words = first_failed_card_words(term, device_card(mismatch->closest));
    char hint[HINT_MAX] = "";
    const char *meant = NULL;

    /* A word that some device meets is no slip. */
    if (term->key == KEY_WORDS && mismatch->met_with[index] != 0)
        return;
    if (suggest(request, index, mismatch, hint))
        meant = hint;
    else if (words != NULL && words->has_gres_type)
        meant = other_word_meant(words->text);
    if (meant != NULL)
        text_append(buffer, size, "; did you mean \"%s\"?", meant);
}
