/* SPDX-License-Identifier: BSD-3-Clause */
/* The matcher. */
#include <string.h>
#include <strings.h>

#include "inventory/architectures.h"
#include "request/terms.h"

static bool satisfies(const struct term *term, int order)
{
    return term->relation & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL);
}

const struct sycldev_device *device_for_driver_term(const struct sycldev_request *request,
                                                    const struct sycldev_device *device)
{
    /* Backends number their drivers differently: OpenCL's 24.05 would pass any Level Zero floor. */
    if (request->names_backend || device->backend != SYCLDEV_BACKEND_OPENCL)
        return device;

    size_t count = 0;
    const struct sycldev_device *devices =
        inventory_card_devices(device->inventory, device->card, &count);
    for (size_t i = 0; i < count; i++)
        if (devices[i].backend != SYCLDEV_BACKEND_OPENCL)
            return &devices[i];
    return device;
}

/* DPC++ prints "intel_gpu_pvc" and "nvidia_gpu_sm_90", and people paste what it prints. */
static bool architecture_is_among(const char *architecture, struct span list, uint64_t set)
{
    if (architecture_set_has(set, architecture))
        return true;
    for (struct span word; span_next(&list, ',', &word);)
        if (span_equals_nocase(word, architecture) || span_equals_nocase(word, "all") ||
            span_equals_nocase(architecture_without_prefix(word), architecture))
            return true;
    return false;
}

static size_t trademark_length(const char *text)
{
    if (strncasecmp(text, "(R)", strlen("(R)")) == 0)
        return strlen("(R)");
    return strncasecmp(text, "(TM)", strlen("(TM)")) == 0 ? strlen("(TM)") : 0;
}

/* People write "Arc A770" for "Intel(R) Arc(TM) A770 Graphics". */
static bool name_contains(struct span name, struct span value)
{
    char plain[TEXT_MAX];
    char *mark = plain;

    if (span_contains_nocase(name, value))
        return true;
    if (memchr(value.start, ' ', value.length) == NULL)
        return false;
    span_copy(plain, sizeof(plain), name);
    while ((mark = strchr(mark, '(')) != NULL) {
        const size_t length = trademark_length(mark);

        if (length == 0)
            mark++;
        else
            memmove(mark, mark + length, strlen(mark + length) + 1);
    }
    return span_contains_nocase(span_of(plain), value);
}

/* Returns the text of a device that a term tests, or NULL if its key has none. */
static const char *tested_text(const struct sycldev_request *request, const struct term *term,
                               const struct sycldev_device *device)
{
    if (term->key == KEY_WORDS || keys[term->key].text == NULL)
        return NULL;
    return keys[term->key].text(term->key == KEY_DRIVER ? device_for_driver_term(request, device)
                                                        : device);
}

/* text must end in a terminator. */
static bool value_matches(enum key key, struct span value, struct span text)
{
    char address[PCI_TEXT_MAX];

    switch (key) {
    case KEY_DRIVER:
        return natural_compare(span_trim(text), value) == 0;
    case KEY_PCI:
        return pci_normalize(value, address) && strcmp(address, text.start) == 0;
    default:
        return name_contains(text, value);
    }
}

static bool list_holds(const struct term *term, const char *text)
{
    const struct span whole = span_of(text);
    struct span rest = term->values;

    for (struct span value; span_next(&rest, ',', &value);)
        if (value_matches(term->key, value, whole))
            return term->relation == EQUAL;
    return term->relation != EQUAL;
}

/* = asks for one of a set, and != for none of it. */
static bool member_holds(const struct term *term, uint64_t set, unsigned member)
{
    const bool is_member = (set & BIT(member)) != 0;

    return is_member == (term->relation == EQUAL);
}

/* = asks for all of a set, and != for none of it. */
static bool set_holds(const struct term *term, uint64_t present)
{
    return (present & term->set) == (term->relation == EQUAL ? term->set : 0);
}

static bool aspects_hold(const struct term *term, const struct sycldev_device *device,
                         enum hierarchy hierarchy)
{
    const aspect_set present = device_aspects(device, hierarchy);

    /* None of the first aspects is ever unknown, and they are the usual ones. */
    if (term->aspects > FIRST_ASPECTS && (term->aspects & device_unknown_aspects(device)) != 0)
        return false;
    return (term->aspects & present) == (term->relation == EQUAL ? term->aspects : 0);
}

