/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_share.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/launcher.h"
#include "binding/task_launch.h"
#include "cli/pieces.h"
#include "cli/slots.h"
#include "request/selection.h"

enum {
    SLOT_DEPTH_MAX = 1000
};

static bool has_card_of_vendor(const struct step *step, uint32_t vendor)
{
    for (size_t card = 0; card < step->inventory->card_count; card++)
        if (step->allocation.tiles[card] != 0 && step->inventory->cards[card].vendor_id == vendor)
            return true;
    return false;
}

/* Another GRES may allocate NVIDIA's or AMD's cards. Their variables then stay as they are. */
static void mark_other_vendors_unmanaged(struct step *step, const struct task_allocation *recorded)
{
    for (size_t card = 0; card < step->inventory->card_count; card++) {
        const uint32_t vendor = step->inventory->cards[card].vendor_id;
        const bool is_left_alone = (vendor == VENDOR_NVIDIA && !recorded->manages_nvidia) ||
                                   (vendor == VENDOR_AMD && !recorded->manages_amd);

        step->unmanaged[card] = is_left_alone && !has_card_of_vendor(step, vendor);
    }
}

static bool may_use(const struct exec_context *context, const struct sycldev_device *device)
{
    const struct unit unit = {device->card, device->tile};

    if (context->gres_devices.excluded[device->card] ||
        (context->step.denied_backends[device->card] & BIT(device->backend)) ||
        !request_may_use_card(context->step.request, context->inventory, device->card))
        return false;
    return !card_is_schedulable(device_card(device)) ||
           tile_set_touches(&context->usable_gres, context->inventory, unit);
}

/* Narrows the step to one device, for a request with an index, such as level_zero:gpu:1. */
static int apply_index(struct exec_context *context, size_t index)
{
    struct step *step = &context->step;
    const struct sycldev_inventory *inventory = context->inventory;
    const enum hierarchy hierarchy = step_hierarchy(step);
    struct sycldev_selection *matches = cli_need(selection_new(inventory, NULL));

    for (size_t at = 0; at < inventory->device_count; at++) {
        const struct sycldev_device *device = &inventory->devices[at];

        if (device_is_root(device, hierarchy) && may_use(context, device) &&
            request_holds(step->request, device, hierarchy))
            matches->devices[matches->count++] = device;
    }
    selection_rank(matches);
    const size_t count = matches->count;
    const struct sycldev_device *device = index < count ? matches->devices[index] : NULL;
    sycldev_selection_free(matches);
    if (device == NULL)
        return error_set(&context->error, "there is no device %zu among the %zu that match", index,
                         count);

    const uint16_t tiles = context->usable_gres.tiles[device->card] &
                           unit_tiles(inventory, (struct unit){device->card, device->tile});
    context->usable_gres = (struct tile_set){0};
    context->usable_gres.tiles[device->card] = tiles;
    step->allocation = context->usable_gres;
    memset(step->denied_backends, UINT8_MAX, sizeof(step->denied_backends));
    step->denied_backends[device->card] = (uint8_t)~BIT(device->backend);
    return 0;
}

/* What exec and env know of the process that runs them. */
struct caller {
    struct exec_context context;
    struct sycldev_request *request;
    bool is_divided; /* it has only a share of its step's allocation */
    unsigned slot_depth;
};

/* Plain exec and env start again from the task's share, but never lead a worker out of its slot. */
static void follow_command(struct caller *caller, const struct share_options *options)
{
    uint64_t depth = 0;
    const bool says_slot =
        span_number(span_of(getenv(SLOT_DEPTH_VARIABLE)), SLOT_DEPTH_MAX, &depth);

    if ((says_slot || options->slot != SLOT_NONE || options->list != BIND_NONE) &&
        exec_context_follow_command(&caller->context) && says_slot)
        caller->slot_depth = (unsigned)depth;
}

static int describe_caller(struct caller *caller, struct invocation *invocation,
                           const struct share_options *options)
{
    struct exec_context *context = &caller->context;
    size_t index = 0;

    *caller = (struct caller){.context.settings = &invocation->settings,
                              .request = cli_read_request(invocation, REQUEST_FOR_NODE)};
    if (exec_context_find_task_allocation(context) < 0)
        return -1;
    follow_command(caller, options);
    if (exec_context_discover(context, caller->request) < 0 ||
        exec_context_read_allocation(context) < 0)
        return -1;
    caller->is_divided =
        memcmp(&context->usable_gres, &context->step.allocation, sizeof(context->usable_gres)) != 0;
    if (context->has_task_allocation)
        mark_other_vendors_unmanaged(&context->step, &context->task_allocation);
    if (options->has_bind)
        context->step.bind = options->bind;
    /* A worker has no peers to reach, and the mask binds every runtime. */
    if (options->slot != SLOT_NONE || caller->slot_depth > 0)
        context->step.bind.mask = true;
    return request_index(caller->request, &index) ? apply_index(context, index) : 0;
}

static enum status finish(struct caller *caller, enum status status)
{
    exec_context_fini(&caller->context);
    sycldev_request_free(caller->request);
    return status == STATUS_GOOD ? status : cli_fail(status, "%s", caller->context.error.text);
}

static uint32_t find_job(const struct exec_context *context)
{
    struct origin here;

    origin_find(&here, environ, 0);
    return context->has_task_allocation && context->task_allocation.origin.job != 0
               ? context->task_allocation.origin.job
               : here.job;
}

