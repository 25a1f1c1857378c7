/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/token.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t mebibytes_max = UINT64_C(1) << 40;
/* Among the aspects, it says that those below it are all there. Release 1.0 passes over it. */
static const uint64_t later_aspects_mark = BIT(49);

_Static_assert(STORED_ASPECT_COUNT == 49, "more stored aspects need a mark of their own");

/* Codes follow an @, and are no hexadecimal digits. Part of the format: never change a row. */
static const struct phrase {
    char code;
    const char *text;
} phrases[] = {
    {'z', "Intel(R) oneAPI Unified Runtime over Level-Zero"},
    {'g', "Intel(R) OpenCL Graphics"},
    {'p', "Portable Computing Language"},
    {'r', "(R)"},
    {'t', "(TM)"},
    {'u', "_"},
};

struct writer {
    char *text;
    bool fits;
};

#define PUT(writer, ...) ((writer)->fits &= text_append((writer)->text, TOKEN_MAX, __VA_ARGS__))

static const struct phrase *phrase_that_starts(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strncmp(text, phrases[i].text, strlen(phrases[i].text)) == 0)
            return &phrases[i];
    return NULL;
}

static const struct phrase *phrase_with_code(char code)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrases[i].code == code)
            return &phrases[i];
    return NULL;
}

static void put_text(struct writer *out, const char *text)
{
    while (*text != '\0') {
        const struct phrase *phrase = phrase_that_starts(text);

        if (phrase != NULL)
            PUT(out, "@%c", phrase->code);
        else if (ascii_is_alnum(*text) || strchr(".+- ", *text) != NULL)
            PUT(out, "%c", *text == ' ' ? '_' : *text);
        else
            PUT(out, "@%02X", (unsigned char)*text);
        text += phrase != NULL ? strlen(phrase->text) : 1;
    }
}

static void put_figures(struct writer *out, bool has_tiles, uint64_t card, uint64_t tile,
                        const char *unit)
{
    PUT(out, ":%" PRIu64, card);
    if (has_tiles)
        PUT(out, "-%" PRIu64, tile);
    PUT(out, "%s", unit);
}

static void put_backend(struct writer *out, const struct token_backend *entry,
                        const char *previous_name)
{
    const char *separator = "";

    PUT(out, "/%s:", backend_names[entry->backend]);
    put_text(out, entry->driver_version);
    put_figures(out, entry->has_tiles, entry->card_mebibytes, entry->tile_mebibytes, "M");
    put_figures(out, entry->has_tiles, entry->card_compute_units, entry->tile_compute_units, "cu");
    PUT(out, ":sg");
    for (uint64_t size = 1; size != 0; size <<= 1) {
        if ((entry->subgroups & size) != 0) {
            PUT(out, "%s%" PRIu64, separator, size);
            separator = ".";
        }
    }
    PUT(out, ":a%" PRIx64 ":",
        entry->aspects | (entry->has_first_aspects_only ? 0 : later_aspects_mark));
    put_text(out, entry->platform);
    if (strcmp(entry->name, previous_name) != 0) {
        PUT(out, ":");
        put_text(out, entry->name);
    }
}

int token_write(const struct token *token, char text[TOKEN_MAX], sycldev_error *error)
{
    const struct card *card = &token->card;
    struct writer out = {text, true};

    for (size_t i = 0; i < token->backend_count; i++)
        if (token->backends[i].card_mebibytes > mebibytes_max ||
            token->backends[i].card_compute_units > UINT32_MAX)
            return error_set(error, "%.*s has more memory or compute units than a token can hold",
                             QUOTE_MAX, token->backends[i].name);

    text[0] = '\0';
    PUT(&out, TOKEN_PREFIX "%d:%s:x%u:%s:%s:%s:%ut%s%s", TOKEN_FORMAT, card->model, token->cards,
        type_names[card->type], vendor_word(card->vendor_id), card->arch, card->tiles,
        card->integrated ? ":integrated" : "", card->emulator ? ":emulator" : "");
    if (strcmp(token->gres_type, card->model) != 0) {
        PUT(&out, ":as-");
        put_text(&out, token->gres_type);
    }
    for (size_t i = 0; i < token->backend_count; i++)
        put_backend(&out, &token->backends[i], i > 0 ? token->backends[i - 1].name : "");
    if (!out.fits)
        return error_set(error, "the token for %.*s would be longer than %d characters", QUOTE_MAX,
                         token->backends[0].name, TOKEN_MAX - 1);
    return 0;
}

