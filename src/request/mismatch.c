/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/mismatch.h"

#include <inttypes.h>

#include "request/hints.h"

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

static void name_aspects(const char *before, aspect_set aspects, char *buffer, size_t size)
{
    for (size_t i = 0; i < ASPECT_COUNT; i++) {
        if (aspects & ASPECT_BIT(i)) {
            text_append(buffer, size, "%s%s", before, aspect_names[i]);
            before = ",";
        }
    }
}

/* Names the aspects that decide the term. */
static void describe_aspects(const struct term *term, const struct sycldev_device *device,
                             enum hierarchy hierarchy, char *buffer, size_t size)
{
    const aspect_set unknown = term->aspects & device_unknown_aspects(device);
    const aspect_set found = term->aspects & device_aspects(device, hierarchy) & ~unknown;
    const aspect_set lacking = term->aspects & ~found & ~unknown;
    const aspect_set against = term->relation == EQUAL ? lacking : found;

    if (against == 0 && unknown != 0) {
        name_aspects("may or may not have ", unknown, buffer, size);
        if (device->has_first_aspects_only)
            text_append(buffer, size, " (an older release described it)");
    } else if (found == 0 || (term->relation == EQUAL && lacking != 0)) {
        name_aspects("lacks ", lacking, buffer, size);
    } else {
        name_aspects("has ", found, buffer, size);
    }
}

static void describe_subgroups(uint64_t sizes, char *buffer, size_t size)
{
    for (uint64_t rest = sizes; rest != 0; rest &= rest - 1)
        text_append(buffer, size, "%s%" PRIu64, rest == sizes ? "" : ",", rest & -rest);
}

static void describe_card(const struct card_words *words, const struct card *card, char *buffer,
                          size_t size)
{
    if (words->has_gres_type)
        text_append(buffer, size, "is not of GRES type \"%.*s\"", QUOTED(words->text));
    else if (words->has_architecture)
        text_append(buffer, size, "has arch=%s", card->arch);
    else if (words->has_xpu && card->vendor_id == VENDOR_INTEL)
        text_append(buffer, size, "has type=%s", type_names[card->type]);
    else
        text_append(buffer, size, "has vendor=%s", vendor_word(card->vendor_id));
}

static void describe_words(const struct term *term, const struct sycldev_device *device,
                           enum hierarchy hierarchy, char *buffer, size_t size)
{
    const struct card *card = device_card(device);
    const struct card_words *failed = first_failed_card_words(term, card);

    if (term->types != 0 && !(term->types & BIT(card->type)))
        text_append(buffer, size, "has type=%s", type_names[card->type]);
    else if (term->backends != 0 && !(term->backends & BIT(device->backend)))
        text_append(buffer, size, "has backend=%s", backend_names[device->backend]);
    else if (failed != NULL)
        describe_card(failed, card, buffer, size);
    else if (term->aspects != 0)
        describe_aspects(term, device, hierarchy, buffer, size);
    else
        text_append(buffer, size, "is %.*s", SPAN_ARG(term->text));
}

static void describe_value(enum key key, const struct sycldev_device *device,
                           enum hierarchy hierarchy, char *buffer, size_t size)
{
    char memory[WORD_MAX];

    text_append(buffer, size, "has %s=", keys[key].name);
    if (fact_is_unknown(key, device)) {
        text_append(buffer, size, "unknown");
    } else if (key == KEY_SUBGROUP) {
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
        describe_aspects(term, device, hierarchy, buffer, size);
    else if (term->key == KEY_WORDS)
        describe_words(term, device, hierarchy, buffer, size);
    else
        describe_value(term->key,
                       term->key == KEY_DRIVER ? device_for_driver_term(request, device) : device,
                       hierarchy, buffer, size);
}

/* One for each kind of word that fails. Other terms are right or wrong as a whole. */
static unsigned count_faults(const struct term *term, const struct sycldev_device *device,
                             enum hierarchy hierarchy)
{
    const struct card *card = device_card(device);
    const bool fails[] = {
        term->types != 0 && !(term->types & BIT(card->type)),
        term->backends != 0 && !(term->backends & BIT(device->backend)),
        first_failed_card_words(term, card) != NULL,
        (term->aspects & ~device_aspects(device, hierarchy)) != 0,
    };
    unsigned count = 0;