/* Narrows the caller's share to one piece, and sets *slot to its number. */
static int take_slot(struct caller *caller, const struct binding *binding,
                     const struct share_options *options, size_t *slot)
{
    struct exec_context *context = &caller->context;
    struct slots slots = {
        .inventory = context->inventory, .job = find_job(context), .depth = caller->slot_depth};
    struct tile_set *pieces = pieces_find(context, binding, &slots.count);
    int result = 0;

    if (pieces == NULL)
        return -1;
    slots.pieces = pieces;
    *slot = options->slot_number;
    if (*slot >= slots.count)
        result =
            error_set(&context->error, "there is no slot %zu: the last %s of this share is %zu",
                      *slot, bind_grain_name(context->step.bind.grain), slots.count - 1);
    else if (options->slot == SLOT_AUTO)
        result = slots_take_free(&slots, slot, &context->error);
    else if (options->holds_slot)
        result = slots_take(&slots, *slot, &context->error);
    if (result == 0) {
        context->usable_gres = pieces[*slot];
        caller->slot_depth++;
    }
    free(pieces);
    return result;
}

static void write_slot_depth(struct environment *changes, unsigned depth)
{
    if (depth > 0) {
        environment_set(changes, SLOT_DEPTH_VARIABLE, "");
        environment_append(changes, "%u", depth);
    } else if (getenv(SLOT_DEPTH_VARIABLE) != NULL) {
        environment_unset(changes, SLOT_DEPTH_VARIABLE);
    }
}

static enum status launch(struct caller *caller, const struct share_options *options,
                          struct environment *changes)
{
    struct exec_context *context = &caller->context;
    const bool wants_slot = options->slot != SLOT_NONE;
    const bool divides = context->step.bind.grain != BIND_NONE;
    struct origin origin = context->task_allocation.origin;
    struct task task = {.scope = SCOPE_COMMAND,
                        .usable_gres = &context->usable_gres,
                        .origin = &origin,
                        .user_environment = environ};
    struct local_rank local_rank = {.size = 1};
    struct binding binding;

    if (!context->has_task_allocation)
        origin_find(&origin, NULL, 0);
    if (wants_slot && !divides) {
        error_write(&context->error, "--slot needs --bind=tile or --bind=card");
        return STATUS_USAGE;
    }
    if (!wants_slot && divides &&
        launcher_read(&local_rank, &context->ancestry, &context->error) < 0)
        return STATUS_USAGE;
    if (binding_prepare(&binding, &context->step, &context->error) < 0)
        return STATUS_UNMET;

    struct task_peers peers = {.local_rank = local_rank.rank, .count = local_rank.size};
    /* If the ranks are srun's, each has its own share already. */
    if (local_rank.from_slurm && (caller->is_divided || caller->slot_depth > 0))
        peers = (struct task_peers){.count = 1};
    if (wants_slot && take_slot(caller, &binding, options, &local_rank.rank) < 0)
        return STATUS_UNMET;
    if (task_launch(changes, &binding, &task, peers, &context->error) < 0)
        return STATUS_UNMET;
    write_slot_depth(changes, caller->slot_depth);
    if (changes->overflowed) {
        error_write(&context->error, "too many devices for one environment");
        return STATUS_UNMET;
    }
    if (context->step.bind.verbose) {
        char line[DESCRIPTION_MAX];

        task_describe(&binding, &task, (unsigned)local_rank.rank, line);
        cli_warn("%s", line);
    }
    return STATUS_GOOD;
}

static void read_slot(struct share_options *options, const char *text)
{
    uint64_t number = 0;

    options->slot = strcmp(text, "auto") == 0 ? SLOT_AUTO : SLOT_NUMBER;
    if (options->slot == SLOT_NUMBER && !span_number(span_of(text), UINT32_MAX, &number))
        cli_exit("--slot takes auto or a number from 0, not \"%.*s\"", QUOTE_MAX, text);
    options->slot_number = (size_t)number;
}

static enum bind_grain read_list(const char *text)
{
    if (strcmp(text, "tile") != 0 && strcmp(text, "card") != 0)
        cli_exit("--list takes tile or card, not \"%.*s\"", QUOTE_MAX, text);
    return strcmp(text, "tile") == 0 ? BIND_TILE : BIND_CARD;
}

struct share_options exec_share_read_options(struct invocation *invocation,
                                             const struct option *table)
{
    struct share_options options = {.bind.grain = BIND_NONE, .list = BIND_NONE};
    sycldev_error error;

    for (int option; (option = cli_next_option(invocation, "", table)) != -1;) {
        if (option == OPTION_SLOT)
            read_slot(&options, optarg);
        else if (option == OPTION_LIST)
            options.list = read_list(optarg);
        else if (bind_option_parse(optarg, &options.bind, &error) == 0)
            options.has_bind = true;
        else
            cli_exit("--bind: %s", error.text);
    }
    return options;
}

enum status exec_share_find(struct invocation *invocation, const struct share_options *options,
                            struct environment *changes)
{
    struct caller caller;

    if (describe_caller(&caller, invocation, options) < 0)
        return finish(&caller, STATUS_UNMET);
    return finish(&caller, launch(&caller, options, changes));
}

enum status exec_share_list(struct invocation *invocation, const struct share_options *options,
                            struct json_object *array)
{
    struct caller caller;

    if (describe_caller(&caller, invocation, options) < 0)
        return finish(&caller, STATUS_UNMET);
    caller.context.step.bind.grain = options->list;
    return finish(&caller, pieces_list(&caller.context, array) < 0 ? STATUS_UNMET : STATUS_GOOD);
}
