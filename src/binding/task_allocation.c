/* SPDX-License-Identifier: BSD-3-Clause */
#include "binding/task_allocation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binding/allowlist.h"
#include "job/job_env.h"
#include "util/file.h"

enum field {
    FIELD_VERSION,
    FIELD_ORIGIN,
    FIELD_WRITTEN,
    FIELD_BINDING,
    FIELD_HIERARCHY,
    FIELD_CARDS,
    FIELD_KINDS, /* version 1 ends before this */
    FIELD_USER_HIERARCHY,
    FIELD_USER_SELECTOR,
    FIELD_COUNT,
};

const char *const written_names[WRITTEN_COUNT] = {
    [WRITTEN_SELECTOR] = SELECTOR_VARIABLE,
    [WRITTEN_HIERARCHY] = HIERARCHY_VARIABLE,
    [WRITTEN_MASK] = MASK_VARIABLE,
    [WRITTEN_ALLOWLIST] = ALLOWLIST_VARIABLE,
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
    return text != NULL ? span_hash(span_of(text)) : 0;
}

static uint32_t hash_with_uuid(const struct card *card)
{
    return hash_more(hash_of(card->pci), card->uuid[0] != '\0' ? card->uuid : card->file);
}

/* Intel's driver gives a Max card one UUID for root and another for users. */
static uint32_t card_hash(const struct card *card)
{
    return card->vendor_id == VENDOR_INTEL && card->pci[0] != '\0' ? hash_of(card->pci)
                                                                   : hash_with_uuid(card);
}

/* Cards with the same hash are adjacent in the inventory, so their order distinguishes them. */
uint32_t card_key(const struct sycldev_inventory *inventory, size_t card)
{
    const uint32_t hash = card_hash(&inventory->cards[card]);
    size_t first = card;

    while (first > 0 && card_hash(&inventory->cards[first - 1]) == hash)
        first--;
    return hash + (uint32_t)(card - first);
}

void origin_find(struct origin *origin, char *const *environment, pid_t stepd)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct stat namespace;

    gethostname(host, sizeof(host) - 1);
    *origin = (struct origin){
        .host = hash_of(host),
        .job = hash_of(environment_find(environment, "SLURM_JOB_ID")),
        .step = hash_of(environment_find(environment, "SLURM_STEP_ID")),
        .stepd = (uint32_t)stepd,
        .pid_namespace =
            stat("/proc/self/ns/pid", &namespace) == 0 ? (uint32_t) namespace.st_ino : 0,
    };
}

static void write_cards(struct environment *changes, const struct binding *binding,
                        const struct task *task)
{
    const struct step *step = binding->step;
    const char *selector = environment_new_value(changes, SELECTOR_VARIABLE);
    const bool shows_unmanaged = selector == NULL || selector[0] == '!';
    const char *plus = "";

    for (size_t card = 0; card < step->inventory->card_count; card++) {
        if (binding->matching.tiles[card] == 0 && !(shows_unmanaged && step->unmanaged[card]))
            continue;
        environment_append(changes, "%s%" PRIx32 ".%x.%x.%x@%s", plus,
                           card_key(step->inventory, card), binding->matching.tiles[card],
                           task->share.tiles[card], binding->backends[card],
                           step->inventory->cards[card].pci);
        plus = "+";
    }
}

static bool manages_vendor(const struct step *step, uint32_t vendor)
{
    for (size_t card = 0; card < step->inventory->card_count; card++) {
        if (step->inventory->cards[card].vendor_id == vendor && !step->unmanaged[card])
            return true;
    }
    return false;
}

/* No runtime accepts other characters, and they could break the text. */
static const char *if_storable(const char *value)
{
    const struct span span = span_of(value);

    return span.length < TEXT_MAX && span_is_word(span, "!*,.:;_") ? value : "";
}

