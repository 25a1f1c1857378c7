/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_share.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/launcher.h"
#include "binding/task_launch.h"
#include "cli/exec_context.h"
#include "request/selection.h"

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

static int describe_step(struct exec_context *context, const struct sycldev_request *request,
                         bool *slurm_has_divided)
{
    size_t index = 0;

    if (exec_context_find_task_allocation(context) < 0 ||
        exec_context_discover(context, request) < 0 || exec_context_read_allocation(context) < 0)
        return -1;
    *slurm_has_divided =
        memcmp(&context->usable_gres, &context->step.allocation, sizeof(context->usable_gres)) != 0;
    if (context->has_task_allocation)
        mark_other_vendors_unmanaged(&context->step, &context->task_allocation);
    return request_index(request, &index) ? apply_index(context, index) : 0;
}

/* slurm_has_divided says that the task has only a share of its step's allocation. */
static enum status launch_as_rank(struct exec_context *context, bool slurm_has_divided,
                                  struct environment *changes)
{
    struct origin origin = context->task_allocation.origin;
    struct task task = {.scope = SCOPE_COMMAND,
                        .usable_gres = &context->usable_gres,
                        .origin = &origin,
                        .user_environment = environ};
    struct local_rank local_rank = {.size = 1};
    struct binding binding;

    if (!context->has_task_allocation)
        origin_find(&origin, NULL, 0);
    if (context->step.bind.grain != BIND_NONE &&
        launcher_read(&local_rank, &context->ancestry, &context->error) < 0)
        return STATUS_USAGE;
    if (binding_prepare(&binding, &context->step, &context->error) < 0)
        return STATUS_UNMET;

    struct task_peers peers = {.local_rank = local_rank.rank, .count = local_rank.size};
    /* If the ranks are srun's, each has its own share already. */
    if (local_rank.from_slurm && slurm_has_divided)
        peers = (struct task_peers){.count = 1};
    if (task_launch(changes, &binding, &task, peers, &context->error) < 0)
        return STATUS_UNMET;
    if (context->step.bind.verbose) {
        char line[DESCRIPTION_MAX];

        task_describe(&binding, &task, (unsigned)local_rank.rank, line);
        cli_warn("%s", line);
    }
    return STATUS_GOOD;
}

enum status exec_share_find(struct invocation *invocation, const struct option *options,
                            struct environment *changes)
{
    struct exec_context context = {.settings = &invocation->settings};
    struct bind_option bind = {.grain = BIND_NONE};
    bool has_bind = false;
    bool slurm_has_divided = false;

    while (cli_next_option(invocation, "", options) == OPTION_BIND) {
        if (bind_option_parse(optarg, &bind, &context.error) < 0)
            cli_exit("--bind: %s", context.error.text);
        has_bind = true;
    }
    struct sycldev_request *request = cli_read_request(invocation, REQUEST_FOR_NODE);

    enum status status = STATUS_UNMET;
    if (describe_step(&context, request, &slurm_has_divided) == 0) {
        if (has_bind)
            context.step.bind = bind;
        status = launch_as_rank(&context, slurm_has_divided, changes);
    }
    exec_context_fini(&context);
    sycldev_request_free(request);
    return status == STATUS_GOOD ? status : cli_fail(status, "%s", context.error.text);
}
