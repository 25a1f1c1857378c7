/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/mismatch.h"

#include <inttypes.h>

#include "request/terms.h"

void memory_describe(uint64_t bytes, char *buffer, size_t size)
{
    const uint64_t mebibytes = bytes >> 20;

    buffer[0] = '\0';
    if (mebibytes < 1024)
        text_append(buffer, size, "%" PRIu64 "MiB", mebibytes);
    else
        text_append(buffer, size, "%" PRIu64 ".%" PRIu64 "GiB", mebibytes / 1024,
                    mebibytes % 1024 * 10 / 1024);
}

/* Names the aspects that decide the term: those that are lacking, else those that are present. */
static void describe_aspects(const struct term *term, uint64_t present, char *buffer, size_t size)
{
    const uint64_t lacking = term->set & ~present;
    const uint64_t found = term->set & present;
    const bool names_lacking = found == 0 || (term->relation == EQUAL && lacking != 0);
    const char *before = names_lacking ? "lacks " : "has ";

    for (size_t i = 0; i < ASPECT_COUNT; i++) {
        if ((names_lacking ? lacking : found) & BIT(i)) {
            text_append(buffer, size, "%s%s", before, aspect_names[i]);
            before = ",";
        }
    }
}

static void describe_subgroups(uint64_t sizes, char *buffer, size_t size)
{
    if (sizes == 0)
        text_append(buffer, size, "none");
    for (uint64_t rest = sizes; rest != 0; rest &= rest - 1)
        text_append(buffer, size, "%s%" PRIu64, rest == sizes ? "" : ",", rest & -rest);
}

static void describe_words(const struct term *term, const struct sycldev_device *device,
                           uint64_t aspects, char *buffer, size_t size)
{
    const struct card *card = device_card(device);

    if (term->types != 0 && !(term->types & BIT(card->type)))
        text_append(buffer, size, "has type=%s", type_names[card->type]);
    else if (term->backends != 0 && !(term->backends & BIT(device->backend)))
        text_append(buffer, size, "has backend=%s", backend_names[device->backend]);
    else if (term->values.length != 0 && !span_equals_nocase(term->values, card->model))
        text_append(buffer, size, "is not of GRES type \"%.*s\"", SPAN_ARG(term->values));
    else if (term->set != 0)
        describe_aspects(term, aspects, buffer, size);
    else
        text_append(buffer, size, "is %.*s", SPAN_ARG(term->text));
}

static void describe_value(enum key key, const struct sycldev_device *device,
                           enum hierarchy hierarchy, char *buffer, size_t size)
{
    char memory[WORD_MAX];

    text_append(buffer, size, "has %s=", keys[key].name);
    if (key == KEY_SUBGROUP) {
        describe_subgroups(device->subgroups, buffer, size);
    } else if (key == KEY_HIERARCHY) {
        text_append(buffer, size, "%s", hierarchy_name(hierarchy));
    } else if (key == KEY_MEM) {
        memory_describe(device->memory, memory, sizeof(memory));
        text_append(buffer, size, "%s", memory);
    } else if (keys[key].quantity != NULL) {
        text_append(buffer, size, "%" PRIu64, keys[key].quantity(device));
    } else {
        const char *text = keys[key].text(device);

        text_append(buffer, size, "%s", text[0] != '\0' ? text : "unknown");
    }
    if ((key == KEY_MEM || key == KEY_CU) && device->tile != WHOLE_CARD)
        text_append(buffer, size, " for each tile");
}

void term_describe(const struct sycldev_request *request, size_t index,
                   const struct sycldev_device *device, enum hierarchy hierarchy, char *buffer,
                   size_t size)
{
    const struct term *term = &request->terms[index];

    buffer[0] = '\0';
    if (term->key == KEY_ASPECT)
        describe_aspects(term, device_aspects(device, hierarchy), buffer, size);
    else if (term->key == KEY_WORDS)
        describe_words(term, device, device_aspects(device, hierarchy), buffer, size);
    else
        describe_value(term->key,
                       term->key == KEY_DRIVER ? device_for_driver_term(request, device) : device,
                       hierarchy, buffer, size);
}