static bool driver_holds(const struct term *term, const char *text)
{
    const struct span version = span_trim(span_of(text));

    /* An unknown version may be the very one that != names. */
    if (version.length == 0)
        return false;
    if (term->relation == EQUAL || term->relation == UNEQUAL)
        return list_holds(term, text);
    return satisfies(term, natural_compare(version, term->values));
}

static bool card_words_hold(const struct card_words *words, const struct card *card)
{
    struct span rest = words->text;

    if (words->vendors != 0 && words->vendors & BIT(vendor_index(card->vendor_id)))
        return true;
    if (words->has_xpu && card->vendor_id == VENDOR_INTEL && card->type == SYCLDEV_TYPE_GPU)
        return true;
    if (words->has_architecture &&
        architecture_is_among(card->arch, words->text, words->architectures))
        return true;
    for (struct span word; span_next(&rest, ',', &word);)
        if (span_equals_nocase(word, card->model))
            return true;
    return false;
}

const struct card_words *first_failed_card_words(const struct term *term, const struct card *card)
{
    for (size_t i = 0; i < term->card_words_count; i++)
        if (!card_words_hold(&term->card_words[i], card))
            return &term->card_words[i];
    return NULL;
}

static bool words_hold(const struct term *term, const struct sycldev_device *device,
                       enum hierarchy hierarchy)
{
    const struct card *card = device_card(device);

    return first_failed_card_words(term, card) == NULL &&
           (term->types == 0 || term->types & BIT(card->type)) &&
           (term->backends == 0 || term->backends & BIT(device->backend)) &&
           (term->aspects == 0 || aspects_hold(term, device, hierarchy));
}

bool fact_is_unknown(enum key key, const struct sycldev_device *device)
{
    if (key == KEY_ARCH)
        return strcmp(device_card(device)->arch, "unknown") == 0;
    if (key == KEY_SUBGROUP)
        return device->subgroups == 0;
    return keys[key].quantity != NULL && keys[key].quantity(device) == 0;
}

bool request_term_holds(const struct sycldev_request *request, size_t index,
                        const struct sycldev_device *device, enum hierarchy hierarchy)
{
    const struct term *term = &request->terms[index];

    /* What a driver did not tell may be the very value that != or < rules out. */
    if (term->relation & LESS && fact_is_unknown(term->key, device))
        return false;
    switch (term->key) {
    case KEY_TYPE:
        return member_holds(term, term->types, device_card(device)->type);
    case KEY_BACKEND:
        return member_holds(term, term->backends, device->backend);
    case KEY_VENDOR:
        return member_holds(term, term->set,
                            (unsigned)vendor_index(device_card(device)->vendor_id));
    case KEY_ASPECT:
        return aspects_hold(term, device, hierarchy);
    case KEY_ARCH:
        return architecture_is_among(device_card(device)->arch, term->values, term->set) ==
               (term->relation == EQUAL);
    case KEY_SUBGROUP:
        return set_holds(term, device->subgroups);
    case KEY_DRIVER:
        return driver_holds(term, tested_text(request, term, device));
    case KEY_HIERARCHY:
        return true;
    case KEY_WORDS:
        return words_hold(term, device, hierarchy);
    default:
        if (keys[term->key].quantity != NULL)
            return satisfies(term, COMPARE(keys[term->key].quantity(device), term->quantity));
        return list_holds(term, tested_text(request, term, device));
    }
}

bool request_holds(const struct sycldev_request *request, const struct sycldev_device *device,
                   enum hierarchy hierarchy)
{
    for (size_t i = 0; i < request->term_count; i++)
        if (!request_term_holds(request, i, device, hierarchy))
            return false;
    return true;
}

bool sycldev_request_matches(const sycldev_request *request, const sycldev_device *device)
{
    return request && device &&
           request_holds(request, device, request_hierarchy(request, device->inventory->hierarchy));
}

static bool mentions(struct span value, const char *word)
{
    return span_contains_nocase(value, span_of(word));
}

/* "Intel" and "OpenCL" are in the emulator's platform name too, but do not ask for an emulator. */
static bool names_emulator(const struct sycldev_request *request, const char *platform)
{
    for (size_t i = 0; i < request->term_count; i++) {
        const struct term *term = &request->terms[i];
        struct span rest = term->values;
        if (term->key != KEY_PLATFORM || term->relation != EQUAL)
            continue;
        for (struct span value; span_next(&rest, ',', &value);) {
            if (name_contains(span_of(platform), value) &&
                (mentions(value, "emul") || mentions(value, "fpga")))
                return true;
        }
    }
    return false;
}