    for (size_t i = 0; i < COUNT_OF(fails) && term->key == KEY_WORDS; i++)
        if (fails[i])
            count++;
    return count;
}

/* Between devices that fail the same term first: above 0 if a is the nearer to what it asks. */
static int compare_nearness(const struct sycldev_request *request, const struct mismatch *a,
                            const struct mismatch *b)
{
    const struct term *term = &request->terms[a->first_failed_term];
    int order = COMPARE(count_faults(term, b->closest, b->hierarchy),
                        count_faults(term, a->closest, a->hierarchy));

    /* The card that was named is the one to speak of. */
    if (order == 0)
        order = COMPARE(first_failed_card_words(term, device_card(a->closest)) == NULL,
                        first_failed_card_words(term, device_card(b->closest)) == NULL);
    if (order == 0)
        order = COMPARE(hint_would_match(request, a), hint_would_match(request, b));
    if (order != 0)
        return order;
    if (term->key != KEY_WORDS && keys[term->key].quantity != NULL)
        order = COMPARE(keys[term->key].quantity(a->closest), keys[term->key].quantity(b->closest));
    else if (term->key == KEY_DRIVER)
        order =
            natural_compare(span_of(device_for_driver_term(request, a->closest)->driver_version),
                            span_of(device_for_driver_term(request, b->closest)->driver_version));
    return term->relation & LESS ? -order : order;
}

static bool is_closer(const struct sycldev_request *request, const struct mismatch *a,
                      const struct mismatch *b)
{
    /* A CPU with all the memory that was asked for is no near miss for a GPU. */
    if (a->has_other_type != b->has_other_type)
        return b->has_other_type;
    if (a->failed_terms != b->failed_terms)
        return a->failed_terms < b->failed_terms;
    /* People write first what matters most, so one that fails a later term is the closer. */
    if (a->first_failed_term != b->first_failed_term)
        return a->first_failed_term > b->first_failed_term;
    return compare_nearness(request, a, b) > 0;
}

static bool is_other_type(const struct term *term, const struct sycldev_device *device)
{
    return term->types != 0 &&
           ((term->types & BIT(device_card(device)->type)) != 0) != (term->relation == EQUAL);
}

static void consider(struct mismatch *mismatch, const struct sycldev_request *request,
                     const struct sycldev_device *device, struct device_granularity granularity)
{
    struct mismatch next = *mismatch;
    uint32_t met = 0;

    next.closest = device;
    next.hierarchy = granularity.hierarchy;
    next.by_tile = granularity.by_tile;
    next.failed_terms = 0;
    next.has_other_type = false;
    for (size_t i = request->term_count; i-- > 0;) {
        if (request_term_holds(request, i, device, granularity.hierarchy)) {
            met |= 1U << i;
        } else {
            next.failed_terms++;
            next.first_failed_term = i;
            next.has_other_type |= is_other_type(&request->terms[i], device);
        }
    }
    if (next.failed_terms == 0)
        return;
    if (mismatch->closest == NULL || is_closer(request, &next, mismatch))
        *mismatch = next;
    for (size_t i = 0; i < request->term_count; i++)
        if (met & 1U << i)
            mismatch->met_with[i] |= met;
}

void mismatch_consider(struct mismatch *mismatch, const struct sycldev_request *request,
                       const struct sycldev_device *device, enum hierarchy hierarchy)
{
    consider(mismatch, request, device, (struct device_granularity){.hierarchy = hierarchy});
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
            consider(mismatch, request, &devices[i], granularity);
}

void mismatch_merge(struct mismatch *mismatch, const struct sycldev_request *request,
                    const struct mismatch *other)
{
    if (other->closest == NULL)
        return;
    consider(mismatch, request, other->closest,
             (struct device_granularity){other->hierarchy, other->by_tile});
    for (size_t i = 0; i < request->term_count; i++)
        mismatch->met_with[i] |= other->met_with[i];
}

/* A term that no device meets, if there is one; otherwise the first that the closest fails. */
static size_t term_at_fault(const struct mismatch *mismatch, const struct sycldev_request *request)
{
    for (size_t i = 0; i < request->term_count; i++)
        if (mismatch->met_with[i] == 0)
            return i;
    return mismatch->first_failed_term;
}

/* Writes the fewest terms that no device meets together, one of which is that at fault. */
static void quote_terms(const struct mismatch *mismatch, const struct sycldev_request *request,
                        size_t fault, char *buffer, size_t size)
{
    size_t other = 0;

    while (other < request->term_count && mismatch->met_with[fault] & 1U << other)
        other++;
    if (mismatch->met_with[fault] == 0)
        text_append(buffer, size, "\"%.*s\"", QUOTED(request->terms[fault].text));
    else if (other < request->term_count)
        text_append(buffer, size, "both \"%.*s\" and \"%.*s\"", QUOTED(request->terms[other].text),
                    QUOTED(request->terms[fault].text));
    else
        text_append(buffer, size, "all of \"%.*s\"", QUOTED(span_of(request->text)));
}

int mismatch_report(const struct mismatch *mismatch, const struct sycldev_request *request,
                    sycldev_error *error)
{
    if (mismatch->closest == NULL && request->term_count == 0)
        return error_set(error, "there is no SYCL device to choose from");
    if (mismatch->closest == NULL)
        return error_set(error, "no device meets \"%.*s\": there is none to choose from",
                         QUOTED(span_of(request->text)));

    const size_t fault = term_at_fault(mismatch, request);
    const struct card *card = device_card(mismatch->closest);
    char terms[TEXT_MAX] = "";
    char actual[TEXT_MAX];

    quote_terms(mismatch, request, fault, terms, sizeof(terms));
    term_describe(request, fault, mismatch->closest, mismatch->hierarchy, actual, sizeof(actual));
    hint_append(request, fault, mismatch, actual, sizeof(actual));
    return error_set(error, "no device meets %s: the closest, %.*s, %s", terms, QUOTE_MAX,
                     card->model[0] ? card->model : mismatch->closest->name, actual);
}