/* Among devices that fail as many terms, whether a is nearer than b to what one term asks. */
static bool is_nearer(const struct sycldev_request *request, const struct term *term,
                      const struct sycldev_device *a, const struct sycldev_device *b)
{
    int order = 0;

    if (term->key != KEY_WORDS && keys[term->key].quantity != NULL)
        order = COMPARE(keys[term->key].quantity(a), keys[term->key].quantity(b));
    else if (term->key == KEY_DRIVER)
        order = natural_compare(span_of(device_for_driver_term(request, a)->driver_version),
                                span_of(device_for_driver_term(request, b)->driver_version));
    else if (term->key == KEY_WORDS && term->values.length != 0)
        return span_nearest(term->values, (const char *[]){device_card(a)->model}, 1) != NULL &&
               span_nearest(term->values, (const char *[]){device_card(b)->model}, 1) == NULL;
    return term->relation & LESS ? order < 0 : order > 0;
}

void mismatch_consider(struct mismatch *mismatch, const struct sycldev_request *request,
                       const struct sycldev_device *device, enum hierarchy hierarchy)
{
    struct mismatch next = {.closest = device, .hierarchy = hierarchy};

    for (size_t i = request->term_count; i-- > 0;) {
        if (!request_term_holds(request, i, device, hierarchy)) {
            next.failed_terms++;
            next.first_failed_term = i;
        }
    }
    if (next.failed_terms == 0)
        return;

    /* People write the type of device first, so one that fails a later term is the closer. */
    int order = mismatch->closest != NULL ? COMPARE(next.failed_terms, mismatch->failed_terms) : -1;
    if (order == 0)
        order = COMPARE(mismatch->first_failed_term, next.first_failed_term);
    if (order < 0 || (order == 0 && is_nearer(request, &request->terms[next.first_failed_term],
                                              device, mismatch->closest)))
        *mismatch = next;
}

void mismatch_consider_card(struct mismatch *mismatch, const struct sycldev_request *request,
                            const struct sycldev_inventory *inventory, size_t card,
                            struct device_granularity granularity)
{
    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

    if (!request_may_use_card(request, inventory, card))
        return;
    for (size_t i = 0; i < count; i++)
        if (granularity_shows(granularity, &devices[i]))
            mismatch_consider(mismatch, request, &devices[i], granularity.hierarchy);
}

/* Any unknown bare word parses as a GRES type, so this is the first chance to spot a typo. */
static const char *intended_word(const struct term *term, const struct card *card)
{
    if (term->key != KEY_WORDS || term->values.length == 0 ||
        span_equals_nocase(term->values, card->model))
        return NULL;

    const char *word = span_nearest(term->values, aspect_names, ASPECT_COUNT);
    if (word == NULL)
        word = span_nearest(term->values, backend_names + 1, BACKEND_COUNT - 1);
    if (word == NULL && card->model[0] != '\0')
        word = span_nearest(term->values, (const char *[]){card->model}, 1);
    return word;
}

int mismatch_report(const struct mismatch *mismatch, const struct sycldev_request *request,
                    sycldev_error *error)
{
    const struct span whole = span_cut(span_of(request->text), QUOTE_MAX);

    if (mismatch->closest == NULL && whole.length == 0)
        return error_set(error, "there is no SYCL device to choose from");
    if (mismatch->closest == NULL)
        return error_set(error, "no device meets \"%.*s\": there is none to choose from",
                         SPAN_ARG(whole));

    const struct term *term = &request->terms[mismatch->first_failed_term];
    const struct card *card = device_card(mismatch->closest);
    const char *word = intended_word(term, card);
    char actual[TEXT_MAX];

    term_describe(request, mismatch->first_failed_term, mismatch->closest, mismatch->hierarchy,
                  actual, sizeof(actual));
    if (word != NULL)
        text_append(actual, sizeof(actual), "; did you mean \"%s\"?", word);
    return error_set(error, "no device meets \"%.*s\": the closest, %.*s, %s",
                     SPAN_ARG(span_cut(term->text, QUOTE_MAX)), QUOTE_MAX,
                     card->model[0] ? card->model : mismatch->closest->name, actual);
}