void task_allocation_write(struct environment *changes, const struct binding *binding,
                           const struct task *task)
{
    static const char *const names[] = {
        [SCOPE_COMMAND] = COMMAND_RECEIPT_VARIABLE,
        [SCOPE_JOB] = JOB_RECEIPT_VARIABLE,
        [SCOPE_STEP] = STEP_RECEIPT_VARIABLE,
    };
    const struct step *step = binding->step;
    const struct origin *origin = task->origin;
    const bool is_named = request_hierarchy(step->request, HIERARCHY_FLAT) ==
                          request_hierarchy(step->request, HIERARCHY_COMPOSITE);

    if (task->scope == SCOPE_JOB)
        environment_unset(changes, STEP_RECEIPT_VARIABLE);
    environment_set(changes, names[task->scope], "");
    environment_append(changes, "2/%" PRIx32 ".%" PRIx32 ".%" PRIx32 ".%" PRIx32 ".%" PRIx32,
                       origin->host, origin->job, task->scope == SCOPE_JOB ? 0 : origin->step,
                       origin->stepd, origin->pid_namespace);
    for (enum written variable = 0; variable < WRITTEN_COUNT; variable++)
        environment_append(changes, "%c%" PRIx32, variable == 0 ? '/' : '.',
                           hash_of(environment_new_value(changes, written_names[variable])));
    environment_append(changes, "/%s%s/%s%s/", bind_grain_name(step->bind.grain),
                       step->bind.mask ? ",mask" : "",
                       hierarchy_name(binding->granularity.hierarchy), is_named ? "!" : "");
    write_cards(changes, binding, task);
    environment_append(changes, "/%x.%d.%d/%s/%s", (unsigned)binding->host_device,
                       manages_vendor(step, VENDOR_NVIDIA), manages_vendor(step, VENDOR_AMD),
                       if_storable(step->user_hierarchy), if_storable(step->user_selector));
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

static bool read_numbers(struct span list, uint32_t *numbers, size_t count)
{
    struct span number;

    for (size_t index = 0; index < count; index++) {
        if (!span_next(&list, '.', &number) || !read_hex(number, &numbers[index]))
            return false;
    }
    return true;
}

static int report_damage(sycldev_error *error)
{
    return error_set(
        error, "the variable that records this task's devices is damaged, or from a newer release");
}

/* Release 1.0 recorded only the host and the selector. */
static bool parse_version_1(struct task_allocation *task_allocation, const struct span *fields)
{
    return read_hex(fields[FIELD_ORIGIN], &task_allocation->origin.host) &&
           read_hex(fields[FIELD_WRITTEN], &task_allocation->written[WRITTEN_SELECTOR]);
}

static bool parse_version_2(struct task_allocation *task_allocation, const struct span *fields)
{
    uint32_t origin[5] = {0};
    uint32_t kinds[3] = {0};

    if (!read_numbers(fields[FIELD_ORIGIN], origin, COUNT_OF(origin)) ||
        !read_numbers(fields[FIELD_WRITTEN], task_allocation->written, WRITTEN_COUNT) ||
        !read_numbers(fields[FIELD_KINDS], kinds, COUNT_OF(kinds)) || kinds[0] >= TYPE_COUNT)
        return false;
    task_allocation->origin =
        (struct origin){origin[0], origin[1], origin[2], origin[3], origin[4]};
    task_allocation->host_device = (sycldev_type)kinds[0];
    task_allocation->manages_nvidia = kinds[1] != 0;
    task_allocation->manages_amd = kinds[2] != 0;
    task_allocation->has_user_values = true;
    task_allocation->user[WRITTEN_SELECTOR] = fields[FIELD_USER_SELECTOR];
    task_allocation->user[WRITTEN_HIERARCHY] = fields[FIELD_USER_HIERARCHY];
    return true;
}

int task_allocation_parse(struct task_allocation *task_allocation, const char *text,
                          sycldev_error *error)
{
    struct span fields[FIELD_COUNT] = {0};
    struct span rest = span_of(text);
    struct span hierarchy;
    char binding[WORD_MAX];
    size_t count = 0;
    bool is_valid = false;

    while (count < FIELD_COUNT && span_next(&rest, '/', &fields[count]))
        count++;
    *task_allocation = (struct task_allocation){.cards = fields[FIELD_CARDS]};
    if (span_equals_nocase(fields[FIELD_VERSION], "1") && count == FIELD_KINDS)
        is_valid = parse_version_1(task_allocation, fields);
    else if (span_equals_nocase(fields[FIELD_VERSION], "2") && count == FIELD_COUNT)
        is_valid = parse_version_2(task_allocation, fields);

    if (!is_valid || !span_copy(binding, sizeof(binding), fields[FIELD_BINDING]) ||
        bind_option_parse(binding, &task_allocation->bind, NULL) < 0 ||
        !span_next(&fields[FIELD_HIERARCHY], '!', &hierarchy) ||
        hierarchy_parse(hierarchy, &task_allocation->hierarchy, NULL) < 0)
        return report_damage(error);
    task_allocation->hierarchy_is_named = fields[FIELD_HIERARCHY].start != NULL;
    return 0;
}

static int read_card(struct span entry, struct step *step, struct tile_set *share,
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
    struct span list;

    if (!span_next(&entry, '@', &list) || !read_numbers(list, numbers, NUMBERS))
        return report_damage(error);
    for (size_t card = 0; card < inventory->card_count; card++) {
        /* Version 1 made an Intel card's key from its UUID too. */
        if (!card_is_schedulable(&inventory->cards[card]) ||
            (card_key(inventory, card) != numbers[KEY] &&
             hash_with_uuid(&inventory->cards[card]) != numbers[KEY]))
            continue;
        if ((numbers[STEP] & ~(uint32_t)card_tiles(&inventory->cards[card])) ||
            (numbers[SHARE] & ~numbers[STEP]))
            return report_damage(error);
        step->allocation.tiles[card] = (uint16_t)numbers[STEP];
        step->denied_backends[card] = (uint8_t)~numbers[BACKENDS];
        step->unmanaged[card] = numbers[STEP] == 0;
        share->tiles[card] = (uint16_t)numbers[SHARE];
        return 0;
    }
    if (numbers[SHARE] == 0)
        return 0;
    if (entry.length == 0)
        return error_set(error, "no driver here shows a device that this job was granted");
    return error_set(error, "no driver here shows the granted device at %.*s",
                     SPAN_ARG(span_cut(entry, PCI_TEXT_MAX)));
}

int task_allocation_read(const struct task_allocation *task_allocation, struct step *step,
                         struct tile_set *share, sycldev_error *error)
{
    struct span cards = task_allocation->cards;
    struct span card;

    step->bind = task_allocation->bind;
    step->site_hierarchy = task_allocation->hierarchy;
    if (task_allocation->hierarchy_is_named)
        step->user_hierarchy = NULL;
    step->allocation = *share = (struct tile_set){0};
    while (span_next(&cards, '+', &card)) {
        if (card.length > 0 && read_card(card, step, share, error) < 0)
            return -1;
    }
    return 0;
}

/* Whether value is the one that was written with text, which this parses into *parsed. */
static bool was_written(struct task_allocation *parsed, const char *text, enum written variable,
                        const char *value)
{
    return value != NULL && text != NULL && task_allocation_parse(parsed, text, NULL) == 0 &&
           parsed->written[variable] == hash_of(value);
}

bool task_allocation_gave_selector(const char *text, const char *selector)
{
    struct task_allocation task_allocation;

    return was_written(&task_allocation, text, WRITTEN_SELECTOR, selector);
}

const char *
task_allocation_user_value_in(const char *(*find)(const void *context, const char *name),
                              const void *context, enum written variable, char buffer[TEXT_MAX])
{
    static const char *const names[] = {COMMAND_RECEIPT_VARIABLE, STEP_RECEIPT_VARIABLE,
                                        JOB_RECEIPT_VARIABLE};
    const char *value = find(context, written_names[variable]);
    struct task_allocation parsed;

    if (value == NULL)
        return NULL;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (!was_written(&parsed, find(context, names[index]), variable, value) ||
            !parsed.has_user_values)
            continue;
        span_copy(buffer, TEXT_MAX, parsed.user[variable]);
        return buffer[0] != '\0' ? buffer : NULL;
    }
    return value;
}

static const char *find_in_list(const void *environment, const char *name)
{
    return environment_find(environment, name);
}

const char *task_allocation_user_value(char *const *environment, enum written variable,
                                       char buffer[TEXT_MAX])
{
    return task_allocation_user_value_in(find_in_list, environment, variable, buffer);
}
