/* SPDX-License-Identifier: BSD-3-Clause */
/* A request as a whole: splitting it into terms, and what holds for all of it. */
#include <stdlib.h>
#include <string.h>

#include "request/terms.h"

static int check_characters(struct span text, size_t limit, sycldev_error *error)
{
    if (text.length > limit)
        return error_set(error, "the request is longer than the limit of %zu characters", limit);
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.start[i];
        if ((c < ' ' || c > '~') && !ascii_is_space(text.start[i]))
            return error_set(error,
                             "the request holds byte 0x%02x at position %zu; only printable ASCII "
                             "is allowed",
                             c, i + 1);
    }
    return 0;
}

static int parse_terms(struct sycldev_request *request, struct span text, enum request_use use,
                       sycldev_error *error)
{
    struct span rest = text;
    char *end = request->text;

    for (struct span typed; span_next(&rest, ';', &typed);) {
        if (typed.length == 0)
            continue;
        if (request->term_count == REQUEST_TERMS_MAX)
            return error_set(error, "the request has more than the limit of %d terms",
                             REQUEST_TERMS_MAX);
        if (request->term_count != 0)
            *end++ = ';';
        (void)span_copy(end, typed.length + 1, typed);
        text_make_printable(end);

        struct term *term = &request->terms[request->term_count++];
        *term = (struct term){.text = {end, typed.length}, .relation = EQUAL};
        end += typed.length;
        if (term_parse(request, term, use, error) < 0) {
            error_prefix(error, "term %zu \"%.*s\" at position %zu", request->term_count,
                         SPAN_ARG(span_cut(typed, QUOTE_MAX)),
                         (size_t)(typed.start - text.start) + 1);
            return -1;
        }
    }
    return 0;
}

struct sycldev_request *request_parse(const char *text, enum request_use use, sycldev_error *error)
{
    const size_t limit = use == REQUEST_FOR_JOB ? REQUEST_JOINED_LENGTH_MAX : REQUEST_LENGTH_MAX;
    const struct span whole =
        text != NULL ? (struct span){text, strnlen(text, limit + 1)} : span_of("");
    if (check_characters(whole, limit, error) < 0)
        return NULL;

    struct sycldev_request *request = malloc(sizeof(*request) + whole.length + 1);
    if (request == NULL) {
        (void)error_no_memory(error);
        return NULL;
    }
    memset(request, 0, offsetof(struct sycldev_request, card_words));
    request->text[0] = '\0';
    if (parse_terms(request, whole, use, error) < 0) {
        free(request);
        return NULL;
    }
    return request;
}

sycldev_request *sycldev_request_parse(const char *text, sycldev_error *error)
{
    return request_parse(text, REQUEST_FOR_NODE, error);
}

void sycldev_request_free(sycldev_request *request)
{
    free(request);
}

const char *request_text(const struct sycldev_request *request)
{
    return request->text;
}

enum hierarchy request_hierarchy(const struct sycldev_request *request, enum hierarchy otherwise)
{
    return request->has_hierarchy ? request->hierarchy : otherwise;
}

bool request_is_gres_type(const struct sycldev_request *request)
{
    return request->term_count == 1 &&
           span_equals_nocase(request->terms[0].text, request->gres_type);
}

const char *request_card_words(const struct sycldev_request *request)
{
    const bool is_all = request->term_count == 1 && request->card_words_count == 1 &&
                        request->card_words[0].text.length == request->terms[0].text.length;

    return is_all ? request->text : NULL;
}

bool request_may_be_gres_type(const struct sycldev_request *request)
{
    return request_card_words(request) != NULL && strchr(request->text, ',') == NULL;
}

bool request_index(const struct sycldev_request *request, size_t *index)
{
    if (request->has_index)
        *index = request->index;
    return request->has_index;
}

size_t request_term_count(const struct sycldev_request *request)
{
    return request->term_count;
}

struct span request_term_text(const struct sycldev_request *request, size_t term)
{
    return request->terms[term].text;
}