static bool read_hex(struct span text, uint64_t *number)
{
    char digits[17];

    if (!span_copy(digits, sizeof(digits), text) || text.length == 0 ||
        strspn(digits, "0123456789abcdefABCDEF") != text.length)
        return false;
    *number = strtoull(digits, NULL, 16);
    return true;
}

static bool read_text(struct span text, char *buffer, size_t size)
{
    bool good = true;

    buffer[0] = '\0';
    while (good && text.length > 0) {
        uint64_t byte = 0;
        if (text.start[0] != '@') {
            good = text_append(buffer, size, "%c", text.start[0] == '_' ? ' ' : text.start[0]);
            text = span_skip(text, 1);
            continue;
        }
        const struct phrase *phrase = text.length >= 2 ? phrase_with_code(text.start[1]) : NULL;
        if (phrase != NULL) {
            good = text_append(buffer, size, "%s", phrase->text);
            text = span_skip(text, 2);
        } else if (text.length >= 3 && read_hex((struct span){text.start + 1, 2}, &byte) &&
                   byte != 0) {
            good = text_append(buffer, size, "%c", (char)byte);
            text = span_skip(text, 3);
        } else {
            good = false;
        }
    }
    return good;
}

/* Each next_ function consumes a field, and returns whether it has the right form. */
static bool next_field(struct span *rest, const char *prefix, const char *suffix,
                       struct span *value)
{
    const size_t before = strlen(prefix);
    const size_t after = strlen(suffix);
    struct span field;

    if (!span_next(rest, ':', &field) || field.length < before + after ||
        !span_equals_nocase(span_cut(field, before), prefix) ||
        !span_equals_nocase(span_skip(field, field.length - after), suffix))
        return false;
    *value = (struct span){field.start + before, field.length - before - after};
    return true;
}

static bool next_number(struct span *rest, const char *prefix, const char *suffix, uint64_t limit,
                        unsigned *number)
{
    struct span value;
    uint64_t parsed = 0;

    if (!next_field(rest, prefix, suffix, &value) || !span_number(value, limit, &parsed))
        return false;
    *number = (unsigned)parsed;
    return parsed > 0;
}

static bool next_text(struct span *rest, char *buffer, size_t size)
{
    struct span value;
    return span_next(rest, ':', &value) && read_text(value, buffer, size);
}

static int next_word(struct span *rest, const char *const *words, size_t count)
{
    struct span value;
    return span_next(rest, ':', &value) ? span_find(value, words, count) : -1;
}

static bool next_figures(struct span *rest, const char *unit, uint64_t limit, bool *has_tiles,
                         uint64_t *card, uint64_t *tile)
{
    struct span value;
    struct span first;

    if (!next_field(rest, "", unit, &value) || !span_next(&value, '-', &first))
        return false;
    *has_tiles = value.start != NULL;
    return span_number(first, limit, card) && (!*has_tiles || span_number(value, limit, tile));
}

static bool next_subgroups(struct span *rest, uint64_t *sizes)
{
    struct span value;
    uint64_t size = 0;

    if (!next_field(rest, "sg", "", &value))
        return false;
    if (value.length == 0)
        return true;
    for (struct span piece; span_next(&value, '.', &piece);) {
        if (!span_number(piece, INT64_MAX, &size) || __builtin_popcountll(size) != 1)
            return false;
        *sizes |= size;
    }
    return true;
}

