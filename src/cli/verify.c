/* SPDX-License-Identifier: BSD-3-Clause */
/* Compares what the drivers show in this very environment with the share in its receipt. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/allowlist.h"
#include "cli/exec_context.h"
#include "discovery/discovery.h"
#include "util/json.h"

#define RESTORE_REMEDY "eval \"$(sycl-gres env)\", or start the program with sycl-gres exec"
#define ALLOWLIST_REMEDY "unset " ALLOWLIST_VARIABLE
#define NODE_REMEDY                                                                                \
    "load the driver that this node's slurmd uses; if this is it, run sycl-gres check"

/* The JSON document is the one record of the findings, and the text is printed from it. */
struct verdict {
    struct json_object *document, *share, *missing, *foreign, *variables;
    bool allowlist_hides;
};

static bool known_to_differ(const char *a, const char *b)
{
    return a[0] != '\0' && b[0] != '\0' && strcmp(a, b) != 0;
}

/* Its place in the whole node, or CARDS_MAX. Of partitions that look alike, the share's is first.
 */
static size_t find_card(const struct exec_context *context, const struct card *card,
                        bool taken[CARDS_MAX])
{
    size_t found = CARDS_MAX;

    for (size_t index = 0; index < context->inventory->card_count; index++) {
        const struct card *other = &context->inventory->cards[index];

        if (!taken[index] && other->type == card->type && other->vendor_id == card->vendor_id &&
            !known_to_differ(other->pci, card->pci) && !known_to_differ(other->uuid, card->uuid) &&
            (found == CARDS_MAX ||
             (context->part.tiles[found] == 0 && context->part.tiles[index] != 0)))
            found = index;
    }
    if (found < CARDS_MAX)
        taken[found] = true;
    return found;
}

/* A listed card stands for the tiles that the mask leaves to it. */
static unsigned tiles_shown(const struct sycldev_device *device, const struct card *card)
{
    unsigned tiles = 0;

    if (device->tile != WHOLE_CARD)
        return card->tiles > 1 ? (unsigned)BIT(device->tile) : 1;
    for (unsigned tile = 0; tile < card->tiles; tile++) {
        if (inventory_find_device(device->inventory, device->card, (int)tile, device->backend) !=
            NULL)
            tiles |= (unsigned)BIT(tile);
    }
    return tiles != 0 ? tiles : card_tiles(card);
}

/* Adds an entry for each tile. backend is NULL for a device that is not shown. */
static void add_devices(struct json_object *list, const struct card *card, unsigned tiles,
                        const char *backend)
{
    for (unsigned tile = 0; tile < TILES_MAX; tile++) {
        if (!(tiles & BIT(tile)))
            continue;
        struct json_object *item = json_put_object(list, NULL);

        json_put_text(item, "model", card->model);
        if (card->pci[0] != '\0')
            json_put_text(item, "pci", card->pci);
        if (card->tiles > 1)
            json_put_number(item, "tile", tile);
        if (backend != NULL)
            json_put_text(item, "backend", backend);
    }
}

