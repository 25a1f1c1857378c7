/* SPDX-License-Identifier: BSD-3-Clause */
#include "cli/exec_share.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding/launcher.h"
#include "binding/receipt.h"
#include "discovery/discovery.h"
#include "request/selection.h"

struct claim {
    const struct settings *settings;
    struct sycldev_inventory *inventory;
    struct offer offer;
    struct step step;
    struct silicon part; /* the most that this process may have */
    bool was_divided;    /* among Slurm's tasks */
    sycldev_error error;
};

/* Slurm, or the receipt's writer, has set the variables of vendors that the task has nothing of. */
static void leave_other_vendors(struct step *step)
{
    const struct sycldev_inventory *inventory = step->inventory;

    for (size_t card = 0; card < inventory->card_count; card++) {
        const uint32_t vendor = inventory->cards[card].vendor_id;

        step->unmanaged[card] = vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD;
        for (size_t other = 0; other < inventory->card_count; other++)
            step->unmanaged[card] &=
                step->grant.tiles[other] == 0 || inventory->cards[other].vendor_id != vendor;
    }
}

static int read_grant(struct claim *claim)
{
    struct step *step = &claim->step;
    const char *receipt = getenv(STEP_RECEIPT_VARIABLE);
    char host[HOST_NAME_MAX + 1] = "";

    if (receipt == NULL)
        receipt = getenv(JOB_RECEIPT_VARIABLE);
    if (receipt != NULL) {
        gethostname(host, sizeof(host) - 1);
        if (receipt_read(receipt, host, step, &claim->part, &claim->error) < 0)
            return -1;
        claim->was_divided = memcmp(&claim->part, &step->grant, sizeof(claim->part)) != 0;
        leave_other_vendors(step);
        return 0;
    }
    if (getenv("SLURM_JOB_ID") != NULL && claim->settings->gres != GRES_NONE)
        return error_set(&claim->error,
                         "cannot tell which devices this job holds here, since no plugin recorded "
                         "them; if it holds the whole node, add --set gres=none");
    for (size_t unit = 0; unit < claim->offer.unit_count; unit++)
        silicon_add(&step->grant, claim->inventory, claim->offer.units[unit]);
    claim->part = step->grant;
    return 0;
}

static bool may_have(const struct claim *claim, const struct sycldev_device *device)
{
    const struct unit silicon = {device->card, device->tile};

    if (claim->offer.excluded[device->card] ||
        (claim->step.barred[device->card] & BIT(device->backend)) ||
        !request_offers(claim->step.request, claim->inventory, device->card))
        return false;
    return !card_is_schedulable(device_card(device)) ||
           silicon_touches(&claim->part, claim->inventory, silicon);
}

/* Narrows the step to the one device that a filter string names among those that it may have. */
static int apply_index(struct claim *claim, size_t index)
{
    struct step *step = &claim->step;
    const struct sycldev_inventory *inventory = claim->inventory;
    const enum hierarchy hierarchy = step_hierarchy(step);
    struct sycldev_selection *matches = cli_need(selection_new(inventory, NULL));

    for (size_t at = 0; at < inventory->device_count; at++) {
        const struct sycldev_device *device = &inventory->devices[at];

        if (device_is_root(device, hierarchy) && may_have(claim, device) &&
            request_holds(step->request, device, hierarchy))
            matches->devices[matches->count++] = device;
    }
    selection_rank(matches);
    const size_t count = matches->count;
    const struct sycldev_device *device = index < count ? matches->devices[index] : NULL;
    sycldev_selection_free(matches);
    if (device == NULL)
        return error_set(&claim->error, "there is no device %zu among the %zu that match", index,
                         count);

    const uint16_t tiles = claim->part.tiles[device->card] &
                           unit_tiles(inventory, (struct unit){device->card, device->tile});
    claim->part = (struct silicon){0};
    claim->part.tiles[device->card] = tiles;
    step->grant = claim->part;
    memset(step->barred, UINT8_MAX, sizeof(step->barred));
    step->barred[device->card] = (uint8_t)~BIT(device->backend);
    return 0;
}

