/* SPDX-License-Identifier: BSD-3-Clause */
/* Terms of bare words: "gpu+fp64", "intel+pvc", "max1550,b580". */
#include <string.h>

#include "inventory/architectures.h"
#include "request/terms.h"

/* "other" is too plain a word to stand for a vendor. */
static int bare_vendor_find(struct span word)
{
    return span_find(word, vendor_names, VENDOR_COUNT - 1);
}

static int check_word(struct span word, sycldev_error *error)
{
    if (word.length == 0)
        return error_set(error, "a word is empty");
    if (!span_is_word(word, "_.-") || word.length >= WORD_MAX)
        return error_set(error,
                         "\"%.*s\" is no type, backend, aspect or GRES type; join words with '+' "
                         "and terms with ';', and put name= before a device's name",
                         QUOTED(word));
    /* Otherwise --gres would read a bad "subgroup=24" as 24 units of a type. */
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (span_equals_nocase(word, keys[key].name))
            return error_set(error, "%s needs an operator and a value", keys[key].name);
    return 0;
}

static void add_card_word(struct card_words *words, struct span word)
{
    const int vendor = bare_vendor_find(word);

    if (vendor >= 0) {
        words->vendors |= 1U << vendor;
    } else if (span_equals_nocase(word, "xpu")) {
        words->has_xpu = true;
    } else if (architecture_is_known(word)) {
        words->has_architecture = true;
        words->architectures |= architecture_set_of(word);
    } else {
        words->has_gres_type = true;
    }
}

static int note_gres_type(struct sycldev_request *request, struct span word, sycldev_error *error)
{
    if (request->gres_type[0] != '\0' && !span_equals_nocase(word, request->gres_type))
        return error_set(error,
                         "a device cannot be of both GRES types \"%s\" and \"%.*s\"; for either, "
                         "join them with ','",
                         request->gres_type, QUOTED(word));
    span_copy_lower(request->gres_type, sizeof(request->gres_type), word);
    return 0;
}

enum kind {
    KIND_TYPE = 1,
    KIND_BACKEND = 2,
    KIND_ASPECT = 4,
    KIND_CARD = 8,
};

static enum kind add_word(struct sycldev_request *request, struct term *term,
                          struct card_words *words, struct span word)
{
    const int type = type_find(word);
    if (type >= 0) {
        term_add_type(request, term, type);
        return KIND_TYPE;
    }

    const int backend = backend_find(word);
    if (backend >= 0) {
        term_add_backend(term, backend);
        return KIND_BACKEND;
    }

    const int aspect = aspect_find(word);
    if (aspect >= 0) {
        term->aspects |= ASPECT_BIT(aspect);
        return KIND_ASPECT;
    }
    add_card_word(words, word);
    return KIND_CARD;
}

static int parse_alternatives(struct sycldev_request *request, struct term *term, struct span text,
                              sycldev_error *error)
{
    const bool is_list = memchr(text.start, ',', text.length) != NULL;
    struct card_words words = {.text = text};
    struct span rest = text;
    unsigned kinds = 0;

    for (struct span word; span_next(&rest, ',', &word);) {
        if (check_word(word, error) < 0)
            return -1;
        kinds |= add_word(request, term, &words, word);
    }
    /* Whoever writes "gpu,fp64" or "fp16,fp64" means both, which is not what ',' says. */
    if (is_list && (kinds == KIND_ASPECT || __builtin_popcount(kinds) > 1))
        return error_set(error,
                         "\"%.*s\" is no choice of models, architectures and vendors, of types or "
                         "of backends; join words with '+' if all must hold",
                         QUOTED(text));
    if (kinds != KIND_CARD)
        return 0;
    if (!is_list && words.has_gres_type && note_gres_type(request, text, error) < 0)
        return -1;
    if (request->card_words_count == COUNT_OF(request->card_words))
        return error_set(
            error, "the request names a model, architecture or vendor in more than %zu places",
            COUNT_OF(request->card_words));
    request->card_words[request->card_words_count++] = words;
    term->card_words_count++;
    return 0;
}

int words_parse(struct sycldev_request *request, struct term *term, sycldev_error *error)
{
    struct span rest = term->text;

    term->card_words = &request->card_words[request->card_words_count];
    for (struct span piece; span_next(&rest, '+', &piece);)
        if (parse_alternatives(request, term, piece, error) < 0)
            return -1;
    return 0;
}