static void compare(struct verdict *verdict, const struct exec_context *context,
                    const struct sycldev_inventory *visible)
{
    static const struct tile_set nothing;
    const bool has_share = memcmp(&context->part, &nothing, sizeof(nothing)) != 0;
    const sycldev_type host_device = context->task_allocation.host_device;
    bool lacks_host_device = host_device != SYCLDEV_TYPE_ALL;
    struct tile_set seen = nothing;
    bool taken[CARDS_MAX] = {false};
    size_t places[CARDS_MAX] = {0};

    for (size_t card = 0; card < visible->card_count; card++)
        places[card] = find_card(context, &visible->cards[card], taken);
    for (size_t index = 0; index < visible->device_count; index++) {
        const struct sycldev_device *device = &visible->devices[index];
        const size_t place = places[device->card];
        const bool known = place < CARDS_MAX;
        const struct card *card = known ? &context->inventory->cards[place] : device_card(device);
        const unsigned tiles = tiles_shown(device, card);
        const unsigned own = known && !(context->step.denied_backends[place] & BIT(device->backend))
                                 ? tiles & context->part.tiles[place]
                                 : 0;

        if (!device->listed)
            continue;
        if (!allowlist_admits(getenv(ALLOWLIST_VARIABLE), device)) {
            verdict->allowlist_hides |= own != 0 || card->type == host_device;
            continue;
        }
        if (!has_share && !card_is_schedulable(card)) {
            lacks_host_device &= card->type != host_device;
            continue;
        }
        if (known && context->step.unmanaged[place])
            continue;
        if (known)
            seen.tiles[place] |= (uint16_t)own;
        add_devices(verdict->foreign, card, tiles & ~own, backend_names[device->backend]);
    }
    for (size_t index = 0; index < context->inventory->card_count; index++) {
        const struct card *card = &context->inventory->cards[index];
        const unsigned share = context->part.tiles[index];

        add_devices(verdict->share, card, share, NULL);
        add_devices(verdict->missing, card, share & ~(unsigned)seen.tiles[index], NULL);
    }
    if (lacks_host_device) {
        struct card card = {.tiles = 1};

        TEXT_COPY(card.model, type_names[host_device]);
        add_devices(verdict->missing, &card, 1, NULL);
    }
}

static void blame(struct verdict *verdict, const char *name, const char *wanted)
{
    const char *value = getenv(name);

    if (value == NULL ? wanted == NULL : wanted != NULL && strcmp(value, wanted) == 0)
        return;
    struct json_object *item = json_put_object(verdict->variables, NULL);

    json_put_text(item, "name", name);
    if (value != NULL)
        json_put_text(item, "value", value);
    if (wanted != NULL)
        json_put_text(item, "wanted", wanted);
}

/* Names the variables that differ from those which would show the share, and returns the cure. */
static const char *find_cause(struct verdict *verdict, struct exec_context *context)
{
    const struct task task = {
        .scope = SCOPE_COMMAND, .usable_gres = &context->part, .share = context->part};
    struct environment wanted;
    struct binding binding;

    if (verdict->allowlist_hides) {
        blame(verdict, ALLOWLIST_VARIABLE, NULL);
        return ALLOWLIST_REMEDY;
    }
    context->step.user_hierarchy = NULL;
    span_copy(context->user_selector, TEXT_MAX, context->task_allocation.user[WRITTEN_SELECTOR]);
    context->step.user_selector = context->user_selector;
    if (binding_prepare(&binding, &context->step, NULL) < 0 ||
        environment_build(&wanted, &binding, &task, NULL) < 0)
        return NODE_REMEDY;
    for (size_t index = 0; index < wanted.count; index++)
        blame(verdict, wanted.variables[index].name, wanted.variables[index].value);
    return json_object_array_length(verdict->variables) > 0 ? RESTORE_REMEDY : NODE_REMEDY;
}

