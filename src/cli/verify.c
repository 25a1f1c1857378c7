/* SPDX-License-Identifier: BSD-3-Clause */
/* sycl-gres verify: compares what the drivers show in this environment with the task's share. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/allowlist.h"
#include "cli/exec_context.h"

#define RESTORE_REMEDY "eval \"$(sycl-gres env)\", or start the program with sycl-gres exec"
#define ALLOWLIST_REMEDY "unset " ALLOWLIST_VARIABLE
#define NODE_REMEDY                                                                                \
    "load the driver that this node's slurmd uses; if it is loaded, run sycl-gres check"

/* The arrays of the result. */
struct findings {
    struct json_object *share, *missing, *foreign, *variables;
    bool allowlist_hides;
};

static bool known_to_differ(const char *a, const char *b)
{
    return a[0] != '\0' && b[0] != '\0' && strcmp(a, b) != 0;
}

/*
 * Returns the index of a visible card in the whole node's inventory, or CARDS_MAX. Cards
 * without an address may look the same; then one of the share is preferred.
 */
static size_t find_card(const struct exec_context *context, const struct card *card,
                        bool taken[CARDS_MAX])
{
    size_t found = CARDS_MAX;

    for (size_t index = 0; index < context->inventory->card_count; index++) {
        const struct card *other = &context->inventory->cards[index];

        if (taken[index] || other->type != card->type || other->vendor_id != card->vendor_id ||
            known_to_differ(other->pci, card->pci) || known_to_differ(other->uuid, card->uuid) ||
            known_to_differ(other->file, card->file))
            continue;
        if (found == CARDS_MAX ||
            (context->usable_gres.tiles[found] == 0 && context->usable_gres.tiles[index] != 0))
            found = index;
    }
    if (found < CARDS_MAX)
        taken[found] = true;
    return found;
}

/* Returns a bit for each tile. A whole card has the tiles that ZE_AFFINITY_MASK leaves in it. */
static unsigned visible_tiles(const struct sycldev_device *device, const struct card *card)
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

static void compare(struct findings *findings, const struct exec_context *context,
                    const struct sycldev_inventory *visible)
{
    static const struct tile_set nothing;
    const bool has_share = memcmp(&context->usable_gres, &nothing, sizeof(nothing)) != 0;
    const sycldev_type host_device = context->task_allocation.host_device;
    bool lacks_host_device = host_device != SYCLDEV_TYPE_ALL;
    struct tile_set seen = nothing;
    bool taken[CARDS_MAX] = {false};
    size_t node_cards[CARDS_MAX] = {0};

    for (size_t card = 0; card < visible->card_count; card++)
        node_cards[card] = find_card(context, &visible->cards[card], taken);
    for (size_t index = 0; index < visible->device_count; index++) {
        const struct sycldev_device *device = &visible->devices[index];
        const size_t node_card = node_cards[device->card];
        const bool is_known = node_card < CARDS_MAX;
        const struct card *card =
            is_known ? &context->inventory->cards[node_card] : device_card(device);
        const unsigned tiles = visible_tiles(device, card);
        const unsigned own =
            is_known && !(context->step.denied_backends[node_card] & BIT(device->backend))
                ? tiles & context->usable_gres.tiles[node_card]
                : 0;

        if (!device->listed)
            continue;
        if (!allowlist_admits(getenv(ALLOWLIST_VARIABLE), device)) {
            if (own != 0 || card->type == host_device)
                findings->allowlist_hides = true;
            continue;
        }
        if (!has_share && !card_is_schedulable(card)) {
            if (card->type == host_device)
                lacks_host_device = false;
            continue;
        }
        if (is_known && context->step.unmanaged[node_card])
            continue;
        if (is_known)
            seen.tiles[node_card] |= (uint16_t)own;
        add_devices(findings->foreign, card, tiles & ~own, backend_names[device->backend]);
    }
    for (size_t index = 0; index < context->inventory->card_count; index++) {
        const struct card *card = &context->inventory->cards[index];
        const unsigned share = context->usable_gres.tiles[index];

        add_devices(findings->share, card, share, NULL);
        add_devices(findings->missing, card, share & ~(unsigned)seen.tiles[index], NULL);
    }
    if (lacks_host_device) {
        struct card card = {.tiles = 1};

        TEXT_COPY(card.model, type_names[host_device]);
        add_devices(findings->missing, &card, 1, NULL);
    }
}

static void add_if_different(struct findings *findings, const char *name, const char *wanted)
{
    const char *value = getenv(name);

    if (value == wanted || (value != NULL && wanted != NULL && strcmp(value, wanted) == 0))
        return;
    struct json_object *item = json_put_object(findings->variables, NULL);

    json_put_text(item, "name", name);
    if (value != NULL)
        json_put_text(item, "value", value);
    if (wanted != NULL)
        json_put_text(item, "wanted", wanted);
}

