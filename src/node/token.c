/* SPDX-License-Identifier: BSD-3-Clause */
#include "node/token.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t mebibytes_max = UINT64_C(1) << 40;

/* Codes follow an @, and are no hexadecimal digits. Part of the format: never change a row. */
static const struct {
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

static void put_text(struct writer *out, const char *text)
{
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(phrases) &&
               strncmp(text, phrases[i].text, strlen(phrases[i].text)) != 0)
            i++;
        if (i < COUNT_OF(phrases))
            PUT(out, "@%c", phrases[i].code);
        else if (ascii_is_alnum(*text) || strchr(".+- ", *text))
            PUT(out, "%c", *text == ' ' ? '_' : *text);
        else
            PUT(out, "@%02X", (unsigned char)*text);
        text += i < COUNT_OF(phrases) ? strlen(phrases[i].text) : 1;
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

static void put_view(struct writer *out, const struct class_view *view, const char *previous_name)
{
    PUT(out, "/%s:", backend_names[view->backend]);
    put_text(out, view->driver_version);
    put_figures(out, view->has_tiles, view->card_mebibytes, view->tile_mebibytes, "M");
    put_figures(out, view->has_tiles, view->card_compute_units, view->tile_compute_units, "cu");
    PUT(out, ":sg");
    for (uint64_t rest = view->subgroups; rest; rest &= rest - 1)
        PUT(out, "%s%" PRIu64, rest == view->subgroups ? "" : ".", rest & -rest);
    PUT(out, ":a%" PRIx64 ":", view->aspects);
    put_text(out, view->platform);
    if (strcmp(view->name, previous_name) != 0) {
        PUT(out, ":");
        put_text(out, view->name);
    }
}

int token_write(const struct token *token, char text[TOKEN_MAX], sycldev_error *error)
{
    const struct card *card = &token->card;
    struct writer out = {text, true};

    for (size_t i = 0; i < token->view_count; i++)
        if (token->views[i].card_mebibytes > mebibytes_max ||
            token->views[i].card_compute_units > UINT32_MAX)
            return error_set(error, "%.*s has more memory or compute units than a token can hold",
                             QUOTE_MAX, token->views[i].name);

    text[0] = '\0';
    PUT(&out, TOKEN_PREFIX "%d:%s:x%u:%s:%s:%s:%ut%s%s", TOKEN_FORMAT, card->model, token->cards,
        type_names[card->type], vendor_word(card->vendor_id), card->arch, card->tiles,
        card->integrated ? ":integrated" : "", card->emulator ? ":emulator" : "");
    if (strcmp(token->gres_type, card->model) != 0) {
        PUT(&out, ":as-");
        put_text(&out, token->gres_type);
    }
    for (size_t i = 0; i < token->view_count; i++)
        put_view(&out, &token->views[i], i ? token->views[i - 1].name : "");
    if (!out.fits)
        return error_set(error, "the token for %.*s would be longer than %d characters", QUOTE_MAX,
                         token->views[0].name, TOKEN_MAX - 1);
    return 0;
}

static bool read_hex(struct span text, uint64_t *number)
{
    char digits[17];

    if (!span_copy(digits, sizeof(digits), text) || !text.length ||
        strspn(digits, "0123456789abcdefABCDEF") != text.length)
        return false;
    *number = strtoull(digits, NULL, 16);
    return true;
}

static bool read_text(struct span text, char *buffer, size_t size)
{
    bool good = true;

    buffer[0] = '\0';
    while (good && text.length) {
        size_t phrase = 0;
        uint64_t byte = 0;
        if (text.start[0] != '@') {
            good = text_append(buffer, size, "%c", text.start[0] == '_' ? ' ' : text.start[0]);
            text = span_skip(text, 1);
            continue;
        }
        while (phrase < COUNT_OF(phrases) &&
               (text.length < 2 || text.start[1] != phrases[phrase].code))
            phrase++;
        if (phrase < COUNT_OF(phrases)) {
            good = text_append(buffer, size, "%s", phrases[phrase].text);
            text = span_skip(text, 2);
        } else if (text.length >= 3 && read_hex((struct span){text.start + 1, 2}, &byte) && byte) {
            good = text_append(buffer, size, "%c", (char)byte);
            text = span_skip(text, 3);
        } else {
            good = false;
        }
    }
    return good;
}

/* Takes the next field, which must be prefix, a value and suffix. */
static bool take_field(struct span *rest, const char *prefix, const char *suffix,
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

static bool take_number(struct span *rest, const char *prefix, const char *suffix, uint64_t limit,
                        unsigned *number)
{
    struct span value;
    uint64_t parsed = 0;

    if (!take_field(rest, prefix, suffix, &value) || !span_number(value, limit, &parsed))
        return false;
    *number = (unsigned)parsed;
    return parsed > 0;
}

static bool take_text(struct span *rest, char *buffer, size_t size)
{
    struct span value;
    return span_next(rest, ':', &value) && read_text(value, buffer, size);
}

static int take_word(struct span *rest, const char *const *words, size_t count)
{
    struct span value;
    return span_next(rest, ':', &value) ? span_find(value, words, count) : -1;
}

static bool take_figures(struct span *rest, const char *unit, uint64_t limit, bool *has_tiles,
                         uint64_t *card, uint64_t *tile)
{
    struct span value;
    struct span first;

    if (!take_field(rest, "", unit, &value) || !span_next(&value, '-', &first))
        return false;
    *has_tiles = value.start != NULL;
    return span_number(first, limit, card) && (!*has_tiles || span_number(value, limit, tile));
}

static bool take_subgroups(struct span *rest, uint64_t *sizes)
{
    struct span value;
    uint64_t size = 0;

    if (!take_field(rest, "sg", "", &value))
        return false;
    for (struct span piece; value.length && span_next(&value, '.', &piece); *sizes |= size)
        if (!span_number(piece, INT64_MAX, &size) || !size || (size & (size - 1)))
            return false;
    return true;
}

/* The readers of both parts return the name of the field at fault, or NULL. */
static const char *read_view(struct class_view *view, struct span rest, const char *previous_name)
{
    struct span value;
    bool also_has_tiles = false;

    const int backend = take_word(&rest, backend_names, BACKEND_COUNT);
    if (backend <= 0)
        return "backend";
    view->backend = (sycldev_backend)backend;
    if (!take_text(&rest, view->driver_version, TEXT_MAX))
        return "driver version";
    if (!take_figures(&rest, "M", mebibytes_max, &view->has_tiles, &view->card_mebibytes,
                      &view->tile_mebibytes))
        return "memory";
    if (!take_figures(&rest, "cu", UINT32_MAX, &also_has_tiles, &view->card_compute_units,
                      &view->tile_compute_units) ||
        also_has_tiles != view->has_tiles)
        return "compute units";
    if (!take_subgroups(&rest, &view->subgroups))
        return "sub-group sizes";
    if (!take_field(&rest, "a", "", &value) || !read_hex(value, &view->aspects))
        return "aspects";
    /* A later release may know more aspects; no request to this one can name them. */
    view->aspects &= BIT(ASPECT_COUNT) - 1;
    if (!take_text(&rest, view->platform, TEXT_MAX))
        return "platform";
    (void)span_copy(view->name, TEXT_MAX, span_of(previous_name));
    if (rest.start && (!take_text(&rest, view->name, TEXT_MAX) || rest.start))
        return "name";
    return NULL;
}

static const char *read_head(struct token *token, struct span rest)
{
    struct card *card = &token->card;
    struct span value;

    if (!span_next(&rest, ':', &value) || !span_copy(card->model, WORD_MAX, value))
        return "model";
    if (!take_number(&rest, "x", "", CARDS_MAX, &token->cards))
        return "count";

    const int type = take_word(&rest, type_names, TYPE_COUNT);
    if (type <= 0)
        return "type";
    card->type = (sycldev_type)type;
    if (!span_next(&rest, ':', &value) || !span_is_word(value, ""))
        return "vendor";
    card->vendor_id = vendor_id_of(value);
    if (!span_next(&rest, ':', &value) || !span_copy(card->arch, WORD_MAX, value))
        return "architecture";
    if (!take_number(&rest, "", "t", TILES_MAX, &card->tiles))
        return "tiles";

    TEXT_COPY(token->gres_type, card->model);
    while (span_next(&rest, ':', &value)) {
        if (span_equals_nocase(value, "integrated"))
            card->integrated = true;
        else if (span_equals_nocase(value, "emulator"))
            card->emulator = true;
        else if (!span_equals_nocase(span_cut(value, 3), "as-") ||
                 !read_text(span_skip(value, 3), token->gres_type, WORD_MAX) ||
                 (token->gres_type[0] && !span_is_word(span_of(token->gres_type), "._+-")))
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
    memset(token, 0, sizeof(*token));
    token->card.numa_node = -1;
    (void)span_next(&text, '/', &part);

    const char *fault = take_number(&part, TOKEN_PREFIX, "", INT32_MAX, &format) ? NULL : "format";
    if (format > TOKEN_FORMAT)
        return error_set(error, "it has format %u, from a newer release; this one reads up to %d",
                         format, TOKEN_FORMAT);
    if (!fault)
        fault = read_head(token, part);
    while (!fault && span_next(&text, '/', &part)) {
        const size_t i = token->view_count++;
        fault = i == COUNT_OF(token->views)
                    ? "backends"
                    : read_view(&token->views[i], part, i ? token->views[i - 1].name : "");
    }
    if (!fault && !token->view_count)
        fault = "backends";
    if (fault)
        return error_set(error, "it is damaged at its %s; make it again with sycl-gres conf",
                         fault);
    return 0;
}
