/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_share.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/launcher.h"
#include "binding/task_launch.h"
#include "cli/exec_context.h"
#include "request/selection.h"

/* Slurm, or the receipt's writer, has set the variables of vendors that the task has nothing of. */
static void leave_other_vendors(struct step *step)
{
    const struct sycldev_inventory *inventory = step->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        const uint32_t vendor = inventory->cards[card].vendor_id;

        step->unmanaged[card] = vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD;
        for (size_t other = 0; other < inventory->card_count; other++)
            step->unmanaged[card] &=
                step->allocation.tiles[other] == 0 || inventory->cards[other].vendor_id != vendor;
    }
}

static bool may_have(const struct exec_context *context, const struct sycldev_device *device)
{
    const struct unit tile_set = {device->card, device->tile};

    if (context->gres_devices.excluded[device->card] ||
        (context->step.denied_backends[device->card] & BIT(device->backend)) ||
        !request_may_use_card(context->step.request, context->inventory, device->card))
        return false;
    return !card_is_schedulable(device_card(device)) ||
           tile_set_touches(&context->part, context->inventory, tile_set);
}

/* Narrows the step to the one device that a filter string names among those that it may have. */
static int apply_index(struct exec_context *context, size_t index)
{
    struct step *step = &context->step;
    const struct sycldev_inventory *inventory = context->inventory;
    const enum hierarchy hierarchy = step_hierarchy(step);
    struct sycldev_selection *matches = cli_need(selection_new(inventory, NULL));

    for (size_t at = 0; at < inventory->device_count; at++) {
        const struct sycldev_device *device = &inventory->devices[at];

        if (device_is_root(device, hierarchy) && may_have(context, device) &&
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

    const uint16_t tiles = context->part.tiles[device->card] &
                           unit_tiles(inventory, (struct unit){device->card, device->tile});
    context->part = (struct tile_set){0};
    context->part.tiles[device->card] = tiles;
    step->allocation = context->part;
    memset(step->denied_backends, UINT8_MAX, sizeof(step->denied_backends));
    step->denied_backends[device->card] = (uint8_t)~BIT(device->backend);
    return 0;
}

static int describe_step(struct exec_context *context, const struct sycldev_request *request,
                         bool *was_divided)
{
    size_t index = 0;

    if (exec_context_find_task_allocation(context) < 0 ||
        exec_context_discover(context, request) < 0 || exec_context_read_allocation(context) < 0)
        return -1;
    *was_divided = memcmp(&context->part, &context->step.allocation, sizeof(context->part)) != 0;
    if (context->has_task_allocation)
        leave_other_vendors(&context->step);
    return request_index(request, &index) ? apply_index(context, index) : 0;
}

/* was_divided: among Slurm's tasks. */
static enum status take_share(struct exec_context *context, bool was_divided,
                              struct environment *changes)
{
    struct origin origin = context->task_allocation.origin;
    struct task task = {.scope = SCOPE_COMMAND,
                        .usable_gres = &context->part,
                        .origin = &origin,
                        .user_environment = environ};
    struct local_rank place = {.size = 1};
    struct binding binding;

    if (!context->has_task_allocation)
        origin_find(&origin, NULL, 0);
    if (context->step.bind.grain != BIND_NONE &&
        launcher_read(&place, &context->ancestry, &context->error) < 0)
        return STATUS_USAGE;
    if (binding_prepare(&binding, &context->step, &context->error) < 0)
        return STATUS_UNMET;

    struct task_peers peers = {.local_rank = place.rank, .count = place.size};
    if (place.from_slurm && was_divided)
        peers = (struct task_peers){.count = 1};
    if (task_launch(changes, &binding, &task, peers, &context->error) < 0)
        return STATUS_UNMET;
    if (context->step.bind.verbose) {
        char line[DESCRIPTION_MAX];

        task_describe(&binding, &task, (unsigned)place.rank, line);
        cli_warn("%s", line);
    }
    return STATUS_GOOD;
}

enum status find_own_share(struct invocation *invocation, const struct option *options,
                           struct environment *changes)
{
    struct exec_context context = {.settings = &invocation->settings};
    struct bind_option bind = {.grain = BIND_NONE};
    bool has_bind = false;
    bool was_divided = false;

    while (cli_next_option(invocation, "", options) == OPTION_BIND) {
        if (bind_option_parse(optarg, &bind, &context.error) < 0)
            return cli_fail(STATUS_USAGE, "--bind: %s", context.error.text);
        has_bind = true;
    }
    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_NODE);

    enum status status = STATUS_UNMET;
    if (describe_step(&context, request, &was_divided) == 0) {
        if (has_bind)
            context.step.bind = bind;
        status = take_share(&context, was_divided, changes);
    }
    exec_context_fini(&context);
    sycldev_request_free(request);
    return status == STATUS_GOOD ? status : cli_fail(status, "%s", context.error.text);
}