static const char *field(struct json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

static void print_field(struct json_object *item, const char *before, const char *key,
                        const char *otherwise)
{
    const char *value = field(item, key);
    char text[TEXT_MAX];

    TEXT_COPY(text, value != NULL ? value : otherwise);
    text_make_printable(text);
    printf("%s%s", value != NULL ? before : "", text);
}

static void print_devices(const char *label, struct json_object *list)
{
    for (size_t index = 0; index < json_object_array_length(list); index++) {
        struct json_object *item = json_object_array_get_idx(list, index);

        print_field(item, label, "model", "");
        print_field(item, " ", "pci", "");
        print_field(item, " tile ", "tile", "");
        print_field(item, " on ", "backend", "");
        putchar('\n');
    }
}

static void print_text(const struct verdict *verdict, const char *node, const char *remedy)
{
    if (remedy == NULL) {
        printf("%s: this environment shows %s\n", node,
               json_object_array_length(verdict->share) > 0 ? "its whole share and nothing else"
                                                            : "no unit, and was granted none");
        print_devices("  ", verdict->share);
        return;
    }
    printf("%s: this environment does not show what it was granted\n", node);
    print_devices("  missing: ", verdict->missing);
    print_devices("  foreign: ", verdict->foreign);
    for (size_t index = 0; index < json_object_array_length(verdict->variables); index++) {
        struct json_object *item = json_object_array_get_idx(verdict->variables, index);

        print_field(item, "  cause: ", "name", "");
        print_field(item, " is ", "value", " is unset");
        print_field(item, ", but should be ", "wanted", ", but should be unset");
        putchar('\n');
    }
    printf("  fix: %s\n", remedy);
}

static enum status judge(struct exec_context *context, const struct sycldev_inventory *visible,
                         bool json)
{
    struct verdict verdict = {.document = cli_need(json_object_new_object())};
    struct json_object *document = verdict.document;

    json_put_text(document, "node", context->inventory->node);
    verdict.share = cli_need(json_put_array(document, "share"));
    verdict.missing = cli_need(json_put_array(document, "missing"));
    verdict.foreign = cli_need(json_put_array(document, "foreign"));
    verdict.variables = cli_need(json_put_array(document, "variables"));
    compare(&verdict, context, visible);

    /* A probe that failed may have had a foreign device to show. */
    const bool good = json_object_array_length(verdict.missing) == 0 &&
                      json_object_array_length(verdict.foreign) == 0 && !visible->incomplete;
    const char *remedy = good ? NULL : find_cause(&verdict, context);
    const enum status status = good ? STATUS_GOOD : STATUS_UNMET;

    json_put_flag(document, "verified", good);
    if (remedy != NULL)
        json_put_text(document, "remedy", remedy);
    if (json)
        return cli_print_json(document) == STATUS_GOOD ? status : STATUS_USAGE;
    print_text(&verdict, context->inventory->node, remedy);
    json_object_put(document);
    return status;
}

static enum status verify(struct exec_context *context, const struct sycldev_request *everything,
                          bool json)
{
    const struct discovery_options options = {.visible_only = true,
                                              .timeout = context->settings->probe_timeout};

    if (exec_context_find_task_allocation(context) < 0)
        return cli_fail(STATUS_UNMET, "%s", context->error.text);
    exec_context_follow_command(context);
    if (!context->has_task_allocation)
        return cli_fail(STATUS_USAGE, "verify needs a share to compare with: run it in a task, as "
                                      "in 'srun --gres=sycl:1 sycl-gres verify'");
    if (exec_context_discover(context, everything) < 0)
        return cli_fail(STATUS_UNMET, "%s", context->error.text);
    if (exec_context_read_allocation(context) < 0)
        return cli_fail(STATUS_UNMET, "%s: " NODE_REMEDY, context->error.text);

    /* A program that cannot read its selector sees nothing. */
    struct sycldev_inventory *visible = discover(&options, &context->error);
    if (visible == NULL)
        cli_warn("%s", context->error.text);
    for (size_t index = 0; visible != NULL && index < visible->warning_count; index++)
        cli_warn("%s", visible->warnings[index].text);
    const enum status status = judge(
        context, visible != NULL ? visible : &(struct sycldev_inventory){.incomplete = true}, json);
    sycldev_inventory_free(visible);
    return status;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct exec_context context = {.settings = &invocation->settings};

    cli_next_option(invocation, "", options);
    if (optind < invocation->argc)
        return cli_fail(STATUS_USAGE, "verify takes no operand, but got \"%s\"",
                        invocation->argv[optind]);

    struct sycldev_request *everything = cli_need(request_parse(NULL, REQUEST_FOR_NODE, NULL));
    const enum status status = verify(&context, everything, invocation->json);
    exec_context_fini(&context);
    sycldev_request_free(everything);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "[--json]",
    .summary = "in a task, check that it sees its whole share and nothing else",
    .run = run,
};