/* Names the variables that differ from those which would show the share, and returns the remedy. */
static const char *find_cause(struct findings *findings, struct exec_context *context)
{
    const struct task task = {.scope = SCOPE_COMMAND,
                              .usable_gres = &context->usable_gres,
                              .share = context->usable_gres};
    struct environment wanted;
    struct binding binding;

    if (findings->allowlist_hides) {
        add_if_different(findings, ALLOWLIST_VARIABLE, NULL);
        return ALLOWLIST_REMEDY;
    }
    context->step.user_hierarchy = NULL;
    span_copy(context->user_selector, TEXT_MAX, context->task_allocation.user[WRITTEN_SELECTOR]);
    context->step.user_selector = context->user_selector;
    if (binding_prepare(&binding, &context->step, NULL) < 0 ||
        environment_build(&wanted, &binding, &task, NULL) < 0)
        return NODE_REMEDY;
    for (size_t index = 0; index < wanted.count; index++)
        add_if_different(findings, wanted.variables[index].name, wanted.variables[index].value);
    return json_object_array_length(findings->variables) > 0 ? RESTORE_REMEDY : NODE_REMEDY;
}

static void print_devices(struct json_object *result, const char *key, const char *label)
{
    JSON_FOR_EACH (device, result, key) {
        const char *pci = json_text(device, "pci"), *tile = json_text(device, "tile");
        const char *backend = json_text(device, "backend");

        cli_print_line("  %s%s%s%s%s%s%s%s", label, json_text(device, "model"),
                       pci[0] != '\0' ? " " : "", pci, tile[0] != '\0' ? " tile " : "", tile,
                       backend[0] != '\0' ? " on " : "", backend);
    }
}

static const char *value_or_unset(struct json_object *variable, const char *key)
{
    return json_object_object_get(variable, key) != NULL ? json_text(variable, key) : "unset";
}

static void print_text(struct json_object *result)
{
    const char *node = json_text(result, "node");

    if (json_flag(result, "verified")) {
        cli_print_line("%s: this environment shows %s", node,
                       json_element(result, "share", 0) != NULL
                           ? "its whole share and nothing else"
                           : "no unit, and none was allocated to it");
        print_devices(result, "share", "");
        return;
    }
    cli_print_line("%s: this environment does not show exactly its share", node);
    print_devices(result, "missing", "missing: ");
    print_devices(result, "foreign", "foreign: ");
    JSON_FOR_EACH (variable, result, "variables")
        cli_print_line("  cause: %s is %s, but should be %s", json_text(variable, "name"),
                       value_or_unset(variable, "value"), value_or_unset(variable, "wanted"));
    cli_print_line("  fix: %s", json_text(result, "remedy"));
}

static enum status report(const struct invocation *invocation, struct exec_context *context,
                          const struct sycldev_inventory *visible)
{
    struct json_object *result = json_object_new_object();
    struct findings findings = {0};

    json_put_text(result, "node", context->inventory->node);
    findings.share = cli_need(json_put_array(result, "share"));
    findings.missing = cli_need(json_put_array(result, "missing"));
    findings.foreign = cli_need(json_put_array(result, "foreign"));
    findings.variables = cli_need(json_put_array(result, "variables"));
    compare(&findings, context, visible);

    /* A probe that failed may have had a foreign device to show. */
    const bool verified = json_object_array_length(findings.missing) == 0 &&
                          json_object_array_length(findings.foreign) == 0 && !visible->incomplete;

    json_put_flag(result, "verified", verified);
    if (!verified)
        json_put_text(result, "remedy", find_cause(&findings, context));
    cli_print_result(invocation, result, print_text);
    return verified ? STATUS_GOOD : STATUS_UNMET;
}

static enum status verify(const struct invocation *invocation, struct exec_context *context,
                          const struct sycldev_request *everything)
{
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
    struct sycldev_inventory *visible = cli_discover(context->settings, true, &context->error);
    if (visible == NULL) {
        cli_warn("%s", context->error.text);
        return report(invocation, context, &(struct sycldev_inventory){.incomplete = true});
    }
    for (size_t i = 0; i < visible->warning_count; i++)
        cli_warn("%s", visible->warnings[i].text);

    const enum status status = report(invocation, context, visible);

    sycldev_inventory_free(visible);
    return status;
}

static enum status run(struct invocation *invocation)
{
    static const struct option options[] = {JSON_OPTION, COMMON_OPTIONS};
    struct exec_context context = {.settings = &invocation->settings};

    cli_next_option(invocation, "", options);
    cli_refuse_operands(invocation);

    struct sycldev_request *everything = cli_need(request_parse(NULL, REQUEST_FOR_NODE, NULL));
    const enum status status = verify(invocation, &context, everything);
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