static int describe_step(struct claim *claim, const struct sycldev_request *request)
{
    const struct settings *settings = claim->settings;
    const struct discovery_options options = {
        .hierarchy = settings->hierarchy,
        .timeout = settings->probe_timeout,
    };
    size_t index = 0;

    claim->inventory = discover(&options, &claim->error);
    if (claim->inventory == NULL ||
        offer_build(&claim->offer, claim->inventory, settings, &claim->error) < 0)
        return -1;
    for (size_t warning = 0; warning < claim->inventory->warning_count; warning++)
        cli_warn("%s", claim->inventory->warnings[warning].text);

    claim->step = (struct step){
        .inventory = claim->inventory,
        .offer = &claim->offer,
        .request = request,
        .bind = settings->bind,
        .unit_is_tile = settings->unit_is_tile,
        .site_hierarchy = settings->hierarchy,
        .user_hierarchy = getenv(HIERARCHY_VARIABLE),
        .user_selector = getenv(SELECTOR_VARIABLE),
    };
    if (read_grant(claim) < 0)
        return -1;
    return request_index(request, &index) ? apply_index(claim, index) : 0;
}

static void print_share(const struct binding *binding, const struct silicon *share, size_t rank)
{
    char line[DESCRIPTION_MAX];
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    binding_describe(binding, share, (unsigned)rank, &cpus, line, sizeof(line));
    cli_warn("%s: %s", binding->step->inventory->node, line);
}

static enum status take_share(struct claim *claim, struct environment *changes)
{
    struct task task = {.scope = SCOPE_COMMAND, .part = &claim->part};
    struct local_rank place = {.size = 1};
    struct binding binding;

    if (claim->step.bind.grain != BIND_NONE && launcher_read(&place, getenv, &claim->error) < 0)
        return STATUS_USAGE;
    if (binding_prepare(&binding, &claim->step, &claim->error) < 0)
        return STATUS_UNMET;

    /* The other ranks' CPUs are not known here, so the shares go in the order of the ranks. */
    const bool alone = place.from_slurm && claim->was_divided;
    struct share *shares = cli_need(calloc(place.size, sizeof(*shares)));
    binding_divide(&binding, task.part, NULL, alone ? 1 : place.size, shares);
    binding_share(&binding, task.part, shares[alone ? 0 : place.rank], &task.share);
    free(shares);

    if (environment_build(changes, &binding, &task, &claim->error) < 0)
        return STATUS_UNMET;
    if (claim->step.bind.verbose)
        print_share(&binding, &task.share, place.rank);
    return STATUS_GOOD;
}

enum status find_own_share(struct invocation *invocation, const struct option *options,
                           struct environment *changes)
{
    struct claim claim = {.settings = &invocation->settings};
    struct bind_option bind = {.grain = BIND_NONE};
    bool has_bind = false;

    while (cli_next_option(invocation, "", options) == OPTION_BIND) {
        if (bind_option_parse(optarg, &bind, &claim.error) < 0)
            return cli_fail(STATUS_USAGE, "--bind: %s", claim.error.text);
        has_bind = true;
    }
    if (invocation->argc - optind > 1)
        return cli_fail(STATUS_USAGE, "%s takes one request; join its terms with ';'",
                        invocation->command->name);
    struct sycldev_request *request =
        request_parse(optind < invocation->argc ? invocation->argv[optind] : NULL, REQUEST_FOR_NODE,
                      &claim.error);
    if (request == NULL)
        return cli_fail(STATUS_USAGE, "%s", claim.error.text);

    enum status status = STATUS_UNMET;
    if (describe_step(&claim, request) == 0) {
        if (has_bind)
            claim.step.bind = bind;
        status = take_share(&claim, changes);
    }
    sycldev_inventory_free(claim.inventory);
    sycldev_request_free(request);
    return status == STATUS_GOOD ? status : cli_fail(status, "%s", claim.error.text);
}