/* read_backend and read_head return the name of the field at fault, or NULL. */
static const char *read_backend(struct token_backend *entry, struct span rest,
                                const char *previous_name)
{
    struct span value;
    bool also_has_tiles = false;

    const int backend = next_word(&rest, backend_names, BACKEND_COUNT);
    if (backend <= 0)
        return "backend";
    entry->backend = (sycldev_backend)backend;
    if (!next_text(&rest, entry->driver_version, TEXT_MAX))
        return "driver version";
    if (!next_figures(&rest, "M", mebibytes_max, &entry->has_tiles, &entry->card_mebibytes,
                      &entry->tile_mebibytes))
        return "memory";
    if (!next_figures(&rest, "cu", UINT32_MAX, &also_has_tiles, &entry->card_compute_units,
                      &entry->tile_compute_units) ||
        also_has_tiles != entry->has_tiles)
        return "compute units";
    if (!next_subgroups(&rest, &entry->subgroups))
        return "sub-group sizes";
    if (!next_field(&rest, "a", "", &value) || !read_hex(value, &entry->aspects))
        return "aspects";
    entry->has_first_aspects_only = (entry->aspects & later_aspects_mark) == 0;
    /* A later release may know more aspects; no request to this one can name them. */
    entry->aspects &= entry->has_first_aspects_only ? FIRST_ASPECTS : STORED_ASPECTS;
    if (!next_text(&rest, entry->platform, TEXT_MAX))
        return "platform";
    (void)span_copy(entry->name, TEXT_MAX, span_of(previous_name));
    if (rest.start != NULL && (!next_text(&rest, entry->name, TEXT_MAX) || rest.start != NULL))
        return "name";
    return NULL;
}

static const char *read_head(struct token *token, struct span rest)
{
    struct card *card = &token->card;
    struct span value;

    if (!span_next(&rest, ':', &value) || !span_copy(card->model, WORD_MAX, value))
        return "model";
    if (!next_number(&rest, "x", "", CARDS_MAX, &token->cards))
        return "count";

    const int type = next_word(&rest, type_names, TYPE_COUNT);
    if (type <= 0)
        return "type";
    card->type = (sycldev_type)type;
    if (!span_next(&rest, ':', &value) || !span_is_word(value, ""))
        return "vendor";
    card->vendor_id = vendor_id_of(value);
    if (!span_next(&rest, ':', &value) || !span_copy(card->arch, WORD_MAX, value))
        return "architecture";
    if (!next_number(&rest, "", "t", TILES_MAX, &card->tiles))
        return "tiles";

    TEXT_COPY(token->gres_type, card->model);
    while (span_next(&rest, ':', &value)) {
        if (span_equals_nocase(value, "integrated"))
            card->integrated = true;
        else if (span_equals_nocase(value, "emulator"))
            card->emulator = true;
        else if (!span_equals_nocase(span_cut(value, 3), "as-") ||
                 !read_text(span_skip(value, 3), token->gres_type, TYPE_NAME_MAX) ||
                 (token->gres_type[0] != '\0' && !span_is_word(span_of(token->gres_type), "._+-")))
            return "flags";
    }
    return card_is_schedulable(card) == (card->model[0] != '\0') ? NULL : "model";
}

int token_read(struct token *token, struct span text, sycldev_error *error)
{
    struct span part = {"", 0};
    unsigned format = 0;

    if (text.length >= TOKEN_MAX)
        return error_set(error, "it is longer than the limit of %d characters", TOKEN_MAX - 1);
    *token = (struct token){.card.numa_node = -1};
    (void)span_next(&text, '/', &part);

    const char *bad_field =
        next_number(&part, TOKEN_PREFIX, "", INT32_MAX, &format) ? NULL : "format";
    if (format > TOKEN_FORMAT)
        return error_set(error, "it has format %u, from a newer release; this one reads up to %d",
                         format, TOKEN_FORMAT);
    if (bad_field == NULL)
        bad_field = read_head(token, part);
    while (bad_field == NULL && span_next(&text, '/', &part)) {
        const size_t i = token->backend_count++;
        bad_field =
            i == COUNT_OF(token->backends)
                ? "backends"
                : read_backend(&token->backends[i], part, i > 0 ? token->backends[i - 1].name : "");
    }
    if (bad_field == NULL && token->backend_count == 0)
        bad_field = "backends";
    if (bad_field != NULL)
        return error_set(error, "it is damaged at its %s; make it again with sycl-gres conf",
                         bad_field);
    return 0;
}