struct request_subjects request_subjects(const struct sycldev_request *request)
{
    struct request_subjects subjects = {0};

    for (size_t i = 0; i < request->term_count; i++) {
        const struct term *term = &request->terms[i];

        switch (term->key) {
        case KEY_TYPE:
        case KEY_BACKEND:
        case KEY_HIERARCHY:
            break;
        case KEY_PLATFORM:
            subjects.platform = true;
            break;
        case KEY_DRIVER:
            subjects.driver = true;
            break;
        case KEY_ASPECT:
        case KEY_WORDS:
            subjects.aspects |= (uint64_t)(term->aspects & STORED_ASPECTS);
            subjects.device |= term->aspects > STORED_ASPECTS || term->card_words_count > 0;
            subjects.driver |= term->relation != EQUAL;
            break;
        default:
            subjects.device = true;
        }
    }
    return subjects;
}

bool request_may_use_card(const struct sycldev_request *request,
                          const struct sycldev_inventory *inventory, size_t card)
{
    if (!inventory->cards[card].emulator)
        return inventory->cards[card].type != SYCLDEV_TYPE_CPU || request->names_cpu;

    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);
    return count && names_emulator(request, device_platform(devices)->name);
}

static bool rules_out_units(const struct term *term)
{
    if (term->key == KEY_PLATFORM)
        return !mentions(term->values, ",") && mentions(term->values, "emul");
    if (term->key == KEY_ASPECT || term->key == KEY_WORDS)
        return term->aspects & ASPECT(CPU) || term->types == BIT(SYCLDEV_TYPE_CPU);
    return term->key == KEY_TYPE && term->types == BIT(SYCLDEV_TYPE_CPU);
}

enum host_device_use request_host_device_use(const struct sycldev_request *request)
{
    bool possible = request->names_cpu;

    for (size_t i = 0; i < request->term_count; i++) {
        const struct term *term = &request->terms[i];

        if (term->relation != EQUAL)
            continue;
        if (rules_out_units(term))
            return HOST_DEVICE_ONLY;
        possible |= term->key == KEY_PLATFORM &&
                    (mentions(term->values, "emul") || mentions(term->values, "fpga"));
    }
    return possible ? HOST_DEVICE_POSSIBLE : HOST_DEVICE_NEVER;
}

bool granularity_shows(struct device_granularity granularity, const struct sycldev_device *device)
{
    if (granularity.by_tile)
        return device->tile != WHOLE_CARD || device_card(device)->tiles == 1;
    return device_is_root(device, granularity.hierarchy);
}

/* The set of backends on which the task would see a device that fails the term. */
static unsigned failing_backends(const struct sycldev_request *request, size_t term,
                                 const struct sycldev_device *devices, size_t count,
                                 struct device_granularity granularity)
{
    const char *last_text = NULL;
    unsigned failing = 0;
    bool holds = false;

    for (size_t i = 0; i < count; i++) {
        if (!granularity_shows(granularity, &devices[i]))
            continue;
        const char *text = tested_text(request, &request->terms[term], &devices[i]);

        /* A list can have hundreds of values, and a card's devices mostly have the same text. */
        if (text == NULL || last_text == NULL || strcmp(text, last_text) != 0)
            holds = request_term_holds(request, term, &devices[i], granularity.hierarchy);
        last_text = text;
        if (!holds)
            failing |= 1U << devices[i].backend;
    }
    return failing;
}

unsigned request_card_backends(const struct sycldev_request *request,
                               const struct sycldev_inventory *inventory, size_t card,
                               struct device_granularity granularity)
{
    unsigned backends = 0;
    size_t count = 0;
    const struct sycldev_device *devices = inventory_card_devices(inventory, card, &count);

    if (!request_may_use_card(request, inventory, card))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (granularity_shows(granularity, &devices[i]))
            backends |= 1U << devices[i].backend;
    for (size_t term = 0; term < request->term_count; term++) {
        backends &= ~failing_backends(request, term, devices, count, granularity);
        if (backends == 0)
            break;
    }
    return backends;
}
